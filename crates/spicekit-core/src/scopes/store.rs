//! Owns instances that were built on use, and their cleanups.
//!
//! Each attempt to build runs as a task of its own and publishes its result, so callers can come
//! and go without starting it twice or cutting it short. An attempt hands its cleanups to the
//! store when it succeeds. A dependency succeeds before its consumer, so running them backwards
//! cleans consumers up first. Closing cancels the attempts under way and waits for them before it
//! takes the cleanups, so none is missed.

use std::{
    collections::BTreeMap,
    mem::take,
    panic::AssertUnwindSafe,
    sync::{Arc, Mutex},
};

use futures_util::{FutureExt, future::join_all};
use tokio_util::sync::CancellationToken;

use super::{Owner, Recipe, Registry, sessions::SessionLink};
use crate::{
    BeanError, Cleanup, Error, Failure, Operation, Outcome,
    handles::Instance,
    lifecycle::Bean,
    synchronization::{Completion, in_current_span, lock},
};

pub(crate) enum Role {
    /// Holds a lazy singleton, or the prototype of one lease.
    Single,
    Request(Option<SessionLink>),
    Session,
}

pub(crate) struct Store {
    pub(super) role: Role,
    registry: Arc<Registry>,
    number: u64,
    closing: CancellationToken,
    contents: Mutex<Contents>,
}

type Attempt = Completion<Result<Instance, BeanError>>;

#[derive(Default)]
struct Contents {
    attempts: BTreeMap<u64, Attempt>,
    cleanups: Vec<(Bean, Cleanup)>,
    closed: Option<Completion<Vec<Failure>>>,
}

impl Store {
    pub(super) fn new(registry: Arc<Registry>, number: u64, role: Role) -> Self {
        Self {
            role,
            registry,
            number,
            closing: CancellationToken::new(),
            contents: Mutex::default(),
        }
    }

    /// The store's instance of a bean, built now if it has none.
    pub(crate) async fn instance(
        self: &Arc<Self>,
        recipe: &Arc<Recipe>,
        request: Option<&Arc<Store>>,
    ) -> Result<Instance, BeanError> {
        let attempt = self.attempt(recipe, request)?;
        match attempt.peek() {
            Some(result) => result,
            None => attempt.wait().await.unwrap_or(Err(BeanError::Stopped {
                bean: recipe.bean.name,
            })),
        }
    }

    fn attempt(
        self: &Arc<Self>,
        recipe: &Arc<Recipe>,
        request: Option<&Arc<Store>>,
    ) -> Result<Attempt, BeanError> {
        let key = recipe.key();
        let mut contents = lock(&self.contents);
        if contents.closed.is_some() {
            drop(contents);
            return Err(self.unavailable(recipe.bean.name));
        }
        if let Some(attempt) = contents.attempts.get(&key)
            && (attempt.is_pending() || matches!(attempt.peek(), Some(Ok(_))))
        {
            return Ok(attempt.clone());
        }
        let (publish, attempt) = Completion::new();
        contents.attempts.insert(key, attempt.clone());
        drop(contents);
        let build = Arc::clone(self).build(Arc::clone(recipe), request.cloned());
        self.registry
            .supervisor
            .spawn(in_current_span(async move { publish(build.await) }));
        Ok(attempt)
    }

