use std::{
    fmt,
    sync::{Arc, Weak},
    time::Duration,
};

use tokio_util::sync::CancellationToken;

use super::{Action, Bean, Coordinator, Hooks, Operation, Outcome, Readiness};
use crate::{
    Cause, Failure,
    log::{Level, Logger},
};

/// Something that brings work to the beans, such as a listener or a scheduler.
///
/// Services start after every start hook and stop before any stop hook. A passive application
/// never starts them, nor does a runner that does not ask to serve.
pub trait Service: Send + 'static {
    /// Begins the work in the background, and returns once it is under way.
    fn start(&mut self, context: ServiceContext) -> impl Future<Output = Result<(), Cause>> + Send;

    /// Takes no more work, and finishes what it has. `deadline` is cancelled when the time for
    /// that is over, and one second later the future is dropped.
    fn stop(
        &mut self,
        deadline: CancellationToken,
    ) -> impl Future<Output = Result<(), Cause>> + Send;
}

/// What a [`Service`] can ask of its application.
#[derive(Clone)]
pub struct ServiceContext {
    name: &'static str,
    coordinator: Weak<Coordinator>,
    logger: Logger,
    readiness: Readiness,
    cancellation: CancellationToken,
}

impl ServiceContext {
    pub(crate) fn new(coordinator: &Arc<Coordinator>, name: &'static str) -> Self {
        Self {
            name,
            coordinator: Arc::downgrade(coordinator),
            logger: coordinator.supervisor.logger.clone(),
            readiness: coordinator.readiness(),
            cancellation: coordinator.shutdown.child_token(),
        }
    }

    /// Shuts the application down with this error.
    pub fn fail(&self, cause: impl Into<Cause>) {
        let failure = Failure::new(
            Bean::named(self.name),
            Operation::Run,
            Outcome::Failed,
            Some(cause.into()),
        );
        self.logger.failure(&failure);
        if let Some(coordinator) = self.coordinator.upgrade() {
            coordinator.fail(failure);
        }
    }

    /// Logs a line for the operator, such as the address being listened on.
    pub fn report(&self, message: impl fmt::Display) {
        self.logger.info(&message.to_string());
    }

    /// Logs an error that the service can carry on after.
    pub fn report_error(&self, message: impl fmt::Display) {
        self.logger.write(
            Level::Error,
            &message.to_string(),
            &[("service", self.name)],
        );
    }

    /// Has a running application carry on for `delay` after its readiness turns off, so that a
    /// load balancer can notice. The shutdown timeout begins after it. The longest delay counts.
    pub fn delay_shutdown(&self, delay: Duration) {
        if let Some(coordinator) = self.coordinator.upgrade() {
            coordinator.delay_shutdown(delay);
        }
    }

    /// Watches the application's readiness.
    pub fn readiness(&self) -> Readiness {
        self.readiness.clone()
    }

    /// Cancelled when start-up is cut short or the shutdown begins, ahead of [`Service::stop`].
    pub fn cancellation(&self) -> CancellationToken {
        self.cancellation.clone()
    }
}

impl fmt::Debug for ServiceContext {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("ServiceContext")
            .field("name", &self.name)
            .finish_non_exhaustive()
    }
}

pub(crate) fn service_hooks(
    coordinator: &Arc<Coordinator>,
    name: &'static str,
    service: impl Service,
) -> Hooks {
    let context = ServiceContext::new(coordinator, name);
    let starting = Arc::new(tokio::sync::Mutex::new(service));
    let stopping = Arc::clone(&starting);
    let start: Action = Box::new(move |cancellation| {
        let context = ServiceContext {
            cancellation,
            ..context
        };
        Box::pin(async move { starting.lock().await.start(context).await })
    });
    let stop: Action = Box::new(move |deadline| {
        Box::pin(async move { stopping.lock().await.stop(deadline).await })
    });
    Hooks {
        bean: Bean::named(name),
        start: Some(start),
        stop: Some(stop),
    }
}
