//! Responses whose status is part of their type, so that OpenAPI can state it.

use axum::{
    http::{StatusCode, header::LOCATION},
    response::{IntoResponse, Response},
};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde::Serialize;

use crate::Json;

const NOT_IN_A_URI: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'<')
    .add(b'>')
    .add(b'\\')
    .add(b'^')
    .add(b'`')
    .add(b'{')
    .add(b'|')
    .add(b'}');

/// 201, with the new resource as JSON.
///
/// ```
/// use spicekit_web::{Created, Json};
///
/// async fn add(Json(name): Json<String>) -> Created<String> {
///     Created::new(name).at("/products/7")
/// }
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Created<T> {
    value: T,
    location: Option<String>,
}

impl<T> Created<T> {
    /// A response with no `Location`.
    pub fn new(value: T) -> Self {
        Self {
            value,
            location: None,
        }
    }

    /// Sets the `Location` header. Characters that a URI cannot hold are percent-encoded.
    pub fn at(mut self, location: impl AsRef<str>) -> Self {
        self.location = Some(utf8_percent_encode(location.as_ref(), NOT_IN_A_URI).to_string());
        self
    }

    /// The `Location` header, if there is one.
    pub fn location(&self) -> Option<&str> {
        self.location.as_deref()
    }

    /// The new resource.
    pub fn into_inner(self) -> T {
        self.value
    }
}

impl<T: Serialize> IntoResponse for Created<T> {
    fn into_response(self) -> Response {
        let response = Json(self.value).into_response();
        if !response.status().is_success() {
            return response;
        }
        let location = self.location.map(|location| [(LOCATION, location)]);
        (StatusCode::CREATED, location, response).into_response()
    }
}

/// 204, with no body.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct NoContent;

impl IntoResponse for NoContent {
    fn into_response(self) -> Response {
        StatusCode::NO_CONTENT.into_response()
    }
}
