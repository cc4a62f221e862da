//! The tokens with which an app's users sign in.

use anyhow::{Context, ensure};
use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::{Algorithm, DecodingKey, Validation};
use serde::Deserialize;

use crate::feeds::Identity;
use crate::source::app::Id;
use crate::text::read_file;
use crate::time::SECOND;

/// For an issuer's clock that differs from ours.
const LEEWAY_SECONDS: u64 = 5;

/// The `[jwt]` section.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct JwtSettings {
    public_key: Option<std::path::PathBuf>,
    audience: Option<String>,
    issuer: Option<String>,
}

impl JwtSettings {
    /// Reads the key from the environment or the config. `None` if neither has one.
    pub fn verifier(&self) -> anyhow::Result<Option<JwtVerifier>> {
        let variable = |name| std::env::var(name).ok().filter(|value| !value.trim().is_empty());
        let public_key = match variable("FEEDLOOM_JWT_PUBLIC_KEY") {
            Some(pem) if pem.contains("-----BEGIN") => Some(pem),
            path => path
                .map(Into::into)
                .or(self.public_key.clone())
                .as_deref()
                .map(read_file)
                .transpose()?,
        };
        JwtVerifier::new(variable("FEEDLOOM_JWT_SECRET").as_deref(), public_key.as_deref(), self)
    }
}

pub struct JwtVerifier {
    key: DecodingKey,
    /// It allows only the algorithms of the key's own kind.
    validation: Validation,
}

#[derive(Deserialize)]
struct Claims {
    sub: Id,
    exp: Option<f64>,
}

impl JwtVerifier {
    /// `None` if there is neither a secret nor a public key.
    fn new(
        secret: Option<&str>,
        public_key: Option<&str>,
        settings: &JwtSettings,
    ) -> anyhow::Result<Option<Self>> {
        use Algorithm::{
            ES256, ES384, EdDSA, HS256, HS384, HS512, PS256, PS384, PS512, RS256, RS384, RS512,
        };
        ensure!(
            secret.is_none() || public_key.is_none(),
            "give FEEDLOOM_JWT_SECRET or a public key, not both"
        );
        let (key, algorithms) = match (secret, public_key.map(str::as_bytes)) {
            (Some(secret), _) => {
                (DecodingKey::from_secret(secret.as_bytes())?, vec![HS256, HS384, HS512])
            }
            (_, Some(pem)) => DecodingKey::from_rsa_pem(pem)
                .map(|key| (key, vec![RS256, RS384, RS512, PS256, PS384, PS512]))
                .or_else(|_| DecodingKey::from_ec_pem(pem).map(|key| (key, vec![ES256, ES384])))
                .or_else(|_| DecodingKey::from_ed_pem(pem).map(|key| (key, vec![EdDSA])))
                .ok()
                .context("the JWT public key is not an RSA, EC or Ed25519 key in PEM")?,
            (None, None) => return Ok(None),
        };
        let mut validation = Validation::default();
        (validation.algorithms, validation.leeway, validation.validate_nbf) =
            (algorithms, LEEWAY_SECONDS, true);
        validation.aud = settings.audience.clone().map(|audience| [audience].into());
        validation.iss = settings.issuer.clone().map(|issuer| [issuer].into());
        let required = [("aud", &settings.audience), ("iss", &settings.issuer)];
        let required = required.into_iter().filter(|(_, wanted)| wanted.is_some());
        validation.required_spec_claims = required.map(|(claim, _)| claim.to_owned()).collect();
        Ok(Some(Self { key, validation }))
    }

    pub fn identify(&self, token: &str) -> Identity {
        match jsonwebtoken::decode::<Claims>(token, &self.key, &self.validation) {
            Ok(token) => {
                let Claims { sub, exp } = token.claims;
                let expires_at =
                    exp.map(|seconds| ((seconds + LEEWAY_SECONDS as f64) * SECOND as f64) as i64);
                Identity::SignedIn { subject: sub.0, expires_at }
            }
            Err(error) => Identity::Refused(match error.kind() {
                ErrorKind::ExpiredSignature => Identity::EXPIRED,
                ErrorKind::ImmatureSignature => "the token is not valid yet",
                ErrorKind::InvalidAudience => {
                    "the token's `aud` is not this server's [jwt] audience"
                }
                ErrorKind::InvalidIssuer => "the token's `iss` is not this server's [jwt] issuer",
                ErrorKind::MissingRequiredClaim(_) => "the token lacks `aud` or `iss`",
                _ => "the token is not one with a `sub` and a valid signature",
            }),
        }
    }
}
