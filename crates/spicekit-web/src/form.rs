//! Bodies sent by HTML forms.

use std::ops::{Deref, DerefMut};

use axum::{
    extract::{FromRequest, OptionalFromRequest, Request},
    http::HeaderMap,
};
use serde::de::DeserializeOwned;

use crate::{
    Problem,
    fault::Source,
    request_body::{self, read_body},
    url_encoded,
};

/// An `application/x-www-form-urlencoded` body, as a handler's last parameter.
///
/// A request is refused with a [`Problem`]: 415 for another content type, 413 past the body limit,
/// 400 for text that is not UTF-8, and 422, naming the field, for a form that is not a `T`. An
/// `Option<Form<T>>` is `None` when the request has no body.
///
/// ```
/// use spicekit_web::Form;
///
/// #[derive(serde::Deserialize)]
/// struct Subscription {
///     email: String,
/// }
///
/// async fn subscribe(Form(subscription): Form<Subscription>) -> String {
///     format!("we will write to {}", subscription.email)
/// }
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Form<T>(pub T);

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for Form<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, _state: &S) -> Result<Self, Problem> {
        require_form(request.headers())?;
        url_encoded::parse(Source::Form, &read_body(request).await?).map(Self)
    }
}

impl<T: DeserializeOwned, S: Send + Sync> OptionalFromRequest<S> for Form<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, _state: &S) -> Result<Option<Self>, Problem> {
        let is_form = require_form(request.headers());
        let body = read_body(request).await?;
        if body.is_empty() {
            return Ok(None);
        }
        is_form?;
        url_encoded::parse(Source::Form, &body).map(|form| Some(Self(form)))
    }
}

fn require_form(headers: &HeaderMap) -> Result<(), Problem> {
    request_body::require_type(headers, "application/x-www-form-urlencoded", |subtype| {
        subtype.eq_ignore_ascii_case("x-www-form-urlencoded")
    })
}

impl<T> Deref for Form<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for Form<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}
