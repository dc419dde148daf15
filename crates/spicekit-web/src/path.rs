//! Parameters taken from the request's path.

use std::ops::{Deref, DerefMut};

use axum::{
    extract::{FromRequestParts, RawPathParams, path::ErrorKind, rejection::PathRejection},
    http::request::Parts,
};
use serde::de::DeserializeOwned;

use crate::{
    Problem,
    fault::{Fault, Source},
    strict::Strict,
    wording::{self, expectation},
};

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
            Ok(axum::extract::Path(Strict(value))) => return Ok(Self(value)),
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
        ErrorKind::DeserializeError { key, message, .. } => {
            (Some(key.as_str()), wording::for_client(message))
        }
        other => (only_name, wording::for_client(&other.to_string())),
    };
    let Some(name) = name else {
        let names = names.join("`, `");
        return Problem::bad_request(format_args!(
            "one of the path parameters `{names}` is not valid: {message}"
        ));
    };
    Source::Path.misfit(Fault {
        steps: vec![name.to_owned()],
        detail: message,
    })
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
