use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
};

use super::{Role, Store};
use crate::{Failure, lifecycle::Supervisor, synchronization::lock};

/// The stores of one kind whose cleanups have not finished.
pub(crate) struct Registry {
    pub(super) supervisor: Arc<Supervisor>,
    entries: Mutex<Entries>,
}

#[derive(Default)]
struct Entries {
    closed: bool,
    opened: u64,
    stores: BTreeMap<u64, Arc<Store>>,
}

impl Registry {
    pub(crate) fn new(supervisor: &Arc<Supervisor>) -> Arc<Self> {
        Arc::new(Self {
            supervisor: Arc::clone(supervisor),
            entries: Mutex::default(),
        })
    }

    /// Opens a store. After [`close`](Self::close) it is one that builds nothing.
    pub(crate) fn open(self: &Arc<Self>, role: Role) -> Arc<Store> {
        let mut entries = lock(&self.entries);
        entries.opened += 1;
        let number = entries.opened;
        let store = Arc::new(Store::new(Arc::clone(self), number, role));
        if entries.closed {
            drop(entries);
            store.close();
        } else {
            entries.stores.insert(number, Arc::clone(&store));
        }
        store
    }

    pub(super) fn forget(&self, number: u64) {
        let _dropped_after_the_lock = lock(&self.entries).stores.remove(&number);
    }

    pub(super) fn is_closed(&self) -> bool {
        lock(&self.entries).closed
    }

    /// Closes every store, newest first. They do not depend on each other and may be many, so
    /// none waits for another.
    pub(crate) async fn close(&self) -> Vec<Failure> {
        let stores = {
            let mut entries = lock(&self.entries);
            entries.closed = true;
            std::mem::take(&mut entries.stores)
        };
        let closings: Vec<_> = stores.values().rev().map(Store::close).collect();
        let mut failures = Vec::new();
        for closing in closings {
            failures.extend(closing.wait().await.unwrap_or_default());
        }
        failures
    }
}
