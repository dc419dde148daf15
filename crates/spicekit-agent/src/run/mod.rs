//! Runs in this process: what starts one, the driver of the state machine, and what comes back.

mod backlog;
mod batch;
mod detach;
mod driver;
mod error;
mod handle;
mod live;
mod notes;
mod opening;
mod request;
mod resume;
mod storing;
mod trim;
mod updates;
mod waiting;

pub(crate) use detach::finish_even_if_dropped;
pub(crate) use driver::{Driver, Expected};
pub use error::{RunError, RunErrorKind};
pub use handle::RunHandle;
pub(crate) use live::LiveRun;
pub use request::{Answer, RunRequest, RunStatus};
pub(crate) use resume::{Resumption, cancel_unclaimed};
pub use trim::{KeepLast, Trim, trim_history};
pub use updates::{Progress, Update, Updates};
