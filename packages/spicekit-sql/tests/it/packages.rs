//! The manifests and the default beans.

use std::sync::Arc;

use spicekit::stack::{conformance, verify_installable};
use spicekit_sql::{
    AnyPool, Migrations, PoolLimits,
    any::{self, SqlMigrationSettings, SqlSchema, SqlSettings},
    postgres, sqlite,
};

use crate::database::{Database, numbers};

const TABLES: &str = "SELECT count(*) FROM sqlite_schema WHERE name = 'notes'";

fn migrations() -> Migrations {
    Migrations::new().script(1, "notes", "CREATE TABLE notes (id BIGINT)")
}

#[test]
fn each_package_can_be_installed_but_only_alone() {
    for package in [sqlite::PACKAGE, postgres::PACKAGE, any::PACKAGE] {
        verify_installable(&package).unwrap();
        conformance([package]).unwrap();
    }
    assert!(conformance([sqlite::PACKAGE, postgres::PACKAGE]).is_err());
}

#[tokio::test]
async fn the_default_pool_is_migrated_unless_that_is_turned_off() {
    for migrate in [true, false] {
        let limits = PoolLimits::default();
        let settings = SqlSettings::spice_new(
            "sqlite::memory:".into(),
            limits.max_connections,
            limits.acquire_timeout,
            limits.idle_timeout,
            limits.max_lifetime,
        );
        let switch = SqlMigrationSettings::spice_new(migrate);
        let (pool, _) = any::sql_pool(&settings, &switch, Some(Arc::new(migrations())))
            .await
            .unwrap();
        assert_eq!(numbers(&pool, TABLES).await, [i64::from(migrate)]);
    }
}

#[tokio::test]
async fn so_is_an_application_s_own_pool() {
    for migrate in [true, false] {
        let database = Database::sqlite();
        let pool: AnyPool = database.pool(1).await;
        let switch = SqlMigrationSettings::spice_new(migrate);
        SqlSchema::new(pool.clone(), &switch, &migrations())
            .await
            .unwrap();
        assert_eq!(numbers(&pool, TABLES).await, [i64::from(migrate)]);
    }
}

#[tokio::test]
async fn the_health_check_follows_a_sqlite_pool() {
    let database = Database::sqlite();
    let pool: AnyPool = database.pool(1).await;
    let (health, _) = any::sql_health(pool.clone());
    health.check().await.unwrap();
    pool.close().await;
    assert_eq!(
        health.check().await.unwrap_err().to_string(),
        "attempted to acquire a connection on a closed pool"
    );
}
