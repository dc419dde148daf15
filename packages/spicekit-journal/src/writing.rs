//! Writes. Each is one transaction, which first locks the row of its run or conversation.

use std::{sync::Arc, time::SystemTime};

use spicekit::agent::{
    JournalError, Phase, Record, RunHeader, RunId, RunSummary, Signal, Snapshot,
};

use crate::{
    database::Write,
    error::Fault,
    open::Store,
    rows::{RunRow, Sealed, Slot, integer, key, nanoseconds},
    watch::Progress,
};

const INSERT_RECORD: &str = "INSERT INTO spicekit_journal_records VALUES ($1, $2, $3, $4)";
const INSERT_SIGNAL: &str = "INSERT INTO spicekit_journal_signals VALUES ($1, $2, $3, $4)";

impl Store {
    pub(crate) async fn create(&self, header: Arc<RunHeader>) -> Result<(), Fault> {
        let run = header.id;
        let record = Slot::Record(run, 1).seal(&Record::RunStarted(Arc::clone(&header)))?;
        let summary = Slot::Summary(run).seal(&RunSummary::new(&header, Phase::Running))?;
        self.holder.register(&self.database).await?;
        let mut write = self.database.write().await?;
        let position = join_conversation(&mut write, &header).await?;
        let inserted = sqlx::query(
            "INSERT INTO spicekit_journal_runs VALUES ($1, $2, $3, $4, 1, 0, $5, $6, $7) \
             ON CONFLICT DO NOTHING",
        )
        .bind(run.to_string())
        .bind(header.conversation.to_string())
        .bind(position)
        .bind(nanoseconds(header.started_at))
        .bind(&self.holder.id)
        .bind(summary.body)
        .bind(summary.checksum)
        .execute(&mut *write)
        .await?;
        if inserted.rows_affected() == 0 {
            return Err(JournalError::Conflict.into());
        }
        insert(&mut write, INSERT_RECORD, run, 1, record).await?;
        self.holder.commit_claim(write, run).await
    }

    pub(crate) async fn append(
        &self,
        run: RunId,
        number: i64,
        record: Record,
    ) -> Result<(), Fault> {
        let sealed = Slot::Record(run, number).seal(&record)?;
        let mut write = self.database.write().await?;
        let mut row = RunRow::lock(&mut write, run).await?;
        if row.holder != self.holder.id || number - 1 != row.records {
            return Err(JournalError::Conflict.into());
        }
        insert(&mut write, INSERT_RECORD, run, number, sealed).await?;
        if let Record::RunEnded(ending) = &record {
            row.summary.phase = ending.phase();
            end(&mut write, &row.summary).await?;
        } else if let Some(phase) = track_waits(&mut write, run, number, &record).await? {
            row.summary.phase = phase;
        }
        let summary = Slot::Summary(run).seal(&row.summary)?;
        sqlx::query(
            "UPDATE spicekit_journal_runs SET records = $1, body = $2, checksum = $3 WHERE id = $4",
        )
        .bind(number)
        .bind(summary.body)
        .bind(summary.checksum)
        .bind(run.to_string())
        .execute(&mut *write)
        .await?;
        write.commit().await?;
        let (records, signals) = (number, row.signals);
        self.watches.publish(run, Progress { records, signals });
        Ok(())
    }

    pub(crate) async fn send(&self, run: RunId, signal: Signal) -> Result<bool, Fault> {
        let mut write = self.database.write().await?;
        let row = RunRow::lock(&mut write, run).await?;
        let (records, signals) = (row.records, row.signals.saturating_add(1));
        let sealed = Slot::Signal(run, signals).seal(&signal)?;
        let is_wanted = match signal.answered_wait() {
            _ if row.summary.phase.has_ended() => false,
            Some(wait) => {
                let answer = "UPDATE spicekit_journal_waits SET is_answered = 1 \
                    WHERE run = $1 AND wait = $2 AND is_answered = 0";
                let answer = sqlx::query(answer)
                    .bind(run.to_string())
                    .bind(integer(wait));
                answer.execute(&mut *write).await?.rows_affected() == 1
            }
            None => {
                let same = "SELECT 1 FROM spicekit_journal_signals WHERE run = $1 AND body = $2";
                let same = sqlx::query(same).bind(run.to_string()).bind(&sealed.body);
                same.fetch_optional(&mut *write).await?.is_none()
            }
        };
        if !is_wanted {
            return Ok(false);
        }
        insert(&mut write, INSERT_SIGNAL, run, signals, sealed).await?;
        sqlx::query("UPDATE spicekit_journal_runs SET signals = $1 WHERE id = $2")
            .bind(signals)
            .bind(run.to_string())
            .execute(&mut *write)
            .await?;
        write.commit().await?;
        self.watches.publish(run, Progress { records, signals });
        Ok(true)
    }

