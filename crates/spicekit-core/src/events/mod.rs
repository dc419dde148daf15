//! Typed events within one process.

mod observer;
mod publisher;
mod topic;

pub use observer::{Delivery, EventObserver};
pub use publisher::{PublishError, Publisher};
pub use topic::Topic;
