use std::{fmt, process::ExitCode, sync::Arc};

use tokio::sync::OwnedMutexGuard;
use tokio_util::sync::CancellationToken;

use super::{Cause, Demand, Lifetime, Owner, Service, ServiceContext};
use crate::{
    Cleanup, Failure, Host, Lazy, Observer, Operation, Outcome, Provider, Readiness, Scopes,
    background::{Drain, Executor},
    handles::Instance,
    jobs::{Clock, LockSlot},
    lifecycle::{Action, Bean, Coordinator, Hooks, Plan, Step, Teardown, service_hooks},
    scopes::{Factory, Recipe, Registry, Role},
    settings::Settings,
};

/// Collects the hooks, cleanups and services of an application while it is constructed.
///
/// What is registered, and any failure, belongs to the bean of the last [`begin`](Self::begin).
pub struct Assembly {
    pub(crate) coordinator: Arc<Coordinator>,
    pub(crate) plan: OwnedMutexGuard<Plan>,
    settings: Settings,
    current: Bean,
    step: Option<Step>,
    /// Timing a step costs more than most constructors, so it is done only for an observer.
    is_observed: bool,
    /// The first registration that was not valid.
    refusal: Option<Failure>,
    pub(crate) clock: Clock,
    pub(crate) job_lock: LockSlot,
    pub(crate) drain: Option<Arc<Drain>>,
    pub(crate) executor: Option<Arc<Executor>>,
    #[cfg(feature = "cache")]
    pub(crate) cache_counts: std::sync::Mutex<Vec<Arc<super::CacheCounts>>>,
}

impl Assembly {
    pub(crate) async fn new(
        coordinator: &Arc<Coordinator>,
        settings: &Settings,
        clock: Clock,
    ) -> Self {
        Self {
            coordinator: Arc::clone(coordinator),
            plan: Arc::clone(&coordinator.plan).lock_owned().await,
            settings: settings.clone(),
            current: Bean::named(coordinator.supervisor.logger.application),
            step: None,
            is_observed: coordinator.supervisor.is_observed(),
            refusal: None,
            clock,
            job_lock: LockSlot::default(),
            drain: None,
            executor: None,
            #[cfg(feature = "cache")]
            cache_counts: Default::default(),
        }
    }

    /// Moves on to a bean, and says whether it has to be built.
    pub fn begin(
        &mut self,
        slot: &Demand,
        name: &'static str,
        symbol: &'static str,
        module: &'static str,
    ) -> bool {
        self.end(None);
        if !slot.is_needed() {
            return false;
        }
        self.current = Bean {
            name,
            symbol,
            module,
        };
        // Observers hear of a lazy or scoped bean when it is really built.
        if self.is_observed && !slot.deferred {
            self.step = Some(
                self.coordinator
                    .supervisor
                    .begin(self.current, Operation::Construct),
            );
        }
        true
    }

    /// Moves on to something that is not a bean, such as the router, so that its failure is not
    /// put down to the last bean.
    pub fn enter(&mut self, name: &'static str) {
        self.end(None);
        self.current = Bean::named(name);
    }

