//! The assistant over HTTP. Each caller sees only their own runs, and all share the workspace.

pub mod approvals;
pub mod runs;

use spicekit::{
    agent::{Agent, Failure, Owner, RunError, RunErrorKind, RunId},
    prelude::*,
};

/// The prefix keeps every subject apart from the owner of the terminal's runs.
fn owner(caller: &Principal) -> Owner {
    format!("user:{}", caller.subject()).into()
}

/// Takes up a run that an earlier server left. Adopting every run would take the terminal's too.
async fn wake(agent: &Agent, caller: &Principal, run: RunId) -> Result<(), Problem> {
    match agent.resume(&owner(caller), &run).await {
        Err(error) if error.kind() != RunErrorKind::Held => Err(problem(error)),
        _ => Ok(()),
    }
}

fn problem(error: RunError) -> Problem {
    let status = match error.kind() {
        RunErrorKind::NotFound => StatusCode::NOT_FOUND,
        RunErrorKind::Forbidden => StatusCode::FORBIDDEN,
        RunErrorKind::Busy | RunErrorKind::Closed | RunErrorKind::Refused => StatusCode::CONFLICT,
        RunErrorKind::Parked => StatusCode::SERVICE_UNAVAILABLE,
        RunErrorKind::Failed(Failure::PayloadLimit) => StatusCode::PAYLOAD_TOO_LARGE,
        _ => return Problem::internal(error),
    };
    Problem::new(status).with_detail(error)
}
