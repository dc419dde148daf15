//! The package's errors. None holds any part of a token, or a setting's value.

use std::{error::Error, io};

use spicekit::web::{
    Problem,
    axum::http::{
        HeaderValue,
        header::{RETRY_AFTER, WWW_AUTHENTICATE},
    },
};

/// Why authentication cannot be set up.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SetupError {
    /// A setting is missing, or does not fit the others.
    #[error("`{key}` {fault}")]
    #[non_exhaustive]
    Setting {
        /// The setting's key.
        key: &'static str,
        /// What is wrong, and what to do.
        fault: &'static str,
    },
    /// The file of keys cannot be used.
    #[error("cannot use the keys in `oidc.jwks-file`")]
    KeyFile(#[source] Box<dyn Error + Send + Sync>),
    /// The system gave no random numbers for the development key.
    #[error("cannot make a development key: the system has no source of random numbers")]
    DevelopmentKey,
    /// The port for development tokens cannot be bound.
    #[error("cannot listen for requests of development tokens; set `oidc.development-port`")]
    DevelopmentListener(#[source] io::Error),
}

impl SetupError {
    pub(crate) fn setting(key: &'static str, fault: &'static str) -> Self {
        Self::Setting { key, fault }
    }
}

/// Why a token gives no principal. As a [`Problem`] it is 401, or 503 for [`Self::NoKeys`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum TokenError {
    /// It is not a signed JSON Web Token. That includes `alg: none`.
    #[error("the token is not a signed JSON Web Token")]
    Malformed,
    /// It is longer than 16 KiB.
    #[error("the token is longer than 16 KiB")]
    TooLong,
    /// The request has a further `Authorization` header.
    #[error("the request has more than one Authorization header")]
    Ambiguous,
    /// Its algorithm is not in the allow-list.
    #[error("the token's algorithm is not accepted")]
    Algorithm,
    /// The provider has no key of its id and algorithm.
    #[error("the token's key is not one of the issuer's")]
    UnknownKey,
    /// The key did not sign it.
    #[error("the token's signature is wrong")]
    Signature,
    /// It lacks a claim that is required, or one has the wrong type.
    #[error("the token's `{0}` claim is missing or malformed")]
    Claim(&'static str),
    /// Its `exp` has passed.
    #[error("the token has expired")]
    Expired,
    /// Its `nbf` has not come.
    #[error("the token is not valid yet")]
    NotYetValid,
    /// Its `iss` is not `oidc.issuer`.
    #[error("the token is from another issuer")]
    Issuer,
    /// Its `aud` holds nothing of `oidc.audience`.
    #[error("the token is for another audience")]
    Audience,
    /// There are no keys to check it with, so it may well be valid.
    #[error("the keys for checking tokens are not available")]
    NoKeys,
}

impl From<TokenError> for Problem {
    fn from(error: TokenError) -> Self {
        if error == TokenError::NoKeys {
            return Self::unavailable(error).with_header(RETRY_AFTER, HeaderValue::from(10));
        }
        let challenge = HeaderValue::from_static(r#"Bearer error="invalid_token""#);
        Self::unauthorized(error).with_header(WWW_AUTHENTICATE, challenge)
    }
}
