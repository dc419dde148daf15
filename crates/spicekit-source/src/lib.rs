//! Spicekit's model of Rust source and Cargo workspaces.
//!
//! This crate is a part of the `spice` command. Its Rust API is internal, and any release may
//! change it.

mod cache;
mod cancellation;
mod cargo;
pub mod cfg;
mod concurrency;
mod errors;
mod ids;
mod key;
mod overlays;
mod program;
mod resolve;
mod spell;
mod standard;
mod summary;
mod symbol;
pub mod syntax;
mod texts;

pub use cache::DiskCache;
pub use cancellation::{Cancellation, Cancelled};
pub use cargo::*;
pub use errors::*;
pub use ids::*;
pub use key::*;
pub use overlays::{OverlayError, Overlays};
pub use program::{Module, Program};
pub use resolve::MacroResolution;
pub use resolve::module_paths::Reference;
pub use summary::Summaries;
pub use summary::serde_attributes::*;
pub use symbol::*;
