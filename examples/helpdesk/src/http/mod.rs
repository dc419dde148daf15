//! The routes. None keeps anything in its process, so any replica can answer any request.

pub mod orders;
pub mod runs;
pub mod staff;

use spicekit::{
    agent::{Failure, RunError, RunErrorKind},
    prelude::*,
};

fn refusal(error: RunError) -> Problem {
    match error.kind() {
        RunErrorKind::NotFound => Problem::not_found(error),
        RunErrorKind::Forbidden => Problem::new(StatusCode::FORBIDDEN).with_detail(error),
        RunErrorKind::Busy | RunErrorKind::Closed => {
            Problem::new(StatusCode::CONFLICT).with_detail(error)
        }
        RunErrorKind::Parked | RunErrorKind::Failed(Failure::Journal) => {
            Problem::new(StatusCode::SERVICE_UNAVAILABLE).with_detail(error)
        }
        _ => Problem::internal(error),
    }
}
