//! The order in which an application starts and stops.
//!
//! Starting runs the hooks in dependency order, then the services, workers and jobs. Stopping
//! turns readiness off, waits for the runner, and then undoes the rest backwards: jobs, workers and
//! services, the background tasks that they left, open scopes and sessions, the hooks that started,
//! and every cleanup. A rollback is the same stop, begun by a failure.
//! Monitors enclose all of that. A service may ask for a delay after readiness turns off, during
//! which nothing is cancelled.
//!
//! Both run as tasks, so dropping a caller never leaves either half done, and both hold the plan's
//! lock while they work. A stop that arrives during a start cancels `shutdown`, which makes the
//! start give the lock up. The stop's deadline begins only then, so it is always a fresh one.

use std::{
    mem::take,
    pin::{Pin, pin},
    process::ExitCode,
    sync::{
        Arc, Mutex, OnceLock,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use futures_util::FutureExt;
use tokio::{
    sync::watch,
    time::{Sleep, sleep, timeout},
};
use tokio_util::sync::CancellationToken;

use super::{
    Host, Operation, Outcome, Plan, Readiness, State, Supervisor, Teardown, plan::Sequence,
};
use crate::{
    Error, Failure, Scopes,
    synchronization::{Completion, lock},
};

pub(crate) struct Coordinator {
    pub(crate) supervisor: Arc<Supervisor>,
    pub(crate) scopes: Scopes,
    pub(crate) plan: Arc<tokio::sync::Mutex<Plan>>,
    /// Cancelled when the stop begins, or after `shutdown_delay` if the application was running.
    pub(crate) shutdown: CancellationToken,
    shutdown_delay: Mutex<Duration>,
    passive: bool,
    state: watch::Sender<State>,
    /// Held while the runner runs, since the beans that it uses must not stop under it.
    running: tokio::sync::Mutex<()>,
    /// What services reported, until the stop takes it.
    reported: Mutex<Option<Vec<Failure>>>,
    /// Whether a start or the runner failed. Those failures go to the caller that was waiting.
    failed: AtomicBool,
    stopped: OnceLock<Completion<Vec<Failure>>>,
}

/// Why a sequence did not start to its end.
enum Halt {
    Interrupted,
    Failed(Failure),
}

impl Coordinator {
    pub(crate) fn new(supervisor: Arc<Supervisor>, scopes: Scopes, passive: bool) -> Arc<Self> {
        Arc::new(Self {
            supervisor,
            scopes,
            plan: Arc::default(),
            shutdown: CancellationToken::new(),
            shutdown_delay: Mutex::default(),
            passive,
            state: watch::Sender::new(State::Constructed),
            running: tokio::sync::Mutex::default(),
            reported: Mutex::new(Some(Vec::new())),
            failed: AtomicBool::new(false),
            stopped: OnceLock::new(),
        })
    }

    pub(crate) fn state(&self) -> State {
        *self.state.borrow()
    }

    pub(crate) fn readiness(&self) -> Readiness {
        Readiness(self.state.subscribe())
    }

    pub(super) fn delay_shutdown(&self, delay: Duration) {
        let mut longest = lock(&self.shutdown_delay);
        *longest = delay.max(*longest);
    }

    /// Moves the state forwards, and says whether it had not got that far already.
    fn advance(&self, next: State) -> bool {
        self.state.send_if_modified(|state| {
            let advances = *state < next;
            *state = next.max(*state);
            advances
        })
    }

    /// Runs the start hooks and, if `serve`, starts the services.
    pub(crate) async fn start(self: &Arc<Self>, serve: bool) -> Result<(), Error> {
        if !self.advance(State::Starting) {
            return Err(Error::State(self.state()));
        }
        let this = Arc::clone(self);
        let task = self.supervisor.spawn(async move {
            this.start_in_order(serve).await?;
            if !this.advance(State::Running) {
                return Err(Halt::Interrupted);
            }
            this.supervisor.logger.info("started");
            Ok(())
        });
        match task.await.unwrap_or(Err(Halt::Interrupted)) {
            Ok(()) => Ok(()),
            Err(Halt::Interrupted) => Err(self.roll_back(None).await),
            Err(Halt::Failed(failure)) => Err(self.roll_back(Some(failure)).await),
        }
    }

    /// Starts the services for a runner. A failure shuts the application down, and the stop reports it.
    pub(super) async fn serve(self: &Arc<Self>) {
        let this = Arc::clone(self);
        let task = self.supervisor.spawn(async move {
            let mut plan = this.plan.lock().await;
            let mut deadline = pin!(sleep(this.supervisor.timeouts.startup));
            let starting = async {
                this.start_each(&mut plan.monitors, deadline.as_mut())
                    .await?;
                this.start_services(&mut plan, deadline).await
            };
            if !this.passive
                && let Err(Halt::Failed(failure)) = starting.await
            {
                this.fail(failure);
            }
        });
        // The task ends early only with its runtime, and takes the runner with it.
        let _ = task.await;
    }

    async fn start_in_order(self: &Arc<Self>, serve: bool) -> Result<(), Halt> {
        let mut plan = self.plan.lock().await;
        let mut deadline = pin!(sleep(self.supervisor.timeouts.startup));
        let serve = serve && !self.passive;
        let mut result = Ok(());
        if serve {
            result = self.start_each(&mut plan.monitors, deadline.as_mut()).await;
        }
        if result.is_ok() {
            result = self.start_each(&mut plan.hooks, deadline.as_mut()).await;
        }
        if result.is_ok() && serve {
            result = self.start_services(&mut plan, deadline).await;
        }
        if let Err(Halt::Failed(_)) = result {
            self.failed.store(true, Ordering::Relaxed);
            self.begin_stop();
        }
        result
    }

    async fn start_services(
        &self,
        plan: &mut Plan,
        mut deadline: Pin<&mut Sleep>,
    ) -> Result<(), Halt> {
        for sequence in [&mut plan.services, &mut plan.workers, &mut plan.jobs] {
            self.start_each(sequence, deadline.as_mut()).await?;
        }
        Ok(())
    }

    async fn start_each(
        &self,
        sequence: &mut Sequence,
        mut deadline: Pin<&mut Sleep>,
    ) -> Result<(), Halt> {
        while let Some(hooks) = sequence.waiting.pop_front() {
            if self.shutdown.is_cancelled() {
                return Err(Halt::Interrupted);
            }
            let token = self.shutdown.child_token();
            if let Some(action) = hooks.start {
                let cutoff = self.shutdown.run_until_cancelled(deadline.as_mut());
                let cutoff = cutoff
                    .map(|elapsed| elapsed.map_or(Outcome::Cancelled, |()| Outcome::TimedOut));
                match self
                    .supervisor
                    .act(
                        (hooks.bean, Operation::Start),
                        action,
                        token.clone(),
                        cutoff,
                    )
                    .await
                {
                    Ok(()) => {}
                    Err(failure) if failure.outcome == Outcome::Cancelled => {
                        return Err(Halt::Interrupted);
                    }
                    Err(failure) => return Err(Halt::Failed(failure)),
                }
            }
            sequence
                .started
                .extend(hooks.stop.map(|stop| (hooks.bean, stop)));
            // A hook that succeeded only in its grace period has to be stopped, but was too late.
            if token.is_cancelled() && !self.shutdown.is_cancelled() {
                let failure = Failure::new(hooks.bean, Operation::Start, Outcome::TimedOut, None);
                self.supervisor.logger.failure(&failure);
                return Err(Halt::Failed(failure));
            }
        }
        Ok(())
    }

    /// Calls the runner of a started application, and then stops it.
    pub(crate) async fn run_runner(
        self: &Arc<Self>,
        arguments: Vec<String>,
    ) -> Result<ExitCode, Error> {
        let this = Arc::clone(self);
        let task = self.supervisor.spawn(async move {
            let _running = this.running.lock().await;
            let result = this.call_runner(arguments).await;
            this.failed
                .fetch_or(matches!(result, Err(Error::Failed(_))), Ordering::Relaxed);
            this.begin_stop();
            result
        });
        let result = task.await.unwrap_or(Err(Error::Interrupted));
        let mut failures = self.stop().await;
        match result {
            // A service that failed is why the runner was cancelled, so it stays first.
            Err(Error::Failed(own)) => {
                let services = failures
                    .iter()
                    .take_while(|failure| {
                        matches!(
                            failure.operation,
                            Operation::Start | Operation::Run | Operation::Scheduled
                        )
                    })
                    .count();
                failures.splice(services..services, own);
                Err(Error::Failed(failures))
            }
            result => Error::unless_empty(failures).and(result),
        }
    }

    async fn call_runner(self: &Arc<Self>, arguments: Vec<String>) -> Result<ExitCode, Error> {
        if self.shutdown.is_cancelled() {
            return Err(Error::Interrupted);
        }
        let (bean, runner) = self
            .plan
            .lock()
            .await
            .runner
            .take()
            .ok_or(Error::NoRunner)?;
        let token = self.shutdown.child_token();
        let host = Host::new(Arc::clone(self), arguments, token.clone());
        let work = Box::pin(async move { runner(host).await });
        let cutoff = self.shutdown.cancelled().map(|()| Outcome::Cancelled);
        let supervisor = Arc::clone(&self.supervisor);
        let grace = async move |_| {
            supervisor
                .expired
                .run_until_cancelled(sleep(supervisor.timeouts.shutdown))
                .await;
            Outcome::TimedOut
        };
        let result = self
            .supervisor
            .supervise((bean, Operation::Run), &token, work, cutoff, grace)
            .await;
        result.map_err(|failure| Error::Failed(vec![failure]))
    }

    /// Shuts down because a service failed.
    pub(crate) fn fail(self: &Arc<Self>, failure: Failure) {
        if let Some(reported) = &mut *lock(&self.reported) {
            reported.push(failure);
        }
        self.begin_stop();
    }

    /// Stops after a start-up that failed or was interrupted, and says what went wrong.
    pub(crate) async fn roll_back(self: &Arc<Self>, failure: Option<Failure>) -> Error {
        self.failed.fetch_or(failure.is_some(), Ordering::Relaxed);
        let failures = failure.into_iter().chain(self.stop().await).collect();
        Error::unless_empty(failures)
            .err()
            .unwrap_or(Error::Interrupted)
    }

    pub(crate) async fn stop(self: &Arc<Self>) -> Vec<Failure> {
        self.begin_stop().wait().await.unwrap_or_else(|| {
            let cause = "the runtime that was stopping it has shut down".into();
            let application = super::Bean::named(self.supervisor.logger.application);
            vec![Failure::new(
                application,
                Operation::Stop,
                Outcome::Cancelled,
                Some(cause),
            )]
        })
    }

    /// Begins the one stop, unless it has begun.
    pub(crate) fn begin_stop(self: &Arc<Self>) -> Completion<Vec<Failure>> {
        let mut first = None;
        let stopped = self.stopped.get_or_init(|| {
            let (publish, stopped) = Completion::new();
            first = Some(publish);
            stopped
        });
        if let Some(publish) = first {
            let was_ready = self.state() == State::Running;
            let delay =
                Some(*lock(&self.shutdown_delay)).filter(|delay| was_ready && !delay.is_zero());
            self.advance(State::Stopping);
            self.supervisor.logger.info("stopping");
            if delay.is_none() {
                self.shutdown.cancel();
            }
            let this = Arc::clone(self);
            self.supervisor.spawn(async move {
                if let Some(delay) = delay {
                    let supervisor = &this.supervisor;
                    supervisor
                        .logger
                        .info(&format!("serving for another {delay:?}"));
                    supervisor.expired.run_until_cancelled(sleep(delay)).await;
                    this.shutdown.cancel();
                }
                publish(this.stop_within_deadline().await);
            });
        }
        stopped.clone()
    }

    async fn stop_within_deadline(&self) -> Vec<Failure> {
        drop(self.running.lock().await);
        let plan = take(&mut *self.plan.lock().await);
        let mut work = pin!(self.stop_in_reverse(plan));
        let stop_failures = match timeout(self.supervisor.timeouts.shutdown, &mut work).await {
            Ok(failures) => failures,
            Err(_) => {
                self.supervisor.expired.cancel();
                work.await
            }
        };
        let mut failures = lock(&self.reported).take().unwrap_or_default();
        failures.extend(stop_failures);
        let clean = failures.is_empty() && !self.failed.load(Ordering::Relaxed);
        self.advance(if clean { State::Stopped } else { State::Failed });
        self.supervisor.logger.info("stopped");
        failures
    }

    async fn stop_in_reverse(&self, plan: Plan) -> Vec<Failure> {
        let Plan {
            monitors,
            hooks,
            services,
            workers,
            jobs,
            drain,
            teardowns,
            runner,
        } = plan;
        // What will never run still holds beans, and their cleanups may wait for it to let go.
        drop((monitors.waiting, hooks.waiting, services.waiting, runner));
        drop((workers.waiting, jobs.waiting));
        let mut failures = Vec::new();
        let started = [services.started, workers.started, jobs.started];
        for (service, action) in started.into_iter().flatten().rev().chain(drain) {
            failures.extend(self.supervisor.drain(service, action).await.err());
        }
        failures.extend(self.scopes.close().await);
        for (bean, action) in hooks.started.into_iter().rev() {
            failures.extend(self.supervisor.stop(bean, action).await.err());
        }
        for teardown in teardowns.into_iter().rev() {
            match teardown {
                Teardown::Cleanup(bean, cleanup) => {
                    failures.extend(self.supervisor.clean_up(bean, cleanup).await.err())
                }
                Teardown::Instances(stores) => failures.extend(stores.close().await),
            }
        }
        for (monitor, action) in monitors.started.into_iter().rev() {
            failures.extend(self.supervisor.stop(monitor, action).await.err());
        }
        failures
    }
}

/// Begins the stop when the application, or the future that is building it, is dropped.
pub(crate) struct StopOnDrop(pub(crate) Arc<Coordinator>);

impl Drop for StopOnDrop {
    fn drop(&mut self) {
        self.0.begin_stop();
    }
}
