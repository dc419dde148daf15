//! The built-in annotations, each beside the descriptor that documents and defines it.
//!
//! The compiler treats them as it does any other crate's.

#[cfg(feature = "agent")]
mod agents;
mod lifecycle;
mod modules;
mod operations;
mod providers;
mod routes;
mod schemas;
mod stacks;
mod work;

#[cfg(feature = "agent")]
pub use agents::*;
pub use lifecycle::*;
pub use modules::*;
pub use operations::*;
pub use providers::*;
pub use routes::*;
pub use schemas::*;
pub use stacks::*;
pub use work::*;
