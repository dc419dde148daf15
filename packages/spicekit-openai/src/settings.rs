//! The package's settings.

use std::{collections::BTreeMap, time::Duration};

use spicekit::{Secret, config};
use spicekit_model_http::{ExtraBody, ModelSettings, ProviderSettings, Selection, Transport};

use crate::request::API;

/// Which model to ask, where, and how patiently.
#[config(prefix = "openai")]
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct OpenAiSettings {
    /// The default server, ending in `/v1`. Without it, the only provider, or else OpenAI.
    pub base_url: Option<String>,
    /// The default model: a declared model's name, or an id on the default server.
    pub model: Option<String>,
    /// The key for the default server. A local one may need none.
    pub api_key: Option<Secret<String>>,
    /// The most tokens of one answer.
    pub max_output_tokens: Option<u64>,
    /// How random the answers are, from 0 up. Without it, the server decides.
    pub temperature: Option<f64>,
    /// The share of the probability that tokens are drawn from. Without it, the server decides.
    pub top_p: Option<f64>,
    /// Further members of each request's JSON, as the server names them.
    #[setting(default)]
    pub extra_body: ExtraBody,
    /// Servers by name, as the form `provider` declares them.
    #[setting(default)]
    pub providers: BTreeMap<String, ProviderSettings>,
    /// The providers' keys, by their names.
    #[setting(default)]
    pub api_keys: BTreeMap<String, Secret<String>>,
    /// Models by name, as the form `model` declares them.
    #[setting(default)]
    pub models: BTreeMap<String, ModelSettings>,
    /// The time to connect.
    #[setting(default = "10s")]
    pub connect_timeout: Duration,
    /// The time that the server may be silent, before or within an answer.
    #[setting(default = "3m")]
    pub idle_timeout: Duration,
    /// The time for a whole answer, with its retries.
    #[setting(default = "15m")]
    pub timeout: Duration,
    /// How often a request is sent again after a fault that may pass.
    #[setting(default = 2)]
    pub retries: u32,
    /// The longest pause before a retry, whatever `Retry-After` asks.
    #[setting(default = "20s")]
    pub max_retry_wait: Duration,
    /// The most bytes of one answer's stream.
    #[setting(default = 67108864)]
    pub max_response_bytes: usize,
}

impl Default for OpenAiSettings {
    fn default() -> Self {
        Self {
            base_url: None,
            model: None,
            api_key: None,
            max_output_tokens: None,
            temperature: None,
            top_p: None,
            extra_body: ExtraBody::new(),
            providers: BTreeMap::new(),
            api_keys: BTreeMap::new(),
            models: BTreeMap::new(),
            connect_timeout: Transport::DEFAULT.connect_timeout,
            idle_timeout: Transport::DEFAULT.idle_timeout,
            timeout: Transport::DEFAULT.timeout,
            retries: Transport::DEFAULT.retries,
            max_retry_wait: Transport::DEFAULT.max_retry_wait,
            max_response_bytes: Transport::DEFAULT.max_response_bytes,
        }
    }
}

impl OpenAiSettings {
    pub(crate) fn selection(&self) -> Selection<'_> {
        Selection {
            api: &API,
            base_url: self.base_url.as_deref(),
            model: self.model.as_deref(),
            api_key: self.api_key.as_ref(),
            max_output_tokens: self.max_output_tokens,
            temperature: self.temperature,
            top_p: self.top_p,
            extra_body: &self.extra_body,
            providers: &self.providers,
            api_keys: &self.api_keys,
            models: &self.models,
            transport: Transport {
                connect_timeout: self.connect_timeout,
                idle_timeout: self.idle_timeout,
                timeout: self.timeout,
                retries: self.retries,
                max_retry_wait: self.max_retry_wait,
                max_response_bytes: self.max_response_bytes,
            },
        }
    }
}
