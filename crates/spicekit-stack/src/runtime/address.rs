//! Where a runtime can be found.

use std::{
    fmt,
    sync::{
        Arc, Mutex, OnceLock, Weak,
        atomic::{AtomicBool, Ordering},
    },
};

use super::{
    ResourceError, ResourceHandle, ResourceStatus, Runtime, RuntimeError, lock, slot::Slot,
};
use crate::{Definition, Ref, RefKind};

/// A place that one [`Runtime`] at a time runs at. Clones are the same place, and it outlives the
/// runtime, so whoever holds it reaches the replacement after a restart. There is no global one.
#[derive(Clone, Default)]
pub struct Address {
    attached: Arc<Mutex<Option<Arc<Attachment>>>>,
    /// Where an application's hooks look for the runtime that they start and stop. It is weak
    /// because that runtime's resources may hold this address.
    pub(super) hosted: Weak<OnceLock<Runtime>>,
}

/// What one start of a runtime shows of itself. It stays after the stop, for its statuses.
pub(super) struct Attachment {
    pub(super) definition: Arc<Definition>,
    pub(super) slots: Vec<Arc<Slot>>,
    pub(super) is_running: AtomicBool,
}

impl Address {
    /// An address with no runtime behind it.
    pub fn new() -> Self {
        Self::default()
    }

    /// The handle that a resource has published. While the resource starts or restarts, this
    /// waits for it, up to its `resolve_timeout`.
    pub async fn resolve<T: Send + Sync + 'static>(
        &self,
        reference: &Ref,
    ) -> Result<Arc<T>, ResourceError> {
        Ok(self.slot(reference)?.next().await?.0)
    }

    /// Resolves a Ref again and again, from a cache while the resource stays the same.
    pub fn handle<T: Send + Sync + 'static>(&self, reference: Ref) -> ResourceHandle<T> {
        ResourceHandle::new(self.clone(), reference)
    }

    /// Ends a ready resource as a crash would, by dropping its future. It is restarted, and that
    /// counts against its restarts.
    pub fn kill(&self, reference: &Ref) -> Result<(), ResourceError> {
        self.slot(reference)?.kill()
    }

    /// The state of one resource.
    pub fn status(&self, reference: &Ref) -> Result<ResourceStatus, ResourceError> {
        Ok(self.slot(reference)?.status())
    }

    /// The state of every resource, in starting order. Empty until a runtime has started.
    pub fn statuses(&self) -> Vec<ResourceStatus> {
        let attached = lock(&self.attached).clone();
        attached
            .iter()
            .flat_map(|attached| &attached.slots)
            .map(|slot| slot.status())
            .collect()
    }

    pub(super) fn attach(&self, attachment: &Arc<Attachment>) -> Result<(), RuntimeError> {
        let mut attached = lock(&self.attached);
        if attached
            .as_ref()
            .is_some_and(|other| other.is_running.load(Ordering::Acquire))
        {
            return Err(RuntimeError::AddressInUse);
        }
        *attached = Some(Arc::clone(attachment));
        Ok(())
    }

    pub(super) fn slot(&self, reference: &Ref) -> Result<Arc<Slot>, ResourceError> {
        let attached = lock(&self.attached)
            .clone()
            .ok_or(ResourceError::NoRuntime)?;
        attached.definition.verify(reference)?;
        let is_named =
            |slot: &&Arc<Slot>| reference.kind == RefKind::Resource && slot.id == reference.id;
        let slot = attached.slots.iter().find(is_named).cloned();
        slot.ok_or_else(|| ResourceError::NotAResource {
            reference: reference.to_string(),
        })
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let statuses = self.statuses();
        formatter.write_str("Address ")?;
        formatter
            .debug_map()
            .entries(statuses.iter().map(|it| (&it.resource, it.status)))
            .finish()
    }
}
