//! The dispatcher, through which every call goes.

mod approval;
mod around;
mod attempt;
mod containment;
mod decoration;
mod dispatcher;
mod error;
mod guard;
mod retry;
#[cfg(test)]
mod tests;
mod timeout;
mod traces;

pub use approval::{Approval, Approvers, Ask, Decider};
pub(crate) use attempt::unless_cancelled;
pub(crate) use containment::{contain, contain_call};
pub(crate) use decoration::Admission;
pub use decoration::Decorator;
pub use dispatcher::{Dispatcher, ToolDispatcher};
pub use error::{DispatchError, DispatchFailure, DispatcherError, Violation};
pub use guard::{Guard, Verdict};
pub use retry::Retry;
pub use timeout::Timeout;
pub use traces::Tracing;

/// How a dispatch ends.
type Outcome = Result<crate::ToolResult, DispatchError>;
