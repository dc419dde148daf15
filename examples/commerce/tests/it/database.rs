//! Scratch databases, and a way to look into them behind the shop's back.

use std::env;

use spicekit_sql::sqlx::{self, AnyConnection, AssertSqlSafe, Connection};
use tempfile::TempDir;
use tokio::runtime::Runtime;

/// A variable that `cargo xtask services` sets.
pub(crate) fn service(variable: &str) -> String {
    env::var(variable).unwrap_or_else(|_| panic!("{variable} is unset: run `cargo xtask services`"))
}

/// An empty database of a test's own.
pub(crate) struct Database {
    pub(crate) url: String,
    _folder: Option<TempDir>,
}

impl Database {
    pub(crate) fn sqlite() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("commerce.db");
        Self {
            url: format!("sqlite:{}", file.display()),
            _folder: Some(folder),
        }
    }

    pub(crate) fn postgres() -> Self {
        let server = service("SPICEKIT_TEST_POSTGRES_URL");
        let name = format!("commerce_{}", uuid::Uuid::new_v4().simple());
        Session::open(&server).execute(&format!("CREATE DATABASE {name}"));
        let (address, _) = server.rsplit_once('/').unwrap();
        Self {
            url: format!("{address}/{name}"),
            _folder: None,
        }
    }

    pub(crate) fn session(&self) -> Session {
        Session::open(&self.url)
    }
}

/// One connection.
pub(crate) struct Session {
    connection: AnyConnection,
    runtime: Runtime,
}

impl Session {
    fn open(url: &str) -> Self {
        sqlx::any::install_default_drivers();
        let mut runtime = tokio::runtime::Builder::new_current_thread();
        let runtime = runtime.enable_all().build().unwrap();
        let connection = runtime.block_on(AnyConnection::connect(url)).unwrap();
        Self {
            connection,
            runtime,
        }
    }

    pub(crate) fn execute(&mut self, sql: &str) {
        let statement = sqlx::raw_sql(AssertSqlSafe(sql)).execute(&mut self.connection);
        self.runtime.block_on(statement).unwrap();
    }

    pub(crate) fn number(&mut self, sql: &str) -> u64 {
        let query = sqlx::query_scalar(AssertSqlSafe(sql)).fetch_one(&mut self.connection);
        let number: i64 = self.runtime.block_on(query).unwrap();
        number.try_into().unwrap()
    }
}
