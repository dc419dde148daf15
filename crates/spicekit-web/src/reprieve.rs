//! Keeps a handler running after its own client has gone, while other requests wait for its result.
//!
//! A cached computation borrows from its route's adapter, so it cannot be spawned alone. Instead,
//! whenever it is left pending it leaves its waiters in a thread-local, where the endpoint that
//! polled it finds them. If that endpoint is dropped, it spawns the whole adapter. The task ends
//! with its last waiter, so a shutdown that drains requests leaves none behind.

use std::{cell::Cell, future::poll_fn, pin::pin, time::Duration};

use axum::response::Response;
use futures_util::future::{BoxFuture, select};
use spicekit_core::wiring::Waiters;
use tokio::{runtime::Handle, time::timeout};
use tracing::Instrument;

/// Without a limit, a steady flow of waiters would keep a handler that hangs in place for good.
const LONGEST_REPRIEVE: Duration = Duration::from_secs(30);

thread_local! {
    static WAITERS: Cell<Option<Waiters>> = const { Cell::new(None) };
}

/// Awaits `work`, and tells the endpoint above that `waiters` want it too.
pub(crate) async fn while_awaited<T>(waiters: Waiters, work: impl Future<Output = T>) -> T {
    let mut work = pin!(work);
    poll_fn(|context| {
        let progress = work.as_mut().poll(context);
        if progress.is_pending() {
            WAITERS.set(Some(waiters.clone()));
        }
        progress
    })
    .await
}

/// Polls a handler, and gives those who wait for it if it is in [`while_awaited`].
#[inline]
pub(crate) fn watch<T>(poll: impl FnOnce() -> T) -> (T, Option<Waiters>) {
    WAITERS.set(None);
    (poll(), WAITERS.take())
}

/// Runs a handler whose request was dropped, for as long as it is wanted.
pub(crate) fn grant(handling: BoxFuture<'static, Response>, waiters: Waiters) {
    if let Ok(runtime) = Handle::try_current()
        && !waiters.is_empty()
    {
        let reprieve = async move {
            let gone = pin!(waiters.gone());
            // When the time is over, dropping the handler makes a waiter take over.
            let _ = timeout(LONGEST_REPRIEVE, select(handling, gone)).await;
        };
        runtime.spawn(reprieve.in_current_span());
    }
}
