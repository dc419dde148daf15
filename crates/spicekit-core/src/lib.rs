//! The run time of Spicekit applications: lifecycle, bean handles and settings.
//!
//! Generated code describes an application. [`Application`] builds, starts and
//! stops it without touching the process, and [`Command`] makes it a program.

#![warn(missing_debug_implementations)]

mod application;
mod background;
mod builder;
#[cfg(feature = "cache")]
mod cache;
mod cleanup;
mod command;
mod error;
mod events;
mod handles;
mod health;
mod jobs;
mod lifecycle;
pub mod log;
mod logging;
mod scopes;
pub mod settings;
mod synchronization;
mod transaction;
#[doc(hidden)]
pub mod wiring;

pub use application::Application;
pub use background::{Background, SubmitError};
pub use builder::ApplicationBuilder;
#[cfg(feature = "cache")]
pub use cache::{
    Cache, CacheDefinition, CacheFuture, CacheKey, CacheLookup, CacheStore, CacheVersion,
};
pub use cleanup::Cleanup;
pub use command::Command;
pub use error::{Error, Failure};
pub use events::{Delivery, EventObserver, PublishError, Publisher};
pub use handles::{BeanError, Lazy, Lease, Provider, Slot};
pub use health::{HealthCheck, HealthFuture};
pub use jobs::{JobLease, JobLock, JobLockFuture};
pub use lifecycle::{Host, LifecycleEvent, Observer, Operation, Outcome, Phase, Readiness, State};
#[cfg(feature = "logging")]
pub use logging::TracingLayer;
pub use scopes::{Scope, Scopes, SessionKey};
pub use settings::Secret;
pub use tokio_util::sync::CancellationToken;
#[cfg(feature = "logging")]
pub use tracing_subscriber;
pub use transaction::{
    AfterCommit, Isolation, Transaction, TransactionError, TransactionErrorKind,
    TransactionOptions, Transactions,
};
pub use wiring::Cause;
