//! The journal that an agent has unless it is given another.

use std::{
    collections::{BTreeMap, HashMap},
    fmt,
    sync::{Arc, Mutex},
};

use tokio::sync::Notify;

use crate::{
    ApprovalId, ConversationId, Journal, JournalError, JournalFuture, Owner, PendingApproval,
    Phase, Record, RunHeader, RunId, RunSummary, Signal, lock,
};

/// A journal in this process's memory. It serializes nothing.
///
/// Past its limit, it forgets the conversation whose last run ended longest ago. It never forgets
/// one with a run that has not ended.
pub struct MemoryJournal {
    limit: usize,
    tables: Mutex<Tables>,
}

#[derive(Default)]
struct Tables {
    runs: HashMap<RunId, StoredRun>,
    conversations: HashMap<ConversationId, StoredConversation>,
    /// The conversations with no active run, by the tick at which they came to have none.
    finished: BTreeMap<u64, ConversationId>,
    /// Orders events without a clock.
    tick: u64,
}

struct StoredConversation {
    runs: Vec<RunId>,
    finished_at: Option<u64>,
}

struct StoredRun {
    header: Arc<RunHeader>,
    created_at: u64,
    records: Vec<Record>,
    /// Asked for, and not yet resolved in a record.
    approvals: Vec<Arc<PendingApproval>>,
    inbox: Vec<Signal>,
    /// Made by the first to wait.
    changed: Option<Arc<Notify>>,
}

impl MemoryJournal {
    /// How many finished conversations the default keeps.
    pub const DEFAULT_LIMIT: usize = 1_000;

    /// A journal that keeps this many finished conversations, and at least one.
    pub fn with_limit(conversations: usize) -> Self {
        Self {
            limit: conversations.max(1),
            tables: Mutex::default(),
        }
    }

    fn locked<'a, T>(
        &'a self,
        work: impl FnOnce(&mut Tables) -> Result<T, JournalError> + Send + 'a,
    ) -> JournalFuture<'a, T> {
        Box::pin(async move { work(&mut lock(&self.tables)) })
    }

    fn watch<'a, T: Send>(
        &'a self,
        run: RunId,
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
                    Arc::clone(stored.changed.get_or_insert_default()).notified_owned()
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

impl Tables {
    fn run(&mut self, id: RunId) -> Result<&mut StoredRun, JournalError> {
        self.runs.get_mut(&id).ok_or(JournalError::NotFound)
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

    fn finish_conversation(&mut self, id: ConversationId, limit: usize) {
        self.tick += 1;
        if let Some(conversation) = self.conversations.get_mut(&id) {
            conversation.finished_at = Some(self.tick);
            self.finished.insert(self.tick, id);
        }
        if self.finished.len() > limit
            && let Some((_, oldest)) = self.finished.pop_first()
            && let Some(conversation) = self.conversations.remove(&oldest)
        {
            for run in &conversation.runs {
                self.runs.remove(run).inspect(StoredRun::notify);
            }
        }
    }
}

impl StoredRun {
    fn phase(&self) -> Phase {
        match self.records.last() {
            Some(Record::RunEnded(ending)) => ending.phase(),
            _ if self.approvals.is_empty() => Phase::Running,
            _ => Phase::Waiting,
        }
    }

    fn undecided(&self) -> impl Iterator<Item = &Arc<PendingApproval>> {
        let is_decided = |id: ApprovalId| {
            let decides = |signal: &Signal| matches!(signal, Signal::Resolve(it, _) if *it == id);
            self.inbox.iter().any(decides)
        };
        let approvals = self.approvals.iter();
        approvals.filter(move |pending| !is_decided(pending.id))
    }

    fn summary(&self) -> RunSummary {
        RunSummary::new(&self.header, self.phase())
    }

    fn notify(&self) {
        if let Some(changed) = &self.changed {
            changed.notify_waiters();
        }
    }
}

impl Journal for MemoryJournal {
    fn create(&self, header: Arc<RunHeader>) -> JournalFuture<'_, ()> {
        self.locked(move |tables| {
            if tables.runs.contains_key(&header.id) {
                return Err(JournalError::Conflict);
            }
            tables.join_conversation(&header)?;
            tables.tick += 1;
            let mut records = Vec::with_capacity(4);
            records.push(Record::RunStarted(Arc::clone(&header)));
            let stored = StoredRun {
                header,
                created_at: tables.tick,
                records,
                approvals: Vec::new(),
                inbox: Vec::new(),
                changed: None,
            };
            tables.runs.insert(stored.header.id, stored);
            Ok(())
        })
    }

    fn append(&self, run: RunId, number: u64, record: Record) -> JournalFuture<'_, ()> {
        self.locked(move |tables| {
            let stored = tables.run(run)?;
            if stored.phase().has_ended() || number != stored.records.len() as u64 + 1 {
                return Err(JournalError::Conflict);
            }
            match &record {
                Record::ApprovalAsked(pending) => stored.approvals.push(Arc::clone(pending)),
                Record::ApprovalResolved { approval, .. } => {
                    stored.approvals.retain(|pending| pending.id != *approval);
                }
                _ => {}
            }
            stored.records.push(record);
            stored.notify();
            if stored.phase().has_ended() {
                stored.approvals.clear();
                let conversation = stored.header.conversation;
                tables.finish_conversation(conversation, self.limit);
            }
            Ok(())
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
        self.watch(run, move |stored| {
            (stored.records.len() as u64 > after).then_some(())
        })
    }

    fn conversation(&self, conversation: ConversationId) -> JournalFuture<'_, Vec<Record>> {
        self.locked(move |tables| {
            let found = tables.conversations.get(&conversation);
            let runs = found.ok_or(JournalError::NotFound)?.runs.iter();
            let records = runs.flat_map(|run| &tables.runs[run].records);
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
            let mut runs: Vec<_> = (tables.runs.values())
                .filter(|run| run.header.owner == *owner && *run.header.agent == *agent)
                .collect();
            runs.sort_unstable_by_key(|run| std::cmp::Reverse(run.created_at));
            let latest = runs.into_iter().take(limit);
            Ok(latest.map(StoredRun::summary).collect())
        })
    }

    fn approvals<'a>(&'a self, agent: &'a str) -> JournalFuture<'a, Vec<Arc<PendingApproval>>> {
        self.locked(move |tables| {
            let mut approvals: Vec<_> = (tables.runs.values())
                .filter(|run| !run.approvals.is_empty() && *run.header.agent == *agent)
                .flat_map(StoredRun::undecided)
                .cloned()
                .collect();
            approvals.sort_unstable_by_key(|pending| (pending.asked_at, pending.id));
            Ok(approvals)
        })
    }

    fn send(&self, run: RunId, signal: Signal) -> JournalFuture<'_, bool> {
        self.locked(move |tables| {
            let stored = tables.run(run)?;
            let is_wanted = match &signal {
                Signal::Cancel => !stored.phase().has_ended() && !stored.inbox.contains(&signal),
                Signal::Resolve(id, _) => stored.undecided().any(|pending| pending.id == *id),
            };
            if is_wanted {
                stored.inbox.push(signal);
                stored.notify();
            }
            Ok(is_wanted)
        })
    }

    fn receive(&self, run: RunId, after: usize) -> JournalFuture<'_, Vec<Signal>> {
        self.watch(run, move |stored| {
            (stored.inbox.len() > after).then(|| stored.inbox[after..].to_vec())
        })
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
