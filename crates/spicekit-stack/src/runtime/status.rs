//! What a runtime says about its resources.

use std::{fmt, time::Duration};

use serde::Serialize;

use crate::RefError;

/// Where a resource is in its life.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Status {
    /// It waits for its turn, or its first run has not published a handle yet.
    Starting,
    /// Its Ref resolves.
    Ready,
    /// A run failed, and the next has not published a handle yet.
    Restarting,
    /// It could not start, or has used up its restarts.
    Failed,
    /// Its runtime was stopped.
    Stopped,
}

impl fmt::Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Starting => "starting",
            Self::Ready => "ready",
            Self::Restarting => "restarting",
            Self::Failed => "failed",
            Self::Stopped => "stopped",
        })
    }
}

/// One resource, for a health check or an operator.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ResourceStatus {
    /// The resource's id.
    pub resource: String,
    /// Where it is in its life.
    pub status: Status,
    /// How many restarts it has had since its runtime started.
    pub restarts: u32,
    /// How its last failed run ended.
    pub last_exit: Option<Exit>,
}

/// How a run of a resource ended when it should not have.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Exit {
    /// It returned an error, with this message and those of its causes.
    #[error("failed: {0}")]
    Failed(String),
    /// It panicked. The text is left out, since a panic prints whatever was at hand.
    #[error("panicked")]
    Panicked,
    /// It returned `Ok` without being cancelled.
    #[error("ended without being asked to")]
    Returned,
    /// [`Address::kill`](crate::Address::kill) ended it.
    #[error("was killed")]
    Killed,
    /// It published no handle within its start timeout.
    #[error("published no handle in time")]
    NeverReady,
    /// It was cancelled, and did not end within its stop timeout.
    #[error("did not stop in time")]
    Abandoned,
}

/// Something that a runtime's observer hears of. It displays as a line for a log.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Event {
    /// A run failed, and the next begins after `delay`.
    #[non_exhaustive]
    Restarting {
        resource: String,
        exit: Exit,
        delay: Duration,
    },
    /// A restarted resource is ready.
    #[non_exhaustive]
    Recovered { resource: String },
    /// A resource has used up its restarts.
    GaveUp(RuntimeError),
}

impl fmt::Display for Event {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Restarting {
                resource,
                exit,
                delay,
            } => {
                let delay = humantime::format_duration(*delay);
                write!(
                    formatter,
                    "the resource `{resource}` {exit}; restarting it in {delay}"
                )
            }
            Self::Recovered { resource } => {
                write!(formatter, "the resource `{resource}` is ready again")
            }
            Self::GaveUp(error) => error.fmt(formatter),
        }
    }
}

/// Why a Ref gives no handle.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum ResourceError {
    /// The Ref is stale or foreign.
    #[error(transparent)]
    Ref(#[from] RefError),
    /// The Ref is of another kind.
    #[error("{reference} is not a resource, so it has no handle")]
    #[non_exhaustive]
    NotAResource { reference: String },
    /// No runtime has been started at the address.
    #[error("no runtime has started yet; use resources from a start hook on, not in a constructor")]
    NoRuntime,
    /// The resource is not ready.
    #[error("the resource `{resource}` is not ready: its status is `{status}`")]
    #[non_exhaustive]
    Unavailable { resource: String, status: Status },
    /// The resource's handle has another type.
    #[error("the resource `{resource}` is a `{published}`, not a `{requested}`")]
    #[non_exhaustive]
    WrongType {
        resource: String,
        published: &'static str,
        requested: &'static str,
    },
}

/// Why a runtime could not be built, started, kept running or stopped.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum RuntimeError {
    /// A resource was given that no manifest lists.
    #[error(transparent)]
    Undeclared(#[from] RefError),
    /// A manifest lists a resource that was not given.
    #[error("`{package}` declares the resource `{resource}`, but the runtime was not given it")]
    #[non_exhaustive]
    Missing { package: String, resource: String },
    /// A runtime, this one or another, is running at the address.
    #[error("a runtime is already running at this address; stop it first")]
    AddressInUse,
    /// A resource's first run failed. Those before it were stopped.
    #[error("the resource `{resource}` could not start: it {exit}")]
    #[non_exhaustive]
    Start { resource: String, exit: Exit },
    /// A resource has used up its restarts.
    #[error("the resource `{resource}` has used up its restarts ({restarts}): it {exit}")]
    #[non_exhaustive]
    Exhausted {
        resource: String,
        restarts: u32,
        exit: Exit,
    },
    /// These resources did not stop cleanly. All are stopped.
    #[error("{}", unclean(.0))]
    Stop(Vec<(String, Exit)>),
}

fn unclean(exits: &[(String, Exit)]) -> String {
    let lines = exits
        .iter()
        .map(|(resource, exit)| format!("the resource `{resource}` {exit}"));
    lines.collect::<Vec<_>>().join("; ")
}
