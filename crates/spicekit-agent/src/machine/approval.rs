//! A call that waits for a person, and what becomes of it.

use std::{fmt, sync::Arc, time::SystemTime};

use serde::{Deserialize, Serialize};

use super::stored;
use crate::{ApprovalId, Approvers, Ask, Decider, Fingerprint, Owner, RunId};

/// A call that waits for a person's decision.
#[derive(Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PendingApproval {
    /// What [`Agent::decide`](crate::Agent::decide) takes.
    pub id: ApprovalId,
    /// The run that waits.
    pub run: RunId,
    /// That run's owner.
    pub owner: Owner,
    /// The call's position in the run.
    pub call: usize,
    /// The tool's name.
    pub tool: Arc<str>,
    /// The tool's fingerprint. An approval covers no other definition.
    pub fingerprint: Fingerprint,
    /// The arguments, as the model wrote them. An approval covers no others.
    pub arguments: Arc<str>,
    /// What the guard asked.
    #[serde(with = "stored::ask")]
    pub ask: Ask,
    /// When it asked.
    #[serde(with = "stored::time")]
    pub asked_at: SystemTime,
    /// When the call is denied for want of a decision.
    #[serde(with = "stored::optional_time")]
    pub expires_at: Option<SystemTime>,
}

impl PendingApproval {
    /// Why the guard asks.
    pub fn reason(&self) -> &str {
        &self.ask.reason
    }

    /// Who may decide.
    pub fn approvers(&self) -> &Approvers {
        &self.ask.approvers
    }

    /// Whether this person may decide.
    pub fn admits(&self, decider: &Decider) -> bool {
        self.ask.approvers.admits(&self.owner, decider)
    }

    /// Whether it is too late to decide.
    pub fn has_expired(&self, now: SystemTime) -> bool {
        self.expires_at.is_some_and(|expiry| expiry <= now)
    }
}

impl fmt::Debug for PendingApproval {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("PendingApproval")
            .field("id", &self.id)
            .field("tool", &self.tool)
            .field("expires_at", &self.expires_at)
            .finish_non_exhaustive()
    }
}

/// What a person says to a [`PendingApproval`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Decision {
    /// The call may run.
    Approve,
    /// It may not. The model is told this reason, which may be empty.
    Deny(String),
}

/// What ended a [`PendingApproval`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Resolution {
    /// A person decided.
    #[non_exhaustive]
    Decided {
        /// What they said.
        decision: Decision,
        /// Who they are.
        by: Decider,
        /// When they said it.
        #[serde(with = "stored::time")]
        at: SystemTime,
    },
    /// Nobody did in time.
    Expired,
}

impl Resolution {
    /// What `by` decided at that time.
    pub fn decided(decision: Decision, by: Decider, at: SystemTime) -> Self {
        Self::Decided { decision, by, at }
    }
}
