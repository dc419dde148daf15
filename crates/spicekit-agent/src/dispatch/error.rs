//! Why a dispatcher was not built, or a call gave no result.

use std::{error::Error, fmt};

use spicekit_core::Cause;

use super::Ask;
use crate::{DefinitionError, ExecutionError, ExecutionErrorKind, Fingerprint, ToolContext};

/// A dispatcher cannot be built.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum DispatcherError {
    /// A tool's metadata breaks a rule.
    #[error(transparent)]
    Definition(#[from] DefinitionError),
    /// A tool panicked when asked for its definition.
    #[error("the tool {0:?} panicked when asked for its definition")]
    DefinitionPanicked(String),
    /// A tool's bean and its definition have different names.
    #[error("the bean {bean:?} defines a tool named {defined:?}; give both the same name")]
    #[non_exhaustive]
    NameMismatch {
        /// Its key in the map.
        bean: String,
        /// The name in its definition.
        defined: String,
    },
    /// Two merged dispatchers have a tool of the same name.
    #[error(
        "two tools are named {name:?}: one in set {} ({:.8}) and one in set {} ({:.8})",
        .sets[0] + 1, .fingerprints[0].to_string(), .sets[1] + 1, .fingerprints[1].to_string()
    )]
    #[non_exhaustive]
    Collision {
        /// The name that they share.
        name: String,
        /// The indices of their dispatchers among those merged.
        sets: [usize; 2],
        /// Their fingerprints.
        fingerprints: Box<[Fingerprint; 2]>,
    },
    /// A decorator panicked while it was applied.
    #[error("the decorator `{0}` panicked while it was applied")]
    DecoratorPanicked(&'static str),
    /// A decorator added, removed or changed a definition.
    #[error("the decorator `{0}` changed the tools' definitions")]
    DefinitionsChanged(&'static str),
}

/// A rule of dispatch that a tool, a decorator or a caller broke.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Violation {
    /// The context is not this call's, or a decorator changed the call or its context.
    #[error("the call or its context is not the one that was dispatched")]
    AlteredCall,
    /// The error was made from another call's context.
    #[error("the error belongs to another call")]
    UncorrelatedError,
    /// A read-only tool has no outcome to be uncertain of.
    #[error("a read-only tool reported an uncertain outcome")]
    UncertainRead,
    /// A tool whose replay is unsafe advised a retry.
    #[error("a tool whose replay is unsafe advised a retry")]
    UnsafeRetryAdvice,
    /// A decorator tried again when replay is unsafe, or the last attempt's outcome unknown.
    #[error("a decorator repeated a call that must not run again")]
    ForbiddenReplay,
    /// A decorator dropped a running mutating call, or hid its uncertain outcome.
    #[error("a decorator abandoned a mutating call, or hid that its outcome is uncertain")]
    HiddenOutcome,
}

/// A call gave no result. `Debug` and `Display` hold no arguments, reasons or panic text.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum DispatchError {
    /// No declared tool has that name.
    #[error("there is no tool of that name")]
    UnknownTool,
    /// A guard refused, for this reason.
    #[error("a guard denied the call")]
    Denied(String),
    /// A guard wants a person's approval. Dispatch again with it in the context.
    #[error("the call needs approval")]
    ApprovalRequired(Ask),
    /// The tool failed, was cancelled or timed out.
    #[error(transparent)]
    Execution(#[from] ExecutionError),
    /// The tool failed, and so did the reporting of its progress.
    #[error(transparent)]
    Failure(DispatchFailure),
    /// The reporter could not record the attempt, so the tool did not start.
    #[error("the call was not started, because its start could not be recorded")]
    NotStarted(#[source] Cause),
    /// A tool, a guard or a decorator panicked.
    #[error("a tool, a guard or a decorator panicked")]
    #[non_exhaustive]
    Panicked {
        /// Whether a change may have happened.
        uncertain: bool,
    },
    /// A rule of dispatch was broken.
    #[error("{rule}")]
    #[non_exhaustive]
    Violation {
        /// Which.
        rule: Violation,
        /// Whether a change may have happened.
        uncertain: bool,
    },
}

impl DispatchError {
    /// The tool's own error, if there is one.
    pub fn execution(&self) -> Option<&ExecutionError> {
        match self {
            Self::Execution(error) => Some(error),
            Self::Failure(failure) => Some(&failure.execution),
            _ => None,
        }
    }

    /// Whether a change may have happened, so that the call must not be repeated.
    pub fn is_uncertain(&self) -> bool {
        match self {
            Self::Panicked { uncertain } | Self::Violation { uncertain, .. } => *uncertain,
            _ => self.execution().is_some_and(ExecutionError::is_uncertain),
        }
    }

    /// Whether the call ended because it was cancelled.
    pub fn is_cancelled(&self) -> bool {
        self.execution().map(ExecutionError::kind) == Some(ExecutionErrorKind::Cancelled)
    }

    /// How a call ends that had an unanswered attempt, and no result since.
    pub(super) fn into_uncertain(self, context: &ToolContext) -> Self {
        match self {
            _ if self.is_uncertain() => self,
            Self::Execution(error) => Self::Execution(error.uncertain()),
            other => {
                let error = context.failure("an attempt got no answer");
                Self::Execution(error.with_source(other).uncertain())
            }
        }
    }

    pub(super) fn execution_mut(&mut self) -> Option<&mut ExecutionError> {
        match self {
            Self::Execution(error) => Some(error),
            Self::Failure(failure) => Some(&mut failure.execution),
            _ => None,
        }
    }
}

impl fmt::Debug for DispatchError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("DispatchError")
            .field("message", &self.to_string())
            .field("is_uncertain", &self.is_uncertain())
            .finish_non_exhaustive()
    }
}

/// Both a tool and the reporting of its progress failed.
///
/// Its [`Error::source`] is the tool's error alone, so nothing in the reporter's error can pass
/// for the cause of the call's end.
#[derive(thiserror::Error)]
#[error("the tool failed, and so did the reporting of its progress")]
pub struct DispatchFailure {
    #[source]
    pub(super) execution: ExecutionError,
    pub(super) reporter: Cause,
}

impl DispatchFailure {
    /// The tool's error.
    pub fn execution(&self) -> &ExecutionError {
        &self.execution
    }

    /// The reporter's first error.
    pub fn reporter_failure(&self) -> &(dyn Error + Send + Sync + 'static) {
        &*self.reporter
    }
}

impl fmt::Debug for DispatchFailure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("DispatchFailure")
            .field("execution", &self.execution)
            .finish_non_exhaustive()
    }
}
