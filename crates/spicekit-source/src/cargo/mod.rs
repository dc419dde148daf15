//! What Cargo knows: the selected packages, their crates, features and dependencies.
//!
//! Cargo is asked rather than imitated, and never with the network. `query` puts the questions,
//! `assembly` turns the answers into crate graphs, and `workspace` keeps those on disk for as long
//! as the files in `inputs` stay the same.

mod assembly;
mod builder;
mod choice;
mod configuration;
mod environment;
mod error;
mod graph;
mod inputs;
mod platform;
mod process;
mod query;
mod selection;
mod stand_in;
#[cfg(test)]
mod tests;
mod tree;
mod workspace;

pub use builder::CrateGraphBuilder;
pub use error::CargoError;
pub use graph::{Crate, CrateGraph, CrateId, CrateKind, Dependency, Origin, Package};
pub use selection::Selection;
pub use workspace::{Workspace, Workspaces};
