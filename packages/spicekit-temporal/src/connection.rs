//! The bean that connects to Temporal.

use std::{fmt, sync::Arc};

use serde::{Serialize, de::DeserializeOwned};
use spicekit::{agent::Agent, service};
use temporalio_client::{Client, ClientOptions, ConnectionOptions};
use tokio::sync::OnceCell;

use crate::{
    SetupError, TemporalAgent, TemporalError, TemporalSettings, queue::Queue,
    settings::is_plain_name, wire::Patience,
};

/// A connection to Temporal, made when it is first needed. Clones share it.
#[derive(Clone)]
pub struct Temporal {
    options: Arc<(ConnectionOptions, ClientOptions)>,
    client: Arc<OnceCell<Client>>,
    prefix: Arc<str>,
    pub(crate) patience: Patience,
}

#[service(name = "temporal")]
impl Temporal {
    /// Checks the settings. It does not connect.
    pub fn new(settings: &TemporalSettings) -> Result<Self, SetupError> {
        let client = ClientOptions::new(&*settings.namespace).build();
        Ok(Self {
            options: Arc::new((settings.connection()?, client)),
            client: Arc::default(),
            prefix: settings.task_queue_prefix.as_str().into(),
            patience: settings.patience()?,
        })
    }
}

impl Temporal {
    /// The same settings with the application's own client, such as one with a client certificate
    /// or a payload codec.
    pub fn with_client(&self, client: Client) -> Self {
        Self {
            client: Arc::new(client.into()),
            ..self.clone()
        }
    }

    /// Puts an agent on its task queue.
    pub fn agent<C>(&self, agent: Agent<C>) -> Result<TemporalAgent<C>, SetupError>
    where
        C: Serialize + DeserializeOwned + Send + Sync + 'static,
    {
        if !is_plain_name(agent.name()) {
            return Err(SetupError::AgentName(agent.name().to_owned()));
        }
        let name = format!("{}.{}", self.prefix, agent.name());
        Ok(TemporalAgent::new(agent, Queue::new(self.clone(), name)))
    }

    /// The SDK's client.
    pub async fn client(&self) -> Result<&Client, TemporalError> {
        let connect = || Client::connect(self.options.0.clone(), self.options.1.clone());
        let client = self.client.get_or_try_init(connect).await;
        client.map_err(|error| TemporalError::Unreachable(error.into()))
    }
}

impl fmt::Debug for Temporal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Temporal").finish_non_exhaustive()
    }
}
