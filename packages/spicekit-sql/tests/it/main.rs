//! The package on real databases.
//!
//! The tests for PostgreSQL need `SPICEKIT_TEST_POSTGRES_URL`, with a user who may create databases.

/// Makes each `async fn(&Database)` a test on SQLite and another on PostgreSQL.
macro_rules! on_both_databases {
    ($($test:ident),* $(,)?) => {
        mod on_sqlite {$(
            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            async fn $test() {
                super::$test(&crate::database::Database::sqlite()).await;
            }
        )*}

        mod on_postgres {$(
            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            #[ignore = "needs PostgreSQL"]
            async fn $test() {
                let database = crate::database::Database::postgres().await;
                super::$test(&database).await;
                database.remove().await;
            }
        )*}
    };
}

mod connecting;
mod database;
mod locks;
mod migrations;
mod outages;
mod packages;
mod transactions;
