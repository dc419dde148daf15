//! An agent's bound tools, as an MCP server.

mod handler;
mod progress;

use std::{fmt, sync::Arc};

use axum::Router;
use axum::extract::Request;
use axum::http::{StatusCode, header::WWW_AUTHENTICATE, request::Parts};
use axum::response::IntoResponse;
use handler::Handler;
use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use serde::{Serialize, de::DeserializeOwned};
use spicekit::agent::{Agent, Caller, Owner};
use spicekit::{CancellationToken, Cause};
use tokio::io::{AsyncRead, AsyncWrite};

/// Serves the tools that an agent binds, behind its decorators and guards. Its model is not used.
///
/// Nobody is there to ask, so a call that needs approval is refused.
pub struct McpServer<C = ()> {
    handler: Handler<C>,
    http: StreamableHttpServerConfig,
}

impl<C: Serialize + DeserializeOwned + Send + Sync + 'static> McpServer<C> {
    /// Clients see the name and version, which should change when the tools' behaviour does.
    pub fn new(agent: Agent<C>, name: &str, version: &str) -> Self {
        // Without sessions any replica can answer, and no caller can take over another's session.
        let http = StreamableHttpServerConfig::default()
            .with_legacy_session_mode(false)
            .with_json_response(true)
            .enforce_origin_validation();
        Self {
            handler: Handler::new(agent, name, version),
            http,
        }
    }

    /// The values that the `Host` header may have, in place of the loopback names.
    #[must_use]
    pub fn allowed_hosts(mut self, hosts: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let hosts: Vec<String> = hosts.into_iter().map(Into::into).collect();
        // To rmcp, an empty list allows every host.
        if !hosts.is_empty() {
            self.http.allowed_hosts = hosts;
        }
        self
    }

    /// The web pages that may call, such as `https://app.example.com:443`. By default none may.
    #[must_use]
    pub fn allowed_origins(mut self, origins: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.http.allowed_origins = origins.into_iter().map(Into::into).collect();
        self
    }

    /// A router with streamable HTTP at `/mcp`. For each request, `identify` reads who calls from
    /// what the application's authentication left there. Without a caller, the answer is 401.
    pub fn router(
        self,
        identify: impl Fn(&Parts) -> Option<(Owner, C)> + Send + Sync + 'static,
    ) -> Router {
        let Self { handler, http } = self;
        let sessions = Arc::new(NeverSessionManager::default());
        let service = StreamableHttpService::new(move || Ok(handler.clone()), sessions, http);
        let shared = Arc::new((service, identify));
        let answer = move |request: Request| async move {
            let (service, identify) = &*shared;
            let (mut parts, body) = request.into_parts();
            let Some((owner, context)) = identify(&parts) else {
                return (StatusCode::UNAUTHORIZED, [(WWW_AUTHENTICATE, "Bearer")]).into_response();
            };
            parts.extensions.insert(Caller::new(owner, context));
            service
                .handle(Request::from_parts(parts, body))
                .await
                .into_response()
        };
        Router::new().route("/mcp", axum::routing::any(answer))
    }

    /// Serves one caller on standard input and output, until the input ends or `stop` is cancelled.
    /// Nothing else may write to standard output.
    pub async fn serve_stdio(
        self,
        owner: impl Into<Owner>,
        context: C,
        stop: CancellationToken,
    ) -> Result<(), Cause> {
        let streams = rmcp::transport::io::stdio_pipes();
        self.serve_streams(streams, owner, context, stop).await
    }

    /// Like [`serve_stdio`](Self::serve_stdio), on any pair of streams.
    pub async fn serve_streams(
        self,
        streams: (
            impl AsyncRead + Send + Unpin + 'static,
            impl AsyncWrite + Send + Unpin + 'static,
        ),
        owner: impl Into<Owner>,
        context: C,
        stop: CancellationToken,
    ) -> Result<(), Cause> {
        let handler = self.handler.for_caller(Caller::new(owner.into(), context));
        let stop = stop.child_token();
        match handler.clone().serve_with_ct(streams, stop.clone()).await {
            Ok(service) => drop(
                service
                    .waiting()
                    .await
                    .map_err(|_| "the MCP server panicked")?,
            ),
            Err(ServerInitializeError::Cancelled | ServerInitializeError::ConnectionClosed(_)) => {}
            Err(_) => return Err("the client did not begin as an MCP client does".into()),
        }
        stop.cancel();
        handler.idle().await;
        Ok(())
    }
}

impl<C> fmt::Debug for McpServer<C> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("McpServer").finish_non_exhaustive()
    }
}
