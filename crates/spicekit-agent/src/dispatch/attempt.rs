//! One attempt of a call: the only place where a tool runs.

use std::{sync::Arc, time::Duration};

use spicekit_core::CancellationToken;

use super::{DispatchError, DispatchFailure, Outcome, Violation, contain};
use crate::tool::ProgressGate;
use crate::{ExecutionError, ReplaySafety, Tool, ToolCall, ToolContext, ToolDefinition};

pub(super) async fn attempt(
    tool: &dyn Tool,
    definition: &ToolDefinition,
    call: &ToolCall,
    context: &ToolContext,
) -> Outcome {
    refuse_if_cancelled(context)?;
    let admission = context.admission().filter(|_| definition.is_mutating());
    if let Some(admission) = admission {
        admission.check_replay(definition)?;
    }
    if let Some(reporter) = context.reporter() {
        let recorded = contain(|| reporter.starting(&call.id)).await;
        (recorded.unwrap_or_else(|panic| Err(panic.into()))).map_err(DispatchError::NotStarted)?;
        refuse_if_cancelled(context)?;
    }
    if let Some(admission) = admission {
        admission.begin_attempt(definition)?;
    }
    let outcome = execute(tool, definition, call, context).await;
    let error = outcome.as_ref().err();
    let is_unanswered = definition.is_mutating()
        && (error.and_then(DispatchError::execution)).is_some_and(ExecutionError::is_unanswered);
    match admission {
        _ if error.is_some_and(DispatchError::is_uncertain) => {}
        Some(admission) => admission.settle_attempt(is_unanswered),
        // There is no decorator that could try again.
        None if is_unanswered => return outcome.map_err(|error| error.into_uncertain(context)),
        None => {}
    }
    outcome
}

async fn execute(
    tool: &dyn Tool,
    definition: &ToolDefinition,
    call: &ToolCall,
    context: &ToolContext,
) -> Outcome {
    let gate = ClosedOnDrop(Arc::default());
    let context = &context.for_attempt(gate.0.clone());
    let uncertain = definition.is_mutating();
    let running = contain(|| tool.execute(call, context));
    let patience = uncertain.then(|| context.grace_period());
    let result = match unless_cancelled(running, context.cancellation(), patience).await {
        Some(result) => result.map_err(|_| DispatchError::Panicked { uncertain })?,
        None if uncertain => Err(context.cancelled_error().uncertain()),
        None => Err(context.cancelled_error()),
    };
    if let Err(error) = &result {
        check_error(error, definition, call)?;
    }
    match (result, gate.0.take_failure()) {
        (result, None) => Ok(result?),
        (Ok(result), Some(_)) => {
            // The work is done, and to fail now would lose its result.
            tracing::warn!(tool = definition.name(), "progress could not be reported");
            Ok(result)
        }
        (Err(execution), Some(reporter)) => Err(DispatchError::Failure(DispatchFailure {
            execution,
            reporter,
        })),
    }
}

/// Ends an attempt's progress even if the dispatch is dropped.
struct ClosedOnDrop(Arc<ProgressGate>);

impl Drop for ClosedOnDrop {
    fn drop(&mut self) {
        self.0.close();
    }
}

fn refuse_if_cancelled(context: &ToolContext) -> Result<(), ExecutionError> {
    if context.cancellation().is_cancelled() {
        return Err(context.cancelled_error());
    }
    Ok(())
}

/// Gives `None` if the work has not ended when `patience` has passed after a cancellation.
pub(crate) async fn unless_cancelled<T>(
    mut work: impl Future<Output = T> + Unpin,
    cancellation: &CancellationToken,
    patience: Option<Duration>,
) -> Option<T> {
    tokio::select! {
        biased;
        output = &mut work => Some(output),
        // The timer is boxed so that a call that is never cancelled does not carry it.
        () = cancellation.cancelled() => Box::pin(tokio::time::timeout(patience?, work)).await.ok(),
    }
}

/// Refuses an error that is not this call's, or that contradicts the tool's definition.
pub(super) fn check_error(
    error: &ExecutionError,
    definition: &ToolDefinition,
    call: &ToolCall,
) -> Result<(), DispatchError> {
    let (rule, uncertain) = if *error.call() != call.id {
        (Violation::UncorrelatedError, definition.is_mutating())
    } else if error.is_uncertain() && !definition.is_mutating() {
        (Violation::UncertainRead, false)
    } else if error.is_retryable() && definition.replay_safety() == ReplaySafety::Unsafe {
        (Violation::UnsafeRetryAdvice, error.is_unanswered())
    } else {
        return Ok(());
    };
    Err(DispatchError::Violation { rule, uncertain })
}
