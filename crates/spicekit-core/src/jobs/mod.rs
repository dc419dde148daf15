//! Scheduled jobs and workers.
//!
//! Each is a service of its own, whose one task loops over its runs, so that runs cannot overlap.
//! The shutdown cancels all their tokens at once, and then waits for each in turn.

mod clock;
mod exclusive;
mod job;
mod lock;
mod looping;
mod scheduler;
mod worker;

pub(crate) use clock::Clock;
pub(crate) use exclusive::LockSlot;
pub use job::Job;
pub use lock::{JobLease, JobLock, JobLockFuture};
