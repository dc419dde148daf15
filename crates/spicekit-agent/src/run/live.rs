//! What of a run exists only in the process that drives it: its token, and who listens to it.

use std::sync::{
    Mutex,
    atomic::{AtomicU64, Ordering},
};

use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use crate::{Update, lock};

/// How many unnumbered updates wait for one subscriber. The channel allocates as it fills.
const BACKLOG: usize = 1024;

/// An unnumbered update, and how many records the run had when it was sent.
pub(crate) type Stamped = (u64, Update);

pub(crate) struct LiveRun {
    pub(crate) cancellation: CancellationToken,
    records: AtomicU64,
    /// `None` once the driver has gone.
    subscribers: Mutex<Option<Vec<mpsc::Sender<Stamped>>>>,
}

impl LiveRun {
    pub(super) fn new(cancellation: CancellationToken) -> Self {
        Self {
            cancellation,
            records: AtomicU64::new(0),
            subscribers: Mutex::new(Some(Vec::new())),
        }
    }

    pub(super) fn advance_to(&self, records: u64) {
        self.records.store(records, Ordering::Relaxed);
    }

    /// The channel closes when the driver goes.
    pub(crate) fn subscribe(&self) -> mpsc::Receiver<Stamped> {
        let (sender, receiver) = mpsc::channel(BACKLOG);
        if let Some(subscribers) = &mut *lock(&self.subscribers) {
            subscribers.retain(|subscriber| !subscriber.is_closed());
            subscribers.push(sender);
        }
        receiver
    }

    /// Never waits. A backlog's last place goes to `Lagged`, so whatever a full one drops is
    /// already reported, and at the right point.
    pub(super) fn publish(&self, update: impl Fn() -> Update) {
        let records = self.records.load(Ordering::Relaxed);
        for subscriber in lock(&self.subscribers).iter().flatten() {
            let update = match subscriber.capacity() {
                0 => continue,
                1 => Update::Lagged,
                _ => update(),
            };
            // It fails only if the subscriber has left.
            subscriber.try_send((records, update)).ok();
        }
    }

    pub(super) fn close(&self) {
        *lock(&self.subscribers) = None;
    }
}
