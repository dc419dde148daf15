//! What stands around every route: installed packages, and the shop's own middleware.

use spicekit::{
    prelude::*,
    web::{
        Middleware,
        axum::http::{HeaderValue, header::CACHE_CONTROL},
    },
};

spicekit::stack! {
    /// Checks bearer tokens and opens the database. Once a collector or Redis is configured, it
    /// also exports traces or shares the cache.
    pub Platform {
        install spicekit_oidc;
        install spicekit_otel;
        install spicekit_redis;
        install spicekit_sql::any;
    }
}

/// Keeps responses out of clients' caches, since stock changes and orders are private.
#[bean]
pub fn no_store() -> Middleware {
    Middleware::from_fn(|request, next| async move {
        let mut response = next.run(request).await;
        let value = HeaderValue::from_static("no-store");
        response.headers_mut().insert(CACHE_CONTROL, value);
        response
    })
}
