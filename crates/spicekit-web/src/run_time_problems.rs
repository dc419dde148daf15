//! Lets a handler use `?` on transactions, events and background tasks. The client learns the
//! status, and the cause goes to the log.

use axum::http::StatusCode;
use spicekit_core::{PublishError, SubmitError, TransactionError, TransactionErrorKind};

use crate::Problem;

impl From<TransactionError> for Problem {
    fn from(error: TransactionError) -> Self {
        match error.kind() {
            // Conflicts are the ordinary price of isolation, and not worth an error in the log.
            TransactionErrorKind::Conflict => {
                Self::conflict("the request conflicted with another; try it again")
            }
            TransactionErrorKind::Unavailable => {
                Self::new(StatusCode::SERVICE_UNAVAILABLE).caused_by(&error)
            }
            _ => Self::internal(error),
        }
    }
}

impl From<PublishError> for Problem {
    fn from(error: PublishError) -> Self {
        Self::internal(error)
    }
}

impl From<SubmitError> for Problem {
    fn from(error: SubmitError) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE).caused_by(&error)
    }
}
