//! docs/temporal.md

use spicekit::{agent::{Agent, RunRequest}, prelude::*};
use spicekit_temporal::{SetupError, Temporal, TemporalAgent, TemporalError};

#[derive(serde::Serialize, serde::Deserialize)]
pub struct Customer;

spicekit::stack! {
    pub Ai {
        install spicekit_temporal;
    }
}

pub struct Desk {
    support: TemporalAgent<Customer>,
}

#[service]
impl Desk {
    pub fn new(temporal: &Temporal, agent: &Agent<Customer>) -> Result<Self, SetupError> {
        Ok(Self { support: temporal.agent(agent.clone())? })
    }

    #[worker]
    pub async fn work(&self, token: CancellationToken) -> Result<(), TemporalError> {
        self.support.serve(token).await
    }
}

async fn ask(support: TemporalAgent<Customer>, user_id: &str, customer: Customer) -> Result<(), TemporalError> {
    let answer = support.run(RunRequest::new(user_id, customer, "Where is order 7?")).await?;
    Ok(())
}
