//! An agent for one folder. Start reading at [`agent`].
//!
//! The application lives in a library so that `tests/` can build it.

mod advice;
pub mod agent;
pub mod cli;
pub mod http;
pub mod journal;
pub mod settings;
pub mod spicegen; // Written by `spice generate`, and committed.
pub mod terminal;
pub mod tools;
pub mod workspace;
