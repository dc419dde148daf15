//! How each record changes the state, and which events it yields.

use std::sync::Arc;

use super::state::Position;
use crate::{
    Approval, ApprovalId, CallOutcome, CallState, Decision, Ending, EventKind, Failure,
    InteractionOutcome, Message, Outcome, Part, PendingApproval, Record, Resolution, RunEvent,
    RunState, StopReason, ToolResult, UncertainCall, UncertainId, Usage,
};

/// A record that cannot follow those before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("record {number} of the run is out of place: {kind}")]
pub struct InvalidRecord {
    number: u64,
    kind: &'static str,
}

impl InvalidRecord {
    pub(crate) fn missing_start() -> Self {
        Self {
            number: 1,
            kind: "it is not run_started",
        }
    }
}

type Sink<'a> = &'a mut dyn FnMut(RunEvent);

impl RunState {
    /// Applies the next record, and gives its events to `sink`. An error changes nothing.
    pub fn apply(&mut self, record: &Record, sink: Sink<'_>) -> Result<(), InvalidRecord> {
        self.change(record, sink).ok_or(InvalidRecord {
            number: self.records + 1,
            kind: record.name(),
        })?;
        self.records += 1;
        Ok(())
    }

    fn change(&mut self, record: &Record, sink: Sink<'_>) -> Option<()> {
        match (record, &self.position) {
            (Record::RunStarted(header), Position::Unstarted) if header.id == self.header.id => {
                let prompt = Arc::clone(&header.prompt);
                self.messages.push(Message::User(prompt));
                self.position = Position::BetweenTurns;
                self.emit(EventKind::RunStarted, sink);
            }
            (_, Position::Unstarted | Position::Ended(_)) => return None,
            (Record::TurnStarted, Position::BetweenTurns) => {
                self.earlier_calls += self.calls.len();
                self.calls.clear();
                self.turns += 1;
                self.position = Position::AwaitingModel;
                self.emit(EventKind::TurnStarted { turn: self.turns }, sink);
                self.emit(EventKind::ModelStarted { turn: self.turns }, sink);
            }
            (Record::ModelReplied { parts, stop, usage }, Position::AwaitingModel) => {
                self.take_reply(parts, *stop, *usage, sink);
            }
            (Record::CallStarted { call }, _) => {
                let index = self.ready_call(*call)?;
                self.announce(index, sink);
                self.calls[index].started = true;
            }
            (
                Record::CallEnded {
                    call,
                    outcome,
                    result,
                },
                _,
            ) => self.end_call(self.ready_call(*call)?, *outcome, result.clone(), sink),
            (Record::ApprovalAsked(pending), _) => {
                self.begin_wait(self.ready_call(pending.call)?, pending, sink);
            }
            (
                Record::ApprovalResolved {
                    approval,
                    resolution,
                },
                _,
            ) => self.resolve(*approval, resolution, sink)?,
            (Record::CallInterrupted(uncertain), _) => self.begin_uncertainty(uncertain, sink)?,
            (Record::CallResolved { uncertain, finding }, _) => {
                self.resolve_call(*uncertain, &finding.outcome, sink)?
            }
            (Record::Redeployed { stack, plan }, _) => {
                let header = Arc::make_mut(&mut self.header);
                (header.stack, header.plan) = (stack.clone(), Arc::clone(plan));
            }
            (Record::AnswerRejected { feedback }, Position::Replied(..)) => {
                self.corrections += 1;
                self.messages.push(Message::User(Arc::clone(feedback)));
                self.position = Position::BetweenTurns;
            }
            (Record::RunEnded(ending @ Ending::Failure(_)), _)
            | (Record::RunEnded(ending), Position::Replied(..)) => self.end_run(ending, sink),
            _ => return None,
        }
        Some(())
    }

    fn emit(&mut self, kind: EventKind, sink: Sink<'_>) {
        self.events += 1;
        sink(RunEvent {
            run: self.header.id,
            number: self.events,
            kind,
        });
    }

