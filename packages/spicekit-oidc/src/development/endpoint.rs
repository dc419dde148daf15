//! `GET /token`, which answers with a development token as plain text.

use std::sync::Arc;

use spicekit::web::{
    IntoResponse, Principal, Problem,
    axum::{
        Router,
        extract::State,
        http::{
            HeaderMap, Uri,
            header::{CACHE_CONTROL, HOST, X_CONTENT_TYPE_OPTIONS},
        },
        routing::get,
    },
};
use url::{Url, form_urlencoded};

use super::signer::Signer;
use crate::keys::is_loopback;

pub(super) fn router(signer: Arc<Signer>) -> Router {
    Router::new()
        .route("/token", get(token))
        .fallback(async || Problem::not_found("development tokens are at /token"))
        .with_state(signer)
}

async fn token(
    State(signer): State<Arc<Signer>>,
    uri: Uri,
    headers: HeaderMap,
) -> Result<impl IntoResponse, Problem> {
    if !is_direct(&headers) {
        let detail = "development tokens are not given through a proxy or to a web page; \
            ask 127.0.0.1 with curl";
        return Err(Problem::forbidden(detail));
    }
    let principal = requested(uri.query().unwrap_or_default())?;
    let headers = [
        (CACHE_CONTROL, "no-store"),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ];
    Ok((headers, signer.token(&principal)))
}

/// The peer is on loopback, but may act for someone who is not. A page whose DNS name has been
/// rebound to 127.0.0.1 still sends that name as the host.
fn is_direct(headers: &HeaderMap) -> bool {
    let host = headers.get(HOST).and_then(|host| host.to_str().ok());
    let host = host.and_then(|host| Url::parse(&format!("http://{host}")).ok());
    let is_relayed = headers.iter().any(|(name, value)| match name.as_str() {
        "forwarded" | "via" | "x-real-ip" | "origin" => true,
        // A browser sends `none` for an address that its user typed.
        "sec-fetch-site" => value != "none",
        name => name.starts_with("x-forwarded-"),
    });
    host.as_ref().is_some_and(is_loopback) && !is_relayed
}

fn requested(query: &str) -> Result<Principal, Problem> {
    let mut subject = "developer".to_owned();
    let (mut roles, mut scopes, mut claims) = (Vec::new(), Vec::new(), Vec::new());
    for (name, value) in form_urlencoded::parse(query.as_bytes()) {
        let items = value.split(',').filter(|item| !item.is_empty());
        match (name.as_ref(), name.strip_prefix("claim.")) {
            ("subject", _) if !value.is_empty() => subject = value.to_string(),
            ("roles", _) => roles.extend(items.map(str::to_owned)),
            ("scopes", _) => scopes.extend(items.map(str::to_owned)),
            (_, Some(claim)) => claims.push((claim.to_owned(), value.as_ref().into())),
            _ => {
                let detail = "the parameters are subject=NAME, roles=A,B, scopes=A,B and \
                    claim.NAME=TEXT";
                return Err(Problem::bad_request(detail));
            }
        }
    }
    Ok(Principal::new(subject)
        .with_roles(roles)
        .with_scopes(scopes)
        .with_claims(claims))
}
