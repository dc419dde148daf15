//! Plans: the tools that a run leases.

mod lease;
mod source;
#[cfg(test)]
mod tests;

pub use lease::{PlanId, ToolPlanLease};
pub use source::{PlanError, StaticToolPlanSource, ToolPlanSource, lease_plan};
