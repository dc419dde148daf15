//! Work that is polled in place, and moves to a task of its own only if its caller leaves.

use std::{
    pin::Pin,
    task::{Context, Poll},
};

use crate::BoxFuture;

/// Dropping this after its first poll lets the work go on in a spawned task.
pub(crate) struct Detaching<T: Send + 'static>(Option<BoxFuture<'static, T>>);

pub(crate) fn finish_even_if_dropped<T: Send + 'static>(
    work: impl Future<Output = T> + Send + 'static,
) -> Detaching<T> {
    Detaching(Some(Box::pin(work)))
}

impl<T: Send + 'static> Future for Detaching<T> {
    type Output = T;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<T> {
        // Taken out, so that work that panics is not spawned while the stack unwinds.
        let Some(mut work) = self.0.take() else {
            return Poll::Pending;
        };
        let poll = work.as_mut().poll(context);
        if poll.is_pending() {
            self.0 = Some(work);
        }
        poll
    }
}

impl<T: Send + 'static> Drop for Detaching<T> {
    fn drop(&mut self) {
        if let Some(work) = self.0.take()
            && let Ok(runtime) = tokio::runtime::Handle::try_current()
        {
            runtime.spawn(work);
        }
    }
}
