//! Why a run on Temporal gave no answer.

use spicekit::{
    Cause,
    agent::{ConversationId, Failure, RunError, RunErrorKind, RunHeader, RunId},
};

use crate::wire::Rejection;

/// Why a run gave no answer, or a request about one was refused.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TemporalError {
    /// The request was refused, as the agent itself would refuse it.
    #[error(transparent)]
    Request(#[from] RunError),
    /// The run ended without an answer.
    #[error("{failure}{}", cause.as_ref().map(|cause| format!(": {cause}")).unwrap_or_default())]
    #[non_exhaustive]
    Failed {
        /// The run.
        run: RunId,
        /// Its conversation, which can go on.
        conversation: ConversationId,
        /// Why.
        failure: Failure,
        /// What more the worker knew.
        cause: Option<String>,
    },
    /// A worker's Stack or plan is not the run's, and this names the change. The run is held until
    /// it is [resumed](crate::TemporalAgent::resume) or cancelled.
    #[error("{0}")]
    Refused(String),
    /// There is no connection.
    #[error("cannot connect to Temporal at the setting `temporal.address`")]
    Unreachable(#[source] Cause),
    /// Temporal failed, or no worker answered. The run may be going on.
    #[error("a request to Temporal failed")]
    Service(#[source] Cause),
}

impl TemporalError {
    pub(crate) fn service(error: impl Into<Cause>) -> Self {
        Self::Service(error.into())
    }

    pub(crate) fn failed(header: &RunHeader, failure: Failure, cause: Option<String>) -> Self {
        Self::Failed {
            run: header.id,
            conversation: header.conversation,
            failure,
            cause,
        }
    }

    /// What the agent itself would call this, if it can happen without Temporal.
    pub fn kind(&self) -> Option<RunErrorKind> {
        match self {
            Self::Request(error) => Some(error.kind()),
            Self::Failed { failure, .. } => Some(RunErrorKind::Failed(*failure)),
            Self::Refused(_) => Some(RunErrorKind::Refused),
            _ => None,
        }
    }

    /// Why the run failed, if that is what went wrong.
    pub fn failure(&self) -> Option<Failure> {
        match self.kind()? {
            RunErrorKind::Failed(failure) => Some(failure),
            _ => None,
        }
    }
}

impl From<RunErrorKind> for TemporalError {
    fn from(kind: RunErrorKind) -> Self {
        Self::Request(kind.into())
    }
}

impl From<Rejection> for TemporalError {
    fn from(rejection: Rejection) -> Self {
        Self::from(match rejection {
            Rejection::NotFound => RunErrorKind::NotFound,
            Rejection::Forbidden => RunErrorKind::Forbidden,
            Rejection::Closed => RunErrorKind::Closed,
        })
    }
}
