use std::{fmt, panic::AssertUnwindSafe, sync::Arc};

use futures_util::{FutureExt, future::BoxFuture};

use super::{EventObserver, PublishError, Publisher, observer::ObservedCall};
use crate::{
    Cause, Outcome,
    background::Drain,
    error::{chain, panic_message},
    log::{Level, Logger},
    wiring::Assembly,
};

type Listener<T> = dyn Fn(Arc<T>) -> BoxFuture<'static, Result<(), Cause>> + Send + Sync;

/// Collects the listeners of one type of event. [`Assembly::topic`] makes one.
pub struct Topic<T> {
    pub(super) name: &'static str,
    listeners: Vec<(&'static str, Box<Listener<T>>)>,
    observers: Vec<Arc<dyn EventObserver>>,
    pub(super) drain: Arc<Drain>,
    logger: Option<Logger>,
}

impl Assembly {
    /// Makes a topic, whose held events this application logs and drains.
    pub fn topic<T: Send + Sync + 'static>(&mut self, name: &'static str) -> Topic<T> {
        Topic {
            drain: self.drain(),
            logger: Some(self.coordinator.supervisor.logger.clone()),
            ..Topic::detached(name)
        }
    }
}

impl<T: Send + Sync + 'static> Topic<T> {
    pub(super) fn detached(name: &'static str) -> Self {
        Self {
            name,
            listeners: Vec::new(),
            observers: Vec::new(),
            drain: Arc::default(),
            logger: None,
        }
    }

    /// Adds observers.
    pub fn observers(&mut self, observers: Vec<Arc<dyn EventObserver>>) {
        self.observers.extend(observers);
    }

    /// Adds a listener, which is called after those before it.
    pub fn listen<B, F>(
        &mut self,
        name: &'static str,
        bean: Arc<B>,
        method: impl Fn(Arc<B>, Arc<T>) -> F + Send + Sync + 'static,
    ) where
        B: ?Sized + Send + Sync + 'static,
        F: Future<Output = Result<(), Cause>> + Send + 'static,
    {
        let listener: Box<Listener<T>> =
            Box::new(move |event| Box::pin(method(Arc::clone(&bean), event)));
        self.listeners.push((name, listener));
    }

    /// The handle that publishes to these listeners.
    pub fn publisher(self) -> Publisher<T> {
        Publisher(Arc::new(self))
    }

    pub(super) async fn deliver(&self, event: T) -> Result<(), PublishError> {
        let event = Arc::new(event);
        for (name, listener) in &self.listeners {
            let call = ObservedCall::begin(&self.observers, self.name, name);
            let work = AssertUnwindSafe(async { listener(Arc::clone(&event)).await });
            let (outcome, cause) = match work.catch_unwind().await {
                Ok(Ok(())) => {
                    call.end(Outcome::Succeeded);
                    continue;
                }
                Ok(Err(cause)) => (Outcome::Failed, cause),
                Err(payload) => (Outcome::Panicked, panic_message(payload)),
            };
            call.end(outcome);
            return Err(PublishError {
                topic: self.name,
                listener: name,
                outcome,
                cause,
            });
        }
        Ok(())
    }

    /// Delivers an event whose publisher can no longer be told of a failure.
    pub(super) async fn deliver_held(self: Arc<Self>, event: T) {
        let cause = match self.drain.enclose(self.deliver(event)).await {
            Some(Ok(())) => return,
            Some(Err(error)) => chain(&error),
            None => format!("the shutdown dropped the listeners of `{}`", self.name),
        };
        if let Some(logger) = &self.logger {
            let message = "an event failed after its transaction had committed";
            logger.write(Level::Error, message, &[("cause", &cause)]);
        }
    }
}

impl<T> fmt::Debug for Topic<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let listeners: Vec<_> = self.listeners.iter().map(|(name, _)| name).collect();
        formatter
            .debug_struct("Topic")
            .field("name", &self.name)
            .field("listeners", &listeners)
            .finish_non_exhaustive()
    }
}
