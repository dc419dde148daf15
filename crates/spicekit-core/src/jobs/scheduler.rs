//! The loop of a scheduled job.
//!
//! The next time is worked out only when a run has ended, from the time then. So the times that
//! pass during a run are skipped, and a machine that wakes from a long sleep runs the job once.

use std::{sync::Arc, time::Duration};

use chrono::{DateTime, TimeDelta, Utc};
use croner::Cron;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::{Clock, Job, LockSlot, exclusive, job::Trigger, looping::Method};
use crate::{Cause, Failure, Operation, Outcome, wiring::Assembly};

/// By how much the clocks of replicas may differ without one cron time being run twice.
const CLOCK_SKEW: TimeDelta = TimeDelta::seconds(5);

impl Assembly {
    /// Registers a scheduled job. Jobs start after every other service, and stop before them.
    /// If the job is not valid, the build fails when construction ends.
    pub fn job<T, F>(
        &mut self,
        job: Job,
        bean: Arc<T>,
        method: impl Fn(Arc<T>, CancellationToken) -> F + Send + Sync + 'static,
    ) where
        T: ?Sized + Send + Sync + 'static,
        F: Future<Output = Result<(), Cause>> + Send + 'static,
    {
        let Some(method) = self.method(job.name, job.enabled, bean, method) else {
            return;
        };
        let bean = method.bean;
        let schedule = match Schedule::new(job.trigger, self.clock) {
            Ok(schedule) => schedule,
            Err(cause) => return self.refuse(bean, cause),
        };
        let scheduled = Scheduled {
            job,
            method,
            lock: job.is_exclusive.then(|| self.job_lock.wanted_by(bean)),
        };
        let hooks = self.looping(bean, move |shutdown| scheduled.repeat(schedule, shutdown));
        self.plan.jobs.waiting.push_back(hooks);
    }
}

enum Schedule {
    FixedDelay(Duration),
    Cron(Box<Cron>, Clock),
}

impl Schedule {
    fn new(trigger: Trigger, clock: Clock) -> Result<Self, String> {
        match trigger {
            Trigger::FixedDelay(Duration::ZERO) => Err("its fixed delay must not be zero".into()),
            Trigger::FixedDelay(delay) => Ok(Self::FixedDelay(delay)),
            Trigger::Cron(expression) => {
                let cron: Cron = (expression.parse())
                    .map_err(|error| format!("`{expression}` is not a cron expression: {error}"))?;
                match next_after(&cron, clock.now()) {
                    Some(_) => Ok(Self::Cron(Box::new(cron), clock)),
                    None => Err(format!("no date to come matches `{expression}`")),
                }
            }
        }
    }
}

fn next_after(cron: &Cron, time: DateTime<Utc>) -> Option<DateTime<Utc>> {
    let whole_second = DateTime::from_timestamp(time.timestamp(), 0)?;
    cron.find_next_occurrence(&whole_second, false).ok()
}

struct Scheduled {
    job: Job,
    method: Method,
    lock: Option<LockSlot>,
}

impl Scheduled {
    async fn repeat(self, schedule: Schedule, shutdown: CancellationToken) -> Result<(), Failure> {
        if !self.job.initial_delay.is_zero() {
            (shutdown.run_until_cancelled(sleep(self.job.initial_delay))).await;
        }
        match schedule {
            Schedule::FixedDelay(delay) => {
                while !shutdown.is_cancelled() {
                    self.run(&shutdown, async {}).await?;
                    shutdown.run_until_cancelled(sleep(delay)).await;
                }
            }
            Schedule::Cron(cron, clock) => {
                // Starting from the last time keeps a clock that is set back from repeating it.
                let mut last = clock.now();
                while let Some(due) = next_after(&cron, last.max(clock.now())) {
                    shutdown.run_until_cancelled(clock.sleep_until(due)).await;
                    if shutdown.is_cancelled() {
                        break;
                    }
                    let gap = next_after(&cron, due).map_or(TimeDelta::MAX, |next| next - due);
                    let linger = clock.sleep_until(due + CLOCK_SKEW.min(gap / 2));
                    self.run(&shutdown, linger).await?;
                    last = due;
                }
            }
        }
        Ok(())
    }

    /// Runs once, and fails if that is to end the application. An exclusive run that succeeds
    /// keeps its lock until `linger` is over.
    async fn run(
        &self,
        shutdown: &CancellationToken,
        linger: impl Future<Output = ()>,
    ) -> Result<(), Failure> {
        let Method {
            bean,
            supervisor,
            call,
        } = &self.method;
        let token = shutdown.child_token();
        let _ended = token.drop_guard_ref();
        let work = async {
            let step = (*bean, Operation::Scheduled);
            let work = async { call(token.clone()).await };
            match supervisor.attempt(step, &token, work).await {
                Err(failure)
                    if self.job.continues_on_error || failure.outcome == Outcome::Cancelled =>
                {
                    supervisor.logger.failure(&failure);
                    Ok(())
                }
                result => result,
            }
        };
        match &self.lock {
            None => work.await,
            Some(lock) => exclusive::run(lock, &self.method, &token, work, linger).await,
        }
    }
}
