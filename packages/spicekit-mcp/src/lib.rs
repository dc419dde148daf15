//! The Model Context Protocol for agents: tools from MCP servers and, with the feature `server`, an
//! agent's own tools as an MCP server.
//!
//! Install the package, name an `mcpServers` file in the setting `mcp.config`, and bind the tools
//! that an agent may use, such as `files__*`.
//!
//! ```
//! spicekit::stack! {
//!     pub Ai {
//!         install spicekit_mcp;
//!     }
//! }
//! # fn main() {}
//! ```

#![warn(missing_debug_implementations)]

mod beans;
mod client;
mod config;
#[cfg(feature = "server")]
mod server;

pub use beans::{
    McpExtension, McpSettings, mcp_connections, mcp_extension, mcp_servers, mcp_tools,
};
pub use client::{McpConnections, McpTools};
pub use config::{ConfigError, McpServers};
#[cfg(feature = "server")]
pub use server::McpServer;
use spicekit::stack::{Package, Provides};

/// The manifest.
pub const PACKAGE: Package = Package {
    id: "mcp",
    version: "0.1.0",
    provides: &[Provides::Service("mcp")],
    resources: &["mcp_connections"],
    agent_extensions: &["mcp_extension"],
    ..Package::DEFAULT
};
