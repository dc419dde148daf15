use std::{fmt, time::Duration};

use crate::Failure;

/// Watches beans being constructed, started, stopped and cleaned up. Closures are observers.
///
/// It is called synchronously, so it should be quick. If it panics, the application carries on.
///
/// ```
/// use spicekit_core::{LifecycleEvent, Observer};
///
/// fn timings() -> impl Observer {
///     |event: &LifecycleEvent<'_>| {
///         if let Some(duration) = event.duration {
///             println!("{} of {} took {duration:?}", event.operation, event.bean);
///         }
///     }
/// }
/// ```
pub trait Observer: Send + Sync + 'static {
    /// Receives one event. Every beginning is followed by one end.
    fn observe(&self, event: &LifecycleEvent<'_>);
}

impl<F: Fn(&LifecycleEvent<'_>) + Send + Sync + 'static> Observer for F {
    fn observe(&self, event: &LifecycleEvent<'_>) {
        self(event);
    }
}

/// The beginning or end of one step.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct LifecycleEvent<'a> {
    /// The name of the bean or service.
    pub bean: &'static str,
    /// The bean's stable symbol id. Empty for a service.
    pub symbol: &'static str,
    /// The module that owns the bean. Empty for a service.
    pub module: &'static str,
    /// What the step does.
    pub operation: Operation,
    /// Whether it is beginning or has ended.
    pub phase: Phase,
    /// How it ended.
    pub outcome: Option<Outcome>,
    /// How long it took, once it has ended.
    pub duration: Option<Duration>,
    /// What went wrong, if it ended without success.
    pub failure: Option<&'a Failure>,
}

/// What a step does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Operation {
    /// Runs a constructor.
    Construct,
    /// Runs a start hook, or starts a service.
    Start,
    /// Runs the runner or a worker, or is a started service at work.
    Run,
    /// Runs a scheduled job once.
    Scheduled,
    /// Runs a background task.
    Background,
    /// Runs a stop hook, or drains a service.
    Stop,
    /// Runs a [`Cleanup`](crate::Cleanup).
    Cleanup,
}

/// Which end of a step an event marks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Phase {
    /// The step is about to run.
    Begin,
    /// The step has ended, or was abandoned.
    End,
}

/// How a step ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Outcome {
    /// It returned without an error.
    Succeeded,
    /// It returned an error.
    Failed,
    /// It panicked.
    Panicked,
    /// It did not finish by its deadline.
    TimedOut,
    /// It was cut short, because the application or its scope was closing.
    Cancelled,
}

impl fmt::Display for Operation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Construct => "construction",
            Self::Start => "start",
            Self::Run => "run",
            Self::Scheduled => "scheduled run",
            Self::Background => "background run",
            Self::Stop => "stop",
            Self::Cleanup => "cleanup",
        })
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Succeeded => "succeeded",
            Self::Failed => "failed",
            Self::Panicked => "panicked",
            Self::TimedOut => "timed out",
            Self::Cancelled => "was cancelled",
        })
    }
}
