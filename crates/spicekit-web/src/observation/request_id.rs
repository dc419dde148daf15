use std::{convert::Infallible, fmt};

use axum::{
    extract::FromRequestParts,
    http::{HeaderMap, HeaderName, HeaderValue, request::Parts},
};

const LONGEST: usize = 64;

/// The id of a request, as an extractor.
///
/// It is the request's `x-request-id` if that has at most 64 ASCII letters, digits, `-`, `_` and
/// `.`, and otherwise 32 random hex digits. A client can choose it, so it proves nothing.
///
/// ```
/// use spicekit_web::RequestId;
///
/// async fn receipt(id: RequestId) -> String {
///     format!("quote {id} when you write to us")
/// }
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RequestId(HeaderValue);

impl RequestId {
    /// The header that carries it, in a request and in the response.
    pub const HEADER: HeaderName = HeaderName::from_static("x-request-id");

    /// The id as text.
    pub fn as_str(&self) -> &str {
        self.0.to_str().unwrap_or_default()
    }

    pub(super) fn of(headers: &HeaderMap) -> Self {
        let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_.".contains(byte);
        let given = headers.get(Self::HEADER).map(HeaderValue::as_bytes);
        let given = given.filter(|id| (1..=LONGEST).contains(&id.len()) && id.iter().all(is_plain));
        // Copied, as the header shares the buffer of its connection and the id may be kept.
        let value = match given {
            Some(id) => HeaderValue::from_bytes(id),
            None => HeaderValue::try_from(format!("{:032x}", fastrand::u128(..))),
        };
        Self(value.expect("letters, digits and punctuation are a header's value"))
    }
}

impl From<RequestId> for HeaderValue {
    fn from(id: RequestId) -> Self {
        id.0
    }
}

impl fmt::Display for RequestId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.as_str())
    }
}

impl<S: Sync> FromRequestParts<S> for RequestId {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, _state: &S) -> Result<Self, Infallible> {
        // A request that nothing observes has no id until it is asked for one.
        let id = (parts.extensions).get_or_insert_with(|| Self::of(&parts.headers));
        Ok(id.clone())
    }
}
