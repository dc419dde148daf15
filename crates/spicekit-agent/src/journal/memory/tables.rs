//! What the holders of a memory journal share.

use std::{collections::VecDeque, sync::Arc, time::SystemTime};

use rustc_hash::FxHashMap;
use tokio::sync::{Notify, futures::OwnedNotified};

use crate::{
    ConversationId, JournalError, Phase, Record, RetainedRecords, RunHeader, RunId, RunSummary,
    Signal, Snapshot,
};

#[derive(Default)]
pub(super) struct Tables {
    pub(super) runs: FxHashMap<RunId, StoredRun>,
    /// Conversations in the order in which they came to have no active run, each with that tick.
    /// One that has since been continued or deleted leaves a stale entry.
    endings: VecDeque<(u64, ConversationId)>,
    /// How many of `endings` are not stale.
    finished: usize,
    /// Orders events without a clock, and names holders.
    tick: u64,
}

/// Kept in the conversation's first run, whose id it shares.
#[derive(Default)]
struct StoredConversation {
    later_runs: Vec<RunId>,
    /// The tick and time at which it came to have no active run.
    finished_at: Option<(u64, SystemTime)>,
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
    pub(super) recorded: Waiters,
    pub(super) signalled: Waiters,
    conversation: Option<StoredConversation>,
}

/// Those who wait for the next change of one kind. Without any, a change costs nothing.
#[derive(Default)]
pub(super) struct Waiters(Option<Arc<Notify>>);

impl Waiters {
    pub(super) fn join(&mut self) -> OwnedNotified {
        Arc::clone(self.0.get_or_insert_default()).notified_owned()
    }

    pub(super) fn wake(&mut self) {
        if let Some(waiters) = self.0.take() {
            waiters.notify_waiters();
        }
    }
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
        let conversation = header.begins_conversation().then(Default::default);
        if conversation.is_none() {
            self.join_conversation(&header)?;
        }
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
            recorded: Waiters::default(),
            signalled: Waiters::default(),
            conversation,
        };
        self.runs.insert(stored.header.id, stored);
        Ok(())
    }

    fn conversation(&self, id: ConversationId) -> Option<&StoredConversation> {
        self.runs.get(&id.first_run())?.conversation.as_ref()
    }

    /// The runs of a conversation, oldest first.
    pub(super) fn runs_in(
        &self,
        id: ConversationId,
    ) -> Result<impl Iterator<Item = &StoredRun>, JournalError> {
        let conversation = self.conversation(id).ok_or(JournalError::NotFound)?;
        let ids = std::iter::once(id.first_run()).chain(conversation.later_runs.iter().copied());
        Ok(ids.map(|run| &self.runs[&run]))
    }

    fn join_conversation(&mut self, header: &RunHeader) -> Result<(), JournalError> {
        let first = self.run(header.conversation.first_run())?;
        let is_theirs = first.header.owner == header.owner && first.header.agent == header.agent;
        let conversation = first.conversation.as_mut().filter(|_| is_theirs);
        let conversation = conversation.ok_or(JournalError::NotFound)?;
        conversation.finished_at.take().ok_or(JournalError::Busy)?;
        conversation.later_runs.push(header.id);
        self.finished -= 1;
        Ok(())
    }

    pub(super) fn finish_conversation(&mut self, id: ConversationId, limit: usize) {
        let tick = self.tick();
        let first = self.runs.get_mut(&id.first_run());
        if let Some(conversation) = first.and_then(|run| run.conversation.as_mut()) {
            conversation.finished_at = Some((tick, SystemTime::now()));
            self.endings.push_back((tick, id));
            self.finished += 1;
        }
        while self.finished > limit
            && let Some((tick, oldest)) = self.endings.pop_front()
        {
            if self.is_finished_since(oldest, tick) {
                self.forget(oldest, |run| {
                    if let Some(retained) = &run.retained {
                        retained.get_or_init(|| std::mem::take(&mut run.records));
                    }
                });
            }
        }
        if self.endings.len() > 2 * self.finished {
            let mut endings = std::mem::take(&mut self.endings);
            endings.retain(|&(tick, id)| self.is_finished_since(id, tick));
            self.endings = endings;
        }
    }

    fn is_finished_since(&self, id: ConversationId, tick: u64) -> bool {
        let finished_at = self.conversation(id).and_then(|it| it.finished_at);
        finished_at.is_some_and(|(since, _)| since == tick)
    }

    pub(super) fn finished_before(&self, time: SystemTime) -> Vec<ConversationId> {
        let finished = self.runs.values().filter_map(|run| {
            let (_, ended) = run.conversation.as_ref()?.finished_at?;
            (ended < time).then_some(run.header.conversation)
        });
        finished.collect()
    }

    /// Deletes all of these conversations, or none.
    pub(super) fn delete(&mut self, ids: &[ConversationId]) -> Result<u64, JournalError> {
        for id in ids {
            let conversation = self.conversation(*id).ok_or(JournalError::NotFound)?;
            conversation.finished_at.ok_or(JournalError::Busy)?;
        }
        for id in ids {
            self.forget(*id, |_| {});
        }
        Ok(ids.len() as u64)
    }

    /// Removes a finished conversation, and shows each of its runs to `salvage` first.
    fn forget(&mut self, id: ConversationId, salvage: impl Fn(&mut StoredRun)) {
        let mut remove = |id: RunId| {
            let mut run = self.runs.remove(&id)?;
            run.recorded.wake();
            run.signalled.wake();
            salvage(&mut run);
            run.conversation.take()
        };
        if let Some(conversation) = remove(id.first_run()) {
            for run in conversation.later_runs {
                remove(run);
            }
            self.finished -= 1;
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
        self.recorded.wake();
    }

    /// The waits that the inbox has no answer to.
    pub(super) fn unanswered(&self) -> impl Iterator<Item = &Record> {
        let is_answered = |wait| self.inbox.iter().any(|it| it.answered_wait() == wait);
        (self.waits.iter()).filter(move |record| !is_answered(record.opened_wait()))
    }

    pub(super) fn summary(&self) -> RunSummary {
        RunSummary::new(&self.header, self.phase())
    }
}
