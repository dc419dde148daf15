//! One subscriber's unnumbered updates, in a queue that is bounded and never makes a run wait.

use std::{
    collections::VecDeque,
    sync::Mutex,
    task::{Poll, Waker},
};

use crate::{Update, lock};

/// How many updates wait for one subscriber. The queue allocates as it fills.
const CAPACITY: usize = 1024;

/// An unnumbered update, and how many records the run had when it was sent.
pub(crate) type Stamped = (u64, Update);

#[derive(Default)]
pub(super) struct Backlog(Mutex<Queue>);

#[derive(Default)]
struct Queue {
    updates: VecDeque<Stamped>,
    reader: Option<Waker>,
    is_closed: bool,
}

impl Backlog {
    /// The last place goes to `Lagged`, so whatever a full backlog drops is already reported, and
    /// at the right point.
    pub(super) fn push(&self, records: u64, update: impl FnOnce() -> Update) {
        self.change(|queue| match CAPACITY - queue.updates.len() {
            0 => {}
            1 => queue.updates.push_back((records, Update::Lagged)),
            _ => queue.updates.push_back((records, update())),
        });
    }

    pub(super) fn close(&self) {
        self.change(|queue| queue.is_closed = true);
    }

    pub(super) fn pop(&self) -> Option<Stamped> {
        lock(&self.0).updates.pop_front()
    }

    /// Waits for an update, or gives `None` once the backlog is closed and empty.
    pub(super) fn next(&self) -> impl Future<Output = Option<Stamped>> {
        std::future::poll_fn(|context| {
            let mut queue = lock(&self.0);
            let update = queue.updates.pop_front();
            if update.is_some() || queue.is_closed {
                return Poll::Ready(update);
            }
            queue.reader = Some(context.waker().clone());
            Poll::Pending
        })
    }

    fn change(&self, change: impl FnOnce(&mut Queue)) {
        let mut queue = lock(&self.0);
        change(&mut queue);
        let reader = queue.reader.take();
        drop(queue);
        if let Some(reader) = reader {
            reader.wake();
        }
    }
}
