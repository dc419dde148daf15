//! How runs and calls end. Nothing here holds a payload.

use serde::{Deserialize, Serialize};

use crate::ModelErrorKind;

/// Where a run stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Phase {
    /// The model or a tool is at work.
    Running,
    /// A call waits for a person.
    Waiting,
    /// It gave an answer.
    Completed,
    /// It ended without one.
    Failed(Failure),
}

impl Phase {
    /// Whether the run has ended.
    pub fn has_ended(self) -> bool {
        matches!(self, Self::Completed | Self::Failed(_))
    }
}

/// How a run ended.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    /// With this answer, as the output stages left it.
    Answer(std::sync::Arc<str>),
    /// Without an answer.
    Failure(Failure),
}

impl Ending {
    /// The phase of a run that ended so.
    pub fn phase(&self) -> Phase {
        match self {
            Self::Answer(_) => Phase::Completed,
            Self::Failure(failure) => Phase::Failed(*failure),
        }
    }
}

/// Why a run gave no answer.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Failure {
    /// It was cancelled.
    #[error("the run was cancelled")]
    Cancelled,
    /// The model gave no reply.
    #[error("the model gave no reply")]
    Model(ModelErrorKind),
    /// The reply was cut off.
    #[error("the model's reply was cut off at its token limit")]
    Truncated,
    /// The model declined.
    #[error("the model refused to answer")]
    Refused,
    /// The answer was not of the wanted type, even after corrections.
    #[error("the model's answer is not of the wanted type")]
    InvalidAnswer,
    /// [`Limits::turns`](crate::Limits::turns) was reached.
    #[error("the run reached its limit of turns")]
    TurnLimit,
    /// [`Limits::calls`](crate::Limits::calls) was reached.
    #[error("the run reached its limit of tool calls")]
    CallLimit,
    /// [`Limits::tokens`](crate::Limits::tokens) was reached.
    #[error("the run reached its limit of tokens")]
    TokenLimit,
    /// A prompt, reply or decision passed [`Limits::payload_bytes`](crate::Limits::payload_bytes).
    #[error("a prompt, reply or decision is larger than the payload limit")]
    PayloadLimit,
    /// A tool returned an error, as opposed to a problem result.
    #[error("a tool failed")]
    Tool,
    /// A mutating call may or may not have taken effect.
    #[error("a mutating call was interrupted, and may or may not have taken effect")]
    Uncertain,
    /// An input stage failed.
    #[error("an input stage did not pass the prompt")]
    InputStage,
    /// An output stage failed.
    #[error("an output stage did not pass the answer")]
    OutputStage,
    /// No tool plan could be leased, or it does not fit the agent's other tools.
    #[error("the agent has no usable tool plan")]
    Plan,
    /// The journal could not be read or written.
    #[error("the journal failed")]
    Journal,
    /// A model, stage or hook panicked, or the runtime shut down.
    #[error("the run was aborted by a panic or a shutdown")]
    Aborted,
}

/// How a call ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CallOutcome {
    /// With a result.
    Completed,
    /// With a problem, which the model sees.
    Problem,
    /// A guard or a person refused it, or its approval expired.
    Denied,
    /// It was stopped, or never began, and had no effect.
    Cancelled,
    /// With an error, which ends the run.
    Failed,
    /// It may or may not have taken effect, which ends the run.
    Uncertain,
}
