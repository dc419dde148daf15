//! Waiting for a run to change, in this process or another.
//!
//! All who wait for one run share a channel of its [`Progress`]. This holder's writes feed it at
//! once. For those of others, one task reads the counts of all watched runs, many in a query. A
//! waiter subscribes before its first look and counts only grow, so no change is missed.

use std::{
    collections::HashMap,
    sync::{Mutex, MutexGuard, PoisonError},
};

use spicekit::agent::{JournalError, RunId};
use sqlx::{AnyPool, AssertSqlSafe};
use tokio::sync::watch;

use crate::error::Fault;

const RUNS_IN_A_QUERY: usize = 500;

/// How many records and signals a run is known to have.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Progress {
    pub(crate) records: i64,
    pub(crate) signals: i64,
}

#[derive(Default)]
pub(crate) struct Watches(Mutex<HashMap<RunId, watch::Sender<Progress>>>);

impl Watches {
    fn channels(&self) -> MutexGuard<'_, HashMap<RunId, watch::Sender<Progress>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The channel closes if the run turns out not to exist, or the journal closes.
    pub(crate) fn subscribe(&self, run: RunId) -> watch::Receiver<Progress> {
        self.channels().entry(run).or_default().subscribe()
    }

    pub(crate) fn publish(&self, run: RunId, seen: Progress) {
        if let Some(channel) = self.channels().get(&run) {
            channel.send_if_modified(|known| {
                let before = *known;
                known.records = known.records.max(seen.records);
                known.signals = known.signals.max(seen.signals);
                *known != before
            });
        }
    }

    pub(crate) fn close(&self) {
        self.channels().clear();
    }

    /// Brings every watched run up to date.
    pub(crate) async fn refresh(&self, pool: &AnyPool) -> Result<(), Fault> {
        let watched: Vec<RunId> = {
            let mut channels = self.channels();
            channels.retain(|_, channel| !channel.is_closed());
            channels.keys().copied().collect()
        };
        for runs in watched.chunks(RUNS_IN_A_QUERY) {
            // An id is a UUID, and the two databases have no common way to bind a list.
            let ids: Vec<_> = runs.iter().map(|run| format!("'{run}'")).collect();
            let query = AssertSqlSafe(format!(
                "SELECT id, records, signals FROM spicekit_journal_runs WHERE id IN ({})",
                ids.join(",")
            ));
            let rows: Vec<(String, i64, i64)> = sqlx::query_as(query).fetch_all(pool).await?;
            let found: HashMap<_, _> = (rows.into_iter())
                .map(|(id, records, signals)| (id, Progress { records, signals }))
                .collect();
            for run in runs {
                match found.get(&run.to_string()) {
                    Some(progress) => self.publish(*run, *progress),
                    None => drop(self.channels().remove(run)),
                }
            }
        }
        Ok(())
    }
}

pub(crate) async fn progress(pool: &AnyPool, run: RunId) -> Result<Progress, Fault> {
    let found = sqlx::query_as("SELECT records, signals FROM spicekit_journal_runs WHERE id = $1")
        .bind(run.to_string())
        .fetch_optional(pool);
    let (records, signals) = found.await?.ok_or(JournalError::NotFound)?;
    Ok(Progress { records, signals })
}
