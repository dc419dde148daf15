//! Tools from MCP servers.
//!
//! Each server is a resource whose run connects, lists the tools, and lists them again when they
//! may have changed. The latest listings together make the current plan. A plan's tools hold the
//! resource's handle and not a connection, so they outlive a restart; before each call they check
//! that the server still offers what the plan recorded.

mod call;
mod child;
mod connections;
mod fault;
mod http;
mod listing;
mod plans;
mod result;
mod session;

pub use connections::McpConnections;
pub use plans::McpTools;
