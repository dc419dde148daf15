//! The trait of a stage, and what a stage gets and returns.

use std::{fmt, sync::Arc};

use futures_util::future::BoxFuture;
use spicekit_core::{CancellationToken, Cause};

use crate::{Caller, Owner};

/// One step from an `Input` to an `Output`. Each pair of types is its own interface to inject.
pub trait Stage<Input, Output>: Send + Sync + 'static {
    /// Transforms one value. A cancelled stage is dropped, so it should change nothing else.
    fn process<'a>(
        &'a self,
        input: Input,
        context: &'a StageContext,
    ) -> BoxFuture<'a, Result<Output, StageError>>;
}

/// For whom a stage works. It gives no way to other stages or to tools.
#[derive(Clone, Debug)]
pub struct StageContext {
    caller: Caller,
    cancellation: CancellationToken,
}

impl StageContext {
    /// The context of one run.
    pub fn new(caller: Caller, cancellation: CancellationToken) -> Self {
        Self {
            caller,
            cancellation,
        }
    }

    /// Whose run it is.
    pub fn owner(&self) -> &Owner {
        self.caller.owner()
    }

    /// The run's typed context. It is an error if the agent's context is not a `C`.
    pub fn caller<C: 'static>(&self) -> Result<&C, StageError> {
        (self.caller.context()).ok_or(StageError::WrongContext(std::any::type_name::<C>()))
    }

    /// Cancelled when the run is.
    pub fn cancellation(&self) -> &CancellationToken {
        &self.cancellation
    }
}

/// A stage gave no output.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum StageError {
    /// The stage refuses the value. The reason is shown and logged, so it must not quote it.
    #[error("a stage rejected the value: {0}")]
    Rejected(String),
    /// Something that the stage needs failed.
    #[error("a stage failed")]
    Failed(#[source] Cause),
    /// The stage expects a context of another type.
    #[error("the run's context is not a `{0}`")]
    WrongContext(&'static str),
    /// The run was cancelled.
    #[error("a stage was cancelled")]
    Cancelled,
    /// The stage panicked.
    #[error("a stage panicked")]
    Panicked,
}

impl StageError {
    /// A [`StageError::Rejected`].
    pub fn rejected(reason: impl Into<String>) -> Self {
        Self::Rejected(reason.into())
    }

    /// A [`StageError::Failed`].
    pub fn failed(cause: impl Into<Cause>) -> Self {
        Self::Failed(cause.into())
    }
}

// A cause may quote the value, so it stays out.
impl fmt::Debug for StageError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_tuple("StageError")
            .field(&self.to_string())
            .finish()
    }
}

/// A stage made of a function that does not wait.
pub fn stage_fn<Input, Output: Send + 'static>(
    function: impl Fn(Input, &StageContext) -> Result<Output, StageError> + Send + Sync + 'static,
) -> Arc<dyn Stage<Input, Output>> {
    Arc::new(FunctionStage(function))
}

struct FunctionStage<F>(F);

impl<Input, Output: Send + 'static, F> Stage<Input, Output> for FunctionStage<F>
where
    F: Fn(Input, &StageContext) -> Result<Output, StageError> + Send + Sync + 'static,
{
    fn process<'a>(
        &'a self,
        input: Input,
        context: &'a StageContext,
    ) -> BoxFuture<'a, Result<Output, StageError>> {
        Box::pin(std::future::ready((self.0)(input, context)))
    }
}
