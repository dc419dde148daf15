//! From the URL that a user wrote to one that the typed drivers and `Any` read alike.
//!
//! sqlx's own errors and warnings quote parts of a URL, so none of them is passed on.

use std::{path::Path, str::FromStr};

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use sqlx::{any::AnyConnectOptions, postgres::PgConnectOptions, sqlite::SqliteConnectOptions};
use tempfile::TempDir;

use crate::{Driver, SetupError, driver::Backend};

const SQLITE: &str = "`sqlite:PATH` or `sqlite::memory:`, with no parameters but `mode`, `cache`, \
    `immutable` and `vfs`";
const POSTGRES: &str = "`postgres://USER:PASSWORD@HOST:PORT/NAME`, with special characters \
    percent-encoded";
const EITHER: &str = "one that starts with `sqlite:` or `postgres://`";

const POSTGRES_PARAMETERS: [&str; 18] = [
    "application_name",
    "dbname",
    "host",
    "hostaddr",
    "options",
    "password",
    "port",
    "ssl-ca",
    "ssl-cert",
    "ssl-key",
    "ssl-mode",
    "ssl-root-cert",
    "sslcert",
    "sslkey",
    "sslmode",
    "sslrootcert",
    "statement-cache-capacity",
    "user",
];

pub(crate) struct Location {
    pub(crate) url: String,
    pub(crate) storage: Storage,
}

pub(crate) enum Storage {
    Server,
    File,
    ReadOnlyFile,
    /// SQLite's shared memory databases lock whole tables, and vanish with their last connection.
    /// A file that is thrown away has neither fault, and behaves as the one in production does.
    TemporaryFile(TempDir),
}

pub(crate) fn locate<DB: Driver>(url: &str) -> Result<Location, SetupError> {
    let url = url.trim();
    let scheme = url.split_once(':').map_or("", |(scheme, _)| scheme);
    let only = DB::URL_SCHEMES
        .first()
        .copied()
        .and_then(Backend::of_scheme);
    match (Backend::of_scheme(scheme), only) {
        (Some(Backend::Sqlite), Some(Backend::Sqlite) | None) => sqlite(url),
        (Some(Backend::Postgres), Some(Backend::Postgres) | None) => postgres(url),
        (_, Some(Backend::Sqlite)) => Err(SetupError::Url(SQLITE)),
        (_, Some(Backend::Postgres)) => Err(SetupError::Url(POSTGRES)),
        (None, None) => Err(SetupError::Url(EITHER)),
    }
}

fn sqlite(url: &str) -> Result<Location, SetupError> {
    let options = SqliteConnectOptions::from_str(url).map_err(|_| SetupError::Url(SQLITE))?;
    let (name, query) = url.split_once('?').unwrap_or((url, ""));
    let has = |parameter| query.split('&').any(|given| given == parameter);

    if name.ends_with(":memory:") || has("mode=memory") {
        let folder = TempDir::with_prefix("spicekit-sql-").map_err(SetupError::TemporaryFolder)?;
        return Ok(Location {
            url: sqlite_url(&folder.path().join("memory.db"), "mode=rwc"),
            storage: Storage::TemporaryFile(folder),
        });
    }
    let file = options.get_filename();
    // SQLite would give each connection a database of its own.
    if file.as_os_str().is_empty() {
        return Err(SetupError::Url(SQLITE));
    }
    let read_only = has("mode=ro") || has("immutable=true") || has("immutable=1");
    let query = if read_only || has("mode=rw") {
        query.to_owned()
    } else {
        format!("mode=rwc&{query}")
    };
    Ok(Location {
        url: sqlite_url(file, &query),
        storage: if read_only {
            Storage::ReadOnlyFile
        } else {
            Storage::File
        },
    })
}

/// Encodes the whole path, since `Any` would take a part of it for a host.
fn sqlite_url(file: &Path, query: &str) -> String {
    let file = percent_encode(file.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
    format!("sqlite:{file}?{query}")
}

fn postgres(url: &str) -> Result<Location, SetupError> {
    let invalid = |_| SetupError::Url(POSTGRES);
    let mut url = AnyConnectOptions::from_str(url)
        .map_err(invalid)?
        .database_url;
    // Each of these is what a password with a bare `/` or `#` leaves behind. The server would be
    // sent its rest as the database's name, and would quote it.
    if url.cannot_be_a_base() || url.path().contains('@') || url.fragment().is_some() {
        return Err(SetupError::Url(POSTGRES));
    }

    let mut known = Vec::new();
    for (position, (name, value)) in (1_usize..).zip(url.query_pairs().into_owned()) {
        if POSTGRES_PARAMETERS.contains(&name.as_str()) || name.starts_with("options[") {
            known.push((name, value));
        } else {
            tracing::warn!(
                position,
                "ignoring an unknown parameter of the database URL"
            );
        }
    }
    url.query_pairs_mut().clear().extend_pairs(known);

    PgConnectOptions::from_str(url.as_str()).map_err(invalid)?;
    Ok(Location {
        url: url.into(),
        storage: Storage::Server,
    })
}

#[cfg(test)]
mod tests {
    use sqlx::Postgres;

    use super::locate;

    #[test]
    fn unknown_parameters_do_not_reach_the_driver_that_would_log_them() {
        let url = "postgres://shop@db/shop?pasword=hunter2&sslmode=require";
        assert_eq!(
            locate::<Postgres>(url).unwrap().url,
            "postgres://shop@db/shop?sslmode=require"
        );
    }
}
