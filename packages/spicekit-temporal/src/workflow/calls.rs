//! Tool calls as activities.
//!
//! Temporal repeats a safe or idempotent call that is lost. An unsafe one gets one attempt. If that
//! is lost after its intent was recorded, the call is left open, and the state machine finds it
//! interrupted. If it is lost before, its ticket is void, so a new activity can do no harm.

use std::sync::Arc;

use spicekit::agent::{
    CallOutcome, Caller, DispatchError, Effect, Failure, Record, ReplaySafety, ToolContext,
    ToolResult,
};
use temporalio_sdk::{WorkflowCancellationToken, WorkflowResult, workflows::join_all};

use super::driver::{Driver, loss};
use crate::{
    activities::Activities,
    wire::{Call, Intent, Returned, fits, too_large},
};

/// What a call leaves for after its batch.
enum Sequel {
    Adopt,
    PayloadLimit,
}

impl Driver<'_> {
    pub(super) async fn dispatch(&self, positions: Vec<usize>) -> WorkflowResult<()> {
        let mut calls: Vec<Call> = positions
            .into_iter()
            .filter_map(|it| self.prepare(it))
            .collect();
        // The inputs of a batch leave in one message, which has a limit too.
        while calls.len() > 1 && !fits(&calls) {
            calls.truncate(calls.len() / 2);
        }
        if !fits(&calls) {
            return self.fail(Failure::PayloadLimit, Some(too_large("a call")));
        }
        let token = self.0.cancellation_token().child_token();
        let sequels = join_all(calls.into_iter().map(|call| self.call(call, &token))).await;
        let sequels = sequels.into_iter().collect::<WorkflowResult<Vec<_>>>()?;
        if sequels
            .iter()
            .any(|it| matches!(it, Some(Sequel::PayloadLimit)))
        {
            self.fail(Failure::PayloadLimit, None)?;
        } else if sequels.iter().any(Option::is_some) && !token.is_cancelled() {
            let (run, patience) = (
                self.read(|state| state.header().id),
                self.0.state(|it| it.patience),
            );
            let options = self.options(patience.tool, patience.attempts);
            let stepped = self
                .0
                .execute_activity(Activities::adopt, run, options)
                .await;
            self.take(stepped, Failure::Plan).await?;
        }
        Ok(())
    }

    fn prepare(&self, position: usize) -> Option<Call> {
        self.read(|state| {
            let (call, mut header) = (state.call(position)?, Arc::clone(state.header()));
            Arc::make_mut(&mut header).prompt = Arc::default();
            let tool = header.plan.tool(&call.call().name);
            Some(Call {
                needs_intent: tool.is_some_and(|tool| {
                    tool.effect == Effect::Mutating || tool.replay == ReplaySafety::Unsafe
                }),
                may_have_had_effect: call.may_have_had_effect(),
                header,
                call: call.call().clone(),
                approvals: call.approvals().to_vec(),
                intent: Intent {
                    position,
                    ticket: 0,
                },
            })
        })
    }

    async fn call(
        &self,
        call: Call,
        token: &WorkflowCancellationToken,
    ) -> WorkflowResult<Option<Sequel>> {
        let position = call.intent.position;
        let Some(returned) = self.attempt(&call, token).await? else {
            return Ok(None);
        };
        let record_of = |error| {
            let (cancelled, now) = (token.is_cancelled(), self.now());
            self.read(|state| state.call_returned(position, &Err(error), cancelled, || now))
        };
        let record = match returned {
            Returned::Changed => return Ok(Some(Sequel::Adopt)),
            Returned::TooLarge => None,
            Returned::Result(record) => Some(record),
            Returned::UnknownTool => Some(record_of(DispatchError::UnknownTool)),
            Returned::Denied(reason) => Some(record_of(DispatchError::Denied(reason))),
            Returned::ApprovalRequired(ask) => {
                Some(record_of(DispatchError::ApprovalRequired(ask))).filter(fits)
            }
            Returned::Failed { cause, uncertain } => {
                let caller = Caller::new(call.header.owner.clone(), ());
                let error = ToolContext::new(&call.call, caller).failure(&cause);
                let record = record_of(if uncertain { error.uncertain() } else { error }.into());
                self.blame((uncertain || !token.is_cancelled()).then_some(cause));
                token.cancel();
                Some(record)
            }
        };
        let Some(record) = record else {
            let cause = too_large(&format!("the result of `{}`", call.call.name));
            let result = ToolResult::problem(format!("The call has ended, but {cause}."));
            self.blame(Some(cause));
            token.cancel();
            self.append(Record::call_ended(position, CallOutcome::Problem, result))?;
            return Ok(Some(Sequel::PayloadLimit));
        };
        self.append(record)?;
        self.list_if_waiting()?;
        Ok(None)
    }

    /// Gives nothing if an unsafe call was lost after its start.
    async fn attempt(
        &self,
        call: &Call,
        token: &WorkflowCancellationToken,
    ) -> WorkflowResult<Option<Returned>> {
        let (position, patience) = (call.intent.position, self.0.state(|it| it.patience));
        let tool = call.header.plan.tool(&call.call.name);
        let is_unsafe = tool.is_some_and(|tool| tool.replay == ReplaySafety::Unsafe);
        let has_started =
            || self.read(|state| state.call(position).is_some_and(|it| !it.needs_intent()));
        if !call.needs_intent && !has_started() {
            self.append(Record::call_started(position))?;
        }
        let mut activities = 0;
        loop {
            let intent = self.0.state_mut(|it| {
                it.tickets += 1;
                let intent = Intent {
                    position,
                    ticket: it.tickets,
                };
                it.intents.push(intent);
                intent
            });
            let mut options =
                self.options(patience.tool, if is_unsafe { 1 } else { patience.attempts });
            options.cancellation_token = Some(token.clone());
            options.summary = tool.map(|tool| tool.name.to_string());
            let input = Call {
                intent,
                ..call.clone()
            };
            let returned = self
                .0
                .execute_activity(Activities::tool, input, options)
                .await;
            self.0
                .state_mut(|it| it.intents.retain(|open| *open != intent));
            activities += 1;
            return Ok(match returned {
                Ok(returned) => Some(returned),
                Err(_) if is_unsafe && has_started() => None,
                Err(_) if is_unsafe && activities < patience.attempts && !token.is_cancelled() => {
                    continue;
                }
                Err(error) => Some(Returned::Failed {
                    cause: loss(&error),
                    uncertain: call.needs_intent && has_started(),
                }),
            });
        }
    }
}
