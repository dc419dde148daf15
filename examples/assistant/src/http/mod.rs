//! The assistant over HTTP. Each caller sees only their own runs, and all share the workspace.

pub mod approvals;
pub mod runs;
pub mod sign_in;

use spicekit::{
    agent::{Failure, Owner, RunError, RunErrorKind},
    prelude::*,
};

/// The prefix keeps every subject apart from the owner of the terminal's runs.
fn owner(caller: &Principal) -> Owner {
    format!("user:{}", caller.subject()).into()
}

fn problem(error: RunError) -> Problem {
    let status = match error.kind() {
        RunErrorKind::NotFound => StatusCode::NOT_FOUND,
        RunErrorKind::Forbidden => StatusCode::FORBIDDEN,
        RunErrorKind::Busy | RunErrorKind::Closed => StatusCode::CONFLICT,
        RunErrorKind::Failed(Failure::PayloadLimit) => StatusCode::PAYLOAD_TOO_LARGE,
        _ => return Problem::internal(error),
    };
    Problem::new(status).with_detail(error)
}
