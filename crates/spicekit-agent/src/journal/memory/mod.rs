//! The journal that an agent has unless it is given another.

mod tables;

use std::{
    fmt,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering},
    },
    time::SystemTime,
};

use tables::{StoredRun, Tables, Waiters};

use crate::{
    ConversationId, Journal, JournalError, JournalFuture, Owner, PendingApproval, Record,
    RetainedRecords, RunHeader, RunId, RunSummary, Signal, Snapshot, UncertainCall, lock, ready_ok,
};

/// A journal in this process's memory. It serializes nothing.
///
/// Past its limit, it forgets the conversation whose last run ended longest ago. It never forgets
/// one with a run that has not ended.
pub struct MemoryJournal {
    limit: usize,
    tables: Arc<Mutex<Tables>>,
    holder: u64,
    /// Written and read under the lock.
    has_crashed: AtomicBool,
}

impl MemoryJournal {
    /// How many finished conversations the default keeps.
    pub const DEFAULT_LIMIT: usize = 1_000;

    /// An empty journal with the [default limit](Self::DEFAULT_LIMIT).
    pub fn new() -> Self {
        Self::default()
    }

    /// A journal that keeps this many finished conversations, and at least one.
    pub fn with_limit(conversations: usize) -> Self {
        Self {
            limit: conversations.max(1),
            tables: Arc::default(),
            holder: 0,
            has_crashed: AtomicBool::new(false),
        }
    }

    /// Another holder of the same runs, as a second process would be.
    pub fn another_holder(&self) -> Self {
        Self {
            limit: self.limit,
            tables: Arc::clone(&self.tables),
            holder: lock(&self.tables).tick(),
            has_crashed: AtomicBool::new(false),
        }
    }

    /// Dies as a holder, for a test of recovery: its runs are unclaimed at once, and it can never
    /// again create, claim or advance one. Dropping it does the same.
    pub fn crash(&self) {
        let mut tables = lock(&self.tables);
        self.has_crashed.store(true, Ordering::Relaxed);
        for run in tables.runs.values_mut() {
            run.holder.take_if(|holder| *holder == self.holder);
        }
    }

    fn live_holder(&self) -> Result<u64, JournalError> {
        match self.has_crashed.load(Ordering::Relaxed) {
            true => Err(JournalError::Store("this holder has crashed".into())),
            false => Ok(self.holder),
        }
    }

    fn unanswered<'a, T: 'a>(
        &'a self,
        agent: &'a str,
        pick: fn(&Record) -> Option<(SystemTime, T)>,
    ) -> JournalFuture<'a, Vec<T>> {
        self.locked(move |tables| {
            let waits = tables.runs_of(agent).flat_map(StoredRun::unanswered);
            let mut waits: Vec<_> = waits.filter_map(pick).collect();
            waits.sort_by_key(|(since, _)| *since);
            Ok(waits.into_iter().map(|(_, wait)| wait).collect())
        })
    }

    fn locked<'a, T>(
        &'a self,
        work: impl FnOnce(&mut Tables) -> Result<T, JournalError> + Send + 'a,
    ) -> JournalFuture<'a, T> {
        Box::pin(async move { work(&mut lock(&self.tables)) })
    }

    /// For the writes of every run. They are done at once, and so need no future of their own.
    fn write(
        &self,
        work: impl FnOnce(&mut Tables) -> Result<(), JournalError>,
    ) -> JournalFuture<'_, ()> {
        match work(&mut lock(&self.tables)) {
            Ok(()) => ready_ok(),
            Err(error) => Box::pin(std::future::ready(Err(error))),
        }
    }

    fn watch<'a, T: Send>(
        &'a self,
        run: RunId,
        waiters: fn(&mut StoredRun) -> &mut Waiters,
        look: impl Fn(&StoredRun) -> Option<T> + Send + 'a,
    ) -> JournalFuture<'a, T> {
        Box::pin(async move {
            loop {
                // Made under the lock, so that no change can come between the look and the wait.
                let changed = {
                    let mut tables = lock(&self.tables);
                    let stored = tables.run(run)?;
                    if let Some(found) = look(stored) {
                        return Ok(found);
                    }
                    waiters(stored).join()
                };
                changed.await;
            }
        })
    }
}

impl Default for MemoryJournal {
    fn default() -> Self {
        Self::with_limit(Self::DEFAULT_LIMIT)
    }
}

impl Drop for MemoryJournal {
    fn drop(&mut self) {
        self.crash();
    }
}

