//! What Cargo knows: the selected packages, their crates, features and dependencies.

mod builder;
mod error;
mod graph;
mod selection;

pub use builder::CrateGraphBuilder;
pub use error::CargoError;
pub use graph::{Crate, CrateGraph, CrateId, CrateKind, Dependency, Origin, Package};
pub use selection::Selection;
