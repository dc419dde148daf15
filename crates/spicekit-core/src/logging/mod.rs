//! What `#[logging]` does: one `tracing` subscriber for the process, set up by the command.
//!
//! The command knows logging only through [`Logging`], so an application without the annotation
//! links none of it.

#[cfg(feature = "logging")]
mod fields;
#[cfg(feature = "logging")]
mod format;
#[cfg(feature = "logging")]
mod installation;
#[cfg(feature = "logging")]
mod layers;
#[cfg(feature = "logging")]
mod run_time_events;
#[cfg(feature = "logging")]
mod subscriber;

use std::ffi::OsString;

#[cfg(feature = "logging")]
pub(crate) use layers::JoinedLayers;
#[cfg(feature = "logging")]
pub use layers::TracingLayer;

use crate::{
    Observer,
    log::Logger,
    settings::{Setting, Sources, check},
};

/// The settings of an application that has `#[logging]`.
pub const LOGGING_SETTINGS: &[Setting] = &[Setting {
    key: "spice.logging.format",
    variable: "SPICE_LOGGING_FORMAT",
    type_name: "LogFormat",
    default: Some("auto"),
    about: "`text`, `json`, or `auto` for text on a terminal and JSON elsewhere.",
    check: Some(check::<LogFormat>),
    ..Setting::DEFAULT
}];

#[derive(Clone, Copy, Debug, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
enum LogFormat {
    Auto,
    Text,
    Json,
}

/// How [`Command::main`](crate::Command::main) sets up the log of its process.
#[derive(Clone, Copy, Debug)]
pub struct Logging {
    /// Redirects the logger, and returns what logs the lifecycle.
    pub(crate) install: fn(&mut Logger, &Sources, &Environment) -> std::sync::Arc<dyn Observer>,
}

type Environment = [(OsString, OsString)];

impl Logging {
    /// A `tracing` subscriber that writes text or JSON lines to standard error.
    #[cfg(feature = "logging")]
    pub const TRACING: Self = Self {
        install: installation::install,
    };
}
