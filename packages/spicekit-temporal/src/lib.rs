//! Runs an [`Agent`](spicekit::agent::Agent), unchanged, on Temporal workers.
//!
//! A run is a workflow, and each request to the model and each tool call is an activity. Install
//! the package, give an agent to the [`Temporal`] bean, and [`serve`](TemporalAgent::serve) it.
//!
//! ```
//! spicekit::stack! {
//!     pub Ai {
//!         install spicekit_temporal;
//!     }
//! }
//! # fn main() {}
//! ```

#![warn(missing_debug_implementations)]

mod activities;
mod client;
mod connection;
mod error;
mod ledger;
mod queue;
mod settings;
mod wire;
mod worker;
mod workflow;

pub use client::{TemporalAgent, TemporalRun};
pub use connection::Temporal;
pub use error::TemporalError;
pub use settings::{SetupError, TemporalSettings};
use spicekit::stack::{Package, Provides};
pub use temporalio_client;

/// The manifest.
pub const PACKAGE: Package = Package {
    id: "temporal",
    version: "0.1.0",
    provides: &[Provides::Service("temporal")],
    ..Package::DEFAULT
};
