//! Typed transforms, and pipelines of them.

mod pipeline;
mod transform;

pub use pipeline::{Pipeline, chain, run_stage};
pub use transform::{Stage, StageContext, StageError, stage_fn};
