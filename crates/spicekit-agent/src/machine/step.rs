//! What to do next, and the record for what came of it.

use std::{sync::Arc, time::SystemTime};

use super::{fold::interruption, state::Position};
use crate::{
    ApprovalId, Approvers, Ask, CallOutcome, CallState, DispatchError, Ending, Failure,
    ModelResponse, Part, PendingApproval, Record, ReplaySafety, RunState, Signal, StopReason,
    ToolResult, UncertainCall, UncertainId,
};

/// A guard whose question changes each time would otherwise ask for ever.
const MAX_APPROVALS_OF_ONE_CALL: usize = 16;

/// What a driver does next.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Step {
    /// Append and apply this record.
    Append(Record),
    /// Send the history to the model, and record [`RunState::model_replied`].
    CallModel,
    /// Dispatch the calls at these positions together. Record [`Record::CallStarted`] before each
    /// starts and [`RunState::call_returned`] after it, and let all return before the next step.
    Dispatch(Vec<usize>),
    /// The call at this position began, has no result, and may not run again. Record
    /// [`RunState::call_interrupted`].
    Interrupted(usize),
    /// Wait until one of [`RunState::pending_approvals`] is decided or expires, or one of
    /// [`RunState::uncertain_calls`] is resolved, and record [`RunState::record_for`] that.
    AwaitDecision,
    /// Pass this text through the output stages. Then end the run with the answer, or record
    /// [`RunState::answer_rejected`].
    Conclude(Arc<str>),
    /// The run has ended so.
    Done(Ending),
}

impl RunState {
    /// What to do next. Ask only while no call is under way: a call that is unsafe to replay, and
    /// has started but not ended, is taken to be interrupted.
    pub fn next_step(&self) -> Step {
        let fail = |failure| Step::Append(self.failed(failure));
        match &self.position {
            Position::Unstarted => Step::Append(Record::RunStarted(Arc::clone(&self.header))),
            Position::AwaitingModel => Step::CallModel,
            Position::Calling(StopReason::Truncated)
            | Position::Replied(StopReason::Truncated, _) => fail(Failure::Truncated),
            Position::Calling(StopReason::Refused) | Position::Replied(StopReason::Refused, _) => {
                fail(Failure::Refused)
            }
            Position::Replied(_, text) => Step::Conclude(Arc::clone(text)),
            Position::Ended(ending) => Step::Done(ending.clone()),
            // Calls whose results no model would read are not started.
            position => match self.failure_of_calls().or_else(|| self.spent_limit()) {
                Some(failure) => fail(failure),
                None if *position == Position::BetweenTurns => Step::Append(Record::TurnStarted),
                None => self.next_batch(),
            },
        }
    }

    fn failure_of_calls(&self) -> Option<Failure> {
        let any = |outcome| {
            self.calls
                .iter()
                .any(|call| call.outcome() == Some(outcome))
        };
        [
            (CallOutcome::Uncertain, Failure::Uncertain),
            (CallOutcome::Failed, Failure::Tool),
            (CallOutcome::Cancelled, Failure::Cancelled),
        ]
        .into_iter()
        .find_map(|(outcome, failure)| any(outcome).then_some(failure))
    }

    fn spent_limit(&self) -> Option<Failure> {
        let limits = &self.header.limits;
        if self.turns >= limits.turns {
            Some(Failure::TurnLimit)
        } else if self.earlier_calls + self.calls.len() > limits.calls {
            Some(Failure::CallLimit)
        } else if limits.tokens.is_some_and(|most| self.usage.total() >= most) {
            Some(Failure::TokenLimit)
        } else {
            None
        }
    }

    /// A mutating call alone, or the read-only calls up to the next mutating one.
    fn next_batch(&self) -> Step {
        let mut batch = Vec::new();
        let open = (self.earlier_calls..)
            .zip(&self.calls)
            .filter(|(_, call)| call.end.is_none());
        for (before, (position, call)) in open.enumerate() {
            if before > 0 && call.is_mutating() {
                break;
            }
            let replay = call.tool.as_ref().map(|tool| tool.replay);
            if !call.is_waiting() {
                if call.started && replay == Some(ReplaySafety::Unsafe) {
                    return Step::Interrupted(position);
                }
                batch.push(position);
            }
            if call.is_mutating() || batch.len() >= self.header.limits.concurrent_calls.max(1) {
                break;
            }
        }
        match batch.is_empty() {
            true => Step::AwaitDecision,
            false => Step::Dispatch(batch),
        }
    }

    /// The record that ends the run without an answer. An uncertain call matters more than
    /// whatever interrupted it, so it takes the place of `failure`.
    pub fn failed(&self, failure: Failure) -> Record {
        let is_uncertain = |call: &CallState| match call.outcome() {
            Some(outcome) => outcome == CallOutcome::Uncertain,
            None => call.may_have_had_effect(),
        };
        Record::RunEnded(Ending::Failure(match self.calls.iter().any(is_uncertain) {
            true => Failure::Uncertain,
            false => failure,
        }))
    }

