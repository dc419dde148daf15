//! One server's resource: each run is one connection.

use std::{pin::pin, sync::Arc, time::Duration};

use rmcp::model::{
    ClientCapabilities, ClientConfig, Implementation, ProgressNotificationParam, ProtocolVersion,
};
use rmcp::service::{NotificationContext, Peer, RunningService};
use rmcp::{ClientHandler, RoleClient, ServiceExt};
use spicekit::Cause;
use spicekit::stack::{Resource, ResourceContext, Running, Supervision};
use tokio::sync::{Notify, Semaphore, broadcast};
use tokio::time::{sleep, timeout};

use super::child::Child;
use super::listing::Listing;
use super::{McpTools, fault, http};
use crate::config::{Endpoint, ServerEntry};

/// A server over HTTP may have no way to announce a change, or its own end, so it is asked.
const POLL_INTERVAL: Duration = Duration::from_secs(30);
const CLOSE_PATIENCE: Duration = Duration::from_secs(1);
/// The pause after a listing that failed while calls were running.
const RELISTING_PAUSE: Duration = Duration::from_secs(1);
/// How many calls one server has at a time.
const MOST_CALLS: u32 = 256;

/// A live connection, and what the server offers on it.
pub(super) struct Session {
    pub(super) peer: Peer<RoleClient>,
    pub(super) listing: Arc<Listing>,
    pub(super) signals: Arc<Signals>,
    /// Each running call holds a permit.
    pub(super) calls: Arc<Semaphore>,
}

/// What the server says unasked.
pub(super) struct Signals {
    /// Has the tools listed again, which also tests the connection.
    pub(super) is_stale: Notify,
    pub(super) progress: broadcast::Sender<ProgressNotificationParam>,
}

impl ClientHandler for Signals {
    fn get_info(&self) -> ClientConfig {
        let us = Implementation::new("spicekit", env!("CARGO_PKG_VERSION"));
        let mut info = ClientConfig::new(ClientCapabilities::default(), us);
        info.protocol_version = ProtocolVersion::LATEST_WITH_INITIALIZE;
        info
    }

    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.is_stale.notify_one();
    }

    async fn on_progress(
        &self,
        progress: ProgressNotificationParam,
        _: NotificationContext<RoleClient>,
    ) {
        // No receiver means that the call is over.
        let _ = self.progress.send(progress);
    }
}

pub(super) struct Connection {
    pub(super) entry: Arc<ServerEntry>,
    pub(super) index: usize,
    pub(super) tools: McpTools,
}

impl Resource for Connection {
    fn run(&self, context: ResourceContext) -> Running<'_> {
        Box::pin(async move {
            let ending = self.connect(&context).await;
            ending.map_err(|fault| format!("the MCP server {:?} {fault}", self.entry.name).into())
        })
    }

    /// Another party's outage must not shut the application down, so restarts never run out.
    fn supervision(&self) -> Supervision {
        Supervision {
            max_restarts: u32::MAX,
            start_timeout: self.entry.start_timeout,
            ..Supervision::DEFAULT
        }
    }
}

impl Connection {
    async fn connect(&self, context: &ResourceContext) -> Result<(), Cause> {
        let signals = Arc::new(Signals {
            is_stale: Notify::new(),
            progress: broadcast::Sender::new(64),
        });
        match &self.entry.endpoint {
            Endpoint::Remote(remote) => {
                let service = signals.serve(http::transport(remote)?).await;
                let service = service.map_err(|error| fault::of_handshake(&error))?;
                self.follow(service, context, POLL_INTERVAL).await
            }
            Endpoint::Program(program) => {
                let (mut child, pipes) = Child::spawn(program)?;
                let talking = async {
                    let service = signals.serve(pipes).await;
                    let service = service.map_err(|error| fault::of_handshake(&error))?;
                    self.follow(service, context, Duration::MAX).await
                };
                child.outlive(talking, &context.cancellation()).await
            }
        }
    }

    /// Keeps the listing current until the connection ends or the resource is stopped.
    async fn follow(
        &self,
        service: RunningService<RoleClient, Arc<Signals>>,
        context: &ResourceContext,
        poll_interval: Duration,
    ) -> Result<(), Cause> {
        let (peer, signals) = (service.peer().clone(), service.service().clone());
        let close = service.cancellation_token();
        let mut closed = pin!(service.waiting());
        let calls = Arc::new(Semaphore::new(MOST_CALLS as usize));
        let listing = async {
            let mut listing = Listing::settled(&peer, &self.entry).await?;
            listing.warn_of_unknown_classes(&self.entry);
            loop {
                let shared = Arc::new(listing);
                self.tools.update(self.index, &shared);
                context.publish(Session {
                    peer: peer.clone(),
                    listing: shared,
                    signals: signals.clone(),
                    calls: calls.clone(),
                });
                tokio::select! {
                    () = signals.is_stale.notified() => {}
                    () = sleep(poll_interval) => {}
                }
                listing = self.list_again(&peer, &calls).await?;
            }
        };
        tokio::select! {
            biased;
            () = context.cancelled() => {}
            _ = &mut closed => return Err("closed the connection".into()),
            failure = listing => return failure,
        }
        close.cancel();
        // A server that does not take its leave in time is ended all the same.
        let _ = timeout(CLOSE_PATIENCE, closed).await;
        Ok(())
    }

    /// A failure ends the connection, so it waits until no call would lose its answer by that. New
    /// calls wait meanwhile, and a listing that succeeds lets them go on.
    async fn list_again(
        &self,
        peer: &Peer<RoleClient>,
        calls: &Semaphore,
    ) -> Result<Listing, Cause> {
        let fetch = async || {
            let fetching = timeout(self.entry.call_timeout, Listing::fetch(peer, &self.entry));
            fetching
                .await
                .map_err(|_| "did not list its tools in time")?
        };
        let fault = match fetch().await {
            Ok(listing) => return Ok(listing),
            Err(fault) => fault,
        };
        let recovery = async {
            tracing::warn!(server = ?self.entry.name, %fault, "an MCP server's tools cannot be listed");
            loop {
                sleep(RELISTING_PAUSE).await;
                if let Ok(listing) = fetch().await {
                    return listing;
                }
            }
        };
        tokio::select! {
            biased;
            _all = calls.acquire_many(MOST_CALLS) => calls.close(),
            listing = recovery => return Ok(listing),
        }
        Err(fault)
    }
}
