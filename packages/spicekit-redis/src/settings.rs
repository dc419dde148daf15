//! The package's settings.

use std::time::Duration;

use redis::Client;
use spicekit::{Secret, config};

/// Where Redis is, and how long to wait for it.
#[config(prefix = "redis")]
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RedisSettings {
    /// Such as redis://user:password@host:6379/0. Without it, caches stay in memory.
    pub url: Option<Secret<String>>,
    /// What every key begins with. Deployments that share a server need one each.
    #[setting(default = "spicekit")]
    pub key_prefix: String,
    /// How long a command may take before Redis counts as out of reach.
    #[setting(default = "250ms")]
    pub timeout: Duration,
    /// How long an attempt to connect may take. No request waits for one.
    #[setting(default = "2s")]
    pub connect_timeout: Duration,
}

impl Default for RedisSettings {
    fn default() -> Self {
        Self {
            url: None,
            key_prefix: "spicekit".to_owned(),
            timeout: Duration::from_millis(250),
            connect_timeout: Duration::from_secs(2),
        }
    }
}

/// A setting that the package cannot run with. It holds no value.
#[derive(Debug, thiserror::Error)]
#[error("the setting `{key}` {fault}")]
pub struct SetupError {
    key: &'static str,
    fault: &'static str,
}

impl RedisSettings {
    /// Checks the settings, and gives a client if there is a URL.
    pub(crate) fn client(&self) -> Result<Option<Client>, SetupError> {
        let refuse = |key, fault| Err(SetupError { key, fault });
        if self.timeout.is_zero() {
            return refuse("redis.timeout", "must be more than zero");
        }
        if self.connect_timeout.is_zero() {
            return refuse("redis.connect-timeout", "must be more than zero");
        }
        let Some(url) = &self.url else {
            return Ok(None);
        };
        let url = url.expose().trim();
        let is_tls = redis::parse_redis_url(url)
            .is_some_and(|url| matches!(url.scheme(), "rediss" | "valkeys"));
        if is_tls && !cfg!(feature = "tls") {
            let fault = "asks for TLS: turn on the feature `tls` of spicekit-redis";
            return refuse("redis.url", fault);
        }
        #[cfg(feature = "tls")]
        if is_tls {
            // The client takes the process's provider, and would panic if rustls were built with
            // two and none were chosen. One that the application has chosen stays.
            #[allow(
                deprecated,
                reason = "ring is the provider that the other packages build"
            )]
            let _ = rustls::crypto::ring::default_provider().install_default();
        }
        match Client::open(url) {
            Ok(client) => Ok(Some(client)),
            // The client's own message may quote the URL.
            Err(_) => refuse(
                "redis.url",
                "is not a Redis URL: write redis://user:password@host:6379/0, \
                    and percent-encode the password",
            ),
        }
    }
}
