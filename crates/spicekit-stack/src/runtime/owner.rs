//! Starts and stops the resources of one Stack.

use std::{
    collections::BTreeMap,
    fmt,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use spicekit_core::CancellationToken;
use tokio::sync::{Mutex, watch};
use tokio_util::task::AbortOnDropHandle;

use super::{
    Address, Event, Exit, Resource, RuntimeError, Status,
    address::Attachment,
    slot::Slot,
    supervisor::{Observer, supervise},
};
use crate::{Definition, RefKind};

/// Runs the resources of one Stack. An application owns one for each of its Stacks; a test or
/// another host builds its own. Dropping the last clone ends the resources at once.
///
/// ```
/// use std::sync::Arc;
///
/// use spicekit_stack::{Package, RefKind, Resource, ResourceContext, Running, Runtime, conformance};
///
/// struct Greeting;
///
/// impl Resource for Greeting {
///     fn run(&self, context: ResourceContext) -> Running<'_> {
///         Box::pin(async move {
///             context.publish(String::from("hello"));
///             context.cancelled().await;
///             Ok(())
///         })
///     }
/// }
///
/// # #[tokio::main(flavor = "current_thread", start_paused = true)]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let package = Package { id: "demo", version: "1.0.0", resources: &["greeting"], ..Package::DEFAULT };
/// let stack = conformance([package])?;
/// let reference = stack.resolve(RefKind::Resource, "greeting")?;
/// let runtime = Runtime::builder(stack).resource("greeting", Arc::new(Greeting)).build()?;
/// runtime.start().await?;
///
/// let greeting = runtime.address().handle::<String>(reference);
/// let first = greeting.get().await?;
/// greeting.kill()?;
/// assert!(!Arc::ptr_eq(&first, &greeting.get().await?));
/// runtime.stop().await?;
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
pub struct Runtime(Arc<Shared>);

struct Shared {
    definition: Arc<Definition>,
    address: Address,
    resources: Vec<(String, Arc<dyn Resource>)>,
    observer: Observer,
    failure: watch::Sender<Option<RuntimeError>>,
    started: Mutex<Option<Started>>,
}

/// The supervisors of one start, in starting order.
struct Started {
    attachment: Arc<Attachment>,
    supervisors: Vec<(
        Arc<Slot>,
        CancellationToken,
        AbortOnDropHandle<Option<Exit>>,
    )>,
}

/// Collects the resources of a [`Runtime`].
#[must_use]
pub struct RuntimeBuilder {
    definition: Arc<Definition>,
    address: Address,
    resources: BTreeMap<String, Arc<dyn Resource>>,
    observers: Vec<Observer>,
}

impl RuntimeBuilder {
    /// Runs at this address instead of a new one.
    pub fn address(mut self, address: &Address) -> Self {
        self.address = address.clone();
        self
    }

    /// Gives what runs as the resource with this id, in place of any given before.
    pub fn resource(mut self, id: impl Into<String>, resource: Arc<dyn Resource>) -> Self {
        self.resources.insert(id.into(), resource);
        self
    }

    /// Calls a function for each restart, recovery and final failure. It should return quickly.
    pub fn observer(mut self, observer: impl Fn(&Event) + Send + Sync + 'static) -> Self {
        self.observers.push(Arc::new(observer));
        self
    }

    /// Checks that the resources are those that the manifests list. Nothing starts.
    pub fn build(self) -> Result<Runtime, RuntimeError> {
        let Self {
            definition,
            address,
            resources: mut given,
            observers,
        } = self;
        for id in given.keys() {
            definition.resolve(RefKind::Resource, id)?;
        }
        let mut resources = Vec::new();
        for installation in &definition.installations {
            for id in &installation.resources {
                resources.push(
                    given
                        .remove_entry(id)
                        .ok_or_else(|| RuntimeError::Missing {
                            package: installation.id.clone(),
                            resource: id.clone(),
                        })?,
                );
            }
        }
        let failure = watch::Sender::new(None);
        let first_failure = failure.clone();
        let observer = Arc::new(move |event: &Event| {
            if let Event::GaveUp(error) = event {
                first_failure.send_modify(|first| {
                    first.get_or_insert_with(|| error.clone());
                });
            }
            for observer in &observers {
                // An observer that panics must not take the supervisor with it.
                let _ = catch_unwind(AssertUnwindSafe(|| observer(event)));
            }
        });
        let started = Mutex::default();
        Ok(Runtime(Arc::new(Shared {
            definition,
            address,
            resources,
            observer,
            failure,
            started,
        })))
    }
}

impl Runtime {
    /// Begins a runtime for a Stack.
    pub fn builder(definition: impl Into<Arc<Definition>>) -> RuntimeBuilder {
        RuntimeBuilder {
            definition: definition.into(),
            address: Address::new(),
            resources: BTreeMap::new(),
            observers: Vec::new(),
        }
    }

    /// The Stack whose resources it runs.
    pub fn definition(&self) -> &Definition {
        &self.0.definition
    }

    /// Where its resources are resolved, inspected and killed.
    pub fn address(&self) -> &Address {
        &self.0.address
    }

    /// Starts the resources in dependency order, each when the one before is ready. If one fails,
    /// those before it are stopped. A runtime that was stopped can be started again.
    pub async fn start(&self) -> Result<(), RuntimeError> {
        self.start_until(&CancellationToken::new()).await
    }

    /// A cancelled start succeeds with what has begun, so that the stop which follows ends it in
    /// order. A cancelled hook has too little time to do that itself.
    pub(super) async fn start_until(
        &self,
        cancellation: &CancellationToken,
    ) -> Result<(), RuntimeError> {
        let Shared {
            definition,
            address,
            resources,
            observer,
            failure,
            started,
        } = &*self.0;
        let mut current = started.lock().await;
        let slots = resources
            .iter()
            .map(|(id, resource)| Slot::new(id.clone(), resource.supervision()));
        let attachment = Arc::new(Attachment {
            definition: Arc::clone(definition),
            slots: slots.map(Arc::new).collect(),
            is_running: AtomicBool::new(true),
        });
        address.attach(&attachment)?;
        failure.send_replace(None);
        let mut started = Started {
            attachment: Arc::clone(&attachment),
            supervisors: Vec::new(),
        };
        for (slot, (_, resource)) in attachment.slots.iter().zip(resources) {
            let stop = CancellationToken::new();
            let task = supervise(
                Arc::clone(resource),
                Arc::clone(slot),
                stop.clone(),
                Arc::clone(observer),
            );
            started.supervisors.push((
                Arc::clone(slot),
                stop,
                AbortOnDropHandle::new(tokio::spawn(task)),
            ));
            let ready = slot.left(&[Status::Starting]);
            if cancellation.run_until_cancelled(ready).await.is_none() {
                break;
            }
            let state = slot.status();
            if let (Status::Failed, Some(exit)) = (state.status, state.last_exit) {
                // The caller needs the cause, not how the rollback went.
                let _ = started.stop().await;
                return Err(RuntimeError::Start {
                    resource: state.resource,
                    exit,
                });
            }
        }
        *current = Some(started);
        Ok(())
    }

    /// Stops the resources in reverse order, each when the one after it has ended. It does nothing
    /// if they are not running.
    pub async fn stop(&self) -> Result<(), RuntimeError> {
        let mut current = self.0.started.lock().await;
        match current.take() {
            Some(started) => started.stop().await,
            None => Ok(()),
        }
    }

    /// Waits until a resource has used up its restarts. The others run on until [`stop`](Self::stop).
    pub async fn failed(&self) -> RuntimeError {
        let mut failure = self.0.failure.subscribe();
        loop {
            if let Some(error) = failure.borrow_and_update().clone() {
                return error;
            }
            // The sender is this runtime's own, so it outlives the wait.
            let _ = failure.changed().await;
        }
    }
}

impl Started {
    async fn stop(mut self) -> Result<(), RuntimeError> {
        let mut unclean = Vec::new();
        while let Some((slot, stop, supervisor)) = self.supervisors.pop() {
            slot.stop();
            stop.cancel();
            let exit = supervisor.await.unwrap_or(Some(Exit::Panicked));
            unclean.extend(exit.map(|exit| (slot.id.clone(), exit)));
        }
        match unclean.is_empty() {
            true => Ok(()),
            false => Err(RuntimeError::Stop(unclean)),
        }
    }
}

impl Drop for Started {
    fn drop(&mut self) {
        self.attachment
            .slots
            .iter()
            .rev()
            .for_each(|slot| slot.stop());
        self.attachment.is_running.store(false, Ordering::Release);
    }
}

impl fmt::Debug for Runtime {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Runtime")
            .field("stack", &self.0.definition.id)
            .field("address", &self.0.address)
            .finish_non_exhaustive()
    }
}

impl fmt::Debug for RuntimeBuilder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("RuntimeBuilder")
            .field("stack", &self.definition.id)
            .field("resources", &self.resources.keys())
            .finish_non_exhaustive()
    }
}