    #[cfg(feature = "cache")]
    pub(crate) fn application_name(&self) -> &'static str {
        self.coordinator.supervisor.logger.application
    }

    pub(crate) fn current(&self) -> Bean {
        self.current
    }

    /// A job, worker or task of the current bean.
    pub(crate) fn part(&self, name: &'static str) -> Bean {
        Bean {
            name,
            ..self.current
        }
    }

    /// Has the build fail when construction ends.
    pub(crate) fn refuse(&mut self, bean: Bean, cause: impl Into<Cause>) {
        let failure = Failure::new(
            bean,
            Operation::Construct,
            Outcome::Failed,
            Some(cause.into()),
        );
        self.refusal.get_or_insert(failure);
    }

    /// Says whether all that was registered is valid.
    pub(crate) fn finish(&mut self) -> Result<(), Failure> {
        self.end(None);
        if let Some(job) = self.job_lock.unserved() {
            self.refuse(job, "it is exclusive, and no bean is a `JobLock`");
        }
        self.refusal.take().map_or(Ok(()), Err)
    }

    pub(crate) fn end(&mut self, failure: Option<&Failure>) {
        if let Some(step) = self.step.take() {
            self.coordinator.supervisor.end(step, failure);
        }
    }

    /// Registers a cleanup.
    pub fn on_cleanup(&mut self, cleanup: Cleanup) {
        self.plan
            .teardowns
            .push(Teardown::Cleanup(self.current, cleanup));
    }

    /// Registers a start hook. Its token is cancelled if start-up times out, and on shutdown.
    pub fn on_start<T, F>(
        &mut self,
        bean: Arc<T>,
        hook: impl FnOnce(Arc<T>, CancellationToken) -> F + Send + 'static,
    ) where
        T: ?Sized + Send + Sync + 'static,
        F: Future<Output = Result<(), Cause>> + Send + 'static,
    {
        self.add_hook(
            Box::new(move |token| Box::pin(hook(bean, token))),
            |hooks| &mut hooks.start,
        );
    }

    /// Registers a stop hook, which runs if the bean started. Its token is cancelled when its time
    /// is over.
    pub fn on_stop<T, F>(
        &mut self,
        bean: Arc<T>,
        hook: impl FnOnce(Arc<T>, CancellationToken) -> F + Send + 'static,
    ) where
        T: ?Sized + Send + Sync + 'static,
        F: Future<Output = Result<(), Cause>> + Send + 'static,
    {
        self.add_hook(
            Box::new(move |token| Box::pin(hook(bean, token))),
            |hooks| &mut hooks.stop,
        );
    }

    fn add_hook(&mut self, action: Action, role: fn(&mut Hooks) -> &mut Option<Action>) {
        let waiting = &mut self.plan.hooks.waiting;
        if let Some(hooks) = waiting.back_mut()
            && hooks.bean == self.current
            && role(hooks).is_none()
        {
            *role(hooks) = Some(action);
        } else {
            let mut hooks = Hooks {
                bean: self.current,
                start: None,
                stop: None,
            };
            *role(&mut hooks) = Some(action);
            waiting.push_back(hooks);
        }
    }

    /// Registers the runner.
    pub fn runner<T, F>(
        &mut self,
        bean: Arc<T>,
        runner: impl FnOnce(Arc<T>, Host) -> F + Send + 'static,
    ) where
        T: ?Sized + Send + Sync + 'static,
        F: Future<Output = Result<ExitCode, Cause>> + Send + 'static,
    {
        self.plan.runner = Some((
            self.current,
            Box::new(move |host| Box::pin(runner(bean, host))),
        ));
    }

    /// Registers a service. Services start in the order of registration, and stop in reverse.
    pub fn service(&mut self, name: &'static str, service: impl Service) {
        let hooks = service_hooks(&self.coordinator, name, service);
        self.plan.services.waiting.push_back(hooks);
    }

    /// Registers a service that reports on the application, and so must not rely on its beans.
    /// It starts before the first start hook, and stops after the last cleanup.
    pub fn monitor(&mut self, name: &'static str, service: impl Service) {
        let hooks = service_hooks(&self.coordinator, name, service);
        self.plan.monitors.waiting.push_back(hooks);
    }

    /// Lets background work that a hook starts, and that a passive application has too, log and
    /// fail the application as a service can.
    pub fn service_context(&self, name: &'static str) -> ServiceContext {
        ServiceContext::new(&self.coordinator, name)
    }

    /// Makes a singleton that is built on first use. Its cleanups take this place in the order,
    /// whenever that use comes.
    pub fn lazy<T, I, F>(
        &mut self,
        inputs: I,
        constructor: impl Fn(I, Owner) -> F + Send + Sync + 'static,
    ) -> Lazy<T>
    where
        T: ?Sized + Send + Sync + 'static,
        I: Clone + Send + Sync + 'static,
        F: Future<Output = Result<Arc<T>, Cause>> + Send + 'static,
    {
        let (recipe, stores) = self.recipe(None, factory(inputs, constructor));
        Lazy::deferred(stores.open(Role::Single), recipe)
    }

    /// Makes a prototype, request or session bean. Prototypes that are still leased when the
    /// application stops are cleaned up at this place in the order.
    pub fn scoped<T, I, F>(
        &mut self,
        lifetime: Lifetime,
        inputs: I,
        constructor: impl Fn(I, Owner) -> F + Send + Sync + 'static,
    ) -> Provider<T>
    where
        T: ?Sized + Send + Sync + 'static,
        I: Clone + Send + Sync + 'static,
        F: Future<Output = Result<Arc<T>, Cause>> + Send + 'static,
    {
        Provider::scoped(self.recipe(Some(lifetime), factory(inputs, constructor)).0)
    }

    fn recipe(
        &mut self,
        lifetime: Option<Lifetime>,
        factory: Factory,
    ) -> (Arc<Recipe>, Arc<Registry>) {
        let stores = Registry::new(&self.coordinator.supervisor);
        self.plan
            .teardowns
            .push(Teardown::Instances(Arc::clone(&stores)));
        (
            Recipe::new(self.current, lifetime, factory, Arc::clone(&stores)),
            stores,
        )
    }

    /// Adds an observer, which sees the events from now on.
    pub fn observer(&mut self, observer: impl Observer) {
        self.end(None);
        self.is_observed = true;
        self.coordinator.supervisor.add_observer(Arc::new(observer));
    }

    /// Adds layers to the subscriber that the command installed. Call it at most once.
    #[cfg(feature = "logging")]
    pub fn tracing_layers(&mut self, layers: Vec<Arc<crate::TracingLayer>>) {
        self.end(None);
        crate::logging::JoinedLayers::join(&self.coordinator.supervisor.logger, &layers);
    }

    /// The application's settings.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Opens request scopes.
    pub fn scopes(&self) -> Scopes {
        self.coordinator.scopes.clone()
    }

    /// Watches the application's readiness.
    pub fn readiness(&self) -> Readiness {
        self.coordinator.readiness()
    }
}

impl Drop for Assembly {
    /// A step is still open only if the caller dropped the build half way.
    fn drop(&mut self) {
        self.end(Some(&Failure::new(
            self.current,
            Operation::Construct,
            Outcome::Cancelled,
            None,
        )));
    }
}

impl fmt::Debug for Assembly {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Assembly")
            .field("current", &self.current.name)
            .finish_non_exhaustive()
    }
}

fn factory<T, I, F>(
    inputs: I,
    constructor: impl Fn(I, Owner) -> F + Send + Sync + 'static,
) -> Factory
where
    T: ?Sized + Send + Sync + 'static,
    I: Clone + Send + Sync + 'static,
    F: Future<Output = Result<Arc<T>, Cause>> + Send + 'static,
{
    Box::new(move |owner| {
        let construction = constructor(inputs.clone(), owner);
        Box::pin(async move { Ok(Arc::new(construction.await?) as Instance) })
    })
}
