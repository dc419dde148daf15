//! Exports an application's traces over OTLP/HTTP, and propagates W3C trace context.
//!
//! Install it in the Stack of an application that has `#[logging]`, and set
//! `OTEL_EXPORTER_OTLP_ENDPOINT`. Without an endpoint it does nothing.
//!
//! ```
//! spicekit::stack! {
//!     pub Platform {
//!         install spicekit_otel;
//!     }
//! }
//! # fn main() {}
//! ```

#![warn(missing_debug_implementations)]

mod collector;
mod propagation;
mod request_spans;
mod settings;
mod traces;

pub use propagation::trace_headers;
pub use request_spans::otel_request_spans;
pub use settings::{OtelSettings, SetupError};
use spicekit::stack::{Package, Provides};
pub use traces::{Traces, otel_layer, otel_traces};

/// The package's manifest.
pub const PACKAGE: Package = Package {
    id: "otel",
    version: "0.1.0",
    provides: &[Provides::Service("traces")],
    ..Package::DEFAULT
};
