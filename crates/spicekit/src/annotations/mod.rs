//! The built-in annotations, each beside the descriptor that documents and defines it.
//!
//! They use nothing that another crate's annotations cannot.

mod lifecycle;
mod operations;
mod providers;
mod routes;
mod schemas;
mod stacks;
mod work;

pub use lifecycle::*;
pub use operations::*;
pub use providers::*;
pub use routes::*;
pub use schemas::*;
pub use stacks::*;
pub use work::*;
