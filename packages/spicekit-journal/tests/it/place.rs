//! An empty database for each test.

use std::{error::Error, iter, path::PathBuf, sync::Arc, time::Duration};

use spicekit_journal::{JournalOptions, SqlJournal};
use sqlx::{AnyConnection, AssertSqlSafe, Connection, any::AnyConnectOptions};
use tempfile::TempDir;

pub(crate) struct Place {
    pub(crate) url: String,
    /// Holds the SQLite file, or lends its unique name to the PostgreSQL database.
    folder: TempDir,
}

impl Place {
    pub(crate) fn sqlite() -> Self {
        let folder = TempDir::new().unwrap();
        let url = format!("sqlite:{}", folder.path().join("journal.db").display());
        Self { url, folder }
    }

    pub(crate) async fn postgres() -> Self {
        let folder = TempDir::with_prefix("journal_").unwrap();
        let mut url = server().parse::<AnyConnectOptions>().unwrap().database_url;
        url.set_path(name(&folder));
        execute(&server(), format!("CREATE DATABASE \"{}\"", name(&folder))).await;
        let url = url.into();
        Self { url, folder }
    }

    /// Drops a PostgreSQL database.
    pub(crate) async fn remove(self) {
        let name = name(&self.folder);
        execute(&server(), format!("DROP DATABASE \"{name}\" WITH (FORCE)")).await;
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// A new holder, which no slow machine makes seem dead.
    pub(crate) async fn open(&self) -> Arc<SqlJournal> {
        let mut options = JournalOptions::default();
        options.holder_timeout = Duration::from_hours(1);
        Arc::new(SqlJournal::open_with(&self.url, options).await.unwrap())
    }

    pub(crate) async fn execute(&self, sql: impl Into<String>) {
        execute(&self.url, sql.into()).await;
    }

    pub(crate) async fn count(&self, table: &str) -> i64 {
        let query = AssertSqlSafe(format!("SELECT count(*) FROM spicekit_journal_{table}"));
        let mut connection = connect(&self.url).await;
        let count = sqlx::query_scalar(query).fetch_one(&mut connection).await;
        connection.close().await.unwrap();
        count.unwrap()
    }

    /// Every record as it is stored.
    pub(crate) async fn bodies(&self) -> Vec<String> {
        let query = "SELECT body FROM spicekit_journal_records ORDER BY run, number";
        let mut connection = connect(&self.url).await;
        let bodies = sqlx::query_scalar(query).fetch_all(&mut connection).await;
        connection.close().await.unwrap();
        let text = |body: Vec<u8>| String::from_utf8(body).unwrap();
        bodies.unwrap().into_iter().map(text).collect()
    }
}

fn server() -> String {
    std::env::var("SPICEKIT_TEST_POSTGRES_URL").expect("SPICEKIT_TEST_POSTGRES_URL must be set")
}

fn name(folder: &TempDir) -> &str {
    folder.path().file_name().unwrap().to_str().unwrap()
}

async fn connect(url: &str) -> AnyConnection {
    sqlx::any::install_default_drivers();
    AnyConnection::connect(url).await.unwrap()
}

async fn execute(url: &str, sql: String) {
    let mut connection = connect(url).await;
    let script = sqlx::raw_sql(AssertSqlSafe(sql));
    script.execute(&mut connection).await.unwrap();
    connection.close().await.unwrap();
}

/// An error with all its causes, as the log shows it.
pub(crate) fn chain(error: &(dyn Error + 'static)) -> String {
    let causes = iter::successors(Some(error), |&error| error.source());
    let causes: Vec<_> = causes.map(ToString::to_string).collect();
    causes.join(": ")
}

/// Turns a hang into a failure.
pub(crate) async fn in_time<T>(work: impl Future<Output = T>) -> T {
    let limited = tokio::time::timeout(Duration::from_mins(3), work);
    limited.await.expect("the test hung")
}

/// Waits for something that another task or process does in its own time.
pub(crate) async fn eventually<T>(mut look: impl AsyncFnMut() -> Option<T>) -> T {
    loop {
        if let Some(found) = look().await {
            return found;
        }
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}
