//! Runs one step of the application's code so that it cannot take the rest down with it.
//!
//! A step is a task of its own, which contains its panic and lets us walk away from it. It runs
//! until its cutoff. Then its token is cancelled, it gets a grace period to return, and after that
//! it is aborted. A shutdown has one deadline for all its steps, but each stop hook and cleanup
//! is allowed a moment even past it, so one that hangs costs the others time and not their turn.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use futures_util::future::BoxFuture;
use tokio::{
    runtime::Handle,
    task::JoinHandle,
    time::{Instant, sleep},
};
use tokio_util::sync::CancellationToken;

use super::{Action, Bean, LifecycleEvent, Observer, Operation, Outcome, Phase};
use crate::{
    Cause, Cleanup, Failure,
    log::Logger,
    synchronization::{contain, in_current_span, lock},
};

/// How long a step has to return once its token is cancelled.
const GRACE: Duration = Duration::from_secs(1);

/// How long a stop hook or cleanup may run, however late in the shutdown it begins.
const ALLOWANCE: Duration = Duration::from_secs(1);

#[derive(Clone, Copy)]
pub(crate) struct Timeouts {
    pub(crate) startup: Duration,
    pub(crate) shutdown: Duration,
}

pub(crate) struct Supervisor {
    pub(crate) timeouts: Timeouts,
    pub(crate) logger: Logger,
    /// Cancelled when the shutdown's deadline has passed, or was brought forward.
    pub(super) expired: CancellationToken,
    observers: Mutex<Arc<Vec<Arc<dyn Observer>>>>,
    runtime: Handle,
}

/// A step whose beginning the observers have seen.
pub(crate) struct Step {
    bean: Bean,
    operation: Operation,
    began: Instant,
}

impl Supervisor {
    pub(crate) fn new(
        timeouts: Timeouts,
        logger: Logger,
        observers: Vec<Arc<dyn Observer>>,
        force: &CancellationToken,
    ) -> Arc<Self> {
        Arc::new(Self {
            timeouts,
            logger,
            expired: force.child_token(),
            observers: Mutex::new(Arc::new(observers)),
            runtime: Handle::current(),
        })
    }

    /// Spawns a task, also from a destructor on a thread that has no runtime.
    pub(crate) fn spawn<T: Send + 'static>(
        &self,
        task: impl Future<Output = T> + Send + 'static,
    ) -> JoinHandle<T> {
        Handle::try_current()
            .as_ref()
            .unwrap_or(&self.runtime)
            .spawn(task)
    }

    pub(crate) fn add_observer(&self, observer: Arc<dyn Observer>) {
        Arc::make_mut(&mut lock(&self.observers)).push(observer);
    }

    pub(crate) fn is_observed(&self) -> bool {
        !lock(&self.observers).is_empty()
    }

    pub(crate) fn begin(&self, bean: Bean, operation: Operation) -> Step {
        let step = Step {
            bean,
            operation,
            began: Instant::now(),
        };
        self.notify(&step, None, None);
        step
    }

    pub(crate) fn end(&self, step: Step, failure: Option<&Failure>) {
        self.notify(
            &step,
            Some(failure.map_or(Outcome::Succeeded, |failure| failure.outcome)),
            failure,
        );
    }

    fn notify(&self, step: &Step, outcome: Option<Outcome>, failure: Option<&Failure>) {
        let event = LifecycleEvent {
            bean: step.bean.name,
            symbol: step.bean.symbol,
            module: step.bean.module,
            operation: step.operation,
            phase: if outcome.is_some() {
                Phase::End
            } else {
                Phase::Begin
            },
            outcome,
            duration: outcome.map(|_| step.began.elapsed()),
            failure,
        };
        let observers = Arc::clone(&lock(&self.observers));
        for observer in observers.iter() {
            contain(|| observer.observe(&event));
        }
    }

    /// Runs `work` until `cutoff`, then cancels `token` and waits for it until `grace` is over.
    /// Both futures give the outcome to report if they are what ended the step.
    pub(super) async fn supervise<T: Send + 'static>(
        &self,
        (bean, operation): (Bean, Operation),
        token: &CancellationToken,
        work: BoxFuture<'static, Result<T, Cause>>,
        cutoff: impl Future<Output = Outcome>,
        grace: impl AsyncFnOnce(Outcome) -> Outcome,
    ) -> Result<T, Failure> {
        let step = self.begin(bean, operation);
        let mut task = self.spawn(in_current_span(work));
        // The cutoff is looked at first, so that an error which it provoked is put down to it.
        let (outcome, joined) = tokio::select! {
            biased;
            reason = cutoff => {
                token.cancel();
                tokio::select! {
                    biased;
                    joined = &mut task => (reason, Some(joined)),
                    reason = grace(reason) => (reason, None),
                }
            }
            joined = &mut task => (Outcome::Failed, Some(joined)),
        };
        task.abort();
        let result = match joined {
            Some(Ok(Ok(value))) => Ok(value),
            Some(Ok(Err(cause))) => Err(Failure::new(bean, operation, outcome, Some(cause))),
            Some(Err(error)) => Err(match error.try_into_panic() {
                Ok(payload) => Failure::panicked(bean, operation, payload),
                Err(_) => Failure::new(bean, operation, Outcome::Cancelled, None),
            }),
            None => Err(Failure::new(bean, operation, outcome, None)),
        };
        // A failure is logged at once, since the process may be killed before the stop reports it.
        if let Err(failure) = &result
            && (operation, failure.outcome) != (Operation::Start, Outcome::Cancelled)
        {
            self.logger.failure(failure);
        }
        self.end(step, result.as_ref().err());
        result
    }

    /// Runs a hook, or a service's start or stop.
    pub(super) async fn act(
        &self,
        step: (Bean, Operation),
        action: Action,
        token: CancellationToken,
        cutoff: impl Future<Output = Outcome>,
    ) -> Result<(), Failure> {
        let given = token.clone();
        let work = Box::pin(async move { action(given).await });
        let grace = async |reason| {
            sleep(GRACE).await;
            reason
        };
        self.supervise(step, &token, work, cutoff, grace).await
    }

    pub(super) async fn drain(&self, service: Bean, action: Action) -> Result<(), Failure> {
        let cutoff = async {
            self.expired.cancelled().await;
            Outcome::TimedOut
        };
        self.act(
            (service, Operation::Stop),
            action,
            CancellationToken::new(),
            cutoff,
        )
        .await
    }

    pub(super) async fn stop(&self, bean: Bean, action: Action) -> Result<(), Failure> {
        self.act(
            (bean, Operation::Stop),
            action,
            CancellationToken::new(),
            self.overdue(),
        )
        .await
    }

    pub(crate) async fn clean_up(&self, bean: Bean, cleanup: Cleanup) -> Result<(), Failure> {
        // A cleanup has no token to answer, so a grace period would only be more waiting.
        let step = (bean, Operation::Cleanup);
        self.supervise(
            step,
            &CancellationToken::new(),
            cleanup.0,
            self.overdue(),
            async |reason| reason,
        )
        .await
    }

    /// Resolves when a stop hook or cleanup that begins now has had its time. Scopes also close
    /// while the application runs, and then the shutdown timeout applies to each cleanup.
    pub(crate) async fn overdue(&self) -> Outcome {
        let deadline = self
            .expired
            .run_until_cancelled(sleep(self.timeouts.shutdown));
        tokio::join!(deadline, sleep(ALLOWANCE));
        Outcome::TimedOut
    }
}
