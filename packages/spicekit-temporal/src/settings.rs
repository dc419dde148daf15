//! The package's settings.

use std::time::Duration;

use spicekit::{Secret, config};
use temporalio_client::{ConnectionOptions, TlsOptions, Url};

use crate::wire::Patience;

/// Where Temporal is, and how long a run waits for its activities.
#[config(prefix = "temporal")]
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TemporalSettings {
    /// The server. An https:// address uses TLS.
    #[setting(default = "http://localhost:7233")]
    pub address: String,
    /// The namespace.
    #[setting(default = "default")]
    pub namespace: String,
    /// The API key, if the server wants one.
    pub api_key: Option<Secret<String>>,
    /// An agent's task queue is this, a dot, and its name.
    #[setting(default = "spicekit")]
    pub task_queue_prefix: String,
    /// How long one request to the model may take.
    #[setting(default = "10m")]
    pub model_timeout: Duration,
    /// How long one tool call, or the output stages, may take.
    #[setting(default = "10m")]
    pub tool_timeout: Duration,
    /// How long a worker may be silent before its activities count as lost.
    #[setting(default = "20s")]
    pub heartbeat_timeout: Duration,
    /// How often an activity that is lost, and may be repeated, is tried in all.
    #[setting(default = 5)]
    pub attempts: u32,
}

impl Default for TemporalSettings {
    fn default() -> Self {
        Self {
            address: "http://localhost:7233".to_owned(),
            namespace: "default".to_owned(),
            api_key: None,
            task_queue_prefix: "spicekit".to_owned(),
            model_timeout: Duration::from_mins(10),
            tool_timeout: Duration::from_mins(10),
            heartbeat_timeout: Duration::from_secs(20),
            attempts: 5,
        }
    }
}

/// What the package cannot run with. It holds no setting's value.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SetupError {
    /// A setting is wrong.
    #[error("the setting `{key}` {fault}")]
    #[non_exhaustive]
    Setting {
        /// Which.
        key: &'static str,
        /// What is wrong with it.
        fault: &'static str,
    },
    /// An agent's name cannot be part of a task queue's.
    #[error("the agent's name {0:?} {NAME_RULE}")]
    AgentName(String),
}

const NAME_RULE: &str = "must be 1 to 100 ASCII letters, digits, `-`, `_` or `.`";

/// Names go into visibility queries, where other characters would need quoting.
pub(crate) fn is_plain_name(name: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
    (1..=100).contains(&name.len()) && name.bytes().all(is_plain)
}

fn require(holds: bool, key: &'static str, fault: &'static str) -> Result<(), SetupError> {
    holds
        .then_some(())
        .ok_or(SetupError::Setting { key, fault })
}

impl TemporalSettings {
    pub(crate) fn patience(&self) -> Result<Patience, SetupError> {
        let sensible = Duration::from_secs(1)..=Duration::from_secs(365 * 24 * 3600);
        for (key, timeout) in [
            ("temporal.model-timeout", self.model_timeout),
            ("temporal.tool-timeout", self.tool_timeout),
            ("temporal.heartbeat-timeout", self.heartbeat_timeout),
        ] {
            let fault = "must be between a second and a year";
            require(sensible.contains(&timeout), key, fault)?;
        }
        // To Temporal, zero means without end.
        let is_bounded = (1..=1000).contains(&self.attempts);
        require(is_bounded, "temporal.attempts", "must be from 1 to 1000")?;
        Ok(Patience {
            model: self.model_timeout,
            tool: self.tool_timeout,
            heartbeat: self.heartbeat_timeout,
            attempts: self.attempts,
        })
    }

    pub(crate) fn connection(&self) -> Result<ConnectionOptions, SetupError> {
        let is_plain = is_plain_name(&self.task_queue_prefix);
        require(is_plain, "temporal.task-queue-prefix", NAME_RULE)?;
        let is_named = !self.namespace.is_empty();
        require(is_named, "temporal.namespace", "must not be empty")?;
        let address = Url::parse(&self.address).ok();
        let address = address.filter(|url| matches!(url.scheme(), "http" | "https"));
        let address = address.ok_or(SetupError::Setting {
            key: "temporal.address",
            fault: "is not an address such as http://localhost:7233",
        })?;
        // The client would leave out a key that no header can hold, and say nothing.
        let key = (self.api_key.as_ref()).map(|key| key.expose().trim().to_owned());
        let is_printable = key
            .iter()
            .flat_map(|key| key.bytes())
            .all(|byte| byte.is_ascii_graphic());
        require(is_printable, "temporal.api-key", "must be printable ASCII")?;
        let tls = (address.scheme() == "https").then(TlsOptions::default);
        Ok(ConnectionOptions::new(address)
            .identity(format!("spicekit-{}", std::process::id()))
            .maybe_tls_options(tls)
            .maybe_api_key(key)
            .build())
    }
}
