//! The parts of the packages' settings that are alike.

use std::time::Duration;

use serde::Deserialize;
use serde_json::{Map, Value};
use spicekit::Cause;

/// Members for the JSON of a request, under the names that the server knows.
pub type ExtraBody = Map<String, Value>;

/// A server, as the form `provider` declares it.
#[derive(Debug, Clone, Default, Deserialize)]
#[non_exhaustive]
pub struct ProviderSettings {
    /// Where its API is.
    pub base_url: String,
}

impl ProviderSettings {
    /// The server at this URL.
    pub fn new(base_url: impl Into<String>) -> Self {
        let base_url = base_url.into();
        Self { base_url }
    }
}

/// A model, as the form `model` declares it.
#[derive(Debug, Clone, Default, Deserialize)]
#[non_exhaustive]
pub struct ModelSettings {
    /// What the server calls it.
    pub id: String,
    /// The name of its provider, in place of the default server.
    pub provider: Option<String>,
    /// The most tokens of one answer, in place of the package's setting.
    pub max_output_tokens: Option<u64>,
    /// Its temperature, in place of the package's setting.
    pub temperature: Option<f64>,
    /// Its `top_p`, in place of the package's setting.
    pub top_p: Option<f64>,
    /// Further members of its requests. Each replaces the package's member of that name.
    #[serde(default)]
    pub extra_body: ExtraBody,
}

impl ModelSettings {
    /// The model that the default server calls `id`.
    pub fn new(id: impl Into<String>) -> Self {
        Self {
            id: id.into(),
            ..Self::default()
        }
    }
}

/// The limits on a request.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Transport {
    /// The time to connect.
    pub connect_timeout: Duration,
    /// The time that the server may be silent.
    pub idle_timeout: Duration,
    /// The time for a whole answer, with its retries.
    pub timeout: Duration,
    /// How often a failed request is sent again.
    pub retries: u32,
    /// The longest pause before a retry.
    pub max_retry_wait: Duration,
    /// The most bytes of one answer's stream.
    pub max_response_bytes: usize,
}

impl Transport {
    /// The defaults of the packages' settings.
    pub const DEFAULT: Self = Self {
        connect_timeout: Duration::from_secs(10),
        idle_timeout: Duration::from_secs(180),
        timeout: Duration::from_secs(900),
        retries: 2,
        max_retry_wait: Duration::from_secs(20),
        max_response_bytes: 64 << 20,
    };
}

/// Why the settings describe no model. It quotes no key and no URL.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SetupError {
    /// A setting is missing or wrong.
    #[error("the setting `{key}` {fault}")]
    #[non_exhaustive]
    Setting {
        /// The setting's key.
        key: String,
        /// What is wrong with it, and what to do.
        fault: String,
    },
    /// No model was declared with this name.
    #[error("no model is named `{name}`; the declared ones are [{}]", declared.join(", "))]
    #[non_exhaustive]
    UnknownModel {
        /// The name that was asked for.
        name: String,
        /// The names that there are.
        declared: Vec<String>,
    },
    /// TLS could not be set up, as when the system has no certificates.
    #[error("cannot set up TLS for the model's client")]
    Tls(#[source] Cause),
    /// The HTTP client could not be made.
    #[error("cannot make the model's HTTP client")]
    Client(#[source] Cause),
}
