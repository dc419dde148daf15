//! What the holders of a memory journal share.

use std::{collections::BTreeMap, sync::Arc, time::SystemTime};

use rustc_hash::FxHashMap;
use tokio::sync::Notify;

use crate::{
    ConversationId, JournalError, Phase, Record, RetainedRecords, RunHeader, RunId, RunSummary,
    Signal, Snapshot,
};

#[derive(Default)]
pub(super) struct Tables {
    pub(super) runs: FxHashMap<RunId, StoredRun>,
    pub(super) conversations: FxHashMap<ConversationId, StoredConversation>,
    /// The conversations with no active run, by the tick at which they came to have none.
    pub(super) finished: BTreeMap<u64, (ConversationId, SystemTime)>,
    /// Orders events without a clock, and names holders.
    tick: u64,
}

pub(super) struct StoredConversation {
    pub(super) runs: Vec<RunId>,
    finished_at: Option<u64>,
}

pub(super) struct StoredRun {
    pub(super) header: Arc<RunHeader>,
    pub(super) created_at: u64,
    pub(super) holder: Option<u64>,
    pub(super) records: Vec<Record>,
    /// The records whose waits no later record has closed.
    pub(super) waits: Vec<Record>,
    pub(super) inbox: Vec<Signal>,
    pub(super) snapshot: Option<Arc<Snapshot>>,
    pub(super) retained: Option<RetainedRecords>,
    /// Made by the first to wait.
    pub(super) changed: Option<Arc<Notify>>,
}

impl Tables {
    pub(super) fn tick(&mut self) -> u64 {
        self.tick += 1;
        self.tick
    }

    pub(super) fn run(&mut self, id: RunId) -> Result<&mut StoredRun, JournalError> {
        self.runs.get_mut(&id).ok_or(JournalError::NotFound)
    }

    pub(super) fn runs_of<'a>(&'a self, agent: &'a str) -> impl Iterator<Item = &'a StoredRun> {
        (self.runs.values()).filter(move |run| *run.header.agent == *agent)
    }

    pub(super) fn create(&mut self, header: Arc<RunHeader>, by: u64) -> Result<(), JournalError> {
        if self.runs.contains_key(&header.id) {
            return Err(JournalError::Conflict);
        }
        self.join_conversation(&header)?;
        let mut records = Vec::with_capacity(4);
        records.push(Record::RunStarted(Arc::clone(&header)));
        let stored = StoredRun {
            header,
            created_at: self.tick(),
            holder: Some(by),
            records,
            waits: Vec::new(),
            inbox: Vec::new(),
            snapshot: None,
            retained: None,
            changed: None,
        };
        self.runs.insert(stored.header.id, stored);
        Ok(())
    }

    fn join_conversation(&mut self, header: &RunHeader) -> Result<(), JournalError> {
        if header.begins_conversation() {
            let conversation = StoredConversation {
                runs: vec![header.id],
                finished_at: None,
            };
            self.conversations.insert(header.conversation, conversation);
            return Ok(());
        }
        let found = self.conversations.get_mut(&header.conversation);
        let conversation = found.ok_or(JournalError::NotFound)?;
        let first = &self.runs[&conversation.runs[0]].header;
        if first.owner != header.owner || first.agent != header.agent {
            return Err(JournalError::NotFound);
        }
        let finished_at = conversation.finished_at.take().ok_or(JournalError::Busy)?;
        self.finished.remove(&finished_at);
        conversation.runs.push(header.id);
        Ok(())
    }

    pub(super) fn finish_conversation(&mut self, id: ConversationId, limit: usize) {
        let tick = self.tick();
        if let Some(conversation) = self.conversations.get_mut(&id) {
            conversation.finished_at = Some(tick);
            self.finished.insert(tick, (id, SystemTime::now()));
        }
        if self.finished.len() > limit
            && let Some((_, (oldest, _))) = self.finished.pop_first()
        {
            self.forget(oldest, |run| {
                if let Some(retained) = run.retained {
                    retained.get_or_init(|| run.records);
                }
            });
        }
    }

    /// Deletes all of these conversations, or none.
    pub(super) fn delete(&mut self, ids: &[ConversationId]) -> Result<u64, JournalError> {
        let ticks = ids.iter().map(|id| {
            let conversation = self.conversations.get(id).ok_or(JournalError::NotFound)?;
            conversation.finished_at.ok_or(JournalError::Busy)
        });
        for (tick, id) in ticks.collect::<Result<Vec<_>, _>>()?.iter().zip(ids) {
            self.finished.remove(tick);
            self.forget(*id, drop);
        }
        Ok(ids.len() as u64)
    }

    fn forget(&mut self, id: ConversationId, dispose: impl Fn(StoredRun)) {
        if let Some(conversation) = self.conversations.remove(&id) {
            for run in conversation
                .runs
                .iter()
                .filter_map(|run| self.runs.remove(run))
            {
                run.notify();
                dispose(run);
            }
        }
    }
}

impl StoredRun {
    pub(super) fn phase(&self) -> Phase {
        match self.records.last() {
            Some(Record::RunEnded(ending)) => ending.phase(),
            _ if self.waits.is_empty() => Phase::Running,
            _ => Phase::Waiting,
        }
    }

    pub(super) fn is_unclaimed(&self) -> bool {
        self.holder.is_none() && !self.phase().has_ended()
    }

    pub(super) fn push(&mut self, record: Record) {
        if record.opened_wait().is_some() {
            self.waits.push(record.clone());
        } else if let Some(wait) = record.closed_wait() {
            self.waits.retain(|open| open.opened_wait() != Some(wait));
        } else if matches!(record, Record::RunEnded(_)) {
            self.waits.clear();
            (self.holder, self.snapshot) = (None, None);
        }
        self.records.push(record);
        self.notify();
    }

    /// The waits that the inbox has no answer to.
    pub(super) fn unanswered(&self) -> impl Iterator<Item = &Record> {
        let is_answered = |wait| self.inbox.iter().any(|it| it.answered_wait() == wait);
        (self.waits.iter()).filter(move |record| !is_answered(record.opened_wait()))
    }

    pub(super) fn summary(&self) -> RunSummary {
        RunSummary::new(&self.header, self.phase())
    }

    pub(super) fn notify(&self) {
        if let Some(changed) = &self.changed {
            changed.notify_waiters();
        }
    }
}
