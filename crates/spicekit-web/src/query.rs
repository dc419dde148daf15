//! Parameters taken from the request's query.

use std::ops::{Deref, DerefMut};

use axum::{
    extract::{FromRequestParts, OptionalFromRequestParts},
    http::request::Parts,
};
use serde::de::DeserializeOwned;

use crate::{Problem, fault::Source, url_encoded};

/// The query of the request's URL, as a struct. A repeated key fills a `Vec`.
///
/// A parameter that is missing, repeated or does not parse is refused with a 400 [`Problem`] that
/// names it. An `Option<Query<T>>` is `None` when the URL has no query.
///
/// ```
/// use spicekit_web::Query;
///
/// #[derive(serde::Deserialize)]
/// struct Search {
///     limit: Option<u8>,
///     #[serde(default)]
///     tag: Vec<String>,
/// }
///
/// // For "/products?tag=hot&tag=whole&limit=5".
/// async fn search(Query(search): Query<Search>) -> String {
///     format!("up to {} of {:?}", search.limit.unwrap_or(20), search.tag)
/// }
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Query<T>(pub T);

impl<T: DeserializeOwned, S: Send + Sync> FromRequestParts<S> for Query<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _state: &S) -> Result<Self, Problem> {
        let query = parts.uri.query().unwrap_or_default();
        url_encoded::parse(Source::Query, query.as_bytes()).map(Self)
    }
}

impl<T: DeserializeOwned, S: Send + Sync> OptionalFromRequestParts<S> for Query<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _state: &S) -> Result<Option<Self>, Problem> {
        let query = parts.uri.query().filter(|query| !query.is_empty());
        let parse = |query: &str| url_encoded::parse(Source::Query, query.as_bytes()).map(Self);
        query.map(parse).transpose()
    }
}

impl<T> Deref for Query<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for Query<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}
