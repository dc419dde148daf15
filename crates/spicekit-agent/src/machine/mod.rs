//! The run loop, as a state machine with no I/O, clock or randomness.
//!
//! A run is a list of [`Record`]s, and a [`RunState`] is their fold. A driver repeats three
//! things: it asks the state for the next [`Step`], does it, and appends and applies the record of
//! what happened. Applying a record also yields its [`RunEvent`]s, so whoever reads the same
//! records gets the same events with the same numbers, in any process and at any time.
//!
//! A record holds only what is new, so a journal grows linearly. The last record closes whatever
//! is open: every start gets its end, and every call in the history gets a result.

mod approval;
mod context;
mod ending;
mod event;
mod fold;
mod id;
mod limits;
mod record;
mod shape;
mod snapshot;
mod state;
mod step;
pub(crate) mod stored;
mod uncertain;

pub use approval::{Decision, PendingApproval, Resolution};
pub use context::RunContext;
pub use ending::{CallOutcome, Ending, Failure, Phase};
pub use event::{EventKind, InteractionOutcome, RunEvent};
pub use fold::InvalidRecord;
pub use id::{ApprovalId, ConversationId, InvalidId, RunId, UncertainId};
pub use limits::Limits;
pub use record::{PlanRecord, Record, RunHeader, ToolRecord};
pub use snapshot::Snapshot;
pub use state::{CallState, RunState};
pub use step::Step;
pub(crate) use step::interrupted;
pub use uncertain::{Finding, Outcome, UncertainCall};
