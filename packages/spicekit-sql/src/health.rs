//! The health check.

use std::sync::Arc;

use spicekit::{Cleanup, HealthCheck, HealthFuture};
use sqlx::{Connection, Pool};
use tokio::sync::Mutex;

use crate::{Driver, driver::Backend, pool::connect_beside};

struct DatabaseHealth<DB: Driver> {
    pool: Pool<DB>,
    kept: Mutex<Option<DB::Connection>>,
}

/// Makes a check that the database behind `pool` answers, and the cleanup for its connection.
///
/// It is asked on a connection beside the pool. So a stopped server fails the check at
/// once, and a pool that is merely busy does not.
pub fn health_check<DB: Driver>(pool: Pool<DB>) -> (Arc<dyn HealthCheck>, Cleanup) {
    let kept = Mutex::new(None);
    let health = Arc::new(DatabaseHealth { pool, kept });
    let closing = Arc::clone(&health);
    let cleanup = Cleanup::new(async move {
        if let Some(connection) = closing.kept.lock().await.take() {
            // A server that has gone is no fault of the shutdown.
            let _ = connection.close().await;
        }
        Ok(())
    });
    (health, cleanup)
}

impl<DB: Driver> DatabaseHealth<DB> {
    async fn ask_server(&self) -> sqlx::Result<()> {
        let mut kept = self.kept.lock().await;
        // It is taken out while in use, so that a check which times out drops it.
        if let Some(mut connection) = kept.take()
            && DB::execute(&mut connection, "SELECT 1").await.is_ok()
        {
            *kept = Some(connection);
            return Ok(());
        }
        let mut connection = connect_beside(&self.pool).await?;
        DB::execute(&mut connection, "SELECT 1").await?;
        *kept = Some(connection);
        Ok(())
    }

    async fn read_file(&self) -> sqlx::Result<()> {
        let mut connection = connect_beside(&self.pool).await?;
        DB::execute(&mut connection, "SELECT 1 FROM sqlite_schema LIMIT 1").await?;
        connection.close().await
    }
}

impl<DB: Driver> HealthCheck for DatabaseHealth<DB> {
    fn check(&self) -> HealthFuture<'_> {
        Box::pin(async move {
            match Backend::of_pool(&self.pool)? {
                Backend::Postgres => self.ask_server().await?,
                Backend::Sqlite => self.read_file().await?,
            }
            Ok(())
        })
    }
}
