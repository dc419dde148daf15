//! Background tasks, and the drain that the shutdown gives them.

mod drain;
mod executor;
mod handle;

pub(crate) use drain::Drain;
pub use executor::BACKGROUND_SETTINGS;
pub(crate) use executor::Executor;
pub use handle::{Background, SubmitError};
