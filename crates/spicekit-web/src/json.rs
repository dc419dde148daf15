//! JSON request and response bodies.

use std::ops::{Deref, DerefMut};

use axum::{
    extract::{FromRequest, OptionalFromRequest, Request},
    http::{HeaderMap, HeaderValue, header::CONTENT_TYPE},
    response::{IntoResponse, Response},
};
use serde::{Serialize, de::DeserializeOwned};

use crate::{
    Problem,
    fault::{Fault, Source},
    request_body::{self, read_body},
    strict::Strict,
};

/// A JSON body, as a handler's last parameter or as its result.
///
/// A request is refused with a [`Problem`]: 415 for another content type, 413 past the body
/// limit, 400 for bad syntax, and 422, naming the field, for JSON that is not a `T`. An
/// `Option<Json<T>>` is `None` when the request has no body.
///
/// ```
/// use spicekit_web::Json;
///
/// async fn sum(Json(numbers): Json<Vec<f64>>) -> Json<f64> {
///     Json(numbers.iter().sum())
/// }
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Json<T>(pub T);

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for Json<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, _state: &S) -> Result<Self, Problem> {
        require_json(request.headers())?;
        parse(&read_body(request).await?)
    }
}

impl<T: DeserializeOwned, S: Send + Sync> OptionalFromRequest<S> for Json<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, _state: &S) -> Result<Option<Self>, Problem> {
        let is_json = require_json(request.headers());
        let body = read_body(request).await?;
        if body.is_empty() {
            return Ok(None);
        }
        is_json?;
        parse(&body).map(Some)
    }
}

fn require_json(headers: &HeaderMap) -> Result<(), Problem> {
    request_body::require_type(headers, "application/json", |subtype| {
        let suffix = subtype.rsplit('+').next().unwrap_or(subtype);
        suffix.eq_ignore_ascii_case("json")
    })
}

fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<Json<T>, Problem> {
    let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
    // Tracking the path allocates for every key, so only a body that failed pays for it.
    serde_json::from_slice(body)
        .map(|Strict(value)| Json(value))
        .map_err(|error| {
            let mut deserializer = serde_json::Deserializer::from_slice(body);
            let tracked = serde_path_to_error::deserialize::<_, Strict<T>>(&mut deserializer).err();
            rejection(body, &error, tracked.as_ref().map(|error| error.path()))
        })
}

fn rejection(
    body: &[u8],
    error: &serde_json::Error,
    path: Option<&serde_path_to_error::Path>,
) -> Problem {
    // Serde stops at the first fault, which may be a wrong type ahead of broken syntax.
    if let Err(error) = serde_json::from_slice::<serde::de::IgnoredAny>(body) {
        return Problem::bad_request(format_args!("the body is not valid JSON: {error}"));
    }
    let message = error.to_string();
    let position = format!(" at line {} column {}", error.line(), error.column());
    let message = message.strip_suffix(&position).unwrap_or(&message);
    Source::Json.misfit(Fault::from_serde(message, path))
}

impl<T: Serialize> IntoResponse for Json<T> {
    fn into_response(self) -> Response {
        respond(serde_json::to_vec(&self.0))
    }
}

fn respond(body: serde_json::Result<Vec<u8>>) -> Response {
    match body {
        Ok(body) => {
            let mut response = Response::new(body.into());
            let json = const { HeaderValue::from_static("application/json") };
            response.headers_mut().insert(CONTENT_TYPE, json);
            response
        }
        Err(error) => Problem::internal(error).into_response(),
    }
}

impl<T> From<T> for Json<T> {
    fn from(value: T) -> Self {
        Self(value)
    }
}

impl<T> Deref for Json<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for Json<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}
