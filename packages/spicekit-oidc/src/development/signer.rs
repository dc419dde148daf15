//! Signs development tokens.

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use ring::{
    rand::SystemRandom,
    signature::{Ed25519KeyPair, KeyPair},
};
use serde_json::{Value, json};
use spicekit::web::Principal;

use crate::{SetupError, keys::KeySet};

pub(super) const ISSUER: &str = "urn:spicekit:development";
pub(super) const AUDIENCE: &str = "development";
pub(super) const ROLES: &str = "roles";
pub(super) const SCOPES: &str = "scope";
const LIFETIME_SECONDS: u64 = 12 * 60 * 60;

pub(crate) struct Signer(Ed25519KeyPair);

impl Signer {
    pub(super) fn generate() -> Result<Self, SetupError> {
        let document = Ed25519KeyPair::generate_pkcs8(&SystemRandom::new()).ok();
        let pair = document.and_then(|document| Ed25519KeyPair::from_pkcs8(document.as_ref()).ok());
        pair.map(Self).ok_or(SetupError::DevelopmentKey)
    }

    pub(super) fn keys(&self) -> KeySet {
        KeySet::of_ed25519(self.0.public_key().as_ref())
    }

    pub(crate) fn token(&self, principal: &Principal) -> String {
        let mut claims = Value::Object(principal.claims().clone());
        claims["iss"] = json!(ISSUER);
        claims["aud"] = json!(AUDIENCE);
        claims["sub"] = json!(principal.subject());
        claims["exp"] = json!(jsonwebtoken::get_current_timestamp() + LIFETIME_SECONDS);
        claims[ROLES] = principal.roles().collect();
        claims[SCOPES] = json!(principal.scopes().collect::<Vec<_>>().join(" "));
        let header = URL_SAFE_NO_PAD.encode(r#"{"alg":"EdDSA","typ":"JWT"}"#);
        let message = format!("{header}.{}", URL_SAFE_NO_PAD.encode(claims.to_string()));
        let signature = URL_SAFE_NO_PAD.encode(self.0.sign(message.as_bytes()));
        format!("{message}.{signature}")
    }
}
