//! What stands around every route: installed packages, and the shop's own middleware.

use spicekit::{
    prelude::*,
    web::{
        Middleware,
        axum::http::{HeaderValue, header::CACHE_CONTROL},
    },
};

spicekit::stack! {
    /// Checks bearer tokens, and exports traces once a collector is configured.
    pub Platform {
        install spicekit_oidc;
        install spicekit_otel;
    }
}

/// Keeps responses out of caches, since stock changes and orders are private.
#[bean]
pub fn no_store() -> Middleware {
    Middleware::from_fn(|request, next| async move {
        let mut response = next.run(request).await;
        let value = HeaderValue::from_static("no-store");
        response.headers_mut().insert(CACHE_CONTROL, value);
        response
    })
}
