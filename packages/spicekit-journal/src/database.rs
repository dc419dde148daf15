//! The connection, the format's version, and the transaction that every write goes through.

use std::{
    ops::{Deref, DerefMut},
    time::Duration,
};

use spicekit::{Cleanup, Secret, agent::JournalError};
use spicekit_sql::{PoolLimits, close_when_silent};
use sqlx::{
    Any, AnyConnection, AnyPool, AssertSqlSafe, Executor, Transaction, any::AnyPoolOptions,
};
use tokio::sync::{Mutex, MutexGuard};

use crate::{OpenError, error::Fault};

/// The version of the format that this crate writes, and the newest that it reads.
pub const FORMAT_VERSION: u32 = 1;

const SCHEMA: &str = include_str!("schema.sql");
const PATIENCE: Duration = Duration::from_secs(30);
const PING_PATIENCE: Duration = Duration::from_secs(5);

/// What is deleted or replaced is overwritten, not left in the file's free pages.
const SQLITE_BEGIN: &str = "PRAGMA secure_delete = ON; BEGIN IMMEDIATE";
/// Row locks give the order, whatever the server's default isolation. A commit must be on disk
/// before a call starts, and a process that froze must not keep its locks from its successor.
const POSTGRES_BEGIN: &str = "BEGIN ISOLATION LEVEL READ COMMITTED; \
    SET LOCAL idle_in_transaction_session_timeout = '30s'; \
    SELECT set_config('synchronous_commit', 'on', true) \
    WHERE current_setting('synchronous_commit') = 'off'";
/// The key is "spicejnl" in ASCII.
const POSTGRES_SCHEMA_LOCK: &str = "SELECT 1 FROM pg_advisory_xact_lock(8318264387377458796)";

pub(crate) struct Database {
    pub(crate) pool: AnyPool,
    /// SQLite's own name for its file, the same by whichever link it was reached.
    pub(crate) file: Option<String>,
    /// SQLite has one writer. Here they queue in order, and do not poll for its lock.
    writers: Mutex<()>,
}

/// A transaction that writes.
pub(crate) struct Write<'a> {
    transaction: Transaction<'static, Any>,
    turn: Option<MutexGuard<'a, ()>>,
}

/// A pool for the server of `like`, in which a silent connection soon gives up its place.
pub(crate) fn closing_silent_connections(options: AnyPoolOptions, like: &AnyPool) -> AnyPool {
    close_when_silent(options, PING_PATIENCE).connect_lazy_with((*like.connect_options()).clone())
}

impl Database {
    pub(crate) async fn open(url: &Secret<String>) -> Result<Self, OpenError> {
        let mut limits = PoolLimits::default();
        limits.acquire_timeout = PATIENCE;
        // Closing the pool is all that its cleanup does for a lasting database.
        let (pool, _): (AnyPool, Cleanup) = spicekit_sql::connect(url, limits).await?;
        let pool = match pool.connect_options().database_url.scheme() {
            "sqlite" => pool,
            _ => closing_silent_connections(pool.options().clone(), &pool),
        };
        let mut database = Self {
            pool,
            file: None,
            writers: Mutex::default(),
        };
        match database.prepare().await {
            Ok(()) => Ok(database),
            Err(fault) => {
                database.pool.close().await;
                Err(OpenError::Journal(fault.0))
            }
        }
    }

    async fn prepare(&mut self) -> Result<(), Fault> {
        if self.pool.connect_options().database_url.scheme() == "sqlite" {
            let file = "SELECT file FROM pragma_database_list WHERE name = 'main'";
            self.file = Some(sqlx::query_scalar(file).fetch_one(&self.pool).await?);
        }
        if !self.has_schema(&self.pool).await? {
            let mut write = self.begin().await?;
            if self.file.is_none() {
                write.execute(POSTGRES_SCHEMA_LOCK).await?;
            }
            // Another replica may have come first.
            if !self.has_schema(&mut *write).await? {
                let bytes = if self.file.is_some() { "BLOB" } else { "BYTEA" };
                let schema = AssertSqlSafe(SCHEMA.replace("BYTEA", bytes));
                write.execute(schema).await?;
            }
            write.commit().await?;
        }
        check_format(&self.pool).await
    }

    async fn has_schema(&self, on: impl Executor<'_, Database = Any>) -> Result<bool, Fault> {
        let query = match self.file {
            Some(_) => "SELECT count(*) FROM sqlite_schema WHERE name = 'spicekit_journal_format'",
            None => {
                "SELECT count(*) FROM pg_tables WHERE tablename = 'spicekit_journal_format' \
                 AND schemaname = ANY (current_schemas(false))"
            }
        };
        Ok(sqlx::query_scalar::<_, i64>(query).fetch_one(on).await? > 0)
    }

    async fn begin(&self) -> Result<Write<'_>, Fault> {
        let (turn, statement) = match self.file {
            Some(_) => (Some(self.writers.lock().await), SQLITE_BEGIN),
            None => (None, POSTGRES_BEGIN),
        };
        let transaction = self.pool.begin_with(statement).await?;
        Ok(Write { transaction, turn })
    }

    /// Checks the format each time, since a newer replica may upgrade it while this one runs.
    pub(crate) async fn write(&self) -> Result<Write<'_>, Fault> {
        let mut write = self.begin().await?;
        check_format(&mut *write).await?;
        Ok(write)
    }
}

pub(crate) async fn check_format(on: impl Executor<'_, Database = Any>) -> Result<(), Fault> {
    let query = sqlx::query_scalar("SELECT version FROM spicekit_journal_format");
    let version: Option<i64> = query.fetch_optional(on).await?;
    match version.and_then(|version| u32::try_from(version).ok()) {
        Some(FORMAT_VERSION) => Ok(()),
        Some(0) | None => Err(Fault::corrupt("its version is missing")),
        Some(found) => Err(Fault(JournalError::newer_format(found, FORMAT_VERSION))),
    }
}

impl Write<'_> {
    /// Ends a `SELECT` whose rows must not change before the commit. On SQLite none can.
    pub(crate) fn locking(&self, select: &'static str) -> AssertSqlSafe<String> {
        AssertSqlSafe(match self.turn {
            Some(_) => select.to_owned(),
            None => format!("{select} FOR UPDATE"),
        })
    }

    pub(crate) async fn commit(self) -> Result<(), Fault> {
        Ok(self.transaction.commit().await?)
    }

    pub(crate) async fn roll_back(self) -> Result<(), Fault> {
        Ok(self.transaction.rollback().await?)
    }
}

impl Deref for Write<'_> {
    type Target = AnyConnection;

    fn deref(&self) -> &AnyConnection {
        &self.transaction
    }
}

impl DerefMut for Write<'_> {
    fn deref_mut(&mut self) -> &mut AnyConnection {
        &mut self.transaction
    }
}
