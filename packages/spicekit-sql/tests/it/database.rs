//! An empty database for each test.

use std::{error::Error, iter, time::Duration};

use spicekit::Secret;
use spicekit_sql::{AnyPool, Driver, PoolLimits, connect};
use sqlx::{AssertSqlSafe, Connection, PgConnection, Pool, any::AnyConnectOptions};
use tempfile::TempDir;

pub(crate) struct Database {
    pub(crate) url: Secret<String>,
    /// Holds the SQLite file, or lends its unique name to the PostgreSQL database.
    pub(crate) folder: TempDir,
}

impl Database {
    pub(crate) fn sqlite() -> Self {
        let folder = TempDir::new().unwrap();
        let url = format!("sqlite:{}", folder.path().join("shop.db").display());
        Self {
            url: url.into(),
            folder,
        }
    }

    pub(crate) async fn postgres() -> Self {
        let folder = TempDir::with_prefix("spicekit_").unwrap();
        administer(format!("CREATE DATABASE \"{}\"", name(&folder))).await;
        let mut url = server().parse::<AnyConnectOptions>().unwrap().database_url;
        url.set_path(name(&folder));
        Self {
            url: url.as_str().into(),
            folder,
        }
    }

    /// Drops a PostgreSQL database.
    pub(crate) async fn remove(self) {
        administer(format!(
            "DROP DATABASE \"{}\" WITH (FORCE)",
            name(&self.folder)
        ))
        .await;
    }

    pub(crate) async fn pool<DB: Driver>(&self, size: u32) -> Pool<DB> {
        let mut limits = PoolLimits::default();
        limits.max_connections = size;
        // A slow machine must not fail a test.
        limits.acquire_timeout *= 12;
        connect(&self.url, limits).await.unwrap().0
    }

    /// A pool on which `sql` has run.
    pub(crate) async fn prepared(&self, size: u32, sql: &'static str) -> AnyPool {
        let pool: AnyPool = self.pool(size).await;
        sqlx::raw_sql(sql).execute(&pool).await.unwrap();
        pool
    }
}

fn server() -> String {
    std::env::var("SPICEKIT_TEST_POSTGRES_URL").expect("SPICEKIT_TEST_POSTGRES_URL must be set")
}

fn name(folder: &TempDir) -> &str {
    folder.path().file_name().unwrap().to_str().unwrap()
}

async fn administer(sql: String) {
    let mut connection = PgConnection::connect(&server()).await.unwrap();
    sqlx::raw_sql(AssertSqlSafe(sql))
        .execute(&mut connection)
        .await
        .unwrap();
    connection.close().await.unwrap();
}

pub(crate) async fn numbers(pool: &AnyPool, sql: &'static str) -> Vec<i64> {
    sqlx::query_scalar(sql).fetch_all(pool).await.unwrap()
}

/// An error with all its causes, as the log shows it.
pub(crate) fn chain(error: &(dyn Error + 'static)) -> String {
    let causes = iter::successors(Some(error), |&error| error.source());
    causes
        .map(ToString::to_string)
        .collect::<Vec<_>>()
        .join(": ")
}

/// Waits for something that another task or the server does in its own time.
pub(crate) async fn eventually(mut holds: impl AsyncFnMut() -> bool) {
    for _ in 0..6000 {
        if holds().await {
            return;
        }
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    panic!("the condition never held");
}
