//! What of a run exists only in the process that drives it: its token, and who listens to it.
//!
//! Cancelling and parking both stop a run through its token. Parking leaves the token alone while
//! a mutating call is under way, and lets no other begin.

use std::sync::{
    Arc, Mutex,
    atomic::{AtomicBool, AtomicU64, Ordering},
};

use tokio_util::sync::CancellationToken;

use super::backlog::Backlog;
use crate::{Update, lock};

pub(crate) struct LiveRun {
    pub(crate) cancellation: CancellationToken,
    halt: Mutex<Halt>,
    /// Written under the lock of `halt`, and read before every step without it.
    is_parked: AtomicBool,
    records: AtomicU64,
    /// `None` once the driver has gone.
    subscribers: Mutex<Option<Vec<Arc<Backlog>>>>,
}

#[derive(Default)]
struct Halt {
    is_cancelled: bool,
    is_mutating: bool,
    /// The run is left for another holder.
    has_moved: bool,
}

/// One subscriber's updates. The backlog closes when the driver goes.
pub(crate) struct Subscription {
    pub(super) backlog: Arc<Backlog>,
    pub(super) live: Arc<LiveRun>,
}

impl LiveRun {
    pub(super) fn new(cancellation: CancellationToken) -> Self {
        Self {
            cancellation,
            halt: Mutex::default(),
            is_parked: AtomicBool::new(false),
            records: AtomicU64::new(0),
            subscribers: Mutex::new(Some(Vec::new())),
        }
    }

    pub(super) fn advance_to(&self, records: u64) {
        self.records.store(records, Ordering::Relaxed);
    }

    pub(crate) fn cancel(&self) {
        lock(&self.halt).is_cancelled = true;
        self.cancellation.cancel();
    }

    pub(crate) fn park(&self) {
        let halt = lock(&self.halt);
        self.is_parked.store(true, Ordering::Release);
        if !halt.is_mutating {
            drop(halt);
            self.cancellation.cancel();
        }
    }

    pub(super) fn is_parking(&self) -> bool {
        self.is_parked.load(Ordering::Acquire) && !lock(&self.halt).is_cancelled
    }

    /// Whether a mutating call may make an attempt. If so, parking waits for `end_mutation`, and
    /// so for the call's retries too.
    pub(super) fn begin_mutation(&self) -> bool {
        let mut halt = lock(&self.halt);
        let may_begin = halt.is_mutating || !self.is_parked.load(Ordering::Relaxed);
        halt.is_mutating |= may_begin;
        may_begin
    }

    pub(super) fn end_mutation(&self) {
        lock(&self.halt).is_mutating = false;
    }

    pub(super) fn mark_moved(&self) {
        lock(&self.halt).has_moved = true;
    }

    pub(super) fn has_moved(&self) -> bool {
        lock(&self.halt).has_moved
    }

    /// Waits until the driver has gone.
    pub(crate) async fn closed(self: &Arc<Self>) {
        let backlog = self.subscribe().backlog;
        while backlog.next().await.is_some() {}
    }

    pub(crate) fn subscribe(self: &Arc<Self>) -> Subscription {
        let backlog = Arc::<Backlog>::default();
        match &mut *lock(&self.subscribers) {
            Some(subscribers) => {
                subscribers.retain(is_followed);
                subscribers.push(Arc::clone(&backlog));
            }
            None => backlog.close(),
        }
        Subscription {
            backlog,
            live: Arc::clone(self),
        }
    }

    /// Never waits.
    pub(super) fn publish(&self, update: impl Fn() -> Update) {
        let records = self.records.load(Ordering::Relaxed);
        if let Some(subscribers) = &mut *lock(&self.subscribers) {
            subscribers.retain(is_followed);
            for backlog in subscribers {
                backlog.push(records, &update);
            }
        }
    }

    pub(super) fn close(&self) {
        let subscribers = lock(&self.subscribers).take();
        for backlog in subscribers.as_deref().unwrap_or_default() {
            backlog.close();
        }
    }
}

fn is_followed(backlog: &Arc<Backlog>) -> bool {
    Arc::strong_count(backlog) > 1
}
