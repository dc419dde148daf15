//! Questions for people, and their recorded answers.

use std::time::{Duration, SystemTime};
use std::{fmt, sync::Arc};

use serde::{Deserialize, Serialize};

use crate::{Fingerprint, Owner, ToolCall, ToolDefinition};

/// Who may answer an [`Ask`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Approvers {
    /// The run's owner.
    #[default]
    Owner,
    /// A holder of this role other than the run's owner.
    Role(String),
    /// Any holder of this role, even the run's owner.
    RoleIncludingOwner(String),
}

impl Approvers {
    /// A holder of `role` other than the run's owner.
    pub fn role(role: impl Into<String>) -> Self {
        Self::Role(role.into())
    }

    /// Any holder of `role`, even the run's owner.
    pub fn role_including_owner(role: impl Into<String>) -> Self {
        Self::RoleIncludingOwner(role.into())
    }

    /// Whether `decider` may answer for a run of `run_owner`.
    pub fn admits(&self, run_owner: &Owner, decider: &Decider) -> bool {
        match self {
            Self::Owner => decider.id == *run_owner,
            Self::Role(role) => decider.id != *run_owner && decider.roles.contains(role),
            Self::RoleIncludingOwner(role) => decider.roles.contains(role),
        }
    }
}

/// An authenticated person who answers questions.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Decider {
    /// Who it is, named as the owners of runs are.
    pub id: Owner,
    /// The roles that the application says they hold.
    pub roles: Vec<String>,
}

impl Decider {
    /// A person with no roles.
    pub fn new(id: impl Into<Owner>) -> Self {
        Self {
            id: id.into(),
            roles: Vec::new(),
        }
    }

    /// Adds roles.
    #[must_use]
    pub fn with_roles(mut self, roles: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.roles.extend(roles.into_iter().map(Into::into));
        self
    }
}

/// A guard's demand that a person approve a call. `Debug` leaves the reason out.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Ask {
    /// What the person is told. It must be the same each time that the guard sees the call.
    pub reason: String,
    /// Who may answer.
    pub approvers: Approvers,
    /// How long the question stays open.
    pub expires_after: Option<Duration>,
}

impl Ask {
    /// A question for the run's owner that does not expire.
    pub fn new(reason: impl Into<String>) -> Self {
        Self {
            reason: reason.into(),
            approvers: Approvers::Owner,
            expires_after: None,
        }
    }

    /// Says who may answer.
    #[must_use]
    pub fn of(mut self, approvers: Approvers) -> Self {
        self.approvers = approvers;
        self
    }

    /// Closes the question after `duration`.
    #[must_use]
    pub fn expiring_after(mut self, duration: Duration) -> Self {
        self.expires_after = Some(duration);
        self
    }
}

impl fmt::Debug for Ask {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Ask")
            .field("approvers", &self.approvers)
            .field("expires_after", &self.expires_after)
            .finish_non_exhaustive()
    }
}

/// A person's yes to one question about one tool and its arguments, which `Debug` leaves out.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Approval {
    /// The question that it answers.
    pub ask: Ask,
    /// The tool as it was defined then.
    pub fingerprint: Fingerprint,
    /// The arguments, byte for byte.
    pub arguments: Arc<str>,
    /// Who decided.
    pub decided_by: Decider,
    /// When.
    pub decided_at: SystemTime,
}

impl Approval {
    /// Records that `decided_by` approves `call` now.
    pub fn new(ask: Ask, tool: &ToolDefinition, call: &ToolCall, decided_by: Decider) -> Self {
        Self {
            ask,
            fingerprint: tool.fingerprint(),
            arguments: call.arguments.clone(),
            decided_by,
            decided_at: SystemTime::now(),
        }
    }

    pub(super) fn covers(
        &self,
        ask: &Ask,
        tool: &ToolDefinition,
        call: &ToolCall,
        run_owner: &Owner,
    ) -> bool {
        self.ask == *ask
            && self.fingerprint == tool.fingerprint()
            && self.arguments == call.arguments
            && ask.approvers.admits(run_owner, &self.decided_by)
    }
}

impl fmt::Debug for Approval {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Approval")
            .field("fingerprint", &self.fingerprint)
            .field("decided_by", &self.decided_by)
            .field("decided_at", &self.decided_at)
            .finish_non_exhaustive()
    }
}