    async fn build(
        self: Arc<Self>,
        recipe: Arc<Recipe>,
        request: Option<Arc<Store>>,
    ) -> Result<Instance, BeanError> {
        let (bean, operation) = (recipe.bean, Operation::Construct);
        let registered = Arc::new(Mutex::new(Vec::new()));
        let owner = Owner {
            home: Arc::clone(&self),
            request,
            cleanups: Arc::clone(&registered),
        };
        let step = self.registry.supervisor.begin(bean, operation);
        let constructor = AssertUnwindSafe(async { (recipe.factory)(owner).await }).catch_unwind();
        let result = match self.closing.run_until_cancelled(constructor).await {
            Some(Ok(Ok(instance))) => Ok(instance),
            Some(Ok(Err(cause))) => {
                Err(Failure::new(bean, operation, Outcome::Failed, Some(cause)))
            }
            Some(Err(payload)) => Err(Failure::panicked(bean, operation, payload)),
            None => Err(Failure::new(bean, operation, Outcome::Cancelled, None)),
        };
        self.registry.supervisor.end(step, result.as_ref().err());

        let cleanups: Vec<_> = lock(&registered)
            .drain(..)
            .map(|cleanup| (bean, cleanup))
            .collect();
        match result {
            Err(failure) if failure.outcome != Outcome::Cancelled => {
                // The caller needs the constructor's failure. Those of the cleanups are in the log.
                self.clean_up(cleanups).await;
                Err(BeanError::Construction(Box::new(failure)))
            }
            result => {
                lock(&self.contents).cleanups.extend(cleanups);
                result.map_err(|_| self.unavailable(bean.name))
            }
        }
    }

    /// The store of this request's session.
    pub(super) fn session(&self, bean: &'static str) -> Result<Arc<Store>, BeanError> {
        match &self.role {
            _ if self.closing.is_cancelled() => Err(self.unavailable(bean)),
            Role::Request(Some(link)) => link.store(bean),
            _ => Err(BeanError::NoSessionKey { bean }),
        }
    }

    fn unavailable(&self, bean: &'static str) -> BeanError {
        if self.registry.is_closed() {
            BeanError::Stopped { bean }
        } else {
            BeanError::ScopeClosed { bean }
        }
    }

    /// Begins to close, unless it already has. Closing goes on whether or not anyone waits.
    pub(super) fn close(self: &Arc<Self>) -> Completion<Vec<Failure>> {
        let mut contents = lock(&self.contents);
        if let Some(closed) = &contents.closed {
            return closed.clone();
        }
        let (publish, closed) = Completion::new();
        contents.closed = Some(closed.clone());
        let attempts = take(&mut contents.attempts);
        // Cleanups are counted second, since an attempt adds its own before it stops being pending.
        let idle = !attempts.values().any(Attempt::is_pending) && contents.cleanups.is_empty();
        drop(contents);
        self.closing.cancel();

        let store = Arc::clone(self);
        let mut work = async move { publish(store.empty(attempts).await) }.boxed();
        // Most requests leave nothing to clean up, and should not pay for a task.
        if !idle || (&mut work).now_or_never().is_none() {
            self.registry.supervisor.spawn(in_current_span(work));
        }
        closed
    }

    async fn empty(&self, attempts: BTreeMap<u64, Attempt>) -> Vec<Failure> {
        if attempts.values().any(Attempt::is_pending) {
            // Only a constructor that blocks its thread can outlast its cancellation.
            tokio::select! {
                _ = join_all(attempts.values().cloned().map(Attempt::wait)) => {}
                _ = self.registry.supervisor.overdue() => {}
            }
        }
        let cleanups = take(&mut lock(&self.contents).cleanups);
        let mut failures = self.clean_up(cleanups).await;
        self.registry.forget(self.number);
        if let Role::Request(Some(link)) = &self.role
            && let Some(ended) = link.release()
        {
            failures.extend(ended.close().wait().await.unwrap_or_default());
        }
        failures
    }

    async fn clean_up(&self, cleanups: Vec<(Bean, Cleanup)>) -> Vec<Failure> {
        let mut failures = Vec::new();
        for (bean, cleanup) in cleanups.into_iter().rev() {
            failures.extend(self.registry.supervisor.clean_up(bean, cleanup).await.err());
        }
        failures
    }
}

/// Owns a store, and closes it when dropped.
pub(crate) struct Tenure(pub(super) Arc<Store>);

impl Tenure {
    pub(crate) async fn end(&self) -> Result<(), Error> {
        Error::unless_empty(self.0.close().wait().await.unwrap_or_default())
    }
}

impl Drop for Tenure {
    fn drop(&mut self) {
        self.0.close();
    }
}
