//! Tools, and what they declare about themselves.

mod call;
mod caller;
mod context;
mod definition;
mod error;
mod metadata;
mod schema;
#[cfg(test)]
mod tests;
mod typed;

pub(crate) use call::shared_name;
pub use call::{CallId, ToolCall, ToolResult};
pub use caller::{Caller, Owner};
pub(crate) use context::ProgressGate;
pub use context::{Reporter, ToolContext};
pub use definition::{DefinitionError, Definitions, Fingerprint, ToolDefinition};
pub use error::{ExecutionError, ExecutionErrorKind};
pub use metadata::{Capability, Effect, ReplaySafety, ToolDeclaration};
pub use schema::plain_schema;
pub use typed::{DeclaredTool, NoArguments, Tool, TypedTool, parse_arguments, tool_fn};
