//! What the records of a run add up to.

use std::{fmt, sync::Arc};

use crate::{
    Approval, CallOutcome, Effect, Ending, InvalidRecord, Message, PendingApproval, Phase, Record,
    RunHeader, StopReason, ToolCall, ToolRecord, ToolResult, UncertainCall, Usage,
};

/// The fold of a run's records. [`apply`](Self::apply) advances it, and
/// [`next_step`](Self::next_step) says what to do.
#[derive(Clone)]
pub struct RunState {
    pub(super) header: Arc<RunHeader>,
    pub(super) messages: Vec<Message>,
    pub(super) position: Position,
    pub(super) records: u64,
    pub(super) events: u64,
    pub(super) turns: usize,
    pub(super) corrections: usize,
    pub(super) usage: Usage,
    /// The calls of earlier turns, which is the position of the first in `calls`.
    pub(super) earlier_calls: usize,
    /// The calls of the latest reply.
    pub(super) calls: Vec<CallState>,
}

/// Where in the loop a run is.
#[derive(Clone, PartialEq)]
pub(super) enum Position {
    Unstarted,
    BetweenTurns,
    AwaitingModel,
    /// The reply has calls without results.
    Calling(StopReason),
    /// The reply has no calls. This is its text.
    Replied(StopReason, Arc<str>),
    Ended(Ending),
}

/// One call of the current turn.
#[derive(Clone)]
pub struct CallState {
    pub(super) call: ToolCall,
    pub(super) tool: Option<ToolRecord>,
    /// Its start event is out.
    pub(super) announced: bool,
    /// Its intent is recorded.
    pub(super) started: bool,
    pub(super) waiting: Option<Arc<PendingApproval>>,
    pub(super) uncertain: Option<Arc<UncertainCall>>,
    pub(super) approvals: Vec<Approval>,
    pub(super) end: Option<(CallOutcome, ToolResult)>,
}

impl CallState {
    /// What the model asked for.
    pub fn call(&self) -> &ToolCall {
        &self.call
    }

    /// The approvals that it has been given.
    pub fn approvals(&self) -> &[Approval] {
        &self.approvals
    }

    /// Whether [`Record::CallStarted`] must be stored before the tool starts.
    pub fn needs_intent(&self) -> bool {
        !self.started && self.end.is_none() && self.waiting.is_none()
    }

    /// Whether it may have changed something: it is mutating, and its intent is recorded.
    pub fn may_have_had_effect(&self) -> bool {
        self.started && self.is_mutating()
    }

    pub(super) fn is_waiting(&self) -> bool {
        self.waiting.is_some() || self.uncertain.is_some()
    }

    pub(crate) fn is_mutating(&self) -> bool {
        let effect = self.tool.as_ref().map(|tool| tool.effect);
        effect == Some(Effect::Mutating)
    }

    pub(super) fn outcome(&self) -> Option<CallOutcome> {
        self.end.as_ref().map(|(outcome, _)| *outcome)
    }

    pub(super) fn tool_name(&self) -> Arc<str> {
        let name = self.tool.as_ref().map(|tool| Arc::clone(&tool.name));
        name.unwrap_or_default()
    }
}

impl RunState {
    /// A run before its first record. `earlier` is the history of its conversation, on which
    /// neither events nor steps depend.
    pub fn new(header: Arc<RunHeader>, earlier: Vec<Message>) -> Self {
        Self {
            header,
            messages: earlier,
            position: Position::Unstarted,
            records: 0,
            events: 0,
            turns: 0,
            corrections: 0,
            usage: Usage::default(),
            earlier_calls: 0,
            calls: Vec::new(),
        }
    }

    /// Folds the records of a run, or of several runs of one conversation, into the state of the
    /// last.
    pub fn replay(records: &[Record]) -> Result<Self, InvalidRecord> {
        let Some(Record::RunStarted(header)) = records.first() else {
            return Err(InvalidRecord::missing_start());
        };
        let mut state = Self::new(Arc::clone(header), Vec::new());
        for record in records {
            if let (Record::RunStarted(header), Some(_)) = (record, state.ending()) {
                state = Self::new(Arc::clone(header), state.messages);
            }
            state.apply(record, &mut drop)?;
        }
        Ok(state)
    }

    /// The first record, with the Stack and plan of the latest [`Record::Redeployed`].
    pub fn header(&self) -> &Arc<RunHeader> {
        &self.header
    }

    /// The history. A turn's results join it together, in the order of their calls.
    pub fn messages(&self) -> &[Message] {
        &self.messages
    }

    /// The history without a final reply that the output stages have yet to pass.
    pub fn settled_messages(&self) -> &[Message] {
        match (&self.position, self.messages.split_last()) {
            (Position::Replied(..), Some((Message::Assistant(_), earlier))) => earlier,
            _ => &self.messages,
        }
    }

    /// The index of this run's first request for a correction, which is no prompt.
    pub(crate) fn first_correction(&self) -> Option<usize> {
        let messages = self.messages.iter().enumerate().rev();
        let mut users = messages.filter(|(_, message)| matches!(message, Message::User(_)));
        Some(users.nth(self.corrections.checked_sub(1)?)?.0)
    }

    /// How many records have been applied.
    pub fn records(&self) -> u64 {
        self.records
    }

    /// How many events they have yielded.
    pub fn events(&self) -> u64 {
        self.events
    }

    /// How often the model has been asked.
    pub fn turns(&self) -> usize {
        self.turns
    }

    /// The tokens of this run so far.
    pub fn usage(&self) -> Usage {
        self.usage
    }

    /// How it ended, if it has.
    pub fn ending(&self) -> Option<&Ending> {
        match &self.position {
            Position::Ended(ending) => Some(ending),
            _ => None,
        }
    }

    /// Where it stands.
    pub fn phase(&self) -> Phase {
        match self.ending() {
            Some(ending) => ending.phase(),
            None if self.calls.iter().any(CallState::is_waiting) => Phase::Waiting,
            None => Phase::Running,
        }
    }

    /// The call at this position of the run, if it is of the current turn.
    pub fn call(&self, position: usize) -> Option<&CallState> {
        self.calls.get(position.checked_sub(self.earlier_calls)?)
    }

    /// The calls that wait for a person.
    pub fn pending_approvals(&self) -> impl Iterator<Item = &Arc<PendingApproval>> {
        self.calls.iter().filter_map(|call| call.waiting.as_ref())
    }

    /// The interrupted calls that wait for a person to say what happened.
    pub fn uncertain_calls(&self) -> impl Iterator<Item = &Arc<UncertainCall>> {
        self.calls.iter().filter_map(|call| call.uncertain.as_ref())
    }

    /// The calls that have no result yet.
    pub fn open_calls(&self) -> impl Iterator<Item = &CallState> {
        self.calls.iter().filter(|call| call.end.is_none())
    }
}

impl fmt::Debug for RunState {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("RunState")
            .field("run", &self.header.id)
            .field("phase", &self.phase())
            .field("records", &self.records)
            .finish_non_exhaustive()
    }
}

impl fmt::Debug for CallState {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("CallState")
            .field("call", &self.call)
            .field("started", &self.started)
            .finish_non_exhaustive()
    }
}
