use std::{fmt, future::pending, panic::AssertUnwindSafe, sync::Arc, time::SystemTime};

use futures_util::FutureExt;
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use crate::{
    Application, Error, Failure, Observer, Operation, Outcome, Scopes,
    jobs::Clock,
    lifecycle::{Coordinator, StopOnDrop, Supervisor},
    log::{Level, Log, Logger},
    settings::{Settings, Sources},
    wiring::{
        Assembly, Wiring, built_in,
        erasure::{Description, Erased, Steps},
    },
};

/// Builds an [`Application`] from what it is given. It reads no variable or file by itself.
#[must_use = "call `build` to construct the application"]
pub struct ApplicationBuilder<W> {
    components: Box<W>,
    pub(crate) description: Description,
    pub(crate) sources: Sources,
    pub(crate) observers: Vec<Arc<dyn Observer>>,
    passive: bool,
    time: Option<SystemTime>,
    pub(crate) logger: Logger,
}

impl<W: Wiring> ApplicationBuilder<W> {
    pub(crate) fn new() -> Self {
        Self {
            components: Box::default(),
            description: Description::of::<W>(),
            sources: Sources::default(),
            observers: Vec::new(),
            passive: false,
            time: None,
            logger: Logger::silent(W::NAME),
        }
    }

    /// Gives one setting a value, written as it would be in a variable. A later value wins.
    pub fn set(mut self, key: impl Into<String>, value: impl ToString) -> Self {
        self.sources = self.sources.with(key, value);
        self
    }

    /// Layers sources of settings over those given so far.
    pub fn settings(mut self, sources: Sources) -> Self {
        self.sources = self.sources.then(sources);
        self
    }

    /// Replaces beans, by calling [`Slot::set`](crate::Slot::set) on their slots.
    pub fn overrides(mut self, replace: impl FnOnce(&mut W)) -> Self {
        replace(&mut self.components);
        self
    }

    /// Adds an observer, which sees every event from the first constructor on.
    pub fn observer(mut self, observer: impl Observer) -> Self {
        self.observers.push(Arc::new(observer));
        self
    }

    /// Sends the run time's log records here.
    pub fn log(mut self, log: impl Log) -> Self {
        self.logger.log = Some(Arc::new(log));
        self
    }

    /// Makes starting run only the hooks: no listener, worker or scheduled job.
    pub fn passive(mut self) -> Self {
        self.passive = true;
        self
    }

    /// Has cron jobs take this for the time at which the application is built, in place of the
    /// system's clock. It then moves on with tokio's time, which a test can pause.
    pub fn time(mut self, time: SystemTime) -> Self {
        self.time = Some(time);
        self
    }

    /// Checks the settings and constructs the beans. If a constructor fails, those before it are
    /// cleaned up before this returns.
    ///
    /// # Panics
    ///
    /// Outside a tokio runtime that has its timers enabled.
    pub async fn build(self) -> Result<Application<W>, Error> {
        let force = CancellationToken::new();
        let (lifecycle, components, http, settings) = self.build_until(pending(), &force).await?;
        Ok(Application {
            lifecycle,
            components,
            http,
            settings,
        })
    }

    pub(crate) fn erase(self) -> ApplicationBuilder<Erased> {
        ApplicationBuilder {
            components: Box::new(Erased::new(self.components)),
            description: self.description,
            sources: self.sources,
            observers: self.observers,
            passive: self.passive,
            time: self.time,
            logger: self.logger,
        }
    }
}

impl<W> ApplicationBuilder<W> {
    /// Gives up when `shutdown` resolves. `force` ends the time to drain, whenever that comes.
    pub(crate) async fn build_until(
        self,
        shutdown: impl Future<Output = ()>,
        force: &CancellationToken,
    ) -> Result<(StopOnDrop, Box<W>, W::Output, Settings), Error>
    where
        W: Steps,
    {
        let Self {
            mut components,
            description,
            sources,
            observers,
            passive,
            time,
            logger,
        } = self;
        let settings = Settings::resolve(description.settings, &sources);
        let mut binder = settings.binder();
        components.demand_and_bind(&mut binder);
        binder.finish()?;
        let (timeouts, limits) = built_in::read(&settings)?;

        let supervisor = Supervisor::new(timeouts, logger, observers, force);
        let scopes = Scopes::new(&supervisor, limits);
        let lifecycle = StopOnDrop(Coordinator::new(supervisor, scopes, passive));
        let clock = time.map_or(Clock::System, |time| Clock::Set(time, Instant::now()));
        let mut assembly = Assembly::new(&lifecycle.0, &settings, clock).await;
        let deadline = sleep(timeouts.startup);
        let construction =
            AssertUnwindSafe(Box::pin(components.assemble(&mut assembly))).catch_unwind();
        let ending = tokio::select! {
            biased;
            () = shutdown => Err(Outcome::Cancelled),
            result = construction => Ok(result),
            () = deadline => Err(Outcome::TimedOut),
        };
        let (bean, operation) = (assembly.current(), Operation::Construct);
        let result = match ending {
            Ok(Ok(Ok(http))) => assembly.finish().map(|()| http),
            Ok(Ok(Err(cause))) => Err(Failure::new(bean, operation, Outcome::Failed, Some(cause))),
            Ok(Err(payload)) => Err(Failure::panicked(bean, operation, payload)),
            Err(outcome) => Err(Failure::new(bean, operation, outcome, None)),
        };
        assembly.end(result.as_ref().err());
        drop(assembly);
        let logger = &lifecycle.0.supervisor.logger;
        match result {
            Ok(http) => {
                logger.write(
                    Level::Info,
                    "constructed",
                    &[("version", description.version)],
                );
                Ok((lifecycle, components, http, settings))
            }
            Err(failure) if failure.outcome == Outcome::Cancelled => {
                Err(lifecycle.0.roll_back(None).await)
            }
            Err(failure) => {
                logger.failure(&failure);
                Err(lifecycle.0.roll_back(Some(failure)).await)
            }
        }
    }
}

impl<W> fmt::Debug for ApplicationBuilder<W> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("ApplicationBuilder")
            .field("sources", &self.sources)
            .field("passive", &self.passive)
            .finish_non_exhaustive()
    }
}
