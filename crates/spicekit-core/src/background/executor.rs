//! The one executor of an application's background tasks.
//!
//! It is a semaphore and no queue: a task is spawned only once it has a place, and until then its
//! arguments stay with the caller. A task that waits to submit another keeps its own place, so if
//! all of them did, none would ever be freed. Such waiters are counted, and the last is refused.

use std::{
    num::NonZeroU32,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
};

use futures_util::future::BoxFuture;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio_util::{sync::CancellationToken, task::task_tracker::TaskTrackerToken};

use super::{Drain, SubmitError};
use crate::{
    Cause, Failure, Operation, Outcome,
    lifecycle::{Bean, Supervisor},
    settings::{Setting, check},
    wiring::Assembly,
};

/// The settings of an application that has `#[background]` methods.
pub const BACKGROUND_SETTINGS: &[Setting] = &[Setting {
    key: "spice.async.max-concurrency",
    variable: "SPICE_ASYNC_MAX_CONCURRENCY",
    type_name: "NonZeroU32",
    default: Some("16"),
    about: "How many background tasks may run at once.",
    check: Some(check::<NonZeroU32>),
    ..Setting::DEFAULT
}];

tokio::task_local! {
    /// The executor in which the current task has a place.
    static PLACED_IN: Arc<Executor>;
}

pub(crate) struct Executor {
    places: Arc<Semaphore>,
    capacity: usize,
    /// How many tasks are waiting for a place while they hold one.
    waiting_tasks: AtomicUsize,
    drain: Arc<Drain>,
    supervisor: Arc<Supervisor>,
}

/// The right to run one task.
pub(super) struct Place {
    _permit: OwnedSemaphorePermit,
    _counted: TaskTrackerToken,
}

impl Assembly {
    pub(super) fn executor(&mut self) -> Arc<Executor> {
        if let Some(executor) = &self.executor {
            return Arc::clone(executor);
        }
        let capacity = self.settings().get(&BACKGROUND_SETTINGS[0]);
        let capacity = capacity.unwrap_or_else(|error| {
            self.refuse(Bean::named("background"), error);
            NonZeroU32::MIN
        });
        let capacity = (capacity.get() as usize).min(Semaphore::MAX_PERMITS);
        let executor = Arc::new(Executor {
            places: Arc::new(Semaphore::new(capacity)),
            capacity,
            waiting_tasks: AtomicUsize::new(0),
            drain: self.drain(),
            supervisor: Arc::clone(&self.coordinator.supervisor),
        });
        Arc::clone(self.executor.insert(executor))
    }
}

impl Executor {
    pub(super) fn free_place(&self, task: &'static str) -> Result<Place, SubmitError> {
        let counted = self.drain.admit().ok_or(SubmitError::Stopped { task })?;
        let permit = Arc::clone(&self.places).try_acquire_owned();
        Ok(Place {
            _permit: permit.map_err(|_| SubmitError::Full { task })?,
            _counted: counted,
        })
    }

    pub(super) async fn next_place(
        self: &Arc<Self>,
        task: &'static str,
    ) -> Result<Place, SubmitError> {
        let counted = self.drain.admit().ok_or(SubmitError::Stopped { task })?;
        let permit = match Arc::clone(&self.places).try_acquire_owned() {
            Ok(permit) => permit,
            Err(_) => {
                let _waiting = self.count_waiting(task)?;
                let acquiring = Arc::clone(&self.places).acquire_owned();
                let permit = self.drain.closed.run_until_cancelled(acquiring).await;
                (permit.and_then(Result::ok))
                    .filter(|_| !self.drain.closed.is_cancelled())
                    .ok_or(SubmitError::Stopped { task })?
            }
        };
        Ok(Place {
            _permit: permit,
            _counted: counted,
        })
    }

    fn count_waiting(
        self: &Arc<Self>,
        task: &'static str,
    ) -> Result<Option<Waiting<'_>>, SubmitError> {
        if PLACED_IN.try_with(|executor| Arc::ptr_eq(executor, self)) != Ok(true) {
            return Ok(None);
        }
        let waiting = Waiting(&self.waiting_tasks);
        match self.waiting_tasks.fetch_add(1, Ordering::SeqCst) + 1 < self.capacity {
            true => Ok(Some(waiting)),
            false => Err(SubmitError::WouldDeadlock { task }),
        }
    }

    pub(super) fn spawn(
        self: &Arc<Self>,
        place: Place,
        bean: Bean,
        work: impl FnOnce(CancellationToken) -> BoxFuture<'static, Result<(), Cause>> + Send + 'static,
    ) {
        let this = Arc::clone(self);
        let task = async move {
            let token = this.drain.closed.child_token();
            let work = async { work(token.clone()).await };
            let operation = Operation::Background;
            let attempt = this.supervisor.attempt((bean, operation), &token, work);
            let result = this.drain.enclose(attempt).await;
            let abandoned = || Err(Failure::new(bean, operation, Outcome::TimedOut, None));
            if let Err(failure) = result.unwrap_or_else(abandoned) {
                this.supervisor.logger.failure(&failure);
            }
            drop(place);
        };
        self.supervisor
            .spawn(PLACED_IN.scope(Arc::clone(self), task));
    }
}

struct Waiting<'a>(&'a AtomicUsize);

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::SeqCst);
    }
}
