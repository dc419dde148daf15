//! How values become columns.

use std::{
    fmt,
    time::{SystemTime, UNIX_EPOCH},
};

use serde::{Serialize, de::DeserializeOwned};
use sha2::{Digest, Sha256};
use spicekit::agent::{JournalError, RunId, RunSummary};

use crate::{database::Write, error::Fault};

/// Where a value belongs. Its text is part of the checksum, so a row that moved is as bad as one
/// that changed.
#[derive(Clone, Copy)]
pub(crate) enum Slot {
    Summary(RunId),
    Record(RunId, i64),
    Signal(RunId, i64),
    Snapshot(RunId),
}

/// A value as JSON in UTF-8, with its checksum.
pub(crate) struct Sealed {
    pub(crate) body: Vec<u8>,
    pub(crate) checksum: Vec<u8>,
}

impl Slot {
    /// Refuses a value that it could not [`open`](Self::open) again. JSON's own errors may quote
    /// the value, so none is passed on.
    pub(crate) fn seal<T: Serialize + DeserializeOwned>(self, value: &T) -> Result<Sealed, Fault> {
        let body = serde_json::to_vec(value).ok();
        let body = body.filter(|body| serde_json::from_slice::<T>(body).is_ok());
        let body = body.ok_or_else(|| {
            let reason = format!("{self} holds a value that is not JSON, or is nested too deeply");
            JournalError::Store(reason.into())
        })?;
        let checksum = self.checksum(&body);
        Ok(Sealed { body, checksum })
    }

    pub(crate) fn open<T: DeserializeOwned>(
        self,
        body: &[u8],
        checksum: &[u8],
    ) -> Result<T, Fault> {
        if self.checksum(body) != checksum {
            return Err(self.damaged());
        }
        serde_json::from_slice(body).map_err(|_| self.damaged())
    }

    pub(crate) fn damaged(self) -> Fault {
        match self {
            Self::Record(run, number) => Fault(JournalError::corrupt(run, number.unsigned_abs())),
            _ => Fault::corrupt(format_args!("{self} cannot be read")),
        }
    }

    fn checksum(self, body: &[u8]) -> Vec<u8> {
        let hash = Sha256::new().chain_update(format!("{self}\n"));
        hash.chain_update(body).finalize().to_vec()
    }
}

impl fmt::Display for Slot {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Summary(run) => write!(formatter, "summary of run {run}"),
            Self::Record(run, number) => write!(formatter, "record {number} of run {run}"),
            Self::Signal(run, number) => write!(formatter, "signal {number} of run {run}"),
            Self::Snapshot(run) => write!(formatter, "snapshot of run {run}"),
        }
    }
}

/// A run's own row, which nothing else can change until the transaction ends.
pub(crate) struct RunRow {
    pub(crate) records: i64,
    pub(crate) signals: i64,
    pub(crate) holder: String,
    pub(crate) summary: RunSummary,
}

impl RunRow {
    pub(crate) async fn lock(write: &mut Write<'_>, run: RunId) -> Result<Self, Fault> {
        let select = write.locking(
            "SELECT records, signals, coalesce(holder, ''), body, checksum \
             FROM spicekit_journal_runs WHERE id = $1",
        );
        let found = sqlx::query_as::<_, (_, _, _, Vec<u8>, Vec<u8>)>(select)
            .bind(run.to_string())
            .fetch_optional(&mut **write);
        let (records, signals, holder, body, checksum) =
            found.await?.ok_or(JournalError::NotFound)?;
        Ok(Self {
            records,
            signals,
            holder,
            summary: Slot::Summary(run).open(&body, &checksum)?,
        })
    }
}

/// Stands for a name in an index, where PostgreSQL takes neither NUL nor more than a few kilobytes.
pub(crate) fn key(name: &str) -> String {
    hex::encode(Sha256::digest(name))
}

pub(crate) fn nanoseconds(time: SystemTime) -> i64 {
    integer(
        time.duration_since(UNIX_EPOCH)
            .unwrap_or_default()
            .as_nanos(),
    )
}

/// No count in a database reaches the largest value.
pub(crate) fn integer(number: impl TryInto<i64>) -> i64 {
    number.try_into().unwrap_or(i64::MAX)
}

pub(crate) fn run_id(text: &str) -> Result<RunId, Fault> {
    (text.parse()).map_err(|_| Fault::corrupt("a run's id is malformed"))
}