    /// The index of a call that has neither ended nor waits.
    fn ready_call(&self, position: usize) -> Option<usize> {
        let call = self.call(position)?;
        (call.end.is_none() && !call.is_waiting()).then(|| position - self.earlier_calls)
    }

    fn take_reply(&mut self, parts: &Arc<[Part]>, stop: StopReason, usage: Usage, sink: Sink<'_>) {
        self.usage += usage;
        // Providers refuse a history with an empty message.
        if parts.iter().any(|part| part.as_text() != Some("")) {
            self.messages.push(Message::Assistant(Arc::clone(parts)));
        }
        let calls = parts.iter().filter_map(Part::as_call);
        self.calls.extend(calls.map(|call| CallState {
            call: call.clone(),
            tool: self.header.plan.tool(&call.name).cloned(),
            announced: false,
            started: false,
            waiting: None,
            uncertain: None,
            approvals: Vec::new(),
            end: None,
        }));
        self.end_model(Some(stop), usage, sink);
        if self.calls.is_empty() {
            self.end_turn(Position::Replied(stop, text_of(parts)), sink);
        } else {
            self.position = Position::Calling(stop);
        }
    }

    fn end_model(&mut self, stop: Option<StopReason>, usage: Usage, sink: Sink<'_>) {
        let turn = self.turns;
        self.emit(EventKind::ModelEnded { turn, stop, usage }, sink);
    }

    fn end_turn(&mut self, next: Position, sink: Sink<'_>) {
        self.position = next;
        self.emit(EventKind::TurnEnded { turn: self.turns }, sink);
    }

    fn announce(&mut self, index: usize, sink: Sink<'_>) {
        if !std::mem::replace(&mut self.calls[index].announced, true) {
            let (call, tool) = (self.earlier_calls + index, self.calls[index].tool_name());
            self.emit(EventKind::ToolStarted { call, tool }, sink);
        }
    }

    fn end_call(&mut self, index: usize, outcome: CallOutcome, result: ToolResult, sink: Sink<'_>) {
        self.announce(index, sink);
        if let Some(waited) = self.calls[index].uncertain.take() {
            let (uncertain, call) = (waited.id, waited.call);
            self.emit(EventKind::UncertaintyEnded { uncertain, call }, sink);
        }
        self.calls[index].end = Some((outcome, result));
        let ended = EventKind::ToolEnded {
            call: self.earlier_calls + index,
            tool: self.calls[index].tool_name(),
            outcome,
        };
        self.emit(ended, sink);
        if self.calls.iter().rev().all(|call| call.end.is_some()) {
            let results = self.calls.iter().filter_map(|state| {
                let (_, result) = state.end.as_ref()?;
                Some(Message::tool(&state.call, result.clone()))
            });
            self.messages.extend(results);
            self.end_turn(Position::BetweenTurns, sink);
        }
    }

    fn begin_wait(&mut self, index: usize, pending: &Arc<PendingApproval>, sink: Sink<'_>) {
        self.announce(index, sink);
        self.calls[index].waiting = Some(Arc::clone(pending));
        let started = EventKind::InteractionStarted {
            approval: pending.id,
            call: pending.call,
            tool: self.calls[index].tool_name(),
        };
        self.emit(started, sink);
    }

    fn end_wait(&mut self, index: usize, outcome: InteractionOutcome, sink: Sink<'_>) {
        if let Some(pending) = self.calls[index].waiting.take() {
            let approval = pending.id;
            self.emit(EventKind::InteractionEnded { approval, outcome }, sink);
        }
    }

    fn resolve(&mut self, id: ApprovalId, resolution: &Resolution, sink: Sink<'_>) -> Option<()> {
        let pending = self.pending_approvals().find(|pending| pending.id == id)?;
        let index = pending.call - self.earlier_calls;
        let (outcome, reason) = match resolution {
            Resolution::Decided { decision, by, at } => match decision {
                Decision::Approve => {
                    let approval = Approval {
                        ask: pending.ask.clone(),
                        fingerprint: pending.fingerprint,
                        arguments: Arc::clone(&pending.arguments),
                        decided_by: by.clone(),
                        decided_at: *at,
                    };
                    self.calls[index].approvals.push(approval);
                    self.end_wait(index, InteractionOutcome::Approved, sink);
                    return Some(());
                }
                Decision::Deny(reason) => (InteractionOutcome::Denied, reason.as_str()),
            },
            Resolution::Expired => (InteractionOutcome::Expired, "nobody approved it in time"),
        };
        self.end_wait(index, outcome, sink);
        let refusal = self.denial(self.earlier_calls + index, reason);
        self.end_call(index, CallOutcome::Denied, refusal, sink);
        Some(())
    }

