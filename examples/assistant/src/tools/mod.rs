//! What the model can do. Each tool is a bean, and its doc comment is what the model reads.

pub mod command;
pub mod files;
mod process_group;
