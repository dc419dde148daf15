//! Parameters taken from the request's path.

use std::ops::{Deref, DerefMut};

use axum::{
    extract::{FromRequestParts, RawPathParams, path::ErrorKind, rejection::PathRejection},
    http::request::Parts,
};
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::Problem;

/// The `{name}` parts of a route's path: one value, a tuple in order, or a struct by name.
///
/// A value that does not parse is refused with a 400 [`Problem`] that names the parameter.
///
/// ```
/// use spicekit_web::Path;
///
/// // For "/orders/{order}/lines/{line}".
/// async fn line(Path((order, line)): Path<(u64, usize)>) -> String {
///     format!("line {line} of order {order}")
/// }
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Path<T>(pub T);

impl<T: DeserializeOwned + Send, S: Send + Sync> FromRequestParts<S> for Path<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _state: &S) -> Result<Self, Problem> {
        let rejection = match axum::extract::Path::from_request_parts(parts, &()).await {
            Ok(axum::extract::Path(value)) => return Ok(Self(value)),
            Err(rejection) => rejection,
        };
        let parameters = RawPathParams::from_request_parts(parts, &()).await;
        Err(problem(rejection, parameters.ok()))
    }
}

fn problem(rejection: PathRejection, parameters: Option<RawPathParams>) -> Problem {
    let kind = match rejection {
        PathRejection::FailedToDeserializePathParams(failure)
            if failure.status().is_client_error() =>
        {
            failure.into_kind()
        }
        // The handler does not fit its route, which is no fault of the client.
        other => return Problem::internal(other.body_text()),
    };
    let names: Vec<&str> = parameters.iter().flatten().map(|(name, _)| name).collect();
    let only_name = names.first().copied().filter(|_| names.len() == 1);
    let (name, message) = match &kind {
        ErrorKind::ParseErrorAtKey {
            key, expected_type, ..
        } => (Some(key.as_str()), expectation(expected_type)),
        ErrorKind::ParseErrorAtIndex {
            index,
            expected_type,
            ..
        } => (names.get(*index).copied(), expectation(expected_type)),
        ErrorKind::ParseError { expected_type, .. } => (only_name, expectation(expected_type)),
        ErrorKind::InvalidUtf8InPathParam { key } => {
            (Some(key.as_str()), "expected UTF-8 text".to_owned())
        }
        ErrorKind::DeserializeError { key, message, .. } => (Some(key.as_str()), message.clone()),
        other => (only_name, other.to_string()),
    };
    let Some(name) = name else {
        let names = names.join("`, `");
        return Problem::bad_request(format_args!(
            "one of the path parameters `{names}` is not valid: {message}"
        ));
    };
    Problem::bad_request(format_args!(
        "the path parameter `{name}` is not valid: {message}"
    ))
    .with("errors", json!([{ "detail": message, "parameter": name }]))
}

/// Says what a Rust primitive is in a client's words.
fn expectation(primitive: &str) -> String {
    macro_rules! ranges {
        ($($type:ty)*) => {
            [$((stringify!($type), <$type>::MIN as i128, <$type>::MAX as u128)),*]
        };
    }
    let ranges = ranges!(u8 u16 u32 u64 u128 i8 i16 i32 i64 i128);
    if let Some((_, least, most)) = ranges.iter().find(|(name, ..)| *name == primitive) {
        return format!("expected a whole number from {least} to {most}");
    }
    match primitive {
        "f32" | "f64" => "expected a number".to_owned(),
        "bool" => "expected true or false".to_owned(),
        "char" => "expected one character".to_owned(),
        other => format!("expected a {other}"),
    }
}

impl<T> Deref for Path<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for Path<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}
