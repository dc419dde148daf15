//! Where plans come from.

use futures_util::future::BoxFuture;
use spicekit_core::Cause;

use super::{PlanId, ToolPlanLease};
use crate::Dispatcher;
use crate::dispatch::contain;

/// Offers tools that may change between runs, but never during one.
pub trait ToolPlanSource: Send + Sync + 'static {
    /// Leases the current plan for a new run, or the plan `exact` for one that resumes.
    fn lease<'a>(
        &'a self,
        exact: Option<&'a PlanId>,
    ) -> BoxFuture<'a, Result<ToolPlanLease, PlanError>>;
}

/// No plan could be leased.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PlanError {
    /// The source does not have the plan that was asked for.
    #[error("the tool plan `{0}` is no longer available")]
    Unavailable(PlanId),
    /// The source failed.
    #[error("the source of tool plans failed")]
    Source(#[source] Cause),
    /// The source panicked.
    #[error("the source of tool plans panicked")]
    Panicked,
    /// The source leased another plan than the one that was asked for.
    #[error("the tool plan `{wanted}` was asked for, but the source leased `{leased}`")]
    #[non_exhaustive]
    WrongPlan {
        /// What was asked for.
        wanted: PlanId,
        /// What came, and has been released.
        leased: PlanId,
    },
    /// The lease has an empty id, or was already released.
    #[error("the source of tool plans gave a lease that is already released or has no id")]
    InvalidLease,
}

/// Leases from `source` and checks the answer. A lease that is refused is released.
pub async fn lease_plan(
    source: &dyn ToolPlanSource,
    exact: Option<&PlanId>,
) -> Result<ToolPlanLease, PlanError> {
    let leasing = contain(|| source.lease(exact));
    let lease = leasing.await.map_err(|_| PlanError::Panicked)??;
    match exact {
        _ if lease.is_released() || lease.id().as_str().is_empty() => Err(PlanError::InvalidLease),
        Some(wanted) if wanted != lease.id() => Err(PlanError::WrongPlan {
            wanted: wanted.clone(),
            leased: lease.id().clone(),
        }),
        _ => Ok(lease),
    }
}

/// The one plan of a compiled dispatcher.
#[derive(Clone, Debug)]
pub struct StaticToolPlanSource {
    id: PlanId,
    dispatcher: Dispatcher,
}

impl StaticToolPlanSource {
    /// The id is a digest of the definitions, so it outlives a restart but no change to them.
    pub fn new(dispatcher: Dispatcher) -> Self {
        let id = format!("static-{}", dispatcher.snapshot().fingerprint()).into();
        Self { id, dispatcher }
    }

    /// Adds to the id, for when the tools' behaviour changes and their definitions do not.
    #[must_use]
    pub fn with_revision(mut self, revision: &str) -> Self {
        self.id = format!("{}-{revision}", self.id).into();
        self
    }

    /// The id of its plan.
    pub fn id(&self) -> &PlanId {
        &self.id
    }
}

impl ToolPlanSource for StaticToolPlanSource {
    fn lease<'a>(
        &'a self,
        exact: Option<&'a PlanId>,
    ) -> BoxFuture<'a, Result<ToolPlanLease, PlanError>> {
        Box::pin(async move {
            match exact {
                Some(wanted) if *wanted != self.id => Err(PlanError::Unavailable(wanted.clone())),
                _ => Ok(ToolPlanLease::new(
                    self.id.clone(),
                    self.dispatcher.clone(),
                    || {},
                )),
            }
        })
    }
}
