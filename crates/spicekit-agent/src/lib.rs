//! Agents: stages, tools, the one dispatcher, and the run loop.

mod dispatch;
mod model;
mod permission;
mod plan;
mod run;
mod stage;
mod tool;

pub use dispatch::*;
pub use futures_util::future::BoxFuture;
pub use model::*;
pub use permission::*;
pub use plan::*;
pub use run::*;
pub use schemars;
pub use stage::*;
pub use tool::*;
