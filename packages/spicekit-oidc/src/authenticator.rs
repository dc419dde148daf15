//! The bean that turns tokens into principals.

use std::{fmt, net::SocketAddr, sync::Arc};

use spicekit::{CancellationToken, Cause, on_start, service, web::Principal};

use crate::{
    OidcSettings, SetupError, TokenError, development::Development, keys::KeyCache,
    verifier::Verifier,
};

/// Checks bearer tokens. Inject it for those that come another way than in `Authorization`.
pub struct Authenticator {
    /// A fault is kept only with `only_when_serving`.
    setup: Result<Setup, Arc<SetupError>>,
    only_when_serving: bool,
}

struct Setup {
    verifier: Verifier,
    development: Option<Development>,
}

#[service(name = "oidc_authenticator")]
impl Authenticator {
    /// Checks the settings, and reads `oidc.jwks-file`. It makes no request.
    ///
    /// # Errors
    ///
    /// There is neither an issuer nor development mode, or the settings are not safe to run with.
    /// With `oidc.only-when-serving`, that error waits until the listener is to open.
    pub fn new(settings: &OidcSettings) -> Result<Self, SetupError> {
        let setup = match Setup::new(settings) {
            Err(fault) if !settings.only_when_serving => return Err(fault),
            setup => setup.map_err(Arc::new),
        };
        Ok(Self {
            setup,
            only_when_serving: settings.only_when_serving,
        })
    }

    /// Begins to refresh the keys, or to give development tokens. It does not wait for the provider.
    /// With `oidc.only-when-serving` it does nothing, and the middleware begins both.
    ///
    /// # Errors
    ///
    /// The port for development tokens cannot be bound.
    #[on_start]
    pub async fn start(&self, stopping: CancellationToken) -> Result<(), SetupError> {
        match &self.setup {
            Ok(setup) if !self.only_when_serving => setup.start(stopping).await,
            _ => Ok(()),
        }
    }

    /// Does what `only_when_serving` has put off.
    pub(crate) async fn start_serving(&self, stopping: CancellationToken) -> Result<(), Cause> {
        let setup = self.setup.as_ref().map_err(Arc::clone)?;
        Ok(setup.start(stopping).await?)
    }

    pub(crate) fn waits_for_serving(&self) -> bool {
        self.only_when_serving
    }

    fn development(&self) -> Option<&Development> {
        self.setup.as_ref().ok()?.development.as_ref()
    }

    /// The caller whom a token names. The token is given without `Bearer `.
    ///
    /// # Errors
    ///
    /// The token is not valid, or there are no keys to check it with.
    pub async fn authenticate(&self, token: impl AsRef<[u8]>) -> Result<Principal, TokenError> {
        let setup = self.setup.as_ref().map_err(|_| TokenError::NoKeys)?;
        setup.verifier.verify(token.as_ref()).await
    }

    /// In development mode, a token for this caller. It has the development issuer.
    pub fn development_token(&self, principal: &Principal) -> Option<String> {
        Some(self.development()?.signer.token(principal))
    }

    /// In development mode and once started, the URL that gives tokens.
    pub fn development_url(&self) -> Option<&str> {
        self.development()?.url.get().map(String::as_str)
    }

    pub(crate) fn check_http_address(&self, address: SocketAddr) -> Result<(), SetupError> {
        self.development()
            .map_or(Ok(()), |development| development.serve_beside(address))
    }
}

impl Setup {
    fn new(settings: &OidcSettings) -> Result<Self, SetupError> {
        // Keys without an issuer are a production set-up with a gap, and not a wish for development.
        let has_keys = settings.jwks_url.is_some() || settings.jwks_file.is_some();
        let (development, verifier) = match settings.issuer.as_deref() {
            Some(issuer) if !issuer.is_empty() => {
                let keys = KeyCache::new(issuer, settings)?;
                (None, Verifier::new(issuer, settings, keys)?)
            }
            None if settings.development && !has_keys => {
                let (development, verifier) = Development::new(settings)?;
                (Some(development), verifier)
            }
            _ if has_keys => {
                let fault = "is required with `oidc.jwks-url` and `oidc.jwks-file`: \
                    set SPICE_OIDC_ISSUER to the `iss` of the provider's tokens";
                return Err(SetupError::setting("oidc.issuer", fault));
            }
            _ => {
                let fault = "is required: set SPICE_OIDC_ISSUER to the provider's URL, \
                    or, on your own machine, SPICE_OIDC_DEVELOPMENT=true";
                return Err(SetupError::setting("oidc.issuer", fault));
            }
        };
        Ok(Self {
            verifier,
            development,
        })
    }

    async fn start(&self, stopping: CancellationToken) -> Result<(), SetupError> {
        if let Some(development) = &self.development {
            return development.start(stopping).await;
        }
        let keys = Arc::clone(&self.verifier.keys);
        tokio::spawn(stopping.run_until_cancelled_owned(async move {
            keys.refresh_periodically().await;
        }));
        Ok(())
    }
}

impl fmt::Debug for Authenticator {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Authenticator")
            .field("development", &self.development().is_some())
            .finish_non_exhaustive()
    }
}
