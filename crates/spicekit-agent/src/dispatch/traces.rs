//! The decorator that traces calls.

use std::sync::Arc;

use tracing::Instrument;

use super::around::{Around, Wrapped};
use super::{Decorator, DispatchError, Outcome, ToolDispatcher};
use crate::{ExecutionError, ExecutionErrorKind, ToolCall, ToolContext, ToolDefinition};

/// Runs each call in a span `execute_tool`, and logs how it ended. Arguments and results stay out.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tracing;

impl Decorator for Tracing {
    fn decorate(&self, next: Arc<dyn ToolDispatcher>) -> Arc<dyn ToolDispatcher> {
        Arc::new(Wrapped::new(*self, next))
    }
}

impl Around for Tracing {
    async fn around(
        &self,
        next: &dyn ToolDispatcher,
        definition: &ToolDefinition,
        call: &ToolCall,
        context: &ToolContext,
    ) -> Outcome {
        let span = tracing::info_span!(
            "execute_tool",
            gen_ai.tool.name = definition.name(),
            gen_ai.tool.call.id = ?call.id.as_str(),
        );
        let outcome = next.dispatch(call, context).instrument(span.clone()).await;
        let uncertain = outcome.as_ref().is_err_and(DispatchError::is_uncertain);
        tracing::info!(parent: &span, outcome = label(&outcome), uncertain, "a tool call ended");
        outcome
    }
}

fn label(outcome: &Outcome) -> &'static str {
    match outcome {
        Ok(result) if result.is_problem() => "problem",
        Ok(_) => "completed",
        Err(DispatchError::Denied(_)) => "denied",
        Err(DispatchError::ApprovalRequired(_)) => "approval_required",
        Err(DispatchError::Panicked { .. }) => "panicked",
        Err(error) => match error.execution().map(ExecutionError::kind) {
            Some(ExecutionErrorKind::Cancelled) => "cancelled",
            Some(ExecutionErrorKind::TimedOut) => "timed_out",
            _ => "failed",
        },
    }
}
