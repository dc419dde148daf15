//! Bearer tokens, for `serve` alone.
//!
//! Installed whole, `spicekit-oidc` needs an issuer to be built, and fetches its keys at start.
//! `ask` and `chat` want neither, so its two beans are made here.

use std::sync::Arc;

use spicekit::{prelude::*, web::Middleware};
use spicekit_oidc::{Authenticator, OidcSettings, SetupError, oidc_authentication};

/// The authenticator, or why the settings describe none.
#[derive(Debug)]
pub struct SignIn(Result<Arc<Authenticator>, Arc<SetupError>>);

#[service]
impl SignIn {
    /// Keeps a fault in the settings until someone wants to serve.
    pub fn new(settings: &OidcSettings) -> Self {
        Self(Authenticator::new(settings).map(Arc::new).map_err(Arc::new))
    }

    /// What checks tokens, unless the settings are missing or wrong.
    pub fn authenticator(&self) -> Option<Arc<Authenticator>> {
        self.0.clone().ok()
    }

    /// Begins to fetch keys, or to give development tokens.
    pub async fn open(&self, stopping: CancellationToken) -> anyhow::Result<()> {
        Ok(self.0.clone()?.start(stopping).await?)
    }
}

/// Without an authenticator no request has a principal, so every route refuses it.
#[bean(order = -100)]
pub fn authentication(sign_in: &SignIn) -> Middleware {
    match sign_in.authenticator() {
        Some(authenticator) => oidc_authentication(authenticator),
        None => Middleware::from_fn(|request, next| next.run(request)),
    }
}