    /// The record for the model's reply.
    pub fn model_replied(&self, response: ModelResponse) -> Record {
        let sizes = response.parts.iter().map(|part| match part {
            Part::Call(call) => call.id.as_str().len() + call.name.len() + call.arguments.len(),
            Part::Text(text) => text.len(),
            Part::Opaque { block, .. } => block.to_string().len(),
        });
        if sizes.sum::<usize>() > self.header.limits.payload_bytes {
            return self.failed(Failure::PayloadLimit);
        }
        Record::ModelReplied {
            parts: response.parts.into(),
            stop: response.stop,
            usage: response.usage,
        }
    }

    /// The record for what the dispatcher returned. `cancelled` says whether the call had been
    /// told to stop, and `now` is asked only for an approval.
    pub fn call_returned(
        &self,
        call: usize,
        returned: &Result<ToolResult, DispatchError>,
        cancelled: bool,
        now: impl FnOnce() -> SystemTime,
    ) -> Record {
        let limit = self.header.limits.payload_bytes;
        let (outcome, result) = match returned {
            Ok(result) if result.content().len() > limit => {
                let size = result.content().len();
                let text = format!(
                    "The tool ran, but its result of {size} bytes is over the limit of {limit}."
                );
                (CallOutcome::Problem, ToolResult::problem(text))
            }
            Ok(result) if result.is_problem() => (CallOutcome::Problem, result.clone()),
            Ok(result) => (CallOutcome::Completed, result.clone()),
            Err(error) if error.is_uncertain() => return interrupted(call, CallOutcome::Uncertain),
            Err(DispatchError::UnknownTool) => (
                CallOutcome::Problem,
                ToolResult::problem("There is no tool of that name."),
            ),
            Err(DispatchError::Denied(reason)) => (CallOutcome::Denied, self.denial(call, reason)),
            Err(_) if cancelled => return interrupted(call, CallOutcome::Cancelled),
            Err(DispatchError::ApprovalRequired(ask)) => match self.pending(call, ask, now()) {
                Some(pending) => return Record::ApprovalAsked(Arc::new(pending)),
                None => (
                    CallOutcome::Denied,
                    self.denial(call, "it cannot be approved"),
                ),
            },
            Err(_) => return interrupted(call, CallOutcome::Failed),
        };
        Record::CallEnded {
            call,
            outcome,
            result,
        }
    }

    /// The record that makes an interrupted call wait for one of `resolvers`.
    pub fn call_interrupted(&self, call: usize, resolvers: Approvers, now: SystemTime) -> Record {
        let state = self.call(call);
        Record::CallInterrupted(Arc::new(UncertainCall {
            id: UncertainId::new(self.header.id, self.records + 1),
            run: self.header.id,
            owner: self.header.owner.clone(),
            call,
            tool: state.map(CallState::tool_name).unwrap_or_default(),
            arguments: state
                .map(|it| Arc::clone(&it.call.arguments))
                .unwrap_or_default(),
            resolvers,
            found_at: now,
        }))
    }

    /// The record for a signal, if it answers a wait that is open. Whoever takes the signal from a
    /// person checks that they may give it.
    pub fn record_for(&self, signal: Signal) -> Option<Record> {
        match signal {
            Signal::Cancel => None,
            Signal::ResolveApproval {
                approval,
                resolution,
            } => {
                let is_open = self.pending_approvals().any(|it| it.id == approval);
                is_open.then_some(Record::ApprovalResolved {
                    approval,
                    resolution,
                })
            }
            Signal::ResolveCall { uncertain, finding } => {
                let is_open = self.uncertain_calls().any(|it| it.id == uncertain);
                is_open.then_some(Record::CallResolved { uncertain, finding })
            }
        }
    }

    /// What the model is told of a call that was refused.
    pub(super) fn denial(&self, call: usize, reason: &str) -> ToolResult {
        let what = match self.call(call).is_some_and(CallState::may_have_had_effect) {
            true => "An earlier attempt may have taken effect, and another was denied",
            false => "The call was denied, and did not run",
        };
        ToolResult::problem(match reason {
            "" => format!("{what}."),
            _ => format!("{what}: {reason}"),
        })
    }

    fn pending(&self, position: usize, ask: &Ask, now: SystemTime) -> Option<PendingApproval> {
        let call = self.call(position)?;
        let tool = call.tool.as_ref()?;
        (call.approvals.len() < MAX_APPROVALS_OF_ONE_CALL).then(|| PendingApproval {
            id: ApprovalId::new(self.header.id, self.records + 1),
            run: self.header.id,
            owner: self.header.owner.clone(),
            call: position,
            tool: Arc::clone(&tool.name),
            fingerprint: tool.fingerprint,
            arguments: Arc::clone(&call.call.arguments),
            ask: ask.clone(),
            asked_at: now,
            expires_at: ask.expires_after.and_then(|wait| now.checked_add(wait)),
        })
    }

    /// The record for an answer that is not of the wanted type, for this reason.
    pub fn answer_rejected(&self, reason: &str) -> Record {
        if self.corrections >= self.header.limits.corrections {
            return self.failed(Failure::InvalidAnswer);
        }
        let feedback =
            format!("That does not fit the schema: {reason}. Reply with the JSON alone.");
        Record::AnswerRejected {
            feedback: feedback.into(),
        }
    }
}

pub(crate) fn interrupted(call: usize, outcome: CallOutcome) -> Record {
    Record::CallEnded {
        call,
        outcome,
        result: interruption(outcome),
    }
}
