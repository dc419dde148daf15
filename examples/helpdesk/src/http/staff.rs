//! What staff do: decide refunds above the limit, and say what became of an interrupted one.

use serde::{Deserialize, Serialize};
use spicekit::{
    agent::{Agent, ApprovalId, Decision, Outcome, UncertainId},
    prelude::*,
};

use super::refusal;
use crate::customer::{Customer, decider};

/// A call that waits for staff.
#[derive(Serialize)]
pub struct WaitingCall {
    /// What to decide or resolve it by.
    pub id: String,
    /// Whose it is, as `tenant/subject`.
    pub customer: String,
    /// The tool.
    pub tool: String,
    /// The JSON text that the model gave the tool.
    pub arguments: String,
}

/// A decision on a call.
#[derive(Deserialize, garde::Validate)]
#[serde(deny_unknown_fields)]
pub struct Ruling {
    /// Whether it may run.
    #[garde(skip)]
    pub approve: bool,
    /// If not, why. The customer may be told.
    #[serde(default)]
    #[garde(length(chars, max = 1000))]
    pub reason: String,
}

/// What became of an interrupted call.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Finding {
    /// Whether the payment provider shows it.
    pub happened: bool,
}

/// Serves `/approvals` and `/uncertain`, each for the caller's own shop.
#[controller]
pub struct StaffController {
    agent: Agent<Customer>,
}

impl StaffController {
    /// List the calls that need approval.
    #[get("/approvals")]
    #[authorize(any_roles = ["staff"])]
    pub async fn approvals(&self, caller: Principal) -> Result<Json<Vec<WaitingCall>>, Problem> {
        let calls = self
            .agent
            .approvals(&decider(&caller)?)
            .await
            .map_err(refusal)?;
        let calls = calls.iter().map(|call| WaitingCall {
            id: call.id.to_string(),
            customer: call.owner.to_string(),
            tool: call.tool.to_string(),
            arguments: call.arguments.to_string(),
        });
        Ok(Json(calls.collect()))
    }

    /// Approve or deny a call, unless it is your own.
    #[post("/approvals/{id}")]
    #[authorize(any_roles = ["staff"])]
    pub async fn decide(
        &self,
        caller: Principal,
        Path(id): Path<ApprovalId>,
        Json(ruling): Json<Ruling>,
    ) -> Result<NoContent, Problem> {
        let decision = if ruling.approve {
            Decision::Approve
        } else {
            Decision::Deny(ruling.reason)
        };
        let decided = self.agent.decide(&decider(&caller)?, &id, decision).await;
        decided.map(|()| NoContent).map_err(refusal)
    }

    /// List the calls that a crash interrupted.
    #[get("/uncertain")]
    #[authorize(any_roles = ["staff"])]
    pub async fn uncertain(&self, caller: Principal) -> Result<Json<Vec<WaitingCall>>, Problem> {
        let calls = self
            .agent
            .uncertain(&decider(&caller)?)
            .await
            .map_err(refusal)?;
        let calls = calls.iter().map(|call| WaitingCall {
            id: call.id.to_string(),
            customer: call.owner.to_string(),
            tool: call.tool.to_string(),
            arguments: call.arguments.to_string(),
        });
        Ok(Json(calls.collect()))
    }

    /// Say whether an interrupted call took effect. It does not run again either way.
    #[post("/uncertain/{id}")]
    #[authorize(any_roles = ["staff"])]
    pub async fn resolve(
        &self,
        caller: Principal,
        Path(id): Path<UncertainId>,
        Json(finding): Json<Finding>,
    ) -> Result<NoContent, Problem> {
        let outcome = match finding.happened {
            true => Outcome::Happened("staff confirmed that it went through".into()),
            false => Outcome::DidNotHappen,
        };
        let resolved = self.agent.resolve(&decider(&caller)?, &id, outcome).await;
        resolved.map(|()| NoContent).map_err(refusal)
    }
}
