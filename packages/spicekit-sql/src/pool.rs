//! Opening a pool.

use std::{io, ops::RangeInclusive, sync::Arc, time::Duration};

use spicekit::{Cleanup, Secret, TransactionErrorKind};
use sqlx::{AssertSqlSafe, ConnectOptions as _, Connection, Pool, pool::PoolOptions};
use tokio::time::{Instant, sleep, timeout, timeout_at};

use crate::{
    Driver, SetupError,
    driver::ConnectOptions,
    error::{SQLITE_CANTOPEN, kind_of, sqlite_code},
    url::{Location, Storage, locate},
};

const RETRY_PAUSE: Duration = Duration::from_millis(100);
const WAITS: RangeInclusive<Duration> = Duration::from_millis(1)..=Duration::from_hours(1);
const AGES: RangeInclusive<Duration> = Duration::from_secs(1)..=Duration::from_hours(30 * 24);

/// The size and timeouts of a pool. The defaults are those of the settings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PoolLimits {
    /// The most connections to keep open.
    pub max_connections: u32,
    /// How long to wait for a connection, and for SQLite's write lock.
    pub acquire_timeout: Duration,
    /// How long an unused connection stays open.
    pub idle_timeout: Duration,
    /// The age at which a connection is replaced.
    pub max_lifetime: Duration,
}

impl Default for PoolLimits {
    fn default() -> Self {
        Self {
            max_connections: 10,
            acquire_timeout: Duration::from_secs(10),
            idle_timeout: Duration::from_mins(10),
            max_lifetime: Duration::from_mins(30),
        }
    }
}

impl PoolLimits {
    fn check(&self) -> Result<(), SetupError> {
        let (name, expected) = if !(1..=10_000).contains(&self.max_connections) {
            ("max-connections", "from 1 to 10000")
        } else if !WAITS.contains(&self.acquire_timeout) {
            ("acquire-timeout", "from 1ms to 1h")
        } else if !AGES.contains(&self.idle_timeout) {
            ("idle-timeout", "from 1s to 30d")
        } else if !AGES.contains(&self.max_lifetime) {
            ("max-lifetime", "from 1s to 30d")
        } else {
            return Ok(());
        };
        Err(SetupError::Limit { name, expected })
    }
}

/// Opens a pool, and gives the cleanup that closes it.
///
/// A SQLite file is created if it is missing, and is put in WAL mode with durable commits. A
/// database that is not up yet is waited for, until the acquire timeout.
///
/// ```
/// use spicekit::{Cleanup, Secret, bean};
/// use spicekit_sql::{PgPool, PoolLimits, SetupError};
///
/// #[bean(clone, qualifier = "replica")]
/// pub async fn replica(
///     #[setting(key = "replica.url")] url: Secret<String>,
/// ) -> Result<(PgPool, Cleanup), SetupError> {
///     spicekit_sql::connect(&url, PoolLimits::default()).await
/// }
/// ```
pub async fn connect<DB: Driver>(
    url: &Secret<String>,
    limits: PoolLimits,
) -> Result<(Pool<DB>, Cleanup), SetupError> {
    limits.check()?;
    DB::install();
    let Location { url, storage } = locate::<DB>(url.expose())?;
    let options: ConnectOptions<DB> = url
        .parse()
        .map_err(|_| SetupError::Url("one that sqlx can read"))?;
    reach::<DB>(&options, &storage, limits.acquire_timeout).await?;

    // The pool shares this, so a temporary file lasts as long as it does even with no cleanup.
    let storage = Arc::new(storage);
    let shared = Arc::clone(&storage);
    let mut pool = PoolOptions::<DB>::new()
        .max_connections(limits.max_connections)
        .acquire_timeout(limits.acquire_timeout)
        .idle_timeout(limits.idle_timeout)
        .max_lifetime(limits.max_lifetime)
        .after_connect(move |connection, _| {
            let synchronous = match *shared {
                Storage::Server => return Box::pin(async { Ok(()) }),
                Storage::File | Storage::ReadOnlyFile => "FULL",
                Storage::TemporaryFile(_) => "OFF",
            };
            let wait = limits.acquire_timeout.as_millis();
            let pragmas = format!(
                "PRAGMA busy_timeout = {wait}; PRAGMA synchronous = {synchronous}; \
                 PRAGMA fullfsync = ON"
            );
            DB::execute(connection, AssertSqlSafe(pragmas))
        });
    if matches!(*storage, Storage::Server) {
        pool = close_when_silent(pool, limits.acquire_timeout);
    }
    let pool = pool.connect_lazy_with(options);

    let closing = pool.clone();
    let cleanup = Cleanup::new(async move {
        closing.close().await;
        if let Storage::TemporaryFile(folder) = &*storage {
            std::fs::remove_dir_all(folder)?;
        }
        Ok(())
    });
    Ok((pool, cleanup))
}

/// Has a pool close each returned connection that does not answer within `patience`.
///
/// sqlx tests such a connection with no time limit, so one to a server that has vanished would keep
/// its place in the pool until TCP gave up. [`connect`] sets this up for PostgreSQL.
pub fn close_when_silent<DB: Driver>(
    options: PoolOptions<DB>,
    patience: Duration,
) -> PoolOptions<DB> {
    options.after_release(move |connection, _| {
        Box::pin(async move {
            let answer = timeout(patience, connection.ping()).await;
            answer.map_err(io::Error::from)?.map(|()| true)
        })
    })
}

/// Makes a first connection outside the pool, which would report any cause as a timeout.
async fn reach<DB: Driver>(
    options: &ConnectOptions<DB>,
    storage: &Storage,
    patience: Duration,
) -> Result<(), SetupError> {
    let attempt = || async {
        let mut connection = options.connect().await?;
        if matches!(storage, Storage::File | Storage::TemporaryFile(_)) {
            // The file keeps this mode. The switch does not wait for another process that is
            // making it too, but fails as busy, and so is tried again.
            DB::execute(&mut connection, "PRAGMA journal_mode = WAL").await?;
        }
        connection.close().await
    };
    let deadline = Instant::now() + patience;
    let mut last = sqlx::Error::Io(io::ErrorKind::TimedOut.into());
    while Instant::now() < deadline {
        match timeout_at(deadline, attempt()).await {
            Ok(Ok(())) => return Ok(()),
            Ok(Err(error)) if kind_of(&error) == TransactionErrorKind::Unavailable => last = error,
            Ok(Err(error)) => {
                return Err(match sqlite_code(&error) {
                    Some(code) if code & 0xff == SQLITE_CANTOPEN => SetupError::File,
                    _ => SetupError::connect(error),
                });
            }
            Err(_) => break,
        }
        sleep(RETRY_PAUSE).await;
    }
    Err(SetupError::connect(last))
}

/// A connection that does not count towards the pool's size, and does not wait behind its users.
pub(crate) async fn connect_beside<DB: Driver>(pool: &Pool<DB>) -> sqlx::Result<DB::Connection> {
    if pool.is_closed() {
        return Err(sqlx::Error::PoolClosed);
    }
    let options = pool.connect_options();
    timeout(pool.options().get_acquire_timeout(), options.connect())
        .await
        .map_err(|elapsed| sqlx::Error::Io(elapsed.into()))?
}
