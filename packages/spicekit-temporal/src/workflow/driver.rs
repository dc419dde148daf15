//! The loop, and its waits.

use std::{
    pin::pin,
    time::{Duration, SystemTime},
};

use futures::future::{Either, select};
use spicekit::agent::{Ending, Failure, ModelErrorKind, Phase, Record, Resolution, RunState, Step};
use temporalio_common::RetryPolicy;
use temporalio_sdk::{
    ActivityCancellationType, ActivityExecutionError, ActivityOptions, ApplicationFailure,
    CancellableFuture, MemoValue, WorkflowContext, WorkflowResult,
};

use super::AgentWorkflow;
use crate::{
    activities::Activities,
    wire::{Stepped, WAITING},
};

const SHORTEST_TIMER: Duration = Duration::from_millis(1);
const LONGEST_TIMER: Duration = Duration::from_secs(365 * 24 * 3600);

pub(super) struct Driver<'a>(pub(super) &'a WorkflowContext<AgentWorkflow>);

impl Driver<'_> {
    pub(super) async fn drive(&self) -> WorkflowResult<Ending> {
        let (run, patience) = (
            self.read(|state| state.header().id),
            self.0.state(|it| it.patience),
        );
        loop {
            self.list_if_waiting()?;
            match self.read(RunState::next_step) {
                Step::Done(ending) => return Ok(ending),
                Step::Append(record @ (Record::RunStarted(_) | Record::RunEnded(_))) => {
                    self.append(record)?
                }
                _ if self.is_cancelled() => self.fail(Failure::Cancelled, None)?,
                Step::Append(record) => self.append(record)?,
                Step::CallModel => {
                    let options = self.options(patience.model, patience.attempts);
                    let stepped = self
                        .0
                        .execute_activity(Activities::model, run, options)
                        .await;
                    self.take(stepped, Failure::Model(ModelErrorKind::Interrupted))
                        .await?;
                }
                Step::Conclude(_) => {
                    let options = self.options(patience.tool, patience.attempts);
                    let stepped = self
                        .0
                        .execute_activity(Activities::answer, run, options)
                        .await;
                    self.take(stepped, Failure::OutputStage).await?;
                }
                Step::Dispatch(calls) => self.dispatch(calls).await?,
                Step::Interrupted(call) => {
                    let (resolvers, now) = (self.0.state(|it| it.resolvers.clone()), self.now());
                    self.append(self.read(|state| state.call_interrupted(call, resolvers, now)))?;
                }
                Step::AwaitDecision => self.await_person().await?,
                _ => self.fail(
                    Failure::Aborted,
                    Some("the worker does not know the next step".into()),
                )?,
            }
        }
    }

    pub(super) fn read<T>(&self, read: impl FnOnce(&RunState) -> T) -> T {
        self.0.state(|it| read(&it.ledger.state))
    }

    pub(super) fn now(&self) -> SystemTime {
        (self.0.workflow_time()).unwrap_or_else(|| self.read(|state| state.header().started_at))
    }

    fn is_cancelled(&self) -> bool {
        self.0.cancellation_token().is_cancelled()
    }

    pub(super) fn append(&self, record: Record) -> WorkflowResult<()> {
        let appended = self.0.state_mut(|it| it.ledger.append(record));
        Ok(appended.map_err(ApplicationFailure::non_retryable)?)
    }

    /// Keeps the first cause.
    pub(super) fn blame(&self, cause: Option<String>) {
        self.0
            .state_mut(|it| it.ledger.cause = it.ledger.cause.take().or(cause));
    }

    pub(super) fn fail(&self, failure: Failure, cause: Option<String>) -> WorkflowResult<()> {
        self.blame(cause);
        self.append(self.read(|state| state.failed(failure)))
    }

    /// The memo spares those who list approvals a query to every open run.
    pub(super) fn list_if_waiting(&self) -> WorkflowResult<()> {
        let is_waiting = self.read(RunState::phase) == Phase::Waiting;
        if self.0.state(|it| it.is_listed_as_waiting != is_waiting) {
            self.0.state_mut(|it| it.is_listed_as_waiting = is_waiting);
            self.0
                .upsert_memo([(WAITING, Some(MemoValue::new(is_waiting)))])?;
        }
        Ok(())
    }

    pub(super) fn options(&self, timeout: Duration, attempts: u32) -> ActivityOptions {
        ActivityOptions::with_start_to_close_timeout(timeout)
            .heartbeat_timeout(self.0.state(|it| it.patience.heartbeat))
            .retry_policy(RetryPolicy::builder().maximum_attempts(attempts).build())
            .cancellation_type(ActivityCancellationType::WaitCancellationCompleted)
            .build()
    }

    /// Records what an activity gave, or else ends the run with `if_lost`.
    pub(super) async fn take(
        &self,
        stepped: Result<Stepped, ActivityExecutionError>,
        if_lost: Failure,
    ) -> WorkflowResult<()> {
        match stepped {
            Ok(Stepped::Recorded(record, cause)) => {
                self.blame(cause);
                self.append(record)?;
            }
            Ok(Stepped::Unchanged) => {}
            Ok(Stepped::Refused(refusal)) => {
                self.0.state_mut(|it| it.ledger.refusal = Some(refusal));
                // A cancellation ends the wait too, and the loop sees to that.
                self.0
                    .wait_condition(|it| it.ledger.refusal.is_none())
                    .await
                    .ok();
                self.0.state_mut(|it| it.ledger.refusal = None);
            }
            Err(_) if self.is_cancelled() => {}
            Err(error) => self.fail(if_lost, Some(loss(&error)))?,
        }
        Ok(())
    }

    /// Returns when a person has replied, an approval is due to expire, or the run is cancelled.
    async fn await_person(&self) -> WorkflowResult<()> {
        let (records, first_to_expire) = self.read(|state| {
            let expiries = state
                .pending_approvals()
                .filter_map(|it| Some((it.expires_at?, it.id)));
            (state.records(), expiries.min())
        });
        let replied = pin!(
            self.0
                .wait_condition(|it| it.ledger.state.records() > records)
        );
        let Some((expiry, approval)) = first_to_expire else {
            replied.await.ok();
            return Ok(());
        };
        let left = expiry.duration_since(self.now()).unwrap_or_default();
        if left.is_zero() {
            return self.append(Record::approval_resolved(approval, Resolution::Expired));
        }
        let timer = pin!(self.0.timer(left.clamp(SHORTEST_TIMER, LONGEST_TIMER)));
        if let Either::Left((Ok(()), timer)) = select(replied, timer).await {
            timer.cancel();
        }
        Ok(())
    }
}

/// Why Temporal gave an activity up.
pub(super) fn loss(error: &ActivityExecutionError) -> String {
    let cause = error
        .failure()
        .map(|failure| failure.cause.as_deref().unwrap_or(failure));
    let reason = cause.map_or("its result cannot be read", |cause| &cause.message);
    format!(
        "Temporal gave the activity up ({})",
        reason.chars().take(200).collect::<String>()
    )
}