impl Journal for MemoryJournal {
    fn create(&self, header: Arc<RunHeader>) -> JournalFuture<'_, ()> {
        self.write(|tables| tables.create(header, self.live_holder()?))
    }

    fn append(&self, run: RunId, number: u64, record: Record) -> JournalFuture<'_, ()> {
        self.write(|tables| {
            let stored = tables.run(run)?;
            if stored.holder != Some(self.holder) || number != stored.records.len() as u64 + 1 {
                return Err(JournalError::Conflict);
            }
            stored.push(record);
            if stored.phase().has_ended() {
                let conversation = stored.header.conversation;
                tables.finish_conversation(conversation, self.limit);
            }
            Ok(())
        })
    }

    fn claim(&self, run: RunId) -> JournalFuture<'_, bool> {
        self.locked(move |tables| {
            let stored = tables.run(run)?;
            let is_free = stored.is_unclaimed();
            if is_free {
                stored.holder = Some(self.live_holder()?);
            }
            Ok(is_free)
        })
    }

    fn release(&self, run: RunId) -> JournalFuture<'_, ()> {
        self.locked(move |tables| {
            if let Some(stored) = tables.runs.get_mut(&run) {
                stored.holder.take_if(|holder| *holder == self.holder);
            }
            Ok(())
        })
    }

    fn unclaimed<'a>(&'a self, agent: &'a str) -> JournalFuture<'a, Vec<RunId>> {
        self.locked(move |tables| {
            let runs = tables.runs_of(agent).filter(|run| run.is_unclaimed());
            let mut runs: Vec<_> = runs.collect();
            runs.sort_unstable_by_key(|run| run.created_at);
            Ok(runs.iter().map(|run| run.header.id).collect())
        })
    }

    fn read(&self, run: RunId, after: u64) -> JournalFuture<'_, Vec<Record>> {
        self.locked(move |tables| {
            let after = usize::try_from(after).unwrap_or(usize::MAX);
            let records = tables.run(run)?.records.get(after..);
            Ok(records.unwrap_or_default().to_vec())
        })
    }

    fn wait(&self, run: RunId, after: u64) -> JournalFuture<'_, ()> {
        let has_more = move |it: &StoredRun| (it.records.len() as u64 > after).then_some(());
        self.watch(run, |stored| &mut stored.recorded, has_more)
    }

    fn conversation(&self, conversation: ConversationId) -> JournalFuture<'_, Vec<Record>> {
        self.locked(move |tables| {
            let records = tables.runs_in(conversation)?.flat_map(|run| &run.records);
            Ok(records.cloned().collect())
        })
    }

    fn summary(&self, run: RunId) -> JournalFuture<'_, RunSummary> {
        self.locked(move |tables| Ok(tables.run(run)?.summary()))
    }

    fn runs<'a>(
        &'a self,
        agent: &'a str,
        owner: &'a Owner,
        limit: usize,
    ) -> JournalFuture<'a, Vec<RunSummary>> {
        self.locked(move |tables| {
            let mut runs: Vec<_> = (tables.runs_of(agent))
                .filter(|run| run.header.owner == *owner)
                .collect();
            runs.sort_unstable_by_key(|run| std::cmp::Reverse(run.created_at));
            let latest = runs.into_iter().take(limit);
            Ok(latest.map(StoredRun::summary).collect())
        })
    }

    fn approvals<'a>(&'a self, agent: &'a str) -> JournalFuture<'a, Vec<Arc<PendingApproval>>> {
        self.unanswered(agent, |record| match record {
            Record::ApprovalAsked(it) => Some((it.asked_at, Arc::clone(it))),
            _ => None,
        })
    }

    fn uncertain<'a>(&'a self, agent: &'a str) -> JournalFuture<'a, Vec<Arc<UncertainCall>>> {
        self.unanswered(agent, |record| match record {
            Record::CallInterrupted(it) => Some((it.found_at, Arc::clone(it))),
            _ => None,
        })
    }

    fn send(&self, run: RunId, signal: Signal) -> JournalFuture<'_, bool> {
        self.locked(move |tables| {
            let stored = tables.run(run)?;
            let is_wanted = match signal.answered_wait() {
                None => !stored.phase().has_ended() && !stored.inbox.contains(&signal),
                wait => stored.unanswered().any(|open| open.opened_wait() == wait),
            };
            if is_wanted {
                stored.inbox.push(signal);
                stored.signalled.wake();
            }
            Ok(is_wanted)
        })
    }

    fn receive(&self, run: RunId, after: usize) -> JournalFuture<'_, Vec<Signal>> {
        let further =
            move |it: &StoredRun| (it.inbox.len() > after).then(|| it.inbox[after..].to_vec());
        self.watch(run, |stored| &mut stored.signalled, further)
    }

    fn inbox(&self, run: RunId) -> JournalFuture<'_, Vec<Signal>> {
        self.locked(move |tables| Ok(tables.run(run)?.inbox.clone()))
    }

    fn save_snapshot(&self, run: RunId, snapshot: Snapshot) -> JournalFuture<'_, ()> {
        self.locked(move |tables| {
            let stored = tables.run(run)?;
            if stored.holder != Some(self.holder) {
                return Err(JournalError::Conflict);
            }
            stored.snapshot = Some(Arc::new(snapshot));
            Ok(())
        })
    }

    fn snapshot(&self, run: RunId) -> JournalFuture<'_, Option<Snapshot>> {
        self.locked(move |tables| Ok(tables.run(run)?.snapshot.as_deref().cloned()))
    }

    fn retain(&self, run: RunId) -> Option<RetainedRecords> {
        let mut tables = lock(&self.tables);
        Some(Arc::clone(
            tables.runs.get_mut(&run)?.retained.get_or_insert_default(),
        ))
    }

    fn delete_conversation(&self, conversation: ConversationId) -> JournalFuture<'_, ()> {
        self.locked(move |tables| tables.delete(&[conversation]).map(drop))
    }

    fn delete_owner<'a>(&'a self, agent: &'a str, owner: &'a Owner) -> JournalFuture<'a, u64> {
        self.locked(move |tables| {
            let conversations: Vec<_> = (tables.runs_of(agent))
                .filter(|run| run.header.owner == *owner && run.header.begins_conversation())
                .map(|run| run.header.conversation)
                .collect();
            tables.delete(&conversations)
        })
    }

    fn delete_ended_before(&self, time: SystemTime) -> JournalFuture<'_, u64> {
        self.locked(move |tables| tables.delete(&tables.finished_before(time)))
    }
}

impl fmt::Debug for MemoryJournal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("MemoryJournal")
            .field("limit", &self.limit)
            .finish_non_exhaustive()
    }
}
