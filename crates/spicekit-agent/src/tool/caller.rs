//! On whose behalf a run acts.

use std::{any::Any, fmt, sync::Arc};

super::shared_name! {
    /// The user or service to whom a run belongs.
    Owner
}

/// A run's owner and typed context. The model can neither see nor set them.
#[derive(Clone)]
pub struct Caller {
    owner: Owner,
    context: Arc<dyn Any + Send + Sync>,
}

impl Caller {
    /// A caller with a context of the application's own type, such as a principal and a tenant.
    pub fn new<C: Send + Sync + 'static>(owner: Owner, context: C) -> Self {
        Self::from_arc(owner, Arc::new(context))
    }

    /// A caller whose context is already shared.
    pub fn from_arc(owner: Owner, context: Arc<dyn Any + Send + Sync>) -> Self {
        Self { owner, context }
    }

    /// Whose run it is.
    pub fn owner(&self) -> &Owner {
        &self.owner
    }

    /// The context, if it is a `C`.
    pub fn context<C: 'static>(&self) -> Option<&C> {
        self.context.downcast_ref()
    }
}

impl fmt::Debug for Caller {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Caller")
            .field("owner", &self.owner)
            .finish_non_exhaustive()
    }
}
