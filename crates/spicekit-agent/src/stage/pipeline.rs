//! Stages that run one after another.

use std::{fmt, sync::Arc};

use futures_util::future::BoxFuture;

use super::{Stage, StageContext, StageError};
use crate::dispatch::contain;

/// Runs one stage, contains its panic, and drops it if the context is cancelled.
pub async fn run_stage<Input: 'static, Output: 'static>(
    stage: &dyn Stage<Input, Output>,
    input: Input,
    context: &StageContext,
) -> Result<Output, StageError> {
    if context.cancellation().is_cancelled() {
        return Err(StageError::Cancelled);
    }
    let running = contain(|| stage.process(input, context));
    (context.cancellation().run_until_cancelled(running).await)
        .ok_or(StageError::Cancelled)?
        .map_err(|_| StageError::Panicked)?
}

/// An immutable list of stages over one type. The first error ends it. It is cheap to clone.
pub struct Pipeline<T> {
    stages: Arc<[Arc<dyn Stage<T, T>>]>,
}

impl<T> Pipeline<T> {
    /// Runs `stages` in the order given, which for an injected list is the beans' `order`.
    pub fn new(stages: Vec<Arc<dyn Stage<T, T>>>) -> Self {
        Self {
            stages: stages.into(),
        }
    }

    /// Whether it returns every value as it came.
    pub fn is_empty(&self) -> bool {
        self.stages.is_empty()
    }
}

impl<T> Clone for Pipeline<T> {
    fn clone(&self) -> Self {
        Self {
            stages: self.stages.clone(),
        }
    }
}

impl<T> Default for Pipeline<T> {
    fn default() -> Self {
        Self::new(Vec::new())
    }
}

impl<T> From<Vec<Arc<dyn Stage<T, T>>>> for Pipeline<T> {
    fn from(stages: Vec<Arc<dyn Stage<T, T>>>) -> Self {
        Self::new(stages)
    }
}

impl<T> fmt::Debug for Pipeline<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Pipeline")
            .field("stages", &self.stages.len())
            .finish()
    }
}

impl<T: Send + 'static> Stage<T, T> for Pipeline<T> {
    fn process<'a>(
        &'a self,
        mut value: T,
        context: &'a StageContext,
    ) -> BoxFuture<'a, Result<T, StageError>> {
        Box::pin(async move {
            for stage in self.stages.iter() {
                value = run_stage(&**stage, value, context).await?;
            }
            Ok(value)
        })
    }
}

/// The stage that gives the output of `first` to `second`.
pub fn chain<Input: Send + 'static, Middle: Send + 'static, Output: 'static>(
    first: Arc<dyn Stage<Input, Middle>>,
    second: Arc<dyn Stage<Middle, Output>>,
) -> Arc<dyn Stage<Input, Output>> {
    Arc::new(Chain { first, second })
}

struct Chain<Input, Middle, Output> {
    first: Arc<dyn Stage<Input, Middle>>,
    second: Arc<dyn Stage<Middle, Output>>,
}

impl<Input: Send + 'static, Middle: Send + 'static, Output: 'static> Stage<Input, Output>
    for Chain<Input, Middle, Output>
{
    fn process<'a>(
        &'a self,
        input: Input,
        context: &'a StageContext,
    ) -> BoxFuture<'a, Result<Output, StageError>> {
        Box::pin(async move {
            let middle = run_stage(&*self.first, input, context).await?;
            run_stage(&*self.second, middle, context).await
        })
    }
}
