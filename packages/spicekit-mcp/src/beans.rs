//! What installing the package gives an application.

use std::{path::PathBuf, sync::Arc};

use spicekit::agent::{AgentExtension, ToolPlanSource};
use spicekit::stack::{Installed, Resource};
use spicekit::{Cause, bean, config};

use crate::{ConfigError, McpConnections, McpServers, McpTools};

/// Where the servers are listed.
#[config(prefix = "mcp")]
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct McpSettings {
    /// The path of a JSON file with mcpServers. Without it, there are no servers.
    pub config: Option<PathBuf>,
}

/// The servers of `mcp.config`.
#[bean]
pub fn mcp_servers(settings: &McpSettings) -> Result<McpServers, ConfigError> {
    let path = settings.config.as_ref();
    path.map_or_else(|| Ok(McpServers::default()), McpServers::from_file)
}

/// The resource that keeps the servers running.
#[bean(implements(Resource))]
pub fn mcp_connections(servers: &McpServers) -> Result<McpConnections, Cause> {
    McpConnections::new(servers)
}

/// The servers' tools. Taking `Installed` has the servers start before any bean that uses this.
#[bean]
pub fn mcp_tools(connections: &McpConnections, _installed: Installed) -> McpTools {
    connections.tools()
}

/// Offers the servers' tools to every agent on the Stack.
#[derive(Debug)]
pub struct McpExtension(Arc<McpTools>);

/// The agent extension.
#[bean(implements(AgentExtension))]
pub fn mcp_extension(tools: Arc<McpTools>) -> McpExtension {
    McpExtension(tools)
}

impl AgentExtension for McpExtension {
    fn tool_source(&self) -> Option<Arc<dyn ToolPlanSource>> {
        Some(self.0.clone())
    }
}
