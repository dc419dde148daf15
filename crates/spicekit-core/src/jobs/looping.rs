//! What jobs and workers share: a method to call, and a service that runs their loop.

use std::sync::{Arc, Weak};

use futures_util::future::BoxFuture;
use tokio_util::{sync::CancellationToken, task::AbortOnDropHandle};

use crate::{
    Cause, Failure,
    lifecycle::{Bean, Coordinator, Hooks, Supervisor, service_hooks},
    settings::Setting,
    wiring::{Assembly, Service, ServiceContext},
};

type Call = dyn Fn(CancellationToken) -> BoxFuture<'static, Result<(), Cause>> + Send + Sync;

/// The method of a job or a worker.
pub(super) struct Method {
    /// It has the name of the job or worker, and the symbol and module of the bean that owns it.
    pub(super) bean: Bean,
    pub(super) supervisor: Arc<Supervisor>,
    pub(super) call: Box<Call>,
}

impl Assembly {
    /// Gives `None` if a setting has turned the method off.
    pub(super) fn method<T, F>(
        &mut self,
        name: &'static str,
        enabled: &Setting,
        owner: Arc<T>,
        method: impl Fn(Arc<T>, CancellationToken) -> F + Send + Sync + 'static,
    ) -> Option<Method>
    where
        T: ?Sized + Send + Sync + 'static,
        F: Future<Output = Result<(), Cause>> + Send + 'static,
    {
        let bean = self.part(name);
        let is_enabled = self.settings().get(enabled).unwrap_or_else(|error| {
            self.refuse(bean, error);
            false
        });
        is_enabled.then(|| Method {
            bean,
            supervisor: Arc::clone(&self.coordinator.supervisor),
            call: Box::new(move |token| Box::pin(method(Arc::clone(&owner), token))),
        })
    }

    /// Makes a service of a loop that returns when its token is cancelled, or with the failure
    /// that is to end the application.
    pub(super) fn looping<F>(
        &self,
        bean: Bean,
        body: impl FnOnce(CancellationToken) -> F + Send + 'static,
    ) -> Hooks
    where
        F: Future<Output = Result<(), Failure>> + Send + 'static,
    {
        let service = Looping {
            coordinator: Arc::downgrade(&self.coordinator),
            body: Some(Box::new(move |shutdown| Box::pin(body(shutdown)))),
            task: None,
        };
        Hooks {
            bean,
            ..service_hooks(&self.coordinator, bean.name, service)
        }
    }
}

type Body = dyn FnOnce(CancellationToken) -> BoxFuture<'static, Result<(), Failure>> + Send;

struct Looping {
    coordinator: Weak<Coordinator>,
    body: Option<Box<Body>>,
    task: Option<AbortOnDropHandle<()>>,
}

impl Service for Looping {
    async fn start(&mut self, context: ServiceContext) -> Result<(), Cause> {
        let coordinator = self.coordinator.clone();
        self.task = self.body.take().map(|body| {
            AbortOnDropHandle::new(tokio::spawn(async move {
                if let Err(failure) = body(context.cancellation()).await
                    && let Some(coordinator) = coordinator.upgrade()
                {
                    coordinator.supervisor.logger.failure(&failure);
                    coordinator.fail(failure);
                }
            }))
        });
        Ok(())
    }

    async fn stop(&mut self, deadline: CancellationToken) -> Result<(), Cause> {
        let Some(mut task) = self.task.take() else {
            return Ok(());
        };
        tokio::select! {
            biased;
            joined = &mut task => Ok(joined?),
            () = deadline.cancelled() => {
                // Its token was cancelled when the shutdown began, so it has had its grace.
                task.abort();
                task.await.map_err(|_| "it was still running, and was dropped".into())
            }
        }
    }
}
