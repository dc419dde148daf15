//! Scheduled jobs and workers.

mod lock;

pub use lock::{JobLease, JobLock, JobLockFuture};
