//! From the databases' errors to the journal's.

use std::{error::Error, fmt::Display, io};

use spicekit::agent::JournalError;
use spicekit_sql::SetupError;
use sqlx::{error::DatabaseError, postgres::PgDatabaseError, sqlite::SqliteError};

/// Why a journal could not be opened. It never quotes the URL.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum OpenError {
    /// The setting of this name is outside this range.
    #[error("`journal.{0}` must be {1}")]
    Setting(&'static str, &'static str),
    /// The URL is malformed, or the database cannot be reached.
    #[error("cannot open the journal's database")]
    Connect(#[source] SetupError),
    /// The database is full or corrupt, or has a newer format.
    #[error(transparent)]
    Journal(JournalError),
}

impl From<SetupError> for OpenError {
    fn from(error: SetupError) -> Self {
        let sqlite = error
            .source()
            .and_then(|it| it.downcast_ref::<SqliteError>());
        match sqlite.and_then(|it| explain(it)) {
            Some(fault) => Self::Journal(fault.0),
            None => Self::Connect(error),
        }
    }
}

/// A [`JournalError`] that `?` can make from the errors of sqlx and of files.
pub(crate) struct Fault(pub(crate) JournalError);

impl Fault {
    /// Damage to anything but a record, which has [`JournalError::Corrupt`].
    pub(crate) fn corrupt(what: impl Display) -> Self {
        Self::store(format!("the journal is corrupt: {what}"))
    }

    pub(crate) fn store(cause: impl Into<spicekit::Cause>) -> Self {
        Self(JournalError::Store(cause.into()))
    }
}

impl From<JournalError> for Fault {
    fn from(error: JournalError) -> Self {
        Self(error)
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => Self(JournalError::Full),
            _ => Self::store(error),
        }
    }
}

impl From<sqlx::Error> for Fault {
    fn from(error: sqlx::Error) -> Self {
        match error {
            // Only the message is kept, since PostgreSQL's details may quote a row.
            sqlx::Error::Database(error) => {
                explain(&*error).unwrap_or_else(|| Self::store(error.message()))
            }
            sqlx::Error::ColumnDecode { .. } => Self::corrupt("a column has the wrong type"),
            error => Self::store(error),
        }
    }
}

fn explain(error: &dyn DatabaseError) -> Option<Fault> {
    const CORRUPT: i32 = 11;
    const FULL: i32 = 13;
    const NOT_A_DATABASE: i32 = 26;
    const WRITE_FAILED: i32 = 778;
    const SHARED_MEMORY_CANNOT_GROW: i32 = 4874;

    let code = error.code()?;
    if error.try_downcast_ref::<PgDatabaseError>().is_some() {
        return match &*code {
            "53100" => Some(Fault(JournalError::Full)),
            "XX001" | "XX002" => Some(Fault::corrupt(error.message())),
            _ => None,
        };
    }
    let code: i32 = code.parse().ok()?;
    match (code, code & 0xff) {
        (SHARED_MEMORY_CANNOT_GROW, _) | (_, FULL) => Some(Fault(JournalError::Full)),
        // SQLite does not say which.
        (WRITE_FAILED, _) => Some(Fault::store(
            "the journal's file cannot be written: its disk or quota is full, or the disk is failing",
        )),
        (_, CORRUPT | NOT_A_DATABASE) => Some(Fault::corrupt(error.message())),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use spicekit::agent::{Agent, JournalError, Reply, RunRequest, ScriptedModel};
    use sqlx::Executor;

    use crate::SqlJournal;

    #[tokio::test]
    async fn a_database_with_no_page_to_spare_is_full() {
        let journal = SqlJournal::open("sqlite::memory:").await.unwrap();
        let pool = &journal.store.database.pool;
        let mut connections = Vec::new();
        for _ in 0..pool.options().get_max_connections() {
            let mut connection = pool.acquire().await.unwrap();
            connection
                .execute("PRAGMA max_page_count = 1")
                .await
                .unwrap();
            connections.push(connection);
        }
        drop(connections);
        let agent: Agent = Agent::builder("greeter")
            .model(Arc::new(ScriptedModel::new([Reply::text("Hello.")])))
            .journal(Arc::new(journal))
            .build()
            .unwrap();
        let long = RunRequest::new("ann", (), "Hi. ".repeat(10_000));
        let error = agent.run(long).await.unwrap_err();
        let cause = error.journal_error();
        assert!(matches!(cause, Some(JournalError::Full)), "{error:?}");
        agent.run(RunRequest::new("ann", (), "Hi.")).await.unwrap();
    }
}
