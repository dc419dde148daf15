//! One run of a job, a worker or a background task.

use std::panic::AssertUnwindSafe;

use futures_util::FutureExt;
use tokio_util::sync::CancellationToken;

use super::{Bean, Operation, Outcome, Step, Supervisor};
use crate::{Cause, Failure};

impl Supervisor {
    /// Runs `work` in the caller's task, containing its panic and telling the observers. An error
    /// is put down to `token` if that was cancelled by then.
    pub(crate) async fn attempt(
        &self,
        (bean, operation): (Bean, Operation),
        token: &CancellationToken,
        work: impl Future<Output = Result<(), Cause>>,
    ) -> Result<(), Failure> {
        let mut open = OpenStep {
            supervisor: self,
            step: Some(self.begin(bean, operation)),
            result: Err(Failure::new(bean, operation, Outcome::Cancelled, None)),
        };
        open.result = match AssertUnwindSafe(work).catch_unwind().await {
            Ok(Ok(())) => Ok(()),
            Ok(Err(cause)) => {
                let outcome = match token.is_cancelled() {
                    true => Outcome::Cancelled,
                    false => Outcome::Failed,
                };
                Err(Failure::new(bean, operation, outcome, Some(cause)))
            }
            Err(payload) => Err(Failure::panicked(bean, operation, payload)),
        };
        open.result.clone()
    }
}

/// Tells the observers of the end also when the work is dropped half way.
struct OpenStep<'a> {
    supervisor: &'a Supervisor,
    step: Option<Step>,
    result: Result<(), Failure>,
}

impl Drop for OpenStep<'_> {
    fn drop(&mut self) {
        if let Some(step) = self.step.take() {
            self.supervisor.end(step, self.result.as_ref().err());
        }
    }
}
