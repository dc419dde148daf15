//! Development mode: the application is its own issuer, with a key that lives as long as it does.

mod endpoint;
mod signer;

use std::{
    net::{Ipv4Addr, SocketAddr},
    sync::{Arc, OnceLock},
};

use spicekit::{CancellationToken, web::axum};
use tokio::net::TcpListener;

use self::signer::Signer;
use crate::{OidcSettings, SetupError, keys::KeyCache, verifier::Verifier, warning::warn};

const PORT_OFFSET: u16 = 10_000;

pub(crate) struct Development {
    pub(crate) signer: Arc<Signer>,
    port: Option<u16>,
    http_port: OnceLock<u16>,
    pub(crate) url: OnceLock<String>,
}

impl Development {
    /// Its tokens take the same way through the verifier as a provider's.
    pub(crate) fn new(settings: &OidcSettings) -> Result<(Self, Verifier), SetupError> {
        let signer = Signer::generate()?;
        let own_tokens = OidcSettings {
            audience: vec![signer::AUDIENCE.to_owned()],
            algorithms: None,
            role_claims: vec![signer::ROLES.to_owned()],
            scope_claims: vec![signer::SCOPES.to_owned()],
            ..settings.clone()
        };
        let verifier = Verifier::new(signer::ISSUER, &own_tokens, KeyCache::fixed(signer.keys()))?;
        let development = Self {
            signer: Arc::new(signer),
            port: settings.development_port,
            http_port: OnceLock::new(),
            url: OnceLock::new(),
        };
        Ok((development, verifier))
    }

    pub(crate) fn serve_beside(&self, http_address: SocketAddr) -> Result<(), SetupError> {
        if !http_address.ip().to_canonical().is_loopback() {
            let fault = "is on, but `spice.http.address` is not a loopback address: set \
                `oidc.issuer` and `oidc.audience`, or listen on 127.0.0.1";
            return Err(SetupError::setting("oidc.development", fault));
        }
        self.http_port.get_or_init(|| http_address.port());
        Ok(())
    }

    /// Tokens get a port of their own, so that a proxy or a tunnel to the HTTP port, which no
    /// header need give away, does not reach them.
    pub(crate) async fn start(&self, stopping: CancellationToken) -> Result<(), SetupError> {
        let listener = self.bind().await.map_err(SetupError::DevelopmentListener)?;
        let address = (listener.local_addr()).map_err(SetupError::DevelopmentListener)?;
        let url = self.url.get_or_init(|| format!("http://{address}/token"));
        warn(&format!(
            "development mode: anyone on this machine can get a token with any rights from \
             {url}?subject=NAME&roles=A,B&scopes=A,B"
        ));
        let serving = axum::serve(listener, endpoint::router(Arc::clone(&self.signer)));
        tokio::spawn((serving.with_graceful_shutdown(stopping.cancelled_owned())).into_future());
        Ok(())
    }

    async fn bind(&self) -> std::io::Result<TcpListener> {
        let bind = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
        if let Some(port) = self.port {
            return bind(port).await;
        }
        let http_port = self.http_port.get().filter(|&&port| port != 0);
        let usual = http_port.and_then(|port| port.checked_add(PORT_OFFSET));
        match bind(usual.unwrap_or(0)).await {
            // Nobody asked for that port, so its being taken should not stop the start.
            Err(_) => bind(0).await,
            bound => bound,
        }
    }
}
