//! What the calls of a batch tell its writer.
//!
//! The calls and the writer share one task, and [`Notes::exchange`] polls them for as long as notes
//! move between them. So a call that ends at once never goes through the scheduler.

use std::{
    collections::VecDeque,
    future::poll_fn,
    pin::Pin,
    sync::Mutex,
    task::{Poll, Waker},
};

use futures_util::future::FusedFuture;
use tokio::sync::oneshot;

use crate::{DispatchError, ToolResult, lock};

pub(super) enum Note {
    /// The call starts if the sender is used, and not if it is dropped.
    Starting(usize, oneshot::Sender<()>),
    Returned(usize, Result<ToolResult, DispatchError>),
}

#[derive(Default)]
pub(super) struct Notes(Mutex<Queue>);

#[derive(Default)]
struct Queue {
    notes: VecDeque<Note>,
    /// A note has been sent or taken since `exchange` last looked.
    has_changed: bool,
    waker: Option<Waker>,
    is_closed: bool,
}

/// Drops the notes that nobody will read, even if the exchange is dropped.
struct ClosedOnDrop<'a>(&'a Notes);

impl Notes {
    /// Once the exchange is over, the note is dropped.
    pub(super) fn send(&self, note: Note) {
        let mut queue = lock(&self.0);
        if !queue.is_closed {
            queue.notes.push_back(note);
            queue.has_changed = true;
        }
        let waker = queue.waker.take();
        drop(queue);
        if let Some(waker) = waker {
            waker.wake();
        }
    }

    /// Only for the writer of an [`exchange`](Self::exchange), which does the waking.
    pub(super) fn next(&self) -> impl Future<Output = Note> {
        poll_fn(|_| {
            let mut queue = lock(&self.0);
            let note = queue.notes.pop_front();
            queue.has_changed |= note.is_some();
            note.map_or(Poll::Pending, Poll::Ready)
        })
    }

    /// Runs the calls beside the writer, which must not end before they have.
    pub(super) fn exchange<T>(
        &self,
        mut calls: Pin<&mut impl FusedFuture>,
        mut writer: Pin<&mut impl Future<Output = T>>,
    ) -> impl Future<Output = T> {
        let notes = ClosedOnDrop(self);
        poll_fn(move |context| {
            let ClosedOnDrop(notes) = &notes;
            loop {
                if !calls.is_terminated() {
                    let _ = calls.as_mut().poll(context);
                }
                if let Poll::Ready(written) = writer.as_mut().poll(context) {
                    return Poll::Ready(written);
                }
                let mut queue = lock(&notes.0);
                if !std::mem::take(&mut queue.has_changed) {
                    queue.waker = Some(context.waker().clone());
                    return Poll::Pending;
                }
            }
        })
    }
}

impl Drop for ClosedOnDrop<'_> {
    fn drop(&mut self) {
        let mut queue = lock(&self.0.0);
        queue.is_closed = true;
        let _unread = std::mem::take(&mut queue.notes);
        drop(queue);
    }
}
