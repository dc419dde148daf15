//! An unsafe call that was interrupted, and what a person says became of it.

use std::{fmt, sync::Arc, time::SystemTime};

use serde::{Deserialize, Serialize};

use super::stored;
use crate::{Approvers, Decider, Owner, RunId, UncertainId};

/// A call that began, has no result, and may not run again. Its run waits for a person.
#[derive(Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct UncertainCall {
    /// What [`Agent::resolve`](crate::Agent::resolve) takes.
    pub id: UncertainId,
    /// The run that waits.
    pub run: RunId,
    /// That run's owner.
    pub owner: Owner,
    /// The call's position in the run.
    pub call: usize,
    /// The tool's name.
    pub tool: Arc<str>,
    /// The arguments, as the model wrote them.
    pub arguments: Arc<str>,
    /// Who may say what happened.
    pub resolvers: Approvers,
    /// When the interruption was found.
    #[serde(with = "stored::time")]
    pub found_at: SystemTime,
}

impl UncertainCall {
    /// Whether this person may say what happened.
    pub fn admits(&self, decider: &Decider) -> bool {
        self.resolvers.admits(&self.owner, decider)
    }
}

impl fmt::Debug for UncertainCall {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("UncertainCall")
            .field("id", &self.id)
            .field("tool", &self.tool)
            .finish_non_exhaustive()
    }
}

/// What became of an [`UncertainCall`]. Either way, that call does not run again.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// It took effect. The model is given this text as its result.
    Happened(String),
    /// It had no effect. The model is told so, and may make a new call.
    DidNotHappen,
}

impl fmt::Debug for Outcome {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Happened(_) => "Happened(..)",
            Self::DidNotHappen => "DidNotHappen",
        })
    }
}

/// Who said what of an [`UncertainCall`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    /// What they said.
    pub outcome: Outcome,
    /// Who they are.
    pub by: Decider,
    /// When they said it.
    #[serde(with = "stored::time")]
    pub at: SystemTime,
}

impl Finding {
    /// What `by` said at that time.
    pub fn new(outcome: Outcome, by: Decider, at: SystemTime) -> Self {
        Self { outcome, by, at }
    }
}
