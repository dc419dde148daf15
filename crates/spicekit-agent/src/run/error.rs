//! Why an agent did not do as asked.

use std::{error::Error, fmt};

use spicekit_core::Cause;

use crate::{ConversationId, Failure, JournalError, ModelError, RunHeader, RunId};

/// Why a run gave no answer, or a request about one was refused.
#[derive(Debug)]
pub struct RunError {
    kind: RunErrorKind,
    ids: Option<(RunId, ConversationId)>,
    cause: Option<Cause>,
}

/// The kinds of [`RunError`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RunErrorKind {
    /// There is no such run, conversation or approval, or it is not the caller's to know of.
    #[error("there is no such run, conversation or approval")]
    NotFound,
    /// The conversation has a run that has not ended.
    #[error("the conversation has a run that has not ended")]
    Busy,
    /// The run is the caller's, but the decision is another's.
    #[error("this approval is for someone else to decide")]
    Forbidden,
    /// The approval was decided or has expired, or its run has ended.
    #[error("the approval is no longer open")]
    Closed,
    /// The run failed, or could not start.
    #[error(transparent)]
    Failed(Failure),
}

impl RunError {
    pub(crate) fn caused_by(failure: Failure, cause: impl Into<Cause>) -> Self {
        Self {
            cause: Some(cause.into()),
            ..failure.into()
        }
    }

    pub(crate) fn of_run(header: &RunHeader, failure: Failure, cause: Option<Cause>) -> Self {
        Self {
            kind: RunErrorKind::Failed(failure),
            ids: Some((header.id, header.conversation)),
            cause,
        }
    }

    /// What went wrong.
    pub fn kind(&self) -> RunErrorKind {
        self.kind
    }

    /// Why the run failed, if that is what went wrong.
    pub fn failure(&self) -> Option<Failure> {
        match self.kind {
            RunErrorKind::Failed(failure) => Some(failure),
            _ => None,
        }
    }

    /// The run, if it had started.
    pub fn run(&self) -> Option<RunId> {
        self.ids.map(|(run, _)| run)
    }

    /// That run's conversation, which can go on.
    pub fn conversation(&self) -> Option<ConversationId> {
        self.ids.map(|(_, conversation)| conversation)
    }

    /// The model's error, if that is the cause.
    pub fn model_error(&self) -> Option<&ModelError> {
        self.cause.as_ref()?.downcast_ref()
    }
}

impl From<RunErrorKind> for RunError {
    fn from(kind: RunErrorKind) -> Self {
        Self {
            kind,
            ids: None,
            cause: None,
        }
    }
}

impl From<Failure> for RunError {
    fn from(failure: Failure) -> Self {
        RunErrorKind::Failed(failure).into()
    }
}

impl From<JournalError> for RunError {
    fn from(error: JournalError) -> Self {
        match error {
            JournalError::NotFound => RunErrorKind::NotFound.into(),
            JournalError::Busy => RunErrorKind::Busy.into(),
            error => Self::caused_by(Failure::Journal, error),
        }
    }
}

impl fmt::Display for RunError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.kind.fmt(formatter)
    }
}

impl Error for RunError {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        Some(self.cause.as_deref()?)
    }
}
