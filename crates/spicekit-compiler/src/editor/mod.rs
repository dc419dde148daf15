//! Answers to an editor's questions.

mod answer;

pub use answer::{Answer, Completion, CompletionKind, Place, Query, QueryKind, TextEdit};

use crate::{CargoError, Request, Service};

impl Service {
    /// Answers a question about a position.
    pub fn query(&self, _request: &Request, _query: &Query) -> Result<Answer, CargoError> {
        Ok(Answer::Nothing)
    }
}
