//! One call of a server's tool. It is sent once: whether to try again is for the dispatcher.

use std::{pin::pin, sync::Arc, time::Duration};

use futures_util::future::BoxFuture;
use rmcp::RoleClient;
use rmcp::model::{
    CallToolRequest, CallToolRequestParams, ClientRequest, ErrorCode, JsonObject, ServerResult,
};
use rmcp::service::{PeerRequestOptions, RequestHandle, ServiceError};
use spicekit::agent::{
    DefinitionError, Effect, ExecutionError, ReplaySafety, Tool, ToolCall, ToolContext,
    ToolDefinition, ToolResult, parse_arguments,
};
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::{sleep, timeout};

use super::fault::{self, Fault, Reach};
use super::listing::ListedTool;
use super::plans::Member;
use super::result;
use super::session::Session;

type Outcome = Result<ToolResult, ExecutionError>;

pub(super) struct RemoteTool {
    pub(super) member: Member,
    pub(super) identity: String,
    pub(super) listed: ListedTool,
}

impl Tool for RemoteTool {
    fn definition(&self) -> Result<ToolDefinition, DefinitionError> {
        Ok(self.listed.definition.clone())
    }

    fn execute<'a>(
        &'a self,
        call: &'a ToolCall,
        context: &'a ToolContext,
    ) -> BoxFuture<'a, Outcome> {
        Box::pin(async move {
            let arguments = match parse_arguments(call) {
                Ok(arguments) => arguments,
                Err(problem) => return Ok(problem),
            };
            let session = context
                .cancellation()
                .run_until_cancelled(self.session())
                .await;
            let Some((session, _place)) = session.ok_or_else(|| context.cancelled_error())? else {
                return self.failed(&Fault::new(Reach::NotRun, "is not running"), context);
            };
            // Guards and approvers judged the plan's definition, so no other may run in its place.
            if session.listing.identity != self.identity
                || !session.listing.tools.contains(&self.listed)
            {
                return Ok(ToolResult::problem(
                    "the server has changed or withdrawn this tool since the run began, so it was not called",
                ));
            }
            self.send(&session, arguments, context).await
        })
    }
}

impl RemoteTool {
    /// The connection, after any restart that is under way, and a place among its calls.
    async fn session(&self) -> Option<(Arc<Session>, OwnedSemaphorePermit)> {
        // The supervisor hears of a closed connection only once the process has been seen out.
        for _ in 0..100 {
            let calls = self.member.session.get().await.ok()?.calls.clone();
            if let Ok(place) = calls.clone().acquire_owned().await {
                // The tools may have been listed again during the wait.
                let session = self.member.session.get().await.ok()?;
                if Arc::ptr_eq(&session.calls, &calls) && !session.peer.is_transport_closed() {
                    return Some((session, place));
                }
            }
            sleep(Duration::from_millis(50)).await;
        }
        None
    }

    async fn send(
        &self,
        session: &Session,
        arguments: JsonObject,
        context: &ToolContext,
    ) -> Outcome {
        let parameters =
            CallToolRequestParams::new(self.listed.name.clone()).with_arguments(arguments);
        let request = ClientRequest::CallToolRequest(CallToolRequest::new(parameters));
        let mut progress = session.signals.progress.subscribe();
        let sending = session
            .peer
            .send_cancellable_request(request, PeerRequestOptions::no_options());
        let Ok(handle) = sending.await else {
            return self.failed(&Fault::new(Reach::NotRun, "closed the connection"), context);
        };
        let mut unanswered = CancelOnDrop(None);
        let handle = unanswered.0.insert(handle);
        let limit = self.member.entry.call_timeout;
        let mut deadline = pin!(sleep(limit));
        let answer = loop {
            tokio::select! {
                biased;
                answer = &mut handle.rx => break answer.unwrap_or(Err(ServiceError::TransportClosed)),
                () = context.cancellation().cancelled() => {
                    // A server does not answer a cancelled call, so there is nothing to wait for.
                    let error = context.cancelled_error();
                    return Err(if self.is_read_only() { error } else { error.uncertain() });
                }
                () = &mut deadline => {
                    let text = format!("gave no answer in {}", humantime::format_duration(limit));
                    return self.failed(&Fault::new(Reach::Unknown, text), context);
                }
                Ok(step) = progress.recv() => if step.progress_token == handle.progress_token {
                    context.progress(result::progress(step)).await;
                }
            }
        };
        unanswered.0 = None;
        match answer {
            Ok(ServerResult::CallToolResult(answer)) => Ok(result::read(answer)),
            Ok(ServerResult::EmptyResult(_)) => Ok(ToolResult::text("")),
            Ok(_) => self.failed(
                &fault::of_request(&ServiceError::UnexpectedResponse),
                context,
            ),
            Err(ServiceError::McpError(error)) if self.is_read_only() || is_refusal(error.code) => {
                Ok(ToolResult::problem(result::bounded(
                    error.message.into_owned(),
                )))
            }
            Err(error) => {
                session.signals.is_stale.notify_one();
                self.failed(&fault::of_request(&error), context)
            }
        }
    }

    fn is_read_only(&self) -> bool {
        self.listed.definition.effect() == Effect::ReadOnly
    }

    fn failed(&self, fault: &Fault, context: &ToolContext) -> Outcome {
        let error = context.failure(format!(
            "the MCP server {:?} {fault}",
            self.member.entry.name
        ));
        match (fault.reach, self.listed.definition.replay_safety()) {
            (Reach::AnswerTooLarge, _) => Ok(ToolResult::problem(
                "the tool ran, but its result is too large to read",
            )),
            (Reach::Unknown, ReplaySafety::Unsafe) => Err(error.uncertain()),
            (Reach::NotRun, ReplaySafety::Unsafe) => Err(error),
            (Reach::Unknown, _) => Err(error.unanswered()),
            (Reach::NotRun, _) => Err(error.retryable()),
        }
    }
}

/// Whether the code says that the tool never started.
fn is_refusal(code: ErrorCode) -> bool {
    [
        ErrorCode::INVALID_PARAMS,
        ErrorCode::INVALID_REQUEST,
        ErrorCode::METHOD_NOT_FOUND,
    ]
    .contains(&code)
}

/// Tells the server when a call is given up, even by dropping its future.
struct CancelOnDrop(Option<RequestHandle<RoleClient>>);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        if let (Some(handle), Ok(runtime)) = (self.0.take(), tokio::runtime::Handle::try_current())
        {
            runtime.spawn(timeout(Duration::from_secs(30), handle.cancel(None)));
        }
    }
}
