//! The tools for files. What goes wrong with a file is a problem result, which the model sees.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use spicekit::{
    agent::{ExecutionError, ToolContext, ToolResult, TypedTool},
    tool,
};

use crate::workspace::{FileError, Workspace};

type Outcome = Result<ToolResult, ExecutionError>;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[expect(missing_docs, reason = "the model would be sent them")]
pub struct Location {
    /// A path in the workspace.
    pub path: String,
}

/// Read a text file.
#[tool(effect = read_only, replay = safe, capabilities = ["filesystem.read"])]
pub struct ReadFile {
    workspace: Arc<Workspace>,
}

impl TypedTool for ReadFile {
    type Arguments = Location;

    async fn call(&self, Location { path }: Location, context: &ToolContext) -> Outcome {
        let action = format!("read {path}");
        attempt(&self.workspace, context, &action, move |files| {
            files.read(&path)
        })
        .await
    }
}

/// List a folder. The workspace itself is ".".
#[tool(effect = read_only, replay = safe, capabilities = ["filesystem.read"])]
pub struct ListDir {
    workspace: Arc<Workspace>,
}

impl TypedTool for ListDir {
    type Arguments = Location;

    async fn call(&self, Location { path }: Location, context: &ToolContext) -> Outcome {
        let action = format!("list {path}");
        attempt(&self.workspace, context, &action, move |files| {
            files.list(&path)
        })
        .await
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[expect(missing_docs, reason = "the model would be sent them")]
pub struct Wanted {
    /// A regular expression.
    pub pattern: String,
}

/// Find the lines that match a pattern, in all files.
#[tool(effect = read_only, replay = safe, capabilities = ["filesystem.read"])]
pub struct Search {
    workspace: Arc<Workspace>,
}

impl TypedTool for Search {
    type Arguments = Wanted;

    async fn call(&self, Wanted { pattern }: Wanted, context: &ToolContext) -> Outcome {
        let action = format!("search for {pattern}");
        // Dropping this call would not end the thread that searches, so that is told as well.
        let stop = context.cancellation().child_token();
        let _stop_on_drop = stop.clone().drop_guard();
        let search = move |files: &Workspace| files.search(&pattern, &stop);
        let found = attempt(&self.workspace, context, &action, search).await;
        match context.cancellation().is_cancelled() {
            true => Err(context.cancelled_error()),
            false => found,
        }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[expect(missing_docs, reason = "the model would be sent them")]
pub struct NewText {
    /// A path in the workspace.
    pub path: String,
    /// The whole new text.
    pub content: String,
}

/// Create or replace a file.
#[tool(effect = mutating, replay = idempotent, capabilities = ["filesystem.write"])]
pub struct WriteFile {
    workspace: Arc<Workspace>,
}

impl TypedTool for WriteFile {
    type Arguments = NewText;

    async fn call(&self, NewText { path, content }: NewText, context: &ToolContext) -> Outcome {
        let action = format!("write {path}");
        let write = move |files: &Workspace| {
            files.write(&path, &content)?;
            Ok(format!("wrote {} bytes to {path}", content.len()))
        };
        attempt(&self.workspace, context, &action, write).await
    }
}

async fn attempt(
    workspace: &Arc<Workspace>,
    context: &ToolContext,
    action: &str,
    work: impl FnOnce(&Workspace) -> Result<String, FileError> + Send + 'static,
) -> Outcome {
    context.progress(action).await;
    let workspace = Arc::clone(workspace);
    match tokio::task::spawn_blocking(move || work(&workspace)).await {
        Ok(Ok(text)) => Ok(ToolResult::text(text)),
        Ok(Err(error)) => Ok(ToolResult::problem(format!("cannot {action}: {error}"))),
        Err(_) => Err(context.failure("the work on the file did not finish")),
    }
}
