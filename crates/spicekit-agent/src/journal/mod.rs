//! Where runs are kept.

mod conformance;
mod memory;

use std::{
    sync::{Arc, OnceLock},
    time::SystemTime,
};

pub use conformance::journal_conformance;
pub use memory::MemoryJournal;
use serde::{Deserialize, Serialize};
use spicekit_core::Cause;

use crate::{
    ApprovalId, BoxFuture, ConversationId, Finding, InvalidRecord, Owner, PendingApproval, Phase,
    Record, Resolution, RunHeader, RunId, Snapshot, UncertainCall, UncertainId,
};

/// What a [`Journal`]'s methods return.
pub type JournalFuture<'a, T> = BoxFuture<'a, Result<T, JournalError>>;

/// Where a [`Journal`] leaves the records of a run that it forgets while somebody follows it.
#[doc(hidden)]
pub type RetainedRecords = Arc<OnceLock<Vec<Record>>>;

/// Holds everything about a run that outlives a step. Several agents and processes may share one.
///
/// Each method is atomic, and what it writes is stored when it returns. The agent checks owners;
/// a journal does so only in [`create`](Self::create). [`wait`](Self::wait) and
/// [`receive`](Self::receive) may be dropped at any point.
///
/// A value is one *holder*, and only the holder that has claimed a run can advance it. How a holder
/// is known to be dead is the journal's business. A wrong guess is safe, because a mutating call
/// starts only after the numbered append of its intent.
pub trait Journal: Send + Sync + 'static {
    /// Stores a run with [`Record::RunStarted`] as record 1, and claims it. Unless it begins its
    /// conversation, that must exist with the same owner and agent ([`JournalError::NotFound`])
    /// and have no run that has not ended ([`JournalError::Busy`]).
    fn create(&self, header: Arc<RunHeader>) -> JournalFuture<'_, ()>;

    /// Stores record `number`. If that is not the next, or this holder lacks the claim, it stores
    /// nothing and returns [`JournalError::Conflict`]. A run that has ended has no holder.
    fn append(&self, run: RunId, number: u64, record: Record) -> JournalFuture<'_, ()>;

    /// Claims a run that has not ended and has no live holder, not even this one, and says
    /// whether it did.
    fn claim(&self, run: RunId) -> JournalFuture<'_, bool>;

    /// Gives up this holder's claim. Without one, it does nothing.
    fn release(&self, run: RunId) -> JournalFuture<'_, ()>;

    /// The runs of an agent that [`claim`](Self::claim) would take, oldest first.
    fn unclaimed<'a>(&'a self, agent: &'a str) -> JournalFuture<'a, Vec<RunId>>;

    /// The records of a run after the first `after`.
    fn read(&self, run: RunId, after: u64) -> JournalFuture<'_, Vec<Record>>;

    /// Waits until a run has more than `after` records.
    fn wait(&self, run: RunId, after: u64) -> JournalFuture<'_, ()>;

    /// The records of every run of a conversation, oldest first.
    fn conversation(&self, conversation: ConversationId) -> JournalFuture<'_, Vec<Record>>;

    /// One run.
    fn summary(&self, run: RunId) -> JournalFuture<'_, RunSummary>;

    /// An owner's latest runs with an agent, newest first.
    fn runs<'a>(
        &'a self,
        agent: &'a str,
        owner: &'a Owner,
        limit: usize,
    ) -> JournalFuture<'a, Vec<RunSummary>>;

    /// The approvals that an agent's runs have asked for, oldest first, leaving out those that
    /// are resolved in a record or in the inbox, and those of runs that have ended.
    fn approvals<'a>(&'a self, agent: &'a str) -> JournalFuture<'a, Vec<Arc<PendingApproval>>>;

    /// The same as [`approvals`](Self::approvals), for interrupted calls.
    fn uncertain<'a>(&'a self, agent: &'a str) -> JournalFuture<'a, Vec<Arc<UncertainCall>>>;

    /// Puts a signal in a run's inbox, and says whether it did. It does not if the run has ended,
    /// for a second [`Signal::Cancel`], or for a wait that is closed or already has an answer in
    /// the inbox. So the first decision is the only one.
    fn send(&self, run: RunId, signal: Signal) -> JournalFuture<'_, bool>;

    /// Waits until a run's inbox has more than `after` signals, and returns those further ones.
    /// Receiving removes nothing.
    fn receive(&self, run: RunId, after: usize) -> JournalFuture<'_, Vec<Signal>>;

    /// A run's inbox as it is now, oldest first.
    fn inbox(&self, run: RunId) -> JournalFuture<'_, Vec<Signal>>;

    /// Replaces a run's snapshot. Without the claim, it is a [`JournalError::Conflict`].
    fn save_snapshot(&self, run: RunId, snapshot: Snapshot) -> JournalFuture<'_, ()>;

    /// A run's latest snapshot. That of a run that has ended may be gone.
    fn snapshot(&self, run: RunId) -> JournalFuture<'_, Option<Snapshot>>;

    /// Only for a journal that may forget a run moments after its end, so that those who follow
    /// the run still get its last events.
    #[doc(hidden)]
    fn retain(&self, _run: RunId) -> Option<RetainedRecords> {
        None
    }

    /// Deletes all of a conversation, unless a run of it has not ended ([`JournalError::Busy`]).
    fn delete_conversation(&self, conversation: ConversationId) -> JournalFuture<'_, ()>;

    /// Deletes an owner's conversations with an agent, and counts them. If one has a run that has
    /// not ended, it deletes none ([`JournalError::Busy`]).
    fn delete_owner<'a>(&'a self, agent: &'a str, owner: &'a Owner) -> JournalFuture<'a, u64>;

    /// Deletes the conversations, of any agent, whose runs all ended before this time, and counts
    /// them.
    fn delete_ended_before(&self, time: SystemTime) -> JournalFuture<'_, u64>;
}

