//! Why an agent cannot be built.

use spicekit_core::Cause;
use spicekit_stack::RefError;

use crate::{DispatcherError, PlanError};

/// Why an agent cannot be built, or cannot have its tools.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum AgentError {
    /// It was given no model, and no extension has one.
    #[error("the agent has no model; give it one with `model`")]
    NoModel,
    /// It binds a tool that nothing offers.
    #[error("the agent binds the tool `{name}`, but is offered {offered}")]
    #[non_exhaustive]
    UnknownTool {
        /// The name or pattern.
        name: String,
        /// The names that there are, as a phrase.
        offered: String,
    },
    /// A permission rule could never apply.
    #[error("a permission rule names the tool `{0}`, which the agent does not bind")]
    UnknownToolInRule(String),
    /// It binds an action without having a Stack.
    #[error("the agent binds the action `{0}`, but has no Stack; give it one with `stack`")]
    NoStack(String),
    /// It binds an action that its Stack lacks.
    #[error(transparent)]
    Ref(Box<RefError>),
    /// It binds a Ref that cannot be a tool.
    #[error("the package `{package}` has no agent extension with a tool for the action `{id}`")]
    #[non_exhaustive]
    NoActionTool {
        /// The package's id.
        package: String,
        /// The Ref's id.
        id: String,
    },
    /// A package's extension would have no effect.
    #[error("the agent extension `{name}` of `{package}` does not provide `dyn AgentExtension`")]
    #[non_exhaustive]
    UnusableExtension {
        /// The package's id.
        package: String,
        /// The bean's name.
        name: String,
    },
    /// Two extensions supply what an agent has one of.
    #[error("the extensions `{first}` and `{second}` both have a {what}; give the agent its own")]
    #[non_exhaustive]
    Ambiguous {
        /// A model, journal or tool source.
        what: &'static str,
        /// One bean's name.
        first: &'static str,
        /// The other's.
        second: &'static str,
    },
    /// Its tools or decorators make no dispatcher.
    #[error(transparent)]
    Tools(Cause),
    /// Its tool source gave no plan.
    #[error(transparent)]
    Plan(#[from] PlanError),
}

impl From<RefError> for AgentError {
    fn from(error: RefError) -> Self {
        Self::Ref(Box::new(error))
    }
}

impl From<DispatcherError> for AgentError {
    fn from(error: DispatcherError) -> Self {
        Self::Tools(error.into())
    }
}
