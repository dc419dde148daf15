use std::{any::Any, error::Error as StdError, fmt, sync::Arc};

use crate::{Cause, Operation, Outcome, State, lifecycle::Bean, settings::SettingsError};

/// Why an application could not be built, started, run or stopped.
///
/// Its message holds every failure, one a line, each with its chain of causes.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Settings are missing or invalid. No constructor ran.
    #[error(transparent)]
    Settings(#[from] SettingsError),
    /// Steps failed: first the one that ended the application, then those of the shutdown, in
    /// the order in which they ran.
    #[error("{}", .0.iter().map(Failure::to_string).collect::<Vec<_>>().join("\n"))]
    Failed(Vec<Failure>),
    /// A shutdown began before start-up was over. What had started was stopped.
    #[error("the application was stopped before it had started")]
    Interrupted,
    /// The call needs an application that is constructed and not yet started.
    #[error("the application is already {0}; build another one")]
    State(State),
    /// There is no runner to call.
    #[error("the application has no runner, or an override replaced the bean that has it")]
    NoRunner,
}

impl Error {
    /// The steps that failed, if that is what went wrong.
    pub fn failures(&self) -> &[Failure] {
        match self {
            Self::Failed(failures) => failures,
            _ => &[],
        }
    }

    pub(crate) fn unless_empty(failures: Vec<Failure>) -> Result<(), Self> {
        if failures.is_empty() {
            Ok(())
        } else {
            Err(Self::Failed(failures))
        }
    }
}

/// One constructor, hook, service, runner or cleanup that did not succeed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Failure {
    /// The name of the bean or service.
    pub bean: &'static str,
    /// The bean's stable symbol id. Empty for a service.
    pub symbol: &'static str,
    /// The module that owns the bean. Empty for a service.
    pub module: &'static str,
    /// What it was doing.
    pub operation: Operation,
    /// How it ended.
    pub outcome: Outcome,
    cause: Option<Arc<dyn StdError + Send + Sync>>,
}

impl Failure {
    pub(crate) fn new(
        bean: Bean,
        operation: Operation,
        outcome: Outcome,
        cause: Option<Cause>,
    ) -> Self {
        let Bean {
            name,
            symbol,
            module,
        } = bean;
        Self {
            bean: name,
            symbol,
            module,
            operation,
            outcome,
            cause: cause.map(Arc::from),
        }
    }

    pub(crate) fn panicked(bean: Bean, operation: Operation, payload: Box<dyn Any + Send>) -> Self {
        Self::new(bean, operation, Outcome::Panicked, panic_text(payload))
    }

    /// The error that the step returned, or its panic message. A step that was abandoned has none.
    pub fn cause(&self) -> Option<&(dyn StdError + Send + Sync + 'static)> {
        self.cause.as_deref()
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "{} of `{}` {}",
            self.operation, self.bean, self.outcome
        )?;
        match self.cause() {
            Some(cause) => write!(formatter, ": {}", chain(cause)),
            None => Ok(()),
        }
    }
}

// The message already holds the causes, so naming a source would make reporters print them twice.
impl StdError for Failure {}

fn panic_text(payload: Box<dyn Any + Send>) -> Option<Cause> {
    match payload.downcast::<String>() {
        Ok(message) => Some(Cause::from(*message)),
        Err(payload) => payload
            .downcast_ref::<&str>()
            .map(|message| Cause::from(*message)),
    }
}

/// What a caught panic said.
pub(crate) fn panic_message(payload: Box<dyn Any + Send>) -> Cause {
    panic_text(payload).unwrap_or_else(|| "a panic without a message".into())
}

/// The messages of an error and its sources, outermost first.
pub(crate) fn chain(error: &dyn StdError) -> String {
    let mut text = error.to_string();
    for source in std::iter::successors(error.source(), |error| (*error).source()) {
        // Many errors print their source and also return it.
        let message = format!(": {source}");
        if !text.ends_with(&message) && text != message[2..] {
            text.push_str(&message);
        }
    }
    text
}
