//! Queries. Each answer comes from one statement, and so from one moment.

use std::time::SystemTime;

use serde::de::DeserializeOwned;
use spicekit::agent::{
    ConversationId, JournalError, Owner, Record, RunId, RunSummary, Signal, Snapshot,
};

use crate::{
    error::Fault,
    open::Store,
    rows::{Slot, key, run_id},
};

/// A run's id, a number and a sealed value.
type Row = (String, i64, Vec<u8>, Vec<u8>);
/// The same, with the run's count of such values before the number. The run may have none.
type CountedRow = (String, i64, i64, Option<Vec<u8>>, Option<Vec<u8>>);

impl Store {
    pub(crate) async fn read(&self, run: RunId, after: i64) -> Result<Vec<Record>, Fault> {
        let query = "SELECT run.id, run.records, coalesce(it.number, 0), it.body, it.checksum \
            FROM spicekit_journal_runs run \
            LEFT JOIN spicekit_journal_records it ON it.run = run.id AND it.number > $2 \
            WHERE run.id = $1 ORDER BY it.number";
        self.sequence(query, run.to_string(), after, Slot::Record)
            .await
    }

    pub(crate) async fn signals(&self, run: RunId, after: i64) -> Result<Vec<Signal>, Fault> {
        let query = "SELECT run.id, run.signals, coalesce(it.number, 0), it.body, it.checksum \
            FROM spicekit_journal_runs run \
            LEFT JOIN spicekit_journal_signals it ON it.run = run.id AND it.number > $2 \
            WHERE run.id = $1 ORDER BY it.number";
        self.sequence(query, run.to_string(), after, Slot::Signal)
            .await
    }

    pub(crate) async fn conversation(&self, id: ConversationId) -> Result<Vec<Record>, Fault> {
        let query = "SELECT run.id, run.records, coalesce(it.number, 0), it.body, it.checksum \
            FROM spicekit_journal_runs run \
            LEFT JOIN spicekit_journal_records it ON it.run = run.id AND it.number > $2 \
            WHERE run.conversation = $1 ORDER BY run.position, it.number";
        self.sequence(query, id.to_string(), 0, Slot::Record).await
    }

    /// Checks the rows against their run's count: a lost last record could be a call's intent.
    async fn sequence<T: DeserializeOwned>(
        &self,
        query: &'static str,
        id: String,
        after: i64,
        slot: fn(RunId, i64) -> Slot,
    ) -> Result<Vec<T>, Fault> {
        let query = sqlx::query_as(query).bind(id).bind(after);
        let rows: Vec<CountedRow> = query.fetch_all(&self.database.pool).await?;
        if rows.is_empty() {
            return Err(JournalError::NotFound.into());
        }
        let mut values = Vec::with_capacity(rows.len());
        for rows in rows.chunk_by(|one, next| one.0 == next.0) {
            let (run, count) = (run_id(&rows[0].0)?, rows[0].1);
            let mut rows = rows.iter();
            for expected in (after..count).map(|before| before + 1) {
                let slot = slot(run, expected);
                match rows.next() {
                    Some((_, _, number, Some(body), Some(checksum))) if *number == expected => {
                        values.push(slot.open(body, checksum)?);
                    }
                    _ => return Err(slot.damaged()),
                }
            }
            if let Some((_, _, number, Some(_), _)) = rows.next() {
                return Err(slot(run, *number).damaged());
            }
        }
        Ok(values)
    }

    pub(crate) async fn summary(&self, run: RunId) -> Result<RunSummary, Fault> {
        let query = "SELECT body, checksum FROM spicekit_journal_runs WHERE id = $1";
        let query = sqlx::query_as::<_, (Vec<u8>, Vec<u8>)>(query).bind(run.to_string());
        let found = query.fetch_optional(&self.database.pool).await?;
        let (body, checksum) = found.ok_or(JournalError::NotFound)?;
        Slot::Summary(run).open(&body, &checksum)
    }

