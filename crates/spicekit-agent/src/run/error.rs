//! Why an agent did not do as asked.

use std::{error::Error, fmt};

use spicekit_core::Cause;

use crate::{Change, ConversationId, Failure, JournalError, ModelError, RunHeader, RunId};

/// Why a run gave no answer, or a request about one was refused.
#[derive(Debug)]
pub struct RunError {
    kind: RunErrorKind,
    ids: Option<(RunId, ConversationId)>,
    cause: Option<Cause>,
    changes: Box<[Change]>,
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
    #[error("this is for someone else to decide")]
    Forbidden,
    /// The approval or uncertain call has its answer or has expired, or its run has ended.
    #[error("this no longer waits for a decision")]
    Closed,
    /// The run has not ended, but has left this process. Any holder can resume it.
    #[error("the run was parked, and can be resumed")]
    Parked,
    /// A live process drives the run.
    #[error("the run is held by a process that is still alive")]
    Held,
    /// The agent is not as the run recorded it. [`RunError::changes`] says how.
    #[error("the run cannot resume")]
    Refused,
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

    pub(crate) fn of_run(header: &RunHeader, kind: RunErrorKind, cause: Option<Cause>) -> Self {
        Self {
            kind,
            changes: Box::default(),
            ids: Some((header.id, header.conversation)),
            cause,
        }
    }

    pub(crate) fn refused(header: &RunHeader, changes: Vec<Change>) -> Self {
        Self {
            changes: changes.into(),
            ..Self::of_run(header, RunErrorKind::Refused, None)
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

    /// The changes for which the run was refused.
    pub fn changes(&self) -> &[Change] {
        &self.changes
    }

    /// The journal's error, if that is the cause.
    pub fn journal_error(&self) -> Option<&JournalError> {
        self.cause.as_ref()?.downcast_ref()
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
            changes: Box::default(),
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
        self.kind.fmt(formatter)?;
        if let Some(error) = self.journal_error() {
            write!(formatter, ": {error}")?;
        }
        for (index, change) in self.changes.iter().enumerate() {
            write!(formatter, "{} {change}", if index == 0 { ":" } else { ";" })?;
        }
        Ok(())
    }
}

impl Error for RunError {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        match self.journal_error() {
            Some(displayed) => displayed.source(),
            None => Some(self.cause.as_deref()?),
        }
    }
}
