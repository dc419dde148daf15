//! Typed transforms, and pipelines of them.

mod pipeline;
#[cfg(test)]
mod tests;
mod transform;

pub use pipeline::{Pipeline, chain, run_stage};
pub use transform::{Stage, StageContext, StageError, stage_fn};
