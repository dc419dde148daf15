//! What the rest of the crate needs of a sqlx driver, so that it is written once for all three.

use std::pin::Pin;

use sqlx::{
    Any, Connection, Database, Executor, Pool, Postgres, SqlSafeStr, Sqlite, migrate::Migrate,
};

/// A driver that this crate supports: [`Sqlite`], [`Postgres`] or [`Any`].
pub trait Driver: sealed::Operations {}

pub(crate) use sealed::Backend;

pub(crate) type ConnectOptions<DB> = <<DB as Database>::Connection as Connection>::Options;
type Answer<'a, T> = Pin<Box<dyn Future<Output = sqlx::Result<T>> + Send + 'a>>;

mod sealed {
    use super::{Answer, ConnectOptions, Database, Migrate, SqlSafeStr};

    /// The database behind a driver, which for `Any` is known only at run time.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub enum Backend {
        Sqlite,
        Postgres,
    }

    pub trait Operations: Database<Connection: Migrate> {
        /// Comes before the first connection.
        fn install() {}

        fn backend(options: &ConnectOptions<Self>) -> Option<Backend>;

        fn execute(connection: &mut Self::Connection, sql: impl SqlSafeStr) -> Answer<'_, ()>;

        /// Runs a query for one value of text, the type that every driver decodes alike.
        fn text(connection: &mut Self::Connection, sql: impl SqlSafeStr) -> Answer<'_, String>;
    }
}

impl Backend {
    pub(crate) fn of_scheme(scheme: &str) -> Option<Self> {
        match scheme {
            "sqlite" => Some(Self::Sqlite),
            "postgres" | "postgresql" => Some(Self::Postgres),
            _ => None,
        }
    }

    /// Fails for an application's own `AnyPool` on a third database.
    pub(crate) fn of_pool<DB: Driver>(pool: &Pool<DB>) -> sqlx::Result<Self> {
        DB::backend(&pool.connect_options()).ok_or_else(|| {
            sqlx::Error::Configuration("spicekit-sql supports only SQLite and PostgreSQL".into())
        })
    }
}

macro_rules! queries {
    () => {
        fn execute(connection: &mut Self::Connection, sql: impl SqlSafeStr) -> Answer<'_, ()> {
            let sql = sql.into_sql_str();
            Box::pin(async move { connection.execute(sql).await.map(drop) })
        }

        fn text(connection: &mut Self::Connection, sql: impl SqlSafeStr) -> Answer<'_, String> {
            Box::pin(sqlx::query_scalar(sql.into_sql_str()).fetch_one(connection))
        }
    };
}

impl Driver for Sqlite {}
impl sealed::Operations for Sqlite {
    fn backend(_: &ConnectOptions<Self>) -> Option<Backend> {
        Some(Backend::Sqlite)
    }

    queries!();
}

impl Driver for Postgres {}
impl sealed::Operations for Postgres {
    fn backend(_: &ConnectOptions<Self>) -> Option<Backend> {
        Some(Backend::Postgres)
    }

    queries!();
}

impl Driver for Any {}
impl sealed::Operations for Any {
    fn install() {
        sqlx::any::install_default_drivers();
    }

    fn backend(options: &ConnectOptions<Self>) -> Option<Backend> {
        Backend::of_scheme(options.database_url.scheme())
    }

    queries!();
}
