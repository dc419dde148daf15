//! Transactions on a pool.
//!
//! PostgreSQL takes the options in its `BEGIN`. SQLite is always serializable, and needs two things:
//!
//! - It has one writer at a time. A writing transaction takes the lock as it begins, since one that
//!   upgrades later fails without waiting. SQLite's waiters poll, so under load some would starve:
//!   those of one process therefore queue first, before they take a connection from the readers.
//! - It has no read-only transaction, only the connection's `query_only` flag. The flag is raised
//!   after the transaction has its guard, and lowered before the guard lets the connection go.

use std::{
    fmt,
    ops::{Deref, DerefMut},
    sync::Arc,
};

use spicekit::{
    AfterCommit, Isolation, Transaction, TransactionError, TransactionOptions, Transactions,
};
use sqlx::{Any, AssertSqlSafe, Connection, Pool, Postgres, Sqlite};
use tokio::{
    runtime::Handle,
    sync::{Mutex, OwnedMutexGuard},
    time::timeout,
};

use crate::{Driver, classify, driver::Backend};

/// A transaction on a [`SqlitePool`](sqlx::SqlitePool).
pub type SqliteTransaction = SqlTransaction<Sqlite>;
/// A transaction on a [`PgPool`](sqlx::PgPool).
pub type PgTransaction = SqlTransaction<Postgres>;
/// A transaction on an [`AnyPool`](sqlx::AnyPool).
pub type AnyTransaction = SqlTransaction<Any>;

const ALLOW_WRITES: &str = "PRAGMA query_only = OFF";
const OPEN: &str = "only methods that consume a transaction take its connection";

/// An open transaction, which dereferences to its connection. Dropping it rolls it back.
///
/// Given `tx: &mut SqlTransaction<_>`, run a query with `.execute(&mut **tx)`.
pub struct SqlTransaction<DB: Driver> {
    open: Option<sqlx::Transaction<'static, DB>>,
    backend: Backend,
    must_allow_writes: bool,
    after_commit: AfterCommit,
    _turn_to_write: Option<OwnedMutexGuard<()>>,
}

/// Makes the handle that begins transactions on `pool`, for routes and for other code.
///
/// ```
/// use spicekit::{Transactions, bean};
/// use spicekit_sql::{PgPool, PgTransaction};
///
/// #[bean(clone, qualifier = "replica")]
/// pub fn replica_transactions(#[qualifier("replica")] pool: PgPool) -> Transactions<PgTransaction> {
///     spicekit_sql::transactions(pool)
/// }
/// ```
pub fn transactions<DB: Driver>(pool: Pool<DB>) -> Transactions<SqlTransaction<DB>> {
    let writers = Arc::new(Mutex::new(()));
    Transactions::new(move |options| {
        let (pool, writers) = (pool.clone(), Arc::clone(&writers));
        async move { begin(&pool, writers, options).await.map_err(classify) }
    })
}

async fn begin<DB: Driver>(
    pool: &Pool<DB>,
    writers: Arc<Mutex<()>>,
    options: TransactionOptions,
) -> sqlx::Result<SqlTransaction<DB>> {
    let backend = Backend::of_pool(pool)?;
    let (statement, turn_to_write) = match backend {
        Backend::Postgres => (postgres_begin(options), None),
        Backend::Sqlite if options.is_read_only() => ("BEGIN".to_owned(), None),
        Backend::Sqlite => {
            let turn = timeout(pool.options().get_acquire_timeout(), writers.lock_owned()).await;
            let turn = turn.map_err(|_| sqlx::Error::PoolTimedOut)?;
            ("BEGIN IMMEDIATE".to_owned(), Some(turn))
        }
    };
    let mut transaction = SqlTransaction {
        open: Some(pool.begin_with(AssertSqlSafe(statement)).await?),
        backend,
        must_allow_writes: false,
        after_commit: AfterCommit::new(),
        _turn_to_write: turn_to_write,
    };
    if backend == Backend::Sqlite && options.is_read_only() {
        // An application's own pool may keep the flag up for good.
        let flag = "SELECT CAST(query_only AS TEXT) FROM pragma_query_only";
        if DB::text(&mut transaction, flag).await? == "0" {
            transaction.must_allow_writes = true;
            DB::execute(&mut transaction, "PRAGMA query_only = ON").await?;
        }
    }
    Ok(transaction)
}

fn postgres_begin(options: TransactionOptions) -> String {
    let isolation = match options.isolation_level() {
        None => "",
        Some(Isolation::ReadUncommitted) => " ISOLATION LEVEL READ UNCOMMITTED",
        Some(Isolation::ReadCommitted) => " ISOLATION LEVEL READ COMMITTED",
        Some(Isolation::RepeatableRead) => " ISOLATION LEVEL REPEATABLE READ",
        Some(Isolation::Serializable) => " ISOLATION LEVEL SERIALIZABLE",
    };
    let access = if options.is_read_only() {
        " READ ONLY"
    } else {
        ""
    };
    format!("BEGIN{isolation}{access}")
}

impl<DB: Driver> SqlTransaction<DB> {
    async fn take_restored(&mut self) -> Result<sqlx::Transaction<'static, DB>, TransactionError> {
        if self.must_allow_writes {
            DB::execute(self, ALLOW_WRITES).await.map_err(classify)?;
        }
        Ok(self.open.take().expect(OPEN))
    }
}

impl<DB: Driver> Transaction for SqlTransaction<DB> {
    async fn commit_changes(mut self) -> Result<(), TransactionError> {
        // In these two cases a commit would save nothing, and yet report success.
        if !self.is_in_transaction() {
            return Err(TransactionError::other(
                "it was rolled back before its commit",
            ));
        }
        if self.backend == Backend::Postgres {
            // This fails if an earlier statement did, and its error was ignored.
            DB::execute(&mut self, "SELECT 1").await.map_err(classify)?;
        }
        self.take_restored().await?.commit().await.map_err(classify)
    }

    async fn rollback(mut self) -> Result<(), TransactionError> {
        self.take_restored()
            .await?
            .rollback()
            .await
            .map_err(classify)
    }

    fn after_commit(&mut self) -> &mut AfterCommit {
        &mut self.after_commit
    }
}

impl<DB: Driver> Drop for SqlTransaction<DB> {
    fn drop(&mut self) {
        if self.must_allow_writes
            && let Some(mut open) = self.open.take()
            && let Ok(runtime) = Handle::try_current()
        {
            runtime.spawn(async move {
                // This fails only on a dead connection, which the pool then discards.
                let _ = DB::execute(&mut open, ALLOW_WRITES).await;
            });
        }
    }
}

impl<DB: Driver> Deref for SqlTransaction<DB> {
    type Target = DB::Connection;

    fn deref(&self) -> &Self::Target {
        self.open.as_ref().expect(OPEN)
    }
}

impl<DB: Driver> DerefMut for SqlTransaction<DB> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.open.as_mut().expect(OPEN)
    }
}

impl<DB: Driver> fmt::Debug for SqlTransaction<DB> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("SqlTransaction")
            .field("backend", &self.backend)
            .finish_non_exhaustive()
    }
}
