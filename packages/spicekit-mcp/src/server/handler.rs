//! Answers `tools/list` and `tools/call` from a lease of the agent's tools.

use std::sync::Arc;

use axum::http::request::Parts;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
    ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;
use spicekit::agent::{
    Agent, AgentError, Caller, DispatchError, Effect, ToolCall, ToolContext, ToolDefinition,
    ToolDispatcher, ToolResult,
};
use tokio::sync::RwLock;
use uuid::Uuid;

use super::progress::ProgressSender;

pub(super) struct Handler<C> {
    agent: Agent<C>,
    product: Implementation,
    /// The one caller of a stream. Over HTTP, each request brings its own.
    caller: Option<Caller>,
    /// Each call holds this for reading.
    calls: Arc<RwLock<()>>,
}

impl<C> Clone for Handler<C> {
    fn clone(&self) -> Self {
        Self {
            agent: self.agent.clone(),
            product: self.product.clone(),
            caller: self.caller.clone(),
            calls: self.calls.clone(),
        }
    }
}

impl<C> Handler<C> {
    pub(super) fn new(agent: Agent<C>, name: &str, version: &str) -> Self {
        Self {
            agent,
            product: Implementation::new(name, version),
            caller: None,
            calls: Arc::default(),
        }
    }

    pub(super) fn for_caller(mut self, caller: Caller) -> Self {
        self.caller = Some(caller);
        self
    }

    /// Waits for the calls under way, so that a mutating one gets its grace period.
    pub(super) async fn idle(&self) {
        drop(self.calls.write().await);
    }

    fn caller(&self, request: &RequestContext<RoleServer>) -> Result<Caller, ErrorData> {
        let of_request = || {
            request
                .extensions
                .get::<Parts>()?
                .extensions
                .get::<Caller>()
        };
        let caller = self.caller.as_ref().or_else(of_request).cloned();
        caller.ok_or_else(|| ErrorData::invalid_request("the request has no caller", None))
    }
}

impl<C: Serialize + DeserializeOwned + Send + Sync + 'static> ServerHandler for Handler<C> {
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder().enable_tools().build();
        ServerConfig::new(capabilities).with_server_info(self.product.clone())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tools = self.agent.tools().await.map_err(unavailable)?;
        Ok(ListToolsResult::with_all_items(
            tools.definitions().iter().map(describe).collect(),
        ))
    }

    async fn call_tool(
        &self,
        parameters: CallToolRequestParams,
        request: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let _under_way = self.calls.read().await;
        let caller = self.caller(&request)?;
        let tools = self.agent.tools().await.map_err(unavailable)?;
        let arguments = Value::Object(parameters.arguments.unwrap_or_default()).to_string();
        // The id is also the idempotency key, so it must not be one that a client can choose.
        let call = ToolCall::new(Uuid::new_v4().to_string(), &*parameters.name, arguments);
        let mut context = ToolContext::new(&call, caller).with_cancellation(request.ct.clone());
        if let Some(token) = request.meta.get_progress_token() {
            context = context.with_reporter(Arc::new(ProgressSender::new(request.peer, token)));
        }
        let result = match tools.dispatcher().dispatch(&call, &context).await {
            Ok(result) => result,
            Err(error) => explain(&call, &error)?,
        };
        let content = vec![ContentBlock::text(result.content())];
        Ok(CallToolResponse::Complete(match result.is_problem() {
            true => CallToolResult::error(content),
            false => CallToolResult::success(content),
        }))
    }
}

/// Our idempotence rests on a key that MCP does not carry, so it is never hinted at.
fn describe(definition: &ToolDefinition) -> Tool {
    let schema = definition.schema().as_object().cloned().unwrap_or_default();
    let hints = ToolAnnotations::new().read_only(definition.effect() == Effect::ReadOnly);
    Tool::new(
        definition.name().to_owned(),
        definition.description().to_owned(),
        schema,
    )
    .annotate(hints)
}

/// A failure's message is for the application's operators, and a client gets only its kind.
fn explain(call: &ToolCall, error: &DispatchError) -> Result<ToolResult, ErrorData> {
    let text = match error {
        DispatchError::UnknownTool => {
            return Err(ErrorData::invalid_params(error.to_string(), None));
        }
        DispatchError::Denied(reason) => format!("the call was denied: {reason}"),
        DispatchError::ApprovalRequired(_) => {
            "the call was not run: it needs a person's approval, which cannot be given here".into()
        }
        _ => {
            tracing::warn!(tool = ?call.name, %error, "a call from an MCP client failed");
            if error.is_uncertain() {
                let text = "the call failed, and may have taken effect; do not repeat it";
                return Err(ErrorData::internal_error(text, None));
            }
            "the call failed".into()
        }
    };
    Ok(ToolResult::problem(text))
}

fn unavailable(error: AgentError) -> ErrorData {
    tracing::warn!(%error, "the tools for an MCP client could not be leased");
    ErrorData::internal_error("the tools are not available", None)
}
