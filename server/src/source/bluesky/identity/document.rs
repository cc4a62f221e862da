//! A DID document. Its account wrote it, so all that it names is untrusted.

use reqwest::Url;
use serde::Deserialize;
use serde_json::Value;
use shrike::crypto::{K256VerifyingKey, P256VerifyingKey, VerifyingKey, parse_did_key};
use shrike::syntax::Handle;

use crate::outbound::{self, Fault};

/// The first byte of a curve point. A compressed one keeps only whether `y` is odd.
const UNCOMPRESSED: u8 = 4;
const COMPRESSED: u8 = 2;
/// Decoding base 58 takes quadratic time.
const MAX_KEY_BYTES: usize = 128;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Document {
    pub id: String,
    #[serde(default)]
    also_known_as: Vec<String>,
    #[serde(default)]
    service: Vec<Service>,
    #[serde(default)]
    verification_method: Vec<Method>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Method {
    id: String,
    #[serde(rename = "type")]
    kind: String,
    public_key_multibase: Option<String>,
}

impl Method {
    fn key(&self) -> Option<Box<dyn VerifyingKey>> {
        let encoded =
            self.public_key_multibase.as_deref().filter(|it| it.len() <= MAX_KEY_BYTES)?;
        // The older types name the curve, and hold a bare point.
        let point = || {
            let mut point = bs58::decode(encoded.strip_prefix('z')?).into_vec().ok()?;
            if let [UNCOMPRESSED, .., last] = point[..] {
                point[0] = COMPRESSED | (last & 1);
                point.truncate(33);
            }
            point.try_into().ok()
        };
        Some(match self.kind.as_str() {
            "Multikey" => parse_did_key(&format!("did:key:{encoded}")).ok()?,
            "EcdsaSecp256k1VerificationKey2019" => {
                Box::new(K256VerifyingKey::from_bytes(&point()?).ok()?)
            }
            "EcdsaSecp256r1VerificationKey2019" => {
                Box::new(P256VerifyingKey::from_bytes(&point()?).ok()?)
            }
            _ => return None,
        })
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Service {
    id: String,
    /// Other protocols' services may have an object here.
    service_endpoint: Value,
}

impl Document {
    /// Only the first counts.
    pub fn claimed_handle(&self) -> Option<Handle> {
        self.also_known_as.iter().find_map(|name| name.strip_prefix("at://"))?.parse().ok()
    }

    /// The host of the service with this fragment, such as `#atproto_pds`.
    pub fn endpoint(&self, fragment: &str) -> Result<Url, Fault> {
        let service = self.service.iter().find(|service| self.is_named(&service.id, fragment));
        let url =
            service.and_then(|service| outbound::http_url(service.service_endpoint.as_str()?));
        url.ok_or_else(|| {
            Fault::unusable(format_args!("its DID document names no {fragment} host"))
        })
    }

    pub fn key(&self, fragment: &str) -> Result<Box<dyn VerifyingKey>, Fault> {
        let method = self.verification_method.iter().find(|it| self.is_named(&it.id, fragment));
        let key = method.and_then(Method::key);
        key.ok_or_else(|| {
            Fault::unusable(format_args!("its DID document has no usable {fragment} key"))
        })
    }

    fn is_named(&self, id: &str, fragment: &str) -> bool {
        id.strip_prefix(&self.id).unwrap_or(id) == fragment
    }
}
