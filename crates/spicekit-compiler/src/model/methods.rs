//! The methods that Spicekit calls, and the beans that it adds for them.

use std::time::Duration;

use serde::Serialize;

use super::{Access, Call, Declaration, TypeName};

/// A method of a singleton that Spicekit calls.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Method {
    /// The method.
    pub declaration: Declaration,
    /// The call.
    pub call: Call,
    /// How it takes the bean: [`Access::Borrowed`] or [`Access::Shared`].
    pub receiver: Access,
    /// What it takes after the bean.
    pub inputs: Vec<Input>,
    /// The names and types of the parameters that are data, such as an event.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub payload: Vec<(String, TypeName)>,
    /// Whether it returns an `ExitCode` rather than nothing.
    pub returns_exit_code: bool,
}

/// Something that the run time hands to a [`Method`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub enum Input {
    /// A `CancellationToken`.
    Cancellation,
    /// The remaining command-line arguments, as a `Vec<String>`.
    Arguments,
    /// The runner's `Host`.
    Host,
    /// A place in [`Method::payload`].
    Payload(usize),
}

/// A method that a singleton has Spicekit run while the application does.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Duty {
    /// Its name in logs and settings.
    pub name: String,
    /// When it runs.
    pub trigger: Trigger,
    /// The method.
    pub method: Method,
}

/// When a [`Duty`] runs.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub enum Trigger {
    /// On a schedule.
    Job(Job),
    /// All the time.
    Worker,
    /// For each event of the type that its method takes.
    Event {
        /// Its place among the topic's listeners.
        order: i64,
    },
}

/// The options of a scheduled job.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Job {
    /// When it runs.
    pub schedule: Schedule,
    /// The pause before its first run.
    pub initial_delay: Option<Duration>,
    /// Whether the schedule goes on after a failed run.
    pub continue_on_error: bool,
    /// Whether it runs on one replica at a time.
    pub exclusive: bool,
}

/// When a [`Job`] runs.
#[derive(Debug, Clone, Serialize)]
pub enum Schedule {
    /// This long after the last run ended.
    FixedDelay(Duration),
    /// When this expression matches.
    Cron(String),
}

/// What a bean is that the compiler adds for an annotation.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub enum Facility {
    /// A topic's `Publisher`. Its last dependencies are the beans of these listeners.
    Publisher(Vec<Duty>),
    /// A route's `Cache`, with its name. Its dependency, if it has one, is the store.
    Cache(String),
    /// A method's `Background` handle. Its dependency is the method's bean.
    Background {
        /// The task's name in logs.
        name: String,
        /// The method.
        method: Box<Method>,
    },
}

impl Duty {
    /// The key of the setting that turns it off, if it has one.
    pub fn switch(&self) -> Option<String> {
        match self.trigger {
            Trigger::Job(_) => Some(format!("spice.jobs.{}.enabled", self.name)),
            Trigger::Worker => Some(format!("spice.workers.{}.enabled", self.name)),
            Trigger::Event { .. } => None,
        }
    }
}

/// The keys of the settings for a cache's capacity and time to live.
pub(crate) fn cache_keys(name: &str) -> [String; 2] {
    ["capacity", "ttl"].map(|last| format!("spice.cache.{name}.{last}"))
}
