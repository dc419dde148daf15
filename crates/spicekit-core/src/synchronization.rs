use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Mutex, MutexGuard, PoisonError},
};

use tokio::sync::watch;

/// Locks without regard to poison: a shutdown has to go on after a panic.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Calls code that only watches the application, so that its panic changes nothing.
pub(crate) fn contain(call: impl FnOnce()) {
    // The panic hook has already reported it.
    let _ = catch_unwind(AssertUnwindSafe(call));
}

/// Keeps work that moves to a task in its caller's request, for the log and the trace.
pub(crate) fn in_current_span<F: Future>(work: F) -> impl Future<Output = F::Output> {
    #[cfg(feature = "logging")]
    let work = tracing::Instrument::in_current_span(work);
    work
}

/// The result of a task, for any number of waiters. Dropping a waiter leaves the task running.
#[derive(Clone)]
pub(crate) struct Completion<T>(watch::Receiver<Option<T>>);

impl<T: Clone> Completion<T> {
    /// Returns the function that publishes the result, and the completion that receives it.
    pub(crate) fn new() -> (impl FnOnce(T) + use<T>, Self) {
        let (sender, receiver) = watch::channel(None);
        (
            move |value| drop(sender.send_replace(Some(value))),
            Self(receiver),
        )
    }

    pub(crate) fn is_pending(&self) -> bool {
        self.0.has_changed().is_ok() && self.0.borrow().is_none()
    }

    pub(crate) fn peek(&self) -> Option<T> {
        self.0.borrow().clone()
    }

    /// Gives `None` if the task was lost, which happens when its runtime shuts down.
    pub(crate) async fn wait(mut self) -> Option<T> {
        self.0.wait_for(Option::is_some).await.ok()?.clone()
    }
}
