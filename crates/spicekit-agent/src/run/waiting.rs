//! Reading a run's inbox.

use std::time::{Duration, SystemTime};

use super::{Driver, LiveRun};
use crate::{Journal, JournalError, Record, Resolution, RunId, Signal};

/// How long to wait before asking again for an inbox that could not be read.
const INBOX_RETRY: Duration = Duration::from_secs(1);

impl Driver {
    /// An expiry goes through the inbox as a decision does, so that only one of them counts.
    pub(super) async fn await_decision(&mut self) -> Result<Option<Record>, JournalError> {
        let (journal, run) = (&*self.agent.journal, self.state.header().id);
        let mut first_to_expire = (self.state.pending_approvals())
            .filter_map(|pending| Some((pending.expires_at?, pending.id)))
            .min();
        loop {
            let expiry = async move {
                let (at, approval) = first_to_expire?;
                tokio::time::sleep(at.duration_since(SystemTime::now()).unwrap_or_default()).await;
                Some(approval)
            };
            let signals = tokio::select! {
                biased;
                () = self.live.cancellation.cancelled() => return Ok(None),
                signals = receive(journal, run, self.signals_read) => signals?,
                Some(approval) = expiry => {
                    let resolution = Resolution::Expired;
                    journal.send(run, Signal::ResolveApproval { approval, resolution }).await?;
                    first_to_expire = None;
                    continue;
                }
            };
            if signals.contains(&Signal::Cancel) {
                self.live.cancel();
                return Ok(None);
            }
            for signal in signals {
                self.signals_read += 1;
                if let Some(record) = self.state.record_for(signal) {
                    return Ok(Some(record));
                }
            }
        }
    }
}

/// A run that only waits has nothing to lose, so it outlasts a store that is away.
async fn receive(
    journal: &dyn Journal,
    run: RunId,
    after: usize,
) -> Result<Vec<Signal>, JournalError> {
    loop {
        match journal.receive(run, after).await {
            Err(error @ JournalError::Store(_)) => {
                tracing::warn!(%run, %error, "a run's inbox cannot be read");
            }
            received => return received,
        }
        Box::pin(tokio::time::sleep(INBOX_RETRY)).await;
    }
}

/// Cancels the run when another process asks through the inbox.
pub(super) async fn watch_for_cancellation(
    journal: &dyn Journal,
    run: RunId,
    live: &LiveRun,
) -> std::convert::Infallible {
    let mut read = 0;
    while let Ok(signals) = Box::pin(receive(journal, run, read)).await {
        if signals.contains(&Signal::Cancel) {
            live.cancel();
            break;
        }
        read += signals.len();
    }
    std::future::pending().await
}