/// A message for whoever drives a run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Signal {
    /// Stop the run.
    Cancel,
    /// End the wait for an approval.
    #[non_exhaustive]
    ResolveApproval {
        /// Which wait.
        approval: ApprovalId,
        /// Who decided what.
        resolution: Resolution,
    },
    /// End the wait for word of an interrupted call.
    #[non_exhaustive]
    ResolveCall {
        /// Which wait.
        uncertain: UncertainId,
        /// Who said what.
        finding: Finding,
    },
}

impl Signal {
    /// The wait that it answers. See [`Record::opened_wait`].
    pub fn answered_wait(&self) -> Option<u64> {
        match self {
            Self::Cancel => None,
            Self::ResolveApproval { approval, .. } => Some(approval.number()),
            Self::ResolveCall { uncertain, .. } => Some(uncertain.number()),
        }
    }
}

/// A run in a list. It holds no payload.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RunSummary {
    /// The run.
    pub id: RunId,
    /// The agent's name.
    pub agent: Arc<str>,
    /// Its owner.
    pub owner: Owner,
    /// Its conversation.
    pub conversation: ConversationId,
    /// When it started.
    #[serde(with = "crate::machine::stored::time")]
    pub started_at: SystemTime,
    /// Where it stands.
    pub phase: Phase,
}

impl RunSummary {
    /// The summary of a run in this phase.
    pub fn new(header: &RunHeader, phase: Phase) -> Self {
        Self {
            id: header.id,
            agent: Arc::clone(&header.agent),
            owner: header.owner.clone(),
            conversation: header.conversation,
            started_at: header.started_at,
            phase,
        }
    }
}

/// Why a journal did not do as asked.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum JournalError {
    /// There is no such run or conversation.
    #[error("the journal has no such run or conversation")]
    NotFound,
    /// The conversation has a run that has not ended.
    #[error("the conversation has a run that has not ended")]
    Busy,
    /// Something else has advanced the run.
    #[error("something else has advanced the run")]
    Conflict,
    /// The records make no sense together.
    #[error(transparent)]
    Invalid(#[from] InvalidRecord),
    /// The store has no room left.
    #[error("the journal's store is full")]
    Full,
    /// A record cannot be read.
    #[error("record {number} of the run {run} is corrupt")]
    #[non_exhaustive]
    Corrupt {
        /// The run.
        run: RunId,
        /// The record's number.
        number: u64,
    },
    /// A later version of Spicekit wrote the journal.
    #[error("the journal has format {found}, but this version reads only up to format {supported}")]
    #[non_exhaustive]
    NewerFormat {
        /// The journal's format.
        found: u32,
        /// The latest that this version reads.
        supported: u32,
    },
    /// The store failed. The cause must not quote a record.
    #[error("the journal's store failed")]
    Store(#[source] Cause),
}

impl JournalError {
    /// The run's record of this number cannot be read.
    pub fn corrupt(run: RunId, number: u64) -> Self {
        Self::Corrupt { run, number }
    }

    /// The store has the format `found`, which is later than `supported`.
    pub fn newer_format(found: u32, supported: u32) -> Self {
        Self::NewerFormat { found, supported }
    }
}
