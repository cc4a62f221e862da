//! Signing keys, in the forms that DID documents give them.

use k256::elliptic_curve::sec1::ToEncodedPoint;
use shrike::crypto::{K256SigningKey, P256SigningKey, SigningKey};

use crate::harness::{Value, json};

#[derive(Clone, Copy, Debug)]
pub enum Curve {
    Secp256k1,
    P256,
}

#[derive(Clone, Copy, Debug)]
pub enum KeyForm {
    Multikey,
    /// The older form: an uncompressed point, whose curve is in the method's type.
    BarePoint,
}

pub struct Key {
    curve: Curve,
    secret: Box<dyn SigningKey>,
}

impl Key {
    pub fn generate(curve: Curve) -> Self {
        let secret: Box<dyn SigningKey> = match curve {
            Curve::Secp256k1 => Box::new(K256SigningKey::generate()),
            Curve::P256 => Box::new(P256SigningKey::generate()),
        };
        Self { curve, secret }
    }

    pub fn sign(&self, content: &[u8]) -> Vec<u8> {
        self.secret.sign(content).unwrap().as_bytes().to_vec()
    }

    /// The twin of the signature, which plain ECDSA accepts and the protocol does not.
    pub fn sign_with_high_s(&self, content: &[u8]) -> Vec<u8> {
        let low = self.sign(content);
        match self.curve {
            Curve::Secp256k1 => {
                let (r, s) = k256::ecdsa::Signature::from_slice(&low).unwrap().split_scalars();
                k256::ecdsa::Signature::from_scalars(r, -s).unwrap().to_vec()
            }
            Curve::P256 => {
                let (r, s) = p256::ecdsa::Signature::from_slice(&low).unwrap().split_scalars();
                p256::ecdsa::Signature::from_scalars(r, -s).unwrap().to_vec()
            }
        }
    }

    pub fn verification_method(&self, id: &str, form: KeyForm) -> Value {
        let public = self.secret.public_key();
        let compressed = public.to_bytes();
        let (kind, point) = match (form, self.curve) {
            (KeyForm::Multikey, _) => return multikey(id, &public.multibase()),
            (KeyForm::BarePoint, Curve::Secp256k1) => {
                let key = k256::PublicKey::from_sec1_bytes(&compressed).unwrap();
                ("EcdsaSecp256k1VerificationKey2019", key.to_encoded_point(false).to_bytes())
            }
            (KeyForm::BarePoint, Curve::P256) => {
                let key = p256::PublicKey::from_sec1_bytes(&compressed).unwrap();
                ("EcdsaSecp256r1VerificationKey2019", key.to_encoded_point(false).to_bytes())
            }
        };
        let multibase = format!("z{}", bs58::encode(point).into_string());
        json!({"id": id, "type": kind, "publicKeyMultibase": multibase})
    }
}

pub fn multikey(id: &str, multibase: &str) -> Value {
    json!({"id": id, "type": "Multikey", "publicKeyMultibase": multibase})
}
