//! The agent, and the worker that lets any replica carry on its runs.

use std::{collections::BTreeMap, sync::Arc};

use spicekit::{
    agent::{Agent, AgentError, Approvers, Calls, Limits, Model, Permissions, Redeploy},
    prelude::*,
    stack::Stack,
};

use crate::{customer::Customer, refunds::RefundLimit};

const INSTRUCTIONS: &str = "You help one customer of a shop with their orders. \
    Look at the orders before you answer, and refund only what the customer asks for.";

spicekit::stack! {
    /// The agent's journal, bearer tokens, a model on a local llama.cpp, and the database.
    pub Platform {
        install spicekit_journal;
        install spicekit_oidc;
        install spicekit_openai {
            defaults(base_url = "http://127.0.0.1:8081/v1", model = "local");
        }
        install spicekit_sql::any;
    }
}

/// The support agent. It gets its journal from the Stack.
#[bean(clone)]
pub fn support(
    stack: Stack<Platform>,
    model: Arc<dyn Model>,
    tools: BTreeMap<String, Arc<dyn Tool>>,
    refund_limit: Arc<RefundLimit>,
) -> Result<Agent<Customer>, AgentError> {
    Agent::builder("support")
        .stack(&stack)
        .model(model)
        .instructions(INSTRUCTIONS)
        .tools(tools)
        .bind(["list_orders", "refund"])
        // By default a refund would ask the customer. Here the guard decides whom to ask.
        .permissions(Permissions::new().allow(Calls::to("refund")))
        .guard(refund_limit)
        .resolvers_for(|caller| {
            caller
                .context()
                .map_or_else(|| Approvers::role("nobody"), Customer::staff)
        })
        // An approval may wait for days, and so across releases.
        .on_redeploy(Redeploy::ContinueIfToolsUnchanged)
        .limits(Limits::default().turns(8))
        .build()
}

/// This replica's share of the runs.
#[component]
pub struct Replica {
    agent: Agent<Customer>,
}

impl Replica {
    /// Adopts the runs that no replica holds. At shutdown, parks its own for another to adopt.
    #[worker]
    pub async fn adopt(&self, stopping: CancellationToken) {
        self.agent.serve(stopping).await;
    }
}
