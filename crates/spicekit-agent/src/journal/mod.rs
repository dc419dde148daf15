//! Where runs are kept.

mod memory;

use std::{sync::Arc, time::SystemTime};

pub use memory::MemoryJournal;
use serde::{Deserialize, Serialize};
use spicekit_core::Cause;

use crate::{
    ApprovalId, BoxFuture, ConversationId, InvalidRecord, Owner, PendingApproval, Phase, Record,
    Resolution, RunHeader, RunId,
};

/// What a [`Journal`]'s methods return.
pub type JournalFuture<'a, T> = BoxFuture<'a, Result<T, JournalError>>;

/// Holds everything about a run that outlives a step. Several agents and processes may share one.
///
/// Each method is atomic, and what it writes is stored when it returns. The agent checks owners;
/// a journal does so only in [`create`](Self::create). [`wait`](Self::wait) and
/// [`receive`](Self::receive) may be dropped at any point.
pub trait Journal: Send + Sync + 'static {
    /// Stores a run with [`Record::RunStarted`] as record 1. Unless the run begins its
    /// conversation, that must exist with the same owner and agent ([`JournalError::NotFound`])
    /// and have no run that has not ended ([`JournalError::Busy`]).
    fn create(&self, header: Arc<RunHeader>) -> JournalFuture<'_, ()>;

    /// Stores record `number`. If that is not the next, or the run has ended, it stores nothing
    /// and returns [`JournalError::Conflict`].
    fn append(&self, run: RunId, number: u64, record: Record) -> JournalFuture<'_, ()>;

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

    /// Puts a signal in a run's inbox, and says whether it did. It does not if the run has ended,
    /// for a second [`Signal::Cancel`], or for an approval that [`approvals`](Self::approvals)
    /// would leave out. So the first decision is the only one.
    fn send(&self, run: RunId, signal: Signal) -> JournalFuture<'_, bool>;

    /// Waits until a run's inbox has more than `after` signals, and returns those further ones.
    /// Receiving removes nothing.
    fn receive(&self, run: RunId, after: usize) -> JournalFuture<'_, Vec<Signal>>;
}

/// A message for whoever drives a run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Signal {
    /// Stop the run.
    Cancel,
    /// End the wait for an approval.
    Resolve(ApprovalId, Resolution),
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
    /// The store failed. The cause must not quote a record.
    #[error("the journal's store failed")]
    Store(#[source] Cause),
}
