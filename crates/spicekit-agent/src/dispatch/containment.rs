//! Stops a panic in other people's code, and forgets its text.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::task::{Context, Poll};

use futures_util::future::BoxFuture;

#[derive(Debug, thiserror::Error)]
#[error("it panicked")]
pub(crate) struct Panicked;

pub(crate) fn contain_call<T>(call: impl FnOnce() -> T) -> Result<T, Panicked> {
    catch_unwind(AssertUnwindSafe(call)).map_err(|_| Panicked)
}

/// Contains a panic while the future is made, polled or dropped.
pub(crate) fn contain<'a, T>(start: impl FnOnce() -> BoxFuture<'a, T>) -> Contained<'a, T> {
    Contained(contain_call(start).ok())
}

pub(crate) struct Contained<'a, T>(Option<BoxFuture<'a, T>>);

impl<T> Future for Contained<'_, T> {
    type Output = Result<T, Panicked>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let future = self.0.as_mut().ok_or(Panicked)?;
        contain_call(|| future.as_mut().poll(context))?.map(Ok)
    }
}

impl<T> Drop for Contained<'_, T> {
    fn drop(&mut self) {
        // The outcome is already decided, so a panic here changes nothing.
        let _ = contain_call(|| self.0 = None);
    }
}
