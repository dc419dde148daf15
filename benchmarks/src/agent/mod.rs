//! Scripted agent runs.

pub(crate) mod memory;
pub(crate) mod repeat;
#[cfg(feature = "rig")]
mod rig;
mod script;
mod spicekit;
#[cfg(feature = "rig")]
pub(crate) mod time;
