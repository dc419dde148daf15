//! Failures at start-up, and the kinds of those that come later.

use std::io;

use spicekit::{Cause, TransactionError, TransactionErrorKind};
use sqlx::{migrate::MigrateError, postgres::PgDatabaseError, sqlite::SqliteError};

/// Why a database could not be opened or migrated. It never quotes the URL.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SetupError {
    /// The URL is malformed, or is for another database than the pool's.
    #[error("the database URL is not valid: expected {0}")]
    Url(&'static str),
    /// One of the [`PoolLimits`](crate::PoolLimits) is out of range.
    #[error("the pool's `{name}` must be {expected}")]
    #[non_exhaustive]
    Limit {
        /// The last part of the setting's key.
        name: &'static str,
        /// The range.
        expected: &'static str,
    },
    /// SQLite cannot open or create the file.
    #[error("cannot open the database file: check that its folder exists and can be written to")]
    File,
    /// The folder for `sqlite::memory:` cannot be made.
    #[error("cannot make a temporary folder for the database")]
    TemporaryFolder(#[source] io::Error),
    /// The first connection failed.
    #[error("cannot connect to the database")]
    Connect(#[source] Cause),
    /// Two migrations have this version.
    #[error("two migrations have the version {0}: give each its own")]
    DuplicateMigration(i64),
    /// The script of this version differs from the one that the database ran.
    #[error("migration {0} has changed since it was applied: restore it, and add a new one")]
    ChangedMigration(i64),
    /// The script of this version failed.
    #[error("migration {0} failed")]
    FailedMigration(i64, #[source] Cause),
    /// The migrations' lock or records could not be used.
    #[error("cannot run the migrations")]
    Migrate(#[source] MigrateError),
}

impl SetupError {
    pub(crate) fn connect(error: sqlx::Error) -> Self {
        Self::Connect(cause(error))
    }
}

impl From<MigrateError> for SetupError {
    fn from(error: MigrateError) -> Self {
        match error {
            MigrateError::VersionMismatch(version) => Self::ChangedMigration(version),
            MigrateError::ExecuteMigration(error, version) => {
                Self::FailedMigration(version, cause(error))
            }
            error => Self::Migrate(error),
        }
    }
}

/// The inner error where there is one, since sqlx's wrapper only repeats its text.
fn cause(error: sqlx::Error) -> Cause {
    match error {
        sqlx::Error::Database(error) => error.into_error(),
        sqlx::Error::Io(error) => error.into(),
        error => error.into(),
    }
}

/// Sorts a query's error by what a caller can do about it.
///
/// In a route, `.map_err(classify)?` answers 503 if the database is unreachable or too busy, 409
/// for a serialization failure or a deadlock, and otherwise 500.
///
/// ```
/// use spicekit::TransactionErrorKind;
/// use spicekit_sql::{classify, sqlx::Error};
///
/// assert_eq!(classify(Error::PoolTimedOut).kind(), TransactionErrorKind::Unavailable);
/// assert_eq!(classify(Error::RowNotFound).kind(), TransactionErrorKind::Other);
/// ```
pub fn classify(error: sqlx::Error) -> TransactionError {
    TransactionError::new(kind_of(&error), error)
}

const SQLITE_BUSY: i32 = 5;
const SQLITE_LOCKED: i32 = 6;
const SQLITE_BUSY_SNAPSHOT: i32 = 517;
pub(crate) const SQLITE_CANTOPEN: i32 = 14;

pub(crate) fn kind_of(error: &sqlx::Error) -> TransactionErrorKind {
    use TransactionErrorKind::{Conflict, Other, Unavailable};
    use sqlx::Error;

    if let Some(code) = sqlite_code(error) {
        return match (code, code & 0xff) {
            (SQLITE_BUSY_SNAPSHOT, _) => Conflict,
            (_, SQLITE_BUSY | SQLITE_LOCKED) => Unavailable,
            _ => Other,
        };
    }
    match error {
        Error::Io(_) | Error::PoolTimedOut | Error::PoolClosed => Unavailable,
        Error::Database(error) => {
            match error.try_downcast_ref().map(PgDatabaseError::code) {
                // A serialization failure, a deadlock, and a lock that was not to be waited for.
                Some("40001" | "40P01" | "55P03") => Conflict,
                // Too many connections, and a server that is stopping, has crashed or is starting.
                Some("53300" | "57P01" | "57P02" | "57P03") => Unavailable,
                // Faults of the connection, other than a message that broke the protocol.
                Some(code) if code.starts_with("08") && code != "08P01" => Unavailable,
                _ => Other,
            }
        }
        _ => Other,
    }
}

/// SQLite's extended result code, whose low byte is the primary one.
pub(crate) fn sqlite_code(error: &sqlx::Error) -> Option<i32> {
    let error = error.as_database_error()?;
    error.try_downcast_ref::<SqliteError>()?;
    error.code()?.parse().ok()
}
