//! Writing to a journal that may fail.
//!
//! An append that fails may have been stored even so. Trying again is safe, because the number
//! makes a second copy a conflict; what is stored under that number then says whose it is.

use std::{
    sync::{Arc, Weak},
    time::Duration,
};

use super::{Driver, live::Subscription};
use crate::{EventKind, Journal, JournalError, Record, RunEvent, RunId};

/// The pauses before further tries of an append.
const PAUSES: [Duration; 4] = [
    Duration::from_millis(50),
    Duration::from_millis(250),
    Duration::from_secs(1),
    Duration::from_secs(3),
];

/// The pause before each further try of a release.
const RELEASE_PAUSE: Duration = Duration::from_secs(1);

impl Driver {
    pub(super) async fn record(&mut self, record: &Record) -> Result<(), JournalError> {
        let (run, number) = (self.state.header().id, self.state.records() + 1);
        let journal = &*self.agent.journal;
        if let Err(error) = journal.append(run, number, record.clone()).await {
            Box::pin(append_again(journal, run, number, record, error)).await?;
        }
        if let Record::ApprovalAsked(pending) = record {
            let (tool, approval) = (&*pending.tool, pending.id);
            tracing::info!(%run, tool, %approval, "a call waits for approval");
        }
        self.apply(record)
    }

    #[inline]
    pub(super) fn apply(&mut self, record: &Record) -> Result<(), JournalError> {
        match self.relay.as_ref().and_then(Weak::upgrade) {
            None => self.state.apply(record, &mut drop)?,
            Some(backlog) => {
                let (number, mut applied) = (self.state.records() + 1, Ok(()));
                if !backlog.relay(number, |sink| applied = self.state.apply(record, sink)) {
                    self.relay = None;
                }
                applied?;
            }
        }
        self.live.advance_to(self.state.records());
        Ok(())
    }

    /// The subscription of the run's handle. That of a new run is handed the events too.
    pub(super) fn subscribe_first(&mut self) -> Subscription {
        let subscription = self.live.subscribe();
        if self.state.records() == 1 {
            let started = RunEvent {
                run: self.state.header().id,
                number: 1,
                kind: EventKind::RunStarted,
            };
            subscription.backlog.relay(1, |sink| sink(started));
            self.relay = Some(Arc::downgrade(&subscription.backlog));
        }
        subscription
    }

    /// Each is taken at twice the records of the one before, so all that is written stays linear.
    pub(super) async fn save_snapshot(&mut self) {
        let Some(snapshot) = self.state.snapshot() else {
            return;
        };
        let run = self.state.header().id;
        self.next_snapshot = snapshot.records().saturating_mul(2);
        if let Err(error) = self.agent.journal.save_snapshot(run, snapshot).await {
            tracing::warn!(%run, %error, "a run's snapshot was not stored");
        }
    }
}

async fn append_again(
    journal: &dyn Journal,
    run: RunId,
    number: u64,
    record: &Record,
    mut error: JournalError,
) -> Result<(), JournalError> {
    for pause in PAUSES {
        match (&error, record) {
            (JournalError::Store(_), _) | (JournalError::Full, Record::CallEnded { .. }) => {}
            _ => break,
        }
        tokio::time::sleep(pause).await;
        error = match journal.append(run, number, record.clone()).await {
            Ok(()) => return Ok(()),
            // Another holder's intent would look the same as ours, and then both would start.
            Err(JournalError::Conflict) if !matches!(record, Record::CallStarted { .. }) => {
                match journal.read(run, number - 1).await {
                    Ok(stored) if stored.first().is_some_and(|it| is_same(it, record)) => {
                        return Ok(());
                    }
                    Ok(_) => JournalError::Conflict,
                    Err(error) => error,
                }
            }
            Err(error) => error,
        };
    }
    Err(error)
}

fn is_same(one: &Record, other: &Record) -> bool {
    let json = [one, other].map(serde_json::to_value);
    matches!(json, [Ok(one), Ok(other)] if one == other)
}

/// Gives up a claim. Nobody adopts the run of a live holder, so a release that fails is tried
/// again for as long as the journal is in use.
pub(super) async fn release(journal: &Arc<dyn Journal>, run: RunId) {
    let Err(error) = journal.release(run).await else {
        return;
    };
    tracing::warn!(%run, %error, "a run cannot be released yet");
    let journal = Arc::downgrade(journal);
    tokio::spawn(async move {
        loop {
            tokio::time::sleep(RELEASE_PAUSE).await;
            let Some(journal) = journal.upgrade() else {
                return;
            };
            let released = journal.release(run).await;
            if !matches!(released, Err(JournalError::Store(_) | JournalError::Full)) {
                return;
            }
        }
    });
}
