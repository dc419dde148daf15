//! A journal that stores through JSON, and fails when told to.

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::SystemTime,
};

use spicekit_agent::*;

use crate::fixtures::Log;

#[derive(Default)]
pub(crate) struct WireJournal {
    pub(crate) memory: MemoryJournal,
    /// The kinds of the records that it stores, and the claims that it is asked for.
    pub(crate) log: Log,
    /// A kind of record that it never stores.
    pub(crate) refuses: &'static str,
    /// A kind of record whose first append fails, and whether that is stored even so.
    pub(crate) stumbles: (&'static str, bool),
    pub(crate) stumbled: AtomicUsize,
    /// It crashes in place of storing this record.
    pub(crate) crashes_at: u64,
}

fn through_json<T: serde::Serialize + serde::de::DeserializeOwned>(value: &T) -> T {
    serde_json::from_str(&serde_json::to_string(value).unwrap()).unwrap()
}

macro_rules! forward {
    ($($name:ident($($argument:ident: $type:ty),*) -> $output:ty;)*) => {$(
        fn $name(&self, $($argument: $type),*) -> JournalFuture<'_, $output> {
            self.memory.$name($($argument),*)
        }
    )*};
}

macro_rules! forward_for_agent {
    ($($name:ident($($argument:ident: $type:ty),*) -> $output:ty;)*) => {$(
        fn $name<'a>(&'a self, agent: &'a str, $($argument: $type),*) -> JournalFuture<'a, $output> {
            self.memory.$name(agent, $($argument),*)
        }
    )*};
}

impl Journal for WireJournal {
    fn create(&self, header: Arc<RunHeader>) -> JournalFuture<'_, ()> {
        self.memory.create(through_json(&header))
    }

    fn append(&self, run: RunId, number: u64, record: Record) -> JournalFuture<'_, ()> {
        Box::pin(async move {
            tokio::task::yield_now().await;
            if number == self.crashes_at {
                self.memory.crash();
            }
            if record.name() == self.refuses {
                return Err(JournalError::Full);
            }
            let (kind, is_stored) = self.stumbles;
            if record.name() == kind && self.stumbled.fetch_add(1, Ordering::Relaxed) == 0 {
                if is_stored {
                    self.memory.append(run, number, record).await?;
                }
                return Err(JournalError::Store("the connection broke".into()));
            }
            self.log.push(record.name());
            self.memory.append(run, number, through_json(&record)).await
        })
    }

    fn claim(&self, run: RunId) -> JournalFuture<'_, bool> {
        self.log.push("claim");
        self.memory.claim(run)
    }

    fn send(&self, run: RunId, signal: Signal) -> JournalFuture<'_, bool> {
        self.memory.send(run, through_json(&signal))
    }

    fn save_snapshot(&self, run: RunId, snapshot: Snapshot) -> JournalFuture<'_, ()> {
        self.memory.save_snapshot(run, through_json(&snapshot))
    }

    forward! {
        release(run: RunId) -> ();
        read(run: RunId, after: u64) -> Vec<Record>;
        wait(run: RunId, after: u64) -> ();
        conversation(id: ConversationId) -> Vec<Record>;
        summary(run: RunId) -> RunSummary;
        receive(run: RunId, after: usize) -> Vec<Signal>;
        inbox(run: RunId) -> Vec<Signal>;
        snapshot(run: RunId) -> Option<Snapshot>;
        delete_conversation(id: ConversationId) -> ();
        delete_ended_before(time: SystemTime) -> u64;
    }

    forward_for_agent! {
        unclaimed() -> Vec<RunId>;
        runs(owner: &'a Owner, limit: usize) -> Vec<RunSummary>;
        approvals() -> Vec<Arc<PendingApproval>>;
        uncertain() -> Vec<Arc<UncertainCall>>;
        delete_owner(owner: &'a Owner) -> u64;
    }
}