    fn begin_uncertainty(&mut self, uncertain: &Arc<UncertainCall>, sink: Sink<'_>) -> Option<()> {
        let index = self.ready_call(uncertain.call)?;
        let call = Some(&mut self.calls[index]).filter(|call| call.started)?;
        call.uncertain = Some(Arc::clone(uncertain));
        let started = EventKind::UncertaintyStarted {
            uncertain: uncertain.id,
            call: uncertain.call,
            tool: call.tool_name(),
        };
        self.emit(started, sink);
        Some(())
    }

    fn resolve_call(&mut self, id: UncertainId, outcome: &Outcome, sink: Sink<'_>) -> Option<()> {
        let index = self.uncertain_calls().find(|it| it.id == id)?.call - self.earlier_calls;
        let (outcome, result) = match outcome {
            Outcome::Happened(text) if text.is_empty() => (
                CallOutcome::Completed,
                ToolResult::text("The call took effect."),
            ),
            Outcome::Happened(text) => (CallOutcome::Completed, ToolResult::text(text.as_str())),
            Outcome::DidNotHappen => (
                CallOutcome::Problem,
                ToolResult::problem("The call was interrupted, and had no effect."),
            ),
        };
        self.end_call(index, outcome, result, sink);
        Some(())
    }

    fn end_run(&mut self, ending: &Ending, sink: Sink<'_>) {
        match self.position.clone() {
            Position::AwaitingModel => {
                self.end_model(None, Usage::default(), sink);
                self.end_turn(Position::BetweenTurns, sink);
            }
            Position::Calling(_) => self.abandon_calls(sink),
            Position::Replied(_, text) => self.settle_answer(&text, ending),
            _ => {}
        }
        self.position = Position::Ended(ending.clone());
        let (phase, usage) = (ending.phase(), self.usage);
        self.emit(EventKind::RunEnded { phase, usage }, sink);
    }

    fn abandon_calls(&mut self, sink: Sink<'_>) {
        for index in 0..self.calls.len() {
            let call = &self.calls[index];
            if call.end.is_none() {
                let outcome = match call.may_have_had_effect() {
                    true => CallOutcome::Uncertain,
                    false => CallOutcome::Cancelled,
                };
                self.end_wait(index, InteractionOutcome::Cancelled, sink);
                self.end_call(index, outcome, interruption(outcome), sink);
            }
        }
    }

    /// Replaces the final reply in the history with what the output stages let out of it.
    fn settle_answer(&mut self, reply: &str, ending: &Ending) {
        let answer = match ending {
            Ending::Answer(answer) if **answer == *reply => return,
            Ending::Failure(Failure::Truncated | Failure::Refused) => return,
            Ending::Answer(answer) => Some(answer).filter(|answer| !answer.is_empty()),
            Ending::Failure(_) => None,
        };
        self.messages
            .pop_if(|last| matches!(last, Message::Assistant(_)));
        self.messages
            .extend(answer.cloned().map(Message::assistant));
    }
}

fn text_of(parts: &[Part]) -> Arc<str> {
    match parts {
        [Part::Text(text)] => Arc::clone(text),
        _ => String::from_iter(parts.iter().filter_map(Part::as_text)).into(),
    }
}

/// What the model is told of a call that gave no result. An error's own text is for operators.
pub(super) fn interruption(outcome: CallOutcome) -> ToolResult {
    ToolResult::problem(match outcome {
        CallOutcome::Uncertain => "The call was interrupted. It may or may not have taken effect.",
        CallOutcome::Failed => "The tool failed.",
        _ => "The call was cancelled, and had no effect.",
    })
}
