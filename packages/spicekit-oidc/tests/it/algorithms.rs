//! Every algorithm, against signatures of another implementation.
//!
//! The tokens in `signed_elsewhere.json` were signed with Python's `cryptography`, and expire in the
//! year 3000. The private keys were not kept.

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use serde_json::{Value, json};
use spicekit_oidc::{Authenticator, TokenError};

use crate::{fixture, provider::encode};

fn signed_elsewhere() -> Value {
    serde_json::from_str(include_str!("signed_elsewhere.json")).unwrap()
}

/// Reads the keys from a file as Windows editors save it.
fn authenticator(keys: &Value, algorithms: Option<Vec<String>>) -> Authenticator {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("clés du shop.json");
    std::fs::write(&path, format!("\u{feff}{keys:#}").replace('\n', "\r\n")).unwrap();
    crate::log::record();
    let mut settings = fixture::settings();
    settings.issuer = Some("https://issuer.example".to_owned());
    settings.jwks_file = Some(path);
    settings.algorithms = algorithms;
    Authenticator::new(&settings).unwrap()
}

async fn accepted(keys: &Value, algorithms: Option<Vec<String>>) -> String {
    let authenticator = authenticator(keys, algorithms);
    let mut names = Vec::new();
    for (name, token) in signed_elsewhere()["tokens"].as_object().unwrap() {
        let token = token.as_str().unwrap();
        if authenticator.authenticate(token).await.is_ok() {
            names.push(name.clone());
            let (message, signature) = token.rsplit_once('.').unwrap();
            let mut signature = URL_SAFE_NO_PAD.decode(signature).unwrap();
            signature[9] ^= 1;
            let altered = authenticator.authenticate(format!("{message}.{}", encode(signature)));
            assert_eq!(altered.await, Err(TokenError::Signature), "{name}");
        }
    }
    names.sort();
    names.join(" ")
}

const ALL: &str = "ES256 ES384 EdDSA PS256 PS384 PS512 RS256 RS384 RS512";

#[tokio::test]
async fn each_algorithm_verifies_and_a_short_rsa_key_does_not() {
    assert_eq!(accepted(&signed_elsewhere(), None).await, ALL);
}

#[tokio::test]
async fn the_allow_list_narrows_them() {
    let allowed = ["PS256", "ES384"].map(str::to_owned).to_vec();
    assert_eq!(
        accepted(&signed_elsewhere(), Some(allowed)).await,
        "ES384 PS256"
    );
}

#[tokio::test]
async fn a_key_is_used_only_as_it_says() {
    let mut document = signed_elsewhere();
    document["keys"][0]["alg"] = json!("RS384");
    document["keys"][1]["use"] = json!("enc");
    document["keys"][2]["key_ops"] = json!(["deriveKey"]);
    document["keys"][3]["key_ops"] = json!(["verify"]);
    assert_eq!(accepted(&document, None).await, "EdDSA RS384");
}

#[tokio::test]
async fn strange_keys_and_a_sign_byte_do_no_harm() {
    let mut document = signed_elsewhere();
    let keys = document["keys"].as_array_mut().unwrap();
    let modulus = URL_SAFE_NO_PAD.decode(keys[0]["n"].as_str().unwrap());
    keys[0]["n"] = json!(encode([vec![0], modulus.unwrap()].concat()));
    keys.insert(0, json!({"kty": "oct", "kid": "rsa", "k": "c2VjcmV0"}));
    keys.insert(0, json!({"kty": "AKP", "alg": "ML-DSA-44"}));
    keys.insert(0, json!(7));
    assert_eq!(accepted(&document, None).await, ALL);
}
