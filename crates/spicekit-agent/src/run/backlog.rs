//! One subscriber's updates, in a queue that is bounded and never makes a run wait.

use std::{
    collections::VecDeque,
    sync::Mutex,
    task::{Context, Poll, Waker},
};

use crate::{RunEvent, Update, lock};

/// How many unnumbered updates wait for one subscriber. The queue allocates as it fills.
const CAPACITY: usize = 1024;

/// A subscriber with this many events waiting is left to read the rest from the journal.
const RELAY_CAPACITY: usize = 64;

/// An update, and how many records the run had when it was sent.
pub(crate) type Stamped = (u64, Update);

pub(super) struct Backlog(Mutex<Queue>);

impl Default for Backlog {
    fn default() -> Self {
        Self(Mutex::new(Queue {
            // Room for a turn's worth, since growing copies them.
            updates: VecDeque::with_capacity(8),
            ..Queue::default()
        }))
    }
}

#[derive(Default)]
struct Queue {
    updates: VecDeque<Stamped>,
    /// How many of `updates` are events.
    events: usize,
    reader: Option<Waker>,
    is_closed: bool,
}

impl Queue {
    fn pop(&mut self) -> Option<Stamped> {
        self.events -= usize::from(matches!(self.updates.front()?, (_, Update::Event(_))));
        self.updates.pop_front()
    }
}

impl Backlog {
    /// The last place goes to `Lagged`, so whatever a full backlog drops is already reported, and
    /// at the right point.
    pub(super) fn push(&self, records: u64, update: impl FnOnce() -> Update) {
        self.change(
            |queue| match CAPACITY - (queue.updates.len() - queue.events) {
                0 => {}
                1 => queue.updates.push_back((records, Update::Lagged)),
                _ => queue.updates.push_back((records, update())),
            },
        );
    }

    /// Takes all the events of record `number` together, and says whether there is room for those
    /// of another.
    pub(super) fn relay(&self, number: u64, emit: impl FnOnce(&mut dyn FnMut(RunEvent))) -> bool {
        self.change(|queue| {
            emit(&mut |event| {
                queue.updates.push_back((number, Update::Event(event)));
                queue.events += 1;
            });
            queue.events < RELAY_CAPACITY
        })
    }

    pub(super) fn close(&self) {
        self.change(|queue| queue.is_closed = true);
    }

    pub(super) fn pop(&self) -> Option<Stamped> {
        lock(&self.0).pop()
    }

    /// Waits for an update, or gives `None` once the backlog is closed and empty.
    pub(super) fn next(&self) -> impl Future<Output = Option<Stamped>> {
        std::future::poll_fn(|context| self.poll_next(context))
    }

    pub(super) fn poll_next(&self, context: &Context<'_>) -> Poll<Option<Stamped>> {
        let mut queue = lock(&self.0);
        let update = queue.pop();
        if update.is_some() || queue.is_closed {
            return Poll::Ready(update);
        }
        queue.reader = Some(context.waker().clone());
        Poll::Pending
    }

    fn change<T>(&self, change: impl FnOnce(&mut Queue) -> T) -> T {
        let mut queue = lock(&self.0);
        let changed = change(&mut queue);
        let reader = queue.reader.take();
        drop(queue);
        if let Some(reader) = reader {
            reader.wake();
        }
        changed
    }
}
