//! What a journal holds.

use std::{fmt, sync::Arc, time::SystemTime};

use serde::{Deserialize, Serialize};
use spicekit_stack::Identity;

use super::stored;
use crate::{
    ApprovalId, CallOutcome, ConversationId, Effect, Ending, Finding, Fingerprint, Limits,
    OutputSchema, Owner, Part, PendingApproval, PlanId, ReplaySafety, Resolution, RunContext,
    RunId, StopReason, ToolDefinition, ToolResult, UncertainCall, UncertainId, Usage,
};

/// One thing that happened in a run. Records are numbered from 1, and are cheap to clone.
///
/// Their JSON is a stored format: what one version writes, every later one must read.
#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Record {
    /// Always the first.
    RunStarted(Arc<RunHeader>),
    /// The model is about to be asked.
    TurnStarted,
    /// It replied.
    #[non_exhaustive]
    ModelReplied {
        /// What it said.
        parts: Arc<[Part]>,
        /// Why it stopped.
        stop: StopReason,
        /// What the request took.
        usage: Usage,
    },
    /// Intent: the guards allowed a call, and the tool starts once this is stored.
    #[non_exhaustive]
    CallStarted {
        /// The call's position in the run.
        call: usize,
    },
    /// A call has its result.
    #[non_exhaustive]
    CallEnded {
        /// The call's position in the run.
        call: usize,
        /// How it ended.
        outcome: CallOutcome,
        /// What the model is told.
        result: ToolResult,
    },
    /// A guard wants a person's decision.
    ApprovalAsked(Arc<PendingApproval>),
    /// The wait for it is over.
    #[non_exhaustive]
    ApprovalResolved {
        /// Which wait.
        approval: ApprovalId,
        /// Who decided what.
        resolution: Resolution,
    },
    /// A call that is unsafe to replay was found started and not ended.
    CallInterrupted(Arc<UncertainCall>),
    /// A person said what became of it, which ends the call.
    #[non_exhaustive]
    CallResolved {
        /// Which wait.
        uncertain: UncertainId,
        /// Who said what.
        finding: Finding,
    },
    /// The run goes on with another Stack or other tools than it had.
    #[non_exhaustive]
    Redeployed {
        /// The Stack from now on.
        stack: Option<Arc<Identity>>,
        /// The tools from now on.
        plan: Arc<PlanRecord>,
    },
    /// The answer is not of the wanted type, and the model is asked to correct it.
    #[non_exhaustive]
    AnswerRejected {
        /// What the model is told.
        feedback: Arc<str>,
    },
    /// Always the last.
    RunEnded(Ending),
}

impl Record {
    /// A [`Record::CallStarted`], for a driver to append.
    pub fn call_started(call: usize) -> Self {
        Self::CallStarted { call }
    }

    /// A [`Record::CallEnded`], for a driver to append.
    pub fn call_ended(call: usize, outcome: CallOutcome, result: ToolResult) -> Self {
        Self::CallEnded {
            call,
            outcome,
            result,
        }
    }

    /// A [`Record::ApprovalResolved`], for a driver to append.
    pub fn approval_resolved(approval: ApprovalId, resolution: Resolution) -> Self {
        Self::ApprovalResolved {
            approval,
            resolution,
        }
    }

    /// A [`Record::CallResolved`], for a driver to append.
    pub fn call_resolved(uncertain: UncertainId, finding: Finding) -> Self {
        Self::CallResolved { uncertain, finding }
    }

    /// The name of its kind in JSON.
    pub fn name(&self) -> &'static str {
        match self {
            Self::RunStarted(_) => "run_started",
            Self::TurnStarted => "turn_started",
            Self::ModelReplied { .. } => "model_replied",
            Self::CallStarted { .. } => "call_started",
            Self::CallEnded { .. } => "call_ended",
            Self::ApprovalAsked(_) => "approval_asked",
            Self::ApprovalResolved { .. } => "approval_resolved",
            Self::CallInterrupted(_) => "call_interrupted",
            Self::CallResolved { .. } => "call_resolved",
            Self::Redeployed { .. } => "redeployed",
            Self::AnswerRejected { .. } => "answer_rejected",
            Self::RunEnded(_) => "run_ended",
        }
    }

    /// The wait for a person that it begins. Within a run, a wait is named by the number of that
    /// record. The run is [`Phase::Waiting`](crate::Phase::Waiting) while one is open.
    pub fn opened_wait(&self) -> Option<u64> {
        match self {
            Self::ApprovalAsked(pending) => Some(pending.id.number()),
            Self::CallInterrupted(uncertain) => Some(uncertain.id.number()),
            _ => None,
        }
    }

    /// The wait that it closes. Besides, [`RunEnded`](Self::RunEnded) closes all.
    pub fn closed_wait(&self) -> Option<u64> {
        match self {
            Self::ApprovalResolved { approval, .. } => Some(approval.number()),
            Self::CallResolved { uncertain, .. } => Some(uncertain.number()),
            _ => None,
        }
    }
}

impl fmt::Debug for Record {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Record").field(&self.name()).finish()
    }
}

/// Who started a run, on what, and with which prompt. It holds no setting, credential or handle.
#[derive(Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RunHeader {
    /// The run.
    pub id: RunId,
    /// The agent's name.
    pub agent: Arc<str>,
    /// Who may read, continue and cancel it.
    pub owner: Owner,
    /// The conversation that it begins or continues.
    pub conversation: ConversationId,
    /// The caller's context.
    pub context: RunContext,
    /// The agent's Stack, if it has one.
    pub stack: Option<Arc<Identity>>,
    /// The tools that it may call.
    pub plan: Arc<PlanRecord>,
    /// What it may spend.
    pub limits: Limits,
    /// The prompt, as the input stages left it.
    pub prompt: Arc<str>,
    /// The shape that the answer must have.
    pub output: Option<Arc<OutputSchema>>,
    /// When it started.
    #[serde(with = "stored::time")]
    pub started_at: SystemTime,
}

impl RunHeader {
    /// Whether the run begins its conversation.
    pub fn begins_conversation(&self) -> bool {
        self.conversation == ConversationId::begun_by(self.id)
    }
}

impl fmt::Debug for RunHeader {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("RunHeader")
            .field("id", &self.id)
            .field("agent", &self.agent)
            .field("conversation", &self.conversation)
            .finish_non_exhaustive()
    }
}

/// The tools of a run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PlanRecord {
    /// The plan leased from the agent's tool source, or else that of its own tools.
    pub id: PlanId,
    /// Every tool that the run may call, whatever it came from, sorted by name.
    pub tools: Vec<ToolRecord>,
}

/// What the run loop must know of a tool.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ToolRecord {
    /// Its name.
    pub name: Arc<str>,
    /// The fingerprint of its definition.
    pub fingerprint: Fingerprint,
    /// Whether it changes anything.
    pub effect: Effect,
    /// Whether it may run again.
    pub replay: ReplaySafety,
}

impl PlanRecord {
    pub(crate) fn new(id: PlanId, sorted: &[ToolDefinition]) -> Self {
        let tools = sorted.iter().map(|definition| ToolRecord {
            name: definition.name().into(),
            fingerprint: definition.fingerprint(),
            effect: definition.effect(),
            replay: definition.replay_safety(),
        });
        Self {
            id,
            tools: tools.collect(),
        }
    }

    /// The tool of this name.
    pub fn tool(&self, name: &str) -> Option<&ToolRecord> {
        let found = self.tools.binary_search_by(|tool| (*tool.name).cmp(name));
        found.ok().map(|index| &self.tools[index])
    }
}
