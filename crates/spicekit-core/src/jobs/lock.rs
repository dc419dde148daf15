use std::pin::Pin;

use crate::Cause;

/// What the methods of [`JobLock`] and [`JobLease`] return: `Box::pin(async move { .. })`.
pub type JobLockFuture<'a, T> = Pin<Box<dyn Future<Output = T> + Send + 'a>>;

/// Lets one replica at a time run an `exclusive` job.
pub trait JobLock: Send + Sync + 'static {
    /// Takes the lock of this name, or gives `None` at once if another holds it. The future may be
    /// dropped half way, and must then leave the lock free.
    fn try_acquire<'a>(
        &'a self,
        job: &'a str,
    ) -> JobLockFuture<'a, Result<Option<Box<dyn JobLease>>, Cause>>;
}

/// A lock that this replica holds. Dropping it frees the lock, and so does the end of the process.
pub trait JobLease: Send + 'static {
    /// Resolves, with the reason, once the lock may no longer be held. It is polled throughout the
    /// run, so it is the place for a heartbeat, and is dropped before [`release`](Self::release).
    fn lost(&mut self) -> JobLockFuture<'_, Cause>;

    /// Frees the lock.
    fn release(self: Box<Self>) -> JobLockFuture<'static, Result<(), Cause>>;
}
