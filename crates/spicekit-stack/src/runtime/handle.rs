//! Cached resolution of one resource.

use std::{
    fmt,
    sync::{
        Arc, Mutex, Weak,
        atomic::{AtomicBool, Ordering},
    },
};

use super::{Address, ResourceError, ResourceStatus, lock, slot::Resolved};
use crate::Ref;

/// Gives the current handle of one resource. Keep this in a bean, and call [`get`](Self::get) for
/// each piece of work: what `get` returns is of no more use once the resource has restarted.
pub struct ResourceHandle<T>(Arc<Shared<T>>);

struct Shared<T> {
    address: Address,
    reference: Ref,
    /// Weak, so that a cache never keeps a dead resource's connection open.
    cached: Mutex<(Weak<T>, Arc<AtomicBool>)>,
}

impl<T: Send + Sync + 'static> ResourceHandle<T> {
    pub(super) fn new(address: Address, reference: Ref) -> Self {
        Self(Arc::new(Shared {
            address,
            reference,
            cached: Mutex::default(),
        }))
    }

    /// The current handle. While the resource starts or restarts, this waits for it, up to its
    /// `resolve_timeout`.
    pub async fn get(&self) -> Result<Arc<T>, ResourceError> {
        match self.cached() {
            Some(handle) => Ok(handle),
            None => Ok(self.remember(self.0.address.slot(self.reference())?.next().await?)),
        }
    }

    /// The current handle, if the resource is ready now.
    pub fn try_get(&self) -> Result<Arc<T>, ResourceError> {
        match self.cached() {
            Some(handle) => Ok(handle),
            None => Ok(self.remember(self.0.address.slot(self.reference())?.current()?)),
        }
    }

    /// The Ref that this resolves.
    pub fn reference(&self) -> &Ref {
        &self.0.reference
    }

    /// The resource's state.
    pub fn status(&self) -> Result<ResourceStatus, ResourceError> {
        self.0.address.status(self.reference())
    }

    /// See [`Address::kill`].
    pub fn kill(&self) -> Result<(), ResourceError> {
        self.0.address.kill(self.reference())
    }

    fn cached(&self) -> Option<Arc<T>> {
        let (handle, is_current) = &*lock(&self.0.cached);
        is_current
            .load(Ordering::Acquire)
            .then(|| handle.upgrade())?
    }

    fn remember(&self, (handle, is_current): Resolved<T>) -> Arc<T> {
        *lock(&self.0.cached) = (Arc::downgrade(&handle), is_current);
        handle
    }
}

impl<T> Clone for ResourceHandle<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<T> fmt::Debug for ResourceHandle<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_tuple("ResourceHandle")
            .field(&self.0.reference.id)
            .finish()
    }
}
