//! The provider's public keys: where they come from, which are usable, and when they are fetched.

mod cache;
mod download;
mod set;
mod source;

pub(crate) use cache::KeyCache;
pub(crate) use download::is_loopback;
pub(crate) use set::{ALGORITHMS, KeySet};

/// The most bytes of a key set or a discovery document.
const LARGEST_DOCUMENT: usize = 1024 * 1024;

/// Why no key set was read. None quotes the document or its URL.
#[derive(Debug, thiserror::Error)]
enum KeyError {
    #[error("the request failed")]
    Request(#[source] reqwest::Error),
    #[error("cannot set up TLS")]
    Tls(#[from] rustls::Error),
    #[error("the provider answered {0}")]
    Status(reqwest::StatusCode),
    #[error("there was no answer within `oidc.fetch-timeout`")]
    Timeout,
    #[error("cannot read the file")]
    File(#[from] std::io::Error),
    #[error("the document is larger than 1 MiB")]
    TooLarge,
    #[error("the document is not JSON with a list `keys`")]
    NotKeySet,
    #[error("the document has more than 256 keys")]
    TooManyKeys,
    #[error("it has no public signing key of RSA (2048 to 8192 bits), P-256, P-384 or Ed25519")]
    NoUsableKey,
    #[error("discovery failed; check `oidc.issuer`, or set `oidc.jwks-url`")]
    Discovery(#[source] Box<KeyError>),
    #[error("the document is not JSON with `issuer` and `jwks_uri`")]
    NotDiscovery,
    #[error("the document names another issuer; a final `/` counts")]
    OtherIssuer,
    #[error("its `jwks_uri` is not an https URL")]
    InsecureKeyUrl,
}

/// Reads JSON as an editor may have saved it. Serde's error is dropped, as it may quote the text.
fn parse_json<T: serde::de::DeserializeOwned>(document: &[u8]) -> Option<T> {
    let without_mark = document.strip_prefix("\u{feff}".as_bytes());
    serde_json::from_slice(without_mark.unwrap_or(document)).ok()
}
