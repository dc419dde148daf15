//! The decorator that gives each call a deadline.

use std::{sync::Arc, time::Duration};

use super::around::{Around, Wrapped};
use super::{Decorator, Outcome, ToolDispatcher};
use crate::{ReplaySafety, ToolCall, ToolContext, ToolDefinition};

/// Cancels a call that takes too long, through its token.
///
/// A mutating tool then has its grace period. A result that it returns in that time stands, and
/// after it the outcome is uncertain. Inside a [`Retry`](super::Retry) the limit is for each
/// attempt, and outside it for all of them.
#[derive(Clone, Copy, Debug)]
pub struct Timeout {
    limit: Duration,
}

impl Timeout {
    /// Cancels each call after `limit`.
    pub fn new(limit: Duration) -> Self {
        Self { limit }
    }
}

impl Decorator for Timeout {
    fn decorate(&self, next: Arc<dyn ToolDispatcher>) -> Arc<dyn ToolDispatcher> {
        Arc::new(Wrapped::new(*self, next))
    }
}

impl Around for Timeout {
    async fn around(
        &self,
        next: &dyn ToolDispatcher,
        definition: &ToolDefinition,
        call: &ToolCall,
        context: &ToolContext,
    ) -> Outcome {
        let limited = context.child();
        let mut running = next.dispatch(call, &limited);
        if let Ok(outcome) = tokio::time::timeout(self.limit, &mut running).await {
            return outcome;
        }
        let was_cancelled_first = context.cancellation().is_cancelled();
        limited.cancellation().cancel();
        let mut outcome = running.await;
        if let Err(error) = &mut outcome
            && error.is_cancelled()
            && !was_cancelled_first
            && let Some(error) = error.execution_mut()
        {
            let message = format!("the call did not end within {:?}", self.limit);
            error.time_out(message, definition.replay_safety() != ReplaySafety::Unsafe);
        }
        outcome
    }
}
