//! Named locks between the processes that share a database.
//!
//! On PostgreSQL one is a session's advisory lock, and on SQLite the system's lock on a file beside
//! the database. Either is freed when its holder is dropped or its process dies.
//!
//! A network fault can end a session unnoticed. The holder therefore pings the server, and gives up
//! within 6 seconds of silence. The server's keepalives take at least 15 to free the lock, so the
//! run is cancelled before another replica can start it.

use std::{
    fs::{File, TryLockError},
    future::pending,
    io,
    sync::Arc,
    time::Duration,
};

use sha2::{Digest, Sha256};
use spicekit::{Cause, JobLease, JobLock, JobLockFuture};
use sqlx::{AssertSqlSafe, Connection, Pool};
use tokio::time::{sleep, timeout};

use crate::{Driver, driver::Backend, pool::connect_beside};

const PING_PAUSE: Duration = Duration::from_secs(1);
const ANSWER_TIMEOUT: Duration = Duration::from_secs(5);
/// Has the server end a session whose machine has vanished. It sends no keepalive while a reply is
/// unacknowledged, which the last setting covers.
pub(crate) const KEEPALIVES: &str = "SET tcp_keepalives_idle = 10; \
    SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3; SET tcp_user_timeout = 25000";

/// A lock's identity. Every version of an application must derive the same one from a name.
#[derive(Clone, Copy)]
pub(crate) struct LockKey(i64);

impl LockKey {
    pub(crate) fn new(name: &str) -> Self {
        let digest: [u8; 32] = Sha256::digest(format!("spicekit {name}")).into();
        Self(i64::from_be_bytes(std::array::from_fn(|at| digest[at])))
    }

    /// Takes the advisory lock for the session, unless another has it.
    pub(crate) async fn try_in_session<DB: Driver>(
        self,
        connection: &mut DB::Connection,
    ) -> sqlx::Result<bool> {
        let sql = format!("SELECT pg_try_advisory_lock({})::text", self.0);
        Ok(DB::text(connection, AssertSqlSafe(sql)).await? == "true")
    }

    /// Takes the lock on a file beside the connection's database, unless another has it.
    pub(crate) async fn try_on_file<DB: Driver>(
        self,
        connection: &mut DB::Connection,
    ) -> sqlx::Result<Option<FileLease>> {
        // SQLite has made this path absolute and followed its links, so all spellings agree.
        let main = "SELECT file FROM pragma_database_list WHERE name = 'main'";
        let database = DB::text(connection, main).await?;
        if database.is_empty() {
            // No other process can reach a database in memory.
            return Ok(Some(FileLease(None)));
        }
        // The file is never removed, or two processes could lock different files of one name.
        let file = File::options()
            .create(true)
            .write(true)
            .truncate(false)
            .open(format!("{database}-lock-{:016x}", self.0))
            .map_err(|error| {
                let message = format!("cannot open a lock file beside the database: {error}");
                io::Error::new(error.kind(), message)
            })?;
        match file.try_lock() {
            Ok(()) => Ok(Some(FileLease(Some(file)))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error.into()),
        }
    }
}

/// Makes the lock that lets one replica at a time run an `exclusive` job.
pub fn job_lock<DB: Driver>(pool: Pool<DB>) -> Arc<dyn JobLock> {
    Arc::new(DatabaseLock(pool))
}

struct DatabaseLock<DB: Driver>(Pool<DB>);

impl<DB: Driver> JobLock for DatabaseLock<DB> {
    fn try_acquire<'a>(
        &'a self,
        job: &'a str,
    ) -> JobLockFuture<'a, Result<Option<Box<dyn JobLease>>, Cause>> {
        let key = LockKey::new(&format!("job {job}"));
        Box::pin(async move {
            match Backend::of_pool(&self.0)? {
                Backend::Sqlite => {
                    let mut connection = self.0.acquire().await?;
                    let lease = key.try_on_file::<DB>(&mut connection).await?;
                    Ok(lease.map(|lease| Box::new(lease) as Box<dyn JobLease>))
                }
                Backend::Postgres => {
                    let connection = connect_beside(&self.0).await?;
                    answered(SessionLease::<DB>::try_take(connection, key)).await
                }
            }
        })
    }
}

async fn answered<T>(question: impl Future<Output = sqlx::Result<T>>) -> Result<T, Cause> {
    match timeout(ANSWER_TIMEOUT, question).await {
        Ok(answer) => Ok(answer?),
        Err(_) => Err("the database did not answer on the lock's connection".into()),
    }
}

struct SessionLease<DB: Driver>(DB::Connection);

impl<DB: Driver> SessionLease<DB> {
    async fn try_take(
        mut connection: DB::Connection,
        key: LockKey,
    ) -> sqlx::Result<Option<Box<dyn JobLease>>> {
        DB::execute(&mut connection, KEEPALIVES).await?;
        if key.try_in_session::<DB>(&mut connection).await? {
            return Ok(Some(Box::new(Self(connection))));
        }
        connection.close().await?;
        Ok(None)
    }
}

impl<DB: Driver> JobLease for SessionLease<DB> {
    fn lost(&mut self) -> JobLockFuture<'_, Cause> {
        Box::pin(async move {
            loop {
                sleep(PING_PAUSE).await;
                if let Err(cause) = answered(self.0.ping()).await {
                    return cause;
                }
            }
        })
    }

    fn release(mut self: Box<Self>) -> JobLockFuture<'static, Result<(), Cause>> {
        Box::pin(answered(async move {
            // Closing would free it too, but only some time after this has returned.
            DB::execute(&mut self.0, "SELECT pg_advisory_unlock_all()").await?;
            self.0.close().await
        }))
    }
}

pub(crate) struct FileLease(Option<File>);

impl FileLease {
    /// False for a database in memory.
    pub(crate) fn is_on_file(&self) -> bool {
        self.0.is_some()
    }
}

impl JobLease for FileLease {
    fn lost(&mut self) -> JobLockFuture<'_, Cause> {
        Box::pin(pending())
    }

    fn release(self: Box<Self>) -> JobLockFuture<'static, Result<(), Cause>> {
        drop(self);
        Box::pin(async { Ok(()) })
    }
}

impl Drop for FileLease {
    fn drop(&mut self) {
        // A child process that is being spawned shares the descriptor, and would keep the lock.
        if let Some(file) = &self.0 {
            let _ = file.unlock();
        }
    }
}
