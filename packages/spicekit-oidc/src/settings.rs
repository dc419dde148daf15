//! The package's settings.

use std::{path::PathBuf, time::Duration};

use spicekit::config;

/// Whose tokens to accept, and how to read them.
#[config(prefix = "oidc")]
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct OidcSettings {
    /// The provider's URL, exactly as the claim `iss` of its tokens has it.
    pub issuer: Option<String>,
    /// This service's names at the provider. A token's `aud` must hold one. Required with an issuer.
    #[setting(default)]
    pub audience: Vec<String>,
    /// Where the provider's keys are, in place of discovery.
    pub jwks_url: Option<String>,
    /// A file with the provider's keys, in place of discovery.
    pub jwks_file: Option<PathBuf>,
    /// The signature algorithms to accept. The default is every supported asymmetric one.
    pub algorithms: Option<Vec<String>>,
    /// The claims that hold roles. A dotted path leads into an object.
    #[setting(default = ["roles"])]
    pub role_claims: Vec<String>,
    /// The claims that hold scopes. A dotted path leads into an object.
    #[setting(default = ["scope", "scp"])]
    pub scope_claims: Vec<String>,
    /// How far the provider's clock may differ from ours. At most 5m.
    #[setting(default = "30s")]
    pub leeway: Duration,
    /// How often the keys are fetched, and so how long a withdrawn key may still work.
    #[setting(default = "5m")]
    pub refresh_interval: Duration,
    /// How long after a fetch a token with an unknown key cannot cause another.
    #[setting(default = "10s")]
    pub refetch_cooldown: Duration,
    /// How long a fetch of the keys may take, with discovery.
    #[setting(default = "5s")]
    pub fetch_timeout: Duration,
    /// Fetches keys, and fails over a fault in these settings, only when the listener is to open.
    #[setting(default = false)]
    pub only_when_serving: bool,
    /// Without an issuer, gives any token to anyone on this machine. Never for production.
    #[setting(default = false)]
    pub development: bool,
    /// The loopback port for development tokens. The default is the HTTP port plus 10000.
    pub development_port: Option<u16>,
}

impl Default for OidcSettings {
    fn default() -> Self {
        Self {
            issuer: None,
            audience: Vec::new(),
            jwks_url: None,
            jwks_file: None,
            algorithms: None,
            role_claims: vec!["roles".to_owned()],
            scope_claims: vec!["scope".to_owned(), "scp".to_owned()],
            leeway: Duration::from_secs(30),
            refresh_interval: Duration::from_mins(5),
            refetch_cooldown: Duration::from_secs(10),
            fetch_timeout: Duration::from_secs(5),
            only_when_serving: false,
            development: false,
            development_port: None,
        }
    }
}
