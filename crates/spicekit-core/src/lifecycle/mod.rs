//! Starting and stopping an application.

mod attempt;
mod backoff;
mod coordinator;
mod host;
mod observer;
mod plan;
mod service;
mod state;
mod supervisor;
mod whole_run;

pub use backoff::Backoff;
pub(crate) use coordinator::{Coordinator, StopOnDrop};
pub use host::Host;
pub use observer::{LifecycleEvent, Observer, Operation, Outcome, Phase};
pub(crate) use plan::{Action, Bean, Hooks, Plan, Teardown};
pub(crate) use service::service_hooks;
pub use service::{Service, ServiceContext};
pub use state::{Readiness, State};
pub(crate) use supervisor::{Step, Supervisor, Timeouts};
