//! Starts servers, and calls their tools.

use std::time::Duration;

use serde_json::{Value, json};
use spicekit::agent::{
    Caller, DispatchError, ToolCall, ToolContext, ToolDispatcher, ToolPlanLease, ToolResult,
    lease_plan,
};
use spicekit::stack::Runtime;
use spicekit_mcp::{McpConnections, McpServers};
use tempfile::TempDir;

use crate::fixture;

pub(crate) struct Started {
    pub(crate) connections: McpConnections,
    pub(crate) runtime: Runtime,
}

pub(crate) fn servers(entries: &Value) -> McpServers {
    McpServers::from_json(&json!({"mcpServers": entries}).to_string(), |_| None).unwrap()
}

pub(crate) async fn start(entries: Value) -> Result<Started, String> {
    let connections = McpConnections::new(&servers(&entries)).unwrap();
    let runtime = connections
        .start()
        .await
        .map_err(|error| error.to_string())?;
    Ok(Started {
        connections,
        runtime,
    })
}

/// Starts the fixture as the server `test`, with further keys.
pub(crate) async fn start_fixture(role: &str, keys: Value) -> (TempDir, Result<Started, String>) {
    let folder = TempDir::new().unwrap();
    let mut entry = fixture::entry(folder.path(), role);
    entry
        .as_object_mut()
        .unwrap()
        .extend(keys.as_object().unwrap().clone());
    (folder, start(json!({"test": entry})).await)
}

impl Started {
    pub(crate) async fn lease(&self) -> ToolPlanLease {
        lease_plan(&self.connections.tools(), None).await.unwrap()
    }
}

pub(crate) async fn call(
    lease: &ToolPlanLease,
    name: &str,
    arguments: Value,
) -> Result<ToolResult, DispatchError> {
    let call = ToolCall::new("1", name, arguments.to_string());
    let context = ToolContext::new(&call, Caller::new("ada".into(), ()));
    lease.dispatcher().dispatch(&call, &context).await
}

pub(crate) fn log(folder: &TempDir) -> Vec<String> {
    let text = std::fs::read_to_string(folder.path().join("log")).unwrap_or_default();
    text.lines().map(String::from).collect()
}

pub(crate) async fn eventually(mut holds: impl AsyncFnMut() -> bool) {
    let waiting = async {
        while !holds().await {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(60), waiting)
        .await
        .expect("it never came to hold");
}
