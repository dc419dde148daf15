//! Passes a tool's progress to the client that asked for it.

use std::sync::atomic::{AtomicU32, Ordering};

use futures_util::future::BoxFuture;
use rmcp::model::{ProgressNotificationParam, ProgressToken};
use rmcp::{Peer, RoleServer};
use spicekit::Cause;
use spicekit::agent::{CallId, Reporter};

pub(super) struct ProgressSender {
    peer: Peer<RoleServer>,
    token: ProgressToken,
    /// The protocol wants a number that grows.
    steps: AtomicU32,
}

impl ProgressSender {
    pub(super) fn new(peer: Peer<RoleServer>, token: ProgressToken) -> Self {
        let steps = AtomicU32::new(1);
        Self { peer, token, steps }
    }
}

impl Reporter for ProgressSender {
    fn progress<'a>(&'a self, _: &'a CallId, text: &'a str) -> BoxFuture<'a, Result<(), Cause>> {
        Box::pin(async move {
            let step = self.steps.fetch_add(1, Ordering::Relaxed);
            let progress = ProgressNotificationParam::new(self.token.clone(), step.into());
            Ok(self
                .peer
                .notify_progress(progress.with_message(text))
                .await?)
        })
    }
}
