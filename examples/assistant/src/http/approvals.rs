//! Lists and decides the calls that wait for a person.

use serde::{Deserialize, Serialize};
use spicekit::{
    agent::{Agent, ApprovalId, Decider, Decision, RunId},
    prelude::*,
};

use super::{owner, problem, wake};

/// A call that waits for you.
#[derive(Serialize)]
pub struct Approval {
    /// Its id.
    pub id: ApprovalId,
    /// The run that waits.
    pub run: RunId,
    /// The tool's name.
    pub tool: String,
    /// The arguments, as the JSON text that the model wrote. An approval covers no others.
    pub arguments: String,
    /// Why you are asked.
    pub reason: String,
}

/// What you say to a call.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Verdict {
    /// Whether it may run.
    pub approve: bool,
    /// If not, what to tell the model.
    #[serde(default)]
    pub reason: String,
}

/// Serves `/approvals`.
#[controller(prefix = "/approvals")]
pub struct ApprovalController {
    agent: Agent,
}

impl ApprovalController {
    /// List the calls that you may decide.
    #[get("/")]
    #[authorize(all_scopes = ["approvals"])]
    pub async fn list(&self, caller: Principal) -> Result<Json<Vec<Approval>>, Problem> {
        let pending = self
            .agent
            .approvals(&decider(&caller))
            .await
            .map_err(problem)?;
        let described = pending.iter().map(|call| Approval {
            id: call.id,
            run: call.run,
            tool: call.tool.to_string(),
            arguments: call.arguments.to_string(),
            reason: call.reason().to_owned(),
        });
        Ok(Json(described.collect()))
    }

    /// Approve or deny a call.
    #[post("/{id}")]
    #[authorize(all_scopes = ["approvals"])]
    pub async fn decide(
        &self,
        caller: Principal,
        Path(id): Path<ApprovalId>,
        Json(verdict): Json<Verdict>,
    ) -> Result<NoContent, Problem> {
        let decision = match verdict.approve {
            true => Decision::Approve,
            false => Decision::Deny(verdict.reason),
        };
        // If the run cannot resume, the request fails with no decision stored.
        wake(&self.agent, &caller, id.run()).await?;
        self.agent
            .decide(&decider(&caller), &id, decision)
            .await
            .map_err(problem)?;
        Ok(NoContent)
    }
}

fn decider(caller: &Principal) -> Decider {
    Decider::new(owner(caller)).with_roles(caller.roles())
}
