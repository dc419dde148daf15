//! A tool's infrastructure failure.

use std::{error::Error, fmt};

use spicekit_core::Cause;

use super::CallId;

/// The most bytes of a message that are kept.
const MESSAGE_LIMIT: usize = 1024;

/// Why a call did not complete.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ExecutionErrorKind {
    /// Something that the tool needs failed.
    Failed,
    /// The call was cancelled.
    Cancelled,
    /// The call took too long.
    TimedOut,
}

/// A call did not complete. The model does not see this; for that, return a problem result.
///
/// Make one with [`ToolContext::failure`](super::ToolContext::failure), which ties it to the call.
/// The message is logged, so keep arguments out of it. `Debug` and `Display` leave the source out.
pub struct ExecutionError {
    call: CallId,
    kind: ExecutionErrorKind,
    message: Box<str>,
    is_uncertain: bool,
    advises_retry: bool,
    is_unanswered: bool,
    source: Option<Cause>,
}

impl ExecutionError {
    pub(crate) fn new(call: &CallId, kind: ExecutionErrorKind, message: &str) -> Self {
        Self {
            call: call.clone(),
            kind,
            message: message[..message.floor_char_boundary(MESSAGE_LIMIT)].into(),
            is_uncertain: false,
            advises_retry: false,
            is_unanswered: false,
            source: None,
        }
    }

    /// Keeps the error that caused it, as its [`Error::source`].
    #[must_use]
    pub fn with_source(mut self, source: impl Into<Cause>) -> Self {
        self.source = Some(source.into());
        self
    }

    /// Says that the change may or may not have happened. Only a mutating tool can say so.
    #[must_use]
    pub fn uncertain(mut self) -> Self {
        self.is_uncertain = true;
        self
    }

    /// Advises another attempt. A tool whose replay is unsafe cannot.
    #[must_use]
    pub fn retryable(mut self) -> Self {
        self.advises_retry = true;
        self
    }

    /// Advises another attempt after a request that may have arrived, but got no answer. Unless a
    /// later attempt gives a result, the outcome of a mutating call is uncertain.
    #[must_use]
    pub fn unanswered(mut self) -> Self {
        self.is_unanswered = true;
        self.retryable()
    }

    /// The call that failed.
    pub fn call(&self) -> &CallId {
        &self.call
    }

    /// Why it did not complete.
    pub fn kind(&self) -> ExecutionErrorKind {
        self.kind
    }

    /// What the tool said, cut at 1 KiB.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// Whether the change may have happened.
    pub fn is_uncertain(&self) -> bool {
        self.is_uncertain
    }

    /// Whether another attempt is advised. It never is after an uncertain outcome.
    pub fn is_retryable(&self) -> bool {
        self.advises_retry && !self.is_uncertain
    }

    pub(crate) fn is_unanswered(&self) -> bool {
        self.is_unanswered
    }

    /// Names the true cause of a cancellation that a deadline made.
    pub(crate) fn time_out(&mut self, message: String, advises_retry: bool) {
        self.kind = ExecutionErrorKind::TimedOut;
        self.message = message.into();
        self.advises_retry = advises_retry;
    }
}

impl fmt::Display for ExecutionError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)?;
        if self.is_uncertain {
            formatter.write_str("; its outcome is uncertain")?;
        }
        Ok(())
    }
}

impl fmt::Debug for ExecutionError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("ExecutionError")
            .field("call", &self.call)
            .field("kind", &self.kind)
            .field("message", &self.message)
            .field("is_uncertain", &self.is_uncertain)
            .field("is_retryable", &self.is_retryable())
            .finish_non_exhaustive()
    }
}

impl Error for ExecutionError {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        Some(self.source.as_deref()?)
    }
}
