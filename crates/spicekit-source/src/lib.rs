//! Spicekit's model of Rust source and Cargo workspaces.

mod cache;
mod cancellation;
mod cargo;
pub mod cfg;

pub use cache::DiskCache;
pub use cancellation::{Cancellation, Cancelled};
pub use cargo::*;
