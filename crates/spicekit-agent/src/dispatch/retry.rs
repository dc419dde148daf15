//! The decorator that tries a failed call again.

use std::{sync::Arc, time::Duration};

use super::around::{Around, Wrapped};
use super::{Decorator, DispatchError, Outcome, ToolDispatcher};
use crate::{ReplaySafety, ToolCall, ToolContext, ToolDefinition};

/// Repeats a call whose error advises it, with the same idempotency key.
///
/// It never repeats a tool whose replay is unsafe, or a call whose outcome is uncertain. The
/// guards see every attempt.
#[derive(Clone, Copy, Debug)]
pub struct Retry {
    attempts: u32,
    first_delay: Duration,
    longest_delay: Duration,
}

impl Retry {
    /// Makes at most `attempts` attempts, and always the first.
    pub fn new(attempts: u32) -> Self {
        Self {
            attempts,
            first_delay: Duration::from_millis(200),
            longest_delay: Duration::from_secs(5),
        }
    }

    /// Sets the delay, which doubles from `first` (200 ms) to `longest` (5 s).
    ///
    /// Each is shortened by up to half at random, so that runs do not retry together.
    #[must_use]
    pub fn with_backoff(mut self, first: Duration, longest: Duration) -> Self {
        (self.first_delay, self.longest_delay) = (first, longest);
        self
    }
}

impl Default for Retry {
    /// Three attempts.
    fn default() -> Self {
        Self::new(3)
    }
}

impl Decorator for Retry {
    fn decorate(&self, next: Arc<dyn ToolDispatcher>) -> Arc<dyn ToolDispatcher> {
        Arc::new(Wrapped::new(*self, next))
    }
}

impl Around for Retry {
    async fn around(
        &self,
        next: &dyn ToolDispatcher,
        definition: &ToolDefinition,
        call: &ToolCall,
        context: &ToolContext,
    ) -> Outcome {
        let is_replayable = definition.replay_safety() != ReplaySafety::Unsafe;
        let mut delay = self.first_delay.min(self.longest_delay);
        for _ in 1..self.attempts {
            match next.dispatch(call, context).await {
                Err(DispatchError::Execution(error)) if is_replayable && error.is_retryable() => {}
                outcome => return outcome,
            }
            let pause = tokio::time::sleep(delay - (delay / 2).mul_f64(fastrand::f64()));
            if context
                .cancellation()
                .run_until_cancelled(pause)
                .await
                .is_none()
            {
                return Err(context.cancelled_error().into());
            }
            delay = delay.saturating_mul(2).min(self.longest_delay);
        }
        next.dispatch(call, context).await
    }
}
