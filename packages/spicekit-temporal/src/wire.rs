//! What passes through Temporal between clients, workflows and activities.

use std::{sync::Arc, time::Duration};

use serde::{Deserialize, Serialize};
use spicekit::agent::{
    Approval, ApprovalId, Approvers, Ask, Decider, Decision, Outcome, Record, RunHeader, ToolCall,
    UncertainId,
};

/// The memo that holds a run's owner.
pub(crate) const OWNER: &str = "owner";
/// The memo that holds a run's conversation.
pub(crate) const CONVERSATION: &str = "conversation";
/// The memo that says whether a run waits for a person.
pub(crate) const WAITING: &str = "waiting";

/// Temporal's 2 MiB, less room for what a value gets wrapped in.
pub(crate) const PAYLOAD_BYTES: usize = 2 * 1024 * 1024 - 32 * 1024;

pub(crate) fn size(value: &impl Serialize) -> usize {
    serde_json::to_vec(value).map_or(usize::MAX, |json| json.len())
}

/// Each payload is measured first, so that one past the limit fails its run with a clear cause.
pub(crate) fn fits(value: &impl Serialize) -> bool {
    size(value) <= PAYLOAD_BYTES
}

pub(crate) fn too_large(what: &str) -> String {
    format!("{what} is past Temporal's payload limit of 2 MiB")
}

/// A run keeps the timeouts that it started with, so that it replays alike on every worker.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Patience {
    pub(crate) model: Duration,
    pub(crate) tool: Duration,
    pub(crate) heartbeat: Duration,
    pub(crate) attempts: u32,
}

impl Patience {
    /// The time between heartbeats, whose replies bring word of a cancellation.
    pub(crate) fn pulse(&self) -> Duration {
        (self.heartbeat / 4).min(Duration::from_secs(5))
    }
}

/// A workflow's input.
#[derive(Serialize, Deserialize)]
pub(crate) struct Start {
    pub(crate) header: Arc<RunHeader>,
    pub(crate) patience: Patience,
    pub(crate) resolvers: Approvers,
}

/// As many of a run's records as fit one payload.
#[derive(Serialize, Deserialize)]
pub(crate) struct Page {
    pub(crate) records: Vec<Record>,
    pub(crate) has_more: bool,
    pub(crate) cause: Option<String>,
    pub(crate) refusal: Option<String>,
}

/// What came of an activity that works on the run's whole state.
#[derive(Serialize, Deserialize)]
pub(crate) enum Stepped {
    /// This record follows. If it is a failure, the text is its cause.
    Recorded(Record, Option<String>),
    /// The worker has the run's Stack and plan after all.
    Unchanged,
    /// It has not, and this is what differs.
    Refused(String),
}

/// A tool activity's input. Its size does not depend on the history.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Call {
    /// The run's header without the prompt, and with the Stack and plan that the run is on now.
    pub(crate) header: Arc<RunHeader>,
    pub(crate) call: ToolCall,
    pub(crate) approvals: Vec<Approval>,
    pub(crate) intent: Intent,
    /// Whether the workflow must record the intent before the tool starts.
    pub(crate) needs_intent: bool,
    /// Whether an earlier activity started the tool.
    pub(crate) may_have_had_effect: bool,
}

/// One activity's wish to start a tool.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Intent {
    pub(crate) position: usize,
    /// Tells the activity from earlier ones for the same call, which were given up.
    pub(crate) ticket: u64,
}

/// What the dispatcher returned.
#[derive(Serialize, Deserialize)]
pub(crate) enum Returned {
    /// The record of a result, which is within the agent's own limit.
    Result(Record),
    UnknownTool,
    Denied(String),
    ApprovalRequired(Ask),
    Failed {
        cause: String,
        uncertain: bool,
    },
    /// The tool ran, and Temporal cannot carry its result.
    TooLarge,
    /// Nothing ran, because the worker has another Stack or plan.
    Changed,
}

/// What a person says to a run that waits.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Reply {
    pub(crate) by: Decider,
    pub(crate) content: ReplyContent,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum ReplyContent {
    Decision(ApprovalId, Decision),
    Outcome(UncertainId, Outcome),
}

/// Why a [`Reply`] does not count.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) enum Rejection {
    NotFound,
    Forbidden,
    Closed,
}
