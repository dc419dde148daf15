//! The numbered events of a run.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{ApprovalId, CallOutcome, Phase, RunId, StopReason, UncertainId, Usage};

/// Something that started or ended in a run. It holds no prompt, argument or result.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RunEvent {
    /// The run.
    pub run: RunId,
    /// Its place among the run's events: from 1, without gaps.
    pub number: u64,
    /// What happened.
    #[serde(flatten)]
    pub kind: EventKind,
}

/// What started or ended. Each start has one end.
///
/// A `turn` counts from 1. A `call` is the position among the run's calls, from 0. A `tool` is
/// empty if the model named one that the agent lacks, because that name is the model's text.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are explained once, above")]
pub enum EventKind {
    /// The first event.
    RunStarted,
    /// The last event, with the usage of the whole run.
    #[non_exhaustive]
    RunEnded { phase: Phase, usage: Usage },
    /// A turn is one reply and its calls.
    #[non_exhaustive]
    TurnStarted { turn: usize },
    /// Every call of the turn has ended.
    #[non_exhaustive]
    TurnEnded { turn: usize },
    /// The model is asked.
    #[non_exhaustive]
    ModelStarted { turn: usize },
    /// The model replied, or, without a `stop`, did not.
    #[non_exhaustive]
    ModelEnded {
        turn: usize,
        stop: Option<StopReason>,
        usage: Usage,
    },
    /// A call is taken up. It may yet be denied.
    #[non_exhaustive]
    ToolStarted { call: usize, tool: Arc<str> },
    /// The call has its result.
    #[non_exhaustive]
    ToolEnded {
        call: usize,
        tool: Arc<str>,
        outcome: CallOutcome,
    },
    /// A call waits for a person.
    #[non_exhaustive]
    InteractionStarted {
        approval: ApprovalId,
        call: usize,
        tool: Arc<str>,
    },
    /// It waits no more.
    #[non_exhaustive]
    InteractionEnded {
        approval: ApprovalId,
        outcome: InteractionOutcome,
    },
    /// An interrupted call waits for a person to say what happened.
    #[non_exhaustive]
    UncertaintyStarted {
        uncertain: UncertainId,
        call: usize,
        tool: Arc<str>,
    },
    /// It waits no more. The end of the call follows.
    #[non_exhaustive]
    UncertaintyEnded { uncertain: UncertainId, call: usize },
}

/// How a wait for a person ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum InteractionOutcome {
    /// They approved.
    Approved,
    /// They denied.
    Denied,
    /// Nobody decided in time.
    Expired,
    /// The run ended first.
    Cancelled,
}

impl EventKind {
    /// The name that is its `type` in JSON.
    pub fn name(&self) -> &'static str {
        match self {
            Self::RunStarted => "run_started",
            Self::RunEnded { .. } => "run_ended",
            Self::TurnStarted { .. } => "turn_started",
            Self::TurnEnded { .. } => "turn_ended",
            Self::ModelStarted { .. } => "model_started",
            Self::ModelEnded { .. } => "model_ended",
            Self::ToolStarted { .. } => "tool_started",
            Self::ToolEnded { .. } => "tool_ended",
            Self::InteractionStarted { .. } => "interaction_started",
            Self::InteractionEnded { .. } => "interaction_ended",
            Self::UncertaintyStarted { .. } => "uncertainty_started",
            Self::UncertaintyEnded { .. } => "uncertainty_ended",
        }
    }
}