    pub(crate) async fn save_snapshot(&self, run: RunId, snapshot: Snapshot) -> Result<(), Fault> {
        let sealed = Slot::Snapshot(run).seal(&snapshot)?;
        let mut write = self.database.write().await?;
        if RunRow::lock(&mut write, run).await?.holder != self.holder.id {
            return Err(JournalError::Conflict.into());
        }
        sqlx::query(
            "INSERT INTO spicekit_journal_snapshots VALUES ($1, $2, $3) \
             ON CONFLICT (run) DO UPDATE SET body = excluded.body, checksum = excluded.checksum",
        )
        .bind(run.to_string())
        .bind(sealed.body)
        .bind(sealed.checksum)
        .execute(&mut *write)
        .await?;
        write.commit().await
    }
}

/// Gives the run's position in its conversation. `create` refuses one that is taken.
async fn join_conversation(write: &mut Write<'_>, header: &RunHeader) -> Result<i64, Fault> {
    let id = header.conversation.to_string();
    let (agent, owner) = (key(&header.agent), key(header.owner.as_str()));
    if header.begins_conversation() {
        let begin = "INSERT INTO spicekit_journal_conversations VALUES ($1, $2, $3, 1, NULL) \
            ON CONFLICT DO NOTHING";
        let begin = sqlx::query(begin).bind(id).bind(agent).bind(owner);
        begin.execute(&mut **write).await?;
        return Ok(1);
    }
    let find = write.locking(
        "SELECT runs FROM spicekit_journal_conversations WHERE id = $1 AND agent = $2 AND owner = $3",
    );
    let find = sqlx::query_scalar(find).bind(&id).bind(agent).bind(owner);
    let runs: Option<i64> = find.fetch_optional(&mut **write).await?;
    let position = runs.ok_or(JournalError::NotFound)?.saturating_add(1);
    let reopen = "UPDATE spicekit_journal_conversations SET runs = $1, ended_at = NULL \
        WHERE id = $2 AND ended_at IS NOT NULL";
    let reopen = sqlx::query(reopen).bind(position).bind(id);
    match reopen.execute(&mut **write).await?.rows_affected() {
        0 => Err(JournalError::Busy.into()),
        _ => Ok(position),
    }
}

async fn insert(
    write: &mut Write<'_>,
    statement: &'static str,
    run: RunId,
    number: i64,
    sealed: Sealed,
) -> Result<(), Fault> {
    let insert = sqlx::query(statement).bind(run.to_string()).bind(number);
    let insert = insert.bind(sealed.body).bind(sealed.checksum);
    insert.execute(&mut **write).await?;
    Ok(())
}

/// Gives the run's phase, if the record opens or closes a wait for a person.
async fn track_waits(
    write: &mut Write<'_>,
    run: RunId,
    number: i64,
    record: &Record,
) -> Result<Option<Phase>, Fault> {
    let run = run.to_string();
    if let Some(wait) = record.opened_wait() {
        let open = sqlx::query("INSERT INTO spicekit_journal_waits VALUES ($1, $2, $3, 0)");
        let open = open.bind(run).bind(integer(wait)).bind(number);
        open.execute(&mut **write).await?;
        return Ok(Some(Phase::Waiting));
    }
    let Some(wait) = record.closed_wait() else {
        return Ok(None);
    };
    let close = sqlx::query("DELETE FROM spicekit_journal_waits WHERE run = $1 AND wait = $2");
    let close = close.bind(&run).bind(integer(wait));
    close.execute(&mut **write).await?;
    let other = sqlx::query("SELECT 1 FROM spicekit_journal_waits WHERE run = $1 LIMIT 1");
    Ok(match other.bind(run).fetch_optional(&mut **write).await? {
        Some(_) => Some(Phase::Waiting),
        None => Some(Phase::Running),
    })
}

async fn end(write: &mut Write<'_>, run: &RunSummary) -> Result<(), Fault> {
    for statement in [
        "DELETE FROM spicekit_journal_waits WHERE run = $1",
        "DELETE FROM spicekit_journal_snapshots WHERE run = $1",
        "UPDATE spicekit_journal_runs SET holder = NULL WHERE id = $1",
    ] {
        let statement = sqlx::query(statement).bind(run.id.to_string());
        statement.execute(&mut **write).await?;
    }
    sqlx::query("UPDATE spicekit_journal_conversations SET ended_at = $1 WHERE id = $2")
        .bind(nanoseconds(SystemTime::now()))
        .bind(run.conversation.to_string())
        .execute(&mut **write)
        .await?;
    Ok(())
}
