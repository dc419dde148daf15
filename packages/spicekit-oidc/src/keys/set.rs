//! A JSON Web Key Set (RFC 7517), reduced to the keys that can verify a signature.

use std::sync::Arc;

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use jsonwebtoken::{
    Algorithm::{self, ES256, ES384, EdDSA, PS256, PS384, PS512, RS256, RS384, RS512},
    AlgorithmFamily, DecodingKey,
};
use serde::Deserialize;
use serde_json::Value;

use super::{KeyError, parse_json};

/// No HMAC, with which a public key could be passed off as a shared secret.
pub(crate) const ALGORITHMS: [Algorithm; 9] = [
    RS256, RS384, RS512, PS256, PS384, PS512, ES256, ES384, EdDSA,
];
const MOST_KEYS: usize = 256;

#[derive(Default)]
pub(crate) struct KeySet(Vec<Key>);

struct Key {
    id: Option<String>,
    algorithms: Vec<Algorithm>,
    material: Arc<DecodingKey>,
}

impl KeySet {
    /// Skips the keys that are of no use to us, as providers list encryption keys too.
    pub(super) fn parse(document: &[u8]) -> Result<Self, KeyError> {
        #[derive(Deserialize)]
        struct Document {
            keys: Vec<Value>,
        }
        let Document { keys } = parse_json(document).ok_or(KeyError::NotKeySet)?;
        if keys.len() > MOST_KEYS {
            return Err(KeyError::TooManyKeys);
        }
        let usable = |key| serde_json::from_value::<WrittenKey>(key).ok()?.usable();
        Ok(Self(keys.into_iter().filter_map(usable).collect()))
    }

    pub(crate) fn of_ed25519(public_key: &[u8]) -> Self {
        Self(vec![Key {
            id: None,
            algorithms: vec![EdDSA],
            material: Arc::new(DecodingKey::from_ed_der(public_key)),
        }])
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Without an id, only one key may fit, so that no token costs more than one verification.
    pub(super) fn find(&self, id: Option<&str>, algorithm: Algorithm) -> Option<Arc<DecodingKey>> {
        let mut fitting = (self.0.iter()).filter(|key| key.algorithms.contains(&algorithm));
        let key = match id {
            Some(_) => fitting.find(|key| key.id.as_deref() == id),
            None => fitting.next().filter(|_| fitting.next().is_none()),
        };
        key.map(|key| Arc::clone(&key.material))
    }
}

#[derive(Deserialize)]
struct WrittenKey {
    kty: String,
    kid: Option<String>,
    alg: Option<Algorithm>,
    r#use: Option<String>,
    key_ops: Option<Vec<String>>,
    crv: Option<String>,
    n: Option<String>,
    e: Option<String>,
    x: Option<String>,
    y: Option<String>,
}

impl WrittenKey {
    fn usable(self) -> Option<Key> {
        let verifies = |operations: &Vec<String>| operations.iter().any(|it| it == "verify");
        if self.r#use.as_ref().is_some_and(|purpose| purpose != "sig")
            || !self.key_ops.as_ref().is_none_or(verifies)
        {
            return None;
        }
        let point = || DecodingKey::from_ec_components(self.x.as_ref()?, self.y.as_ref()?).ok();
        let (material, algorithms): (_, &[_]) = match (self.kty.as_str(), self.crv.as_deref()) {
            ("RSA", _) => (self.rsa()?, AlgorithmFamily::Rsa.algorithms()),
            ("EC", Some("P-256")) => (point()?, &[ES256]),
            ("EC", Some("P-384")) => (point()?, &[ES384]),
            ("OKP", Some("Ed25519")) => {
                let key = DecodingKey::from_ed_components(self.x.as_ref()?);
                (key.ok()?, &[EdDSA])
            }
            _ => return None,
        };
        let mut algorithms = algorithms.to_vec();
        algorithms.retain(|&algorithm| self.alg.is_none_or(|only| only == algorithm));
        (!algorithms.is_empty()).then(|| Key {
            id: self.kid,
            algorithms,
            material: Arc::new(material),
        })
    }

    fn rsa(&self) -> Option<DecodingKey> {
        // Some providers write a number with a sign byte, which ring refuses.
        let number = |text: &Option<String>| -> Option<Vec<u8>> {
            let bytes = URL_SAFE_NO_PAD.decode(text.as_ref()?).ok()?;
            Some(bytes.into_iter().skip_while(|&byte| byte == 0).collect())
        };
        let (modulus, exponent) = (number(&self.n)?, number(&self.e)?);
        let key = DecodingKey::from_rsa_raw_components(&modulus, &exponent);
        (2048..=8192).contains(&(modulus.len() * 8)).then_some(key)
    }
}
