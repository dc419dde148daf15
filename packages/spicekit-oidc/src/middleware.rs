//! Reads the bearer token of each request (RFC 6750).

use std::sync::Arc;

use spicekit::{
    bean,
    web::{
        Middleware, Problem,
        axum::http::{
            HeaderMap, HeaderValue,
            header::{AUTHORIZATION, Entry},
        },
    },
};

use crate::{Authenticator, TokenError};

/// Gives each request with a valid token its principal, and refuses those with a bad one.
///
/// Its `order` is -100, so middleware of the default order sees the principal.
#[bean(qualifier = "oidc", order = -100)]
pub fn oidc_authentication(authenticator: Arc<Authenticator>) -> Middleware {
    let for_address = Arc::clone(&authenticator);
    let for_start = Arc::clone(&authenticator);
    let middleware = Middleware::from_fn(move |mut request, next| {
        let authenticator = Arc::clone(&authenticator);
        async move {
            hide_credentials(request.headers_mut());
            if let Some(token) = bearer_token(request.headers())? {
                let principal = authenticator.authenticate(token).await?;
                request.extensions_mut().insert(principal);
            }
            Ok::<_, Problem>(next.run(request).await)
        }
    })
    .with_address_check(move |address| Ok(for_address.check_http_address(address)?));
    if !for_start.waits_for_serving() {
        return middleware;
    }
    middleware.with_start(move |stopping| {
        let authenticator = Arc::clone(&for_start);
        async move { authenticator.start_serving(stopping).await }
    })
}

/// Keeps them out of the `Debug` output of the request, which other layers may log.
fn hide_credentials(headers: &mut HeaderMap) {
    if let Entry::Occupied(mut values) = headers.entry(AUTHORIZATION) {
        values
            .iter_mut()
            .for_each(|value| value.set_sensitive(true));
    }
}

/// Other schemes are left to other middleware.
fn bearer_token(headers: &HeaderMap) -> Result<Option<&[u8]>, TokenError> {
    let values = headers.get_all(AUTHORIZATION);
    match values.iter().find_map(after_bearer) {
        // A proxy in front may have gone by the other one.
        Some(_) if values.iter().count() > 1 => Err(TokenError::Ambiguous),
        token => Ok(token),
    }
}

fn after_bearer(value: &HeaderValue) -> Option<&[u8]> {
    let mut words = value.as_bytes().splitn(2, u8::is_ascii_whitespace);
    let is_bearer = words.next()?.eq_ignore_ascii_case(b"bearer");
    is_bearer.then(|| words.next().unwrap_or_default().trim_ascii())
}
