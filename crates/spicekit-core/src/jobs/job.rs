use std::time::Duration;

use crate::settings::Setting;

/// When a `#[scheduled]` method runs. [`Assembly::job`](crate::wiring::Assembly::job) takes it.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Job {
    pub(super) name: &'static str,
    pub(super) enabled: &'static Setting,
    pub(super) trigger: Trigger,
    pub(super) initial_delay: Duration,
    pub(super) continues_on_error: bool,
    pub(super) is_exclusive: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Trigger {
    FixedDelay(Duration),
    Cron(&'static str),
}

impl Job {
    /// Runs at the start, and then `delay` after the end of each run.
    pub fn fixed_delay(name: &'static str, enabled: &'static Setting, delay: Duration) -> Self {
        Self::new(name, enabled, Trigger::FixedDelay(delay))
    }

    /// Runs when the time in UTC matches: five fields, or six with the seconds first.
    pub fn cron(name: &'static str, enabled: &'static Setting, expression: &'static str) -> Self {
        Self::new(name, enabled, Trigger::Cron(expression))
    }

    fn new(name: &'static str, enabled: &'static Setting, trigger: Trigger) -> Self {
        Self {
            name,
            enabled,
            trigger,
            initial_delay: Duration::ZERO,
            continues_on_error: false,
            is_exclusive: false,
        }
    }

    /// Has no run begin for this long after the start.
    pub fn initial_delay(mut self, delay: Duration) -> Self {
        self.initial_delay = delay;
        self
    }

    /// Has a run that fails or panics be logged, rather than fail the application.
    pub fn continue_on_error(mut self) -> Self {
        self.continues_on_error = true;
        self
    }

    /// Runs on one replica at a time, through the application's [`JobLock`](crate::JobLock).
    pub fn exclusive(mut self) -> Self {
        self.is_exclusive = true;
        self
    }
}