    pub(crate) async fn runs(
        &self,
        agent: &str,
        owner: &Owner,
        limit: i64,
    ) -> Result<Vec<RunSummary>, Fault> {
        let rows: Vec<(String, Vec<u8>, Vec<u8>)> = sqlx::query_as(
            "SELECT run.id, run.body, run.checksum FROM spicekit_journal_conversations it \
             JOIN spicekit_journal_runs run ON run.conversation = it.id \
             WHERE it.agent = $1 AND it.owner = $2 \
             ORDER BY run.started_at DESC, run.position DESC LIMIT $3",
        )
        .bind(key(agent))
        .bind(key(owner.as_str()))
        .bind(limit)
        .fetch_all(&self.database.pool)
        .await?;
        (rows.iter())
            .map(|(run, body, checksum)| Slot::Summary(run_id(run)?).open(body, checksum))
            .collect()
    }

    /// The waits for a person which nobody has answered, oldest first.
    pub(crate) async fn unanswered<T>(
        &self,
        agent: &str,
        pick: fn(Record) -> Option<(SystemTime, T)>,
    ) -> Result<Vec<T>, Fault> {
        let rows: Vec<Row> = sqlx::query_as(
            "SELECT it.run, it.number, it.body, it.checksum FROM spicekit_journal_waits asked \
             CROSS JOIN spicekit_journal_runs run \
             CROSS JOIN spicekit_journal_conversations conversation \
             CROSS JOIN spicekit_journal_records it \
             WHERE asked.is_answered = 0 AND run.id = asked.run \
             AND conversation.id = run.conversation AND conversation.agent = $1 \
             AND it.run = asked.run AND it.number = asked.record",
        )
        .bind(key(agent))
        .fetch_all(&self.database.pool)
        .await?;
        let mut waits = Vec::with_capacity(rows.len());
        for (run, number, body, checksum) in &rows {
            match Slot::Record(run_id(run)?, *number).open(body, checksum) {
                Ok(record) => waits.extend(pick(record)),
                // One damaged run must not keep people from deciding on all the others.
                Err(Fault(error)) => tracing::error!(%error, "a wait is left out of the list"),
            }
        }
        waits.sort_by_key(|(since, _)| *since);
        Ok(waits.into_iter().map(|(_, wait)| wait).collect())
    }

    /// A damaged snapshot counts as none, since the records say all that it does.
    pub(crate) async fn snapshot(&self, run: RunId) -> Result<Option<Snapshot>, Fault> {
        let found = sqlx::query_as::<_, (Option<Vec<u8>>, Option<Vec<u8>>)>(
            "SELECT it.body, it.checksum FROM spicekit_journal_runs run \
             LEFT JOIN spicekit_journal_snapshots it ON it.run = run.id WHERE run.id = $1",
        )
        .bind(run.to_string())
        .fetch_optional(&self.database.pool)
        .await?;
        let (Some(body), Some(checksum)) = found.ok_or(JournalError::NotFound)? else {
            return Ok(None);
        };
        let snapshot = Slot::Snapshot(run).open(&body, &checksum).ok();
        if snapshot.is_none() {
            tracing::warn!(%run, "a snapshot is corrupt, so its run's records are read instead");
        }
        Ok(snapshot)
    }

    pub(crate) async fn unclaimed(&self, agent: &str) -> Result<Vec<RunId>, Fault> {
        self.holder.remove_the_dead(&self.database).await?;
        let runs: Vec<String> = sqlx::query_scalar(
            "SELECT run.id FROM spicekit_journal_runs run \
             CROSS JOIN spicekit_journal_conversations it \
             WHERE it.id = run.conversation AND it.agent = $1 AND run.holder <> $2 \
             AND run.holder NOT IN (SELECT id FROM spicekit_journal_holders) \
             ORDER BY run.started_at",
        )
        .bind(key(agent))
        .bind(&self.holder.id)
        .fetch_all(&self.database.pool)
        .await?;
        runs.iter().map(|run| run_id(run)).collect()
    }
}
