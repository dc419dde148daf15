//! A run's hold on one immutable plan.

use std::fmt;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::dispatch::contain_call;
use crate::{Definitions, Dispatcher};

crate::tool::shared_name! {
    /// Names one plan. A source never gives the same id to other definitions or behaviour.
    PlanId
}

type Release = Option<Box<dyn FnOnce() + Send>>;

/// A plan that its source keeps working until this is released or dropped.
pub struct ToolPlanLease {
    id: PlanId,
    dispatcher: Dispatcher,
    release: Mutex<Release>,
}

impl ToolPlanLease {
    /// `release` runs once. It must not block: count down, and leave any draining to a task.
    pub fn new(
        id: PlanId,
        dispatcher: Dispatcher,
        release: impl FnOnce() + Send + 'static,
    ) -> Self {
        Self {
            id,
            dispatcher,
            release: Mutex::new(Some(Box::new(release))),
        }
    }

    /// The plan that it holds.
    pub fn id(&self) -> &PlanId {
        &self.id
    }

    /// Runs the plan's tools. It must not be used after the release.
    pub fn dispatcher(&self) -> &Dispatcher {
        &self.dispatcher
    }

    /// The plan's tools.
    pub fn definitions(&self) -> Definitions {
        self.dispatcher.snapshot().clone()
    }

    /// Gives the plan back. A second call does nothing.
    pub fn release(&self) {
        let release = self.pending_release().take();
        if release.is_some_and(|release| contain_call(release).is_err()) {
            tracing::warn!(plan = ?self.id.as_str(), "the release of a tool plan panicked");
        }
    }

    /// Whether it has been given back.
    pub fn is_released(&self) -> bool {
        self.pending_release().is_none()
    }

    fn pending_release(&self) -> MutexGuard<'_, Release> {
        self.release.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for ToolPlanLease {
    fn drop(&mut self) {
        self.release();
    }
}

impl fmt::Debug for ToolPlanLease {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("ToolPlanLease")
            .field("id", &self.id)
            .field("is_released", &self.is_released())
            .finish_non_exhaustive()
    }
}
