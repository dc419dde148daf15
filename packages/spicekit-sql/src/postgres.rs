//! The package for PostgreSQL, with a [`PgPool`].

use std::{sync::Arc, time::Duration};

use spicekit::{
    Cleanup, HealthCheck, JobLock, Secret, Transactions, bean, config, on_start, service,
    stack::{Package, Provides},
};

use crate::{Migrations, PgPool, PgTransaction, PoolLimits, SetupError};

/// The manifest.
pub const PACKAGE: Package = Package {
    id: "postgres",
    version: "0.1.0",
    provides: &[Provides::Service("sql")],
    ..Package::DEFAULT
};

/// Where the default pool connects, and its limits.
#[config(prefix = "sql")]
#[derive(Debug)]
#[non_exhaustive]
pub struct SqlSettings {
    /// The database, such as `postgres://shop:password@localhost/shop`.
    #[setting(env = "DATABASE_URL")]
    pub url: Secret<String>,
    /// The most connections to keep open.
    #[setting(default = 10)]
    pub max_connections: u32,
    /// How long to wait for a connection.
    #[setting(default = "10s")]
    pub acquire_timeout: Duration,
    /// How long an unused connection stays open.
    #[setting(default = "10m")]
    pub idle_timeout: Duration,
    /// The age at which a connection is replaced.
    #[setting(default = "30m")]
    pub max_lifetime: Duration,
}

impl SqlSettings {
    /// The limits, which a second pool can share.
    pub fn limits(&self) -> PoolLimits {
        PoolLimits {
            max_connections: self.max_connections,
            acquire_timeout: self.acquire_timeout,
            idle_timeout: self.idle_timeout,
            max_lifetime: self.max_lifetime,
        }
    }
}

/// What becomes of the application's [`Migrations`], whichever pool it uses.
#[config(prefix = "sql")]
#[derive(Debug)]
#[non_exhaustive]
pub struct SqlMigrationSettings {
    /// Whether to apply the migrations during construction.
    #[setting(default = true)]
    pub migrate: bool,
}

/// Stands in until the application has its own, so that the default pool never takes those of
/// another database, which have a qualifier.
#[bean]
pub fn no_migrations() -> Migrations {
    Migrations::new()
}

/// The default pool, which is migrated before any other bean gets it.
#[bean(clone)]
pub async fn sql_pool(
    settings: &SqlSettings,
    migration_settings: &SqlMigrationSettings,
    migrations: Option<Arc<Migrations>>,
) -> Result<(PgPool, Cleanup), SetupError> {
    let migrations = migrations.filter(|_| migration_settings.migrate);
    crate::migrations::connect_migrated(&settings.url, settings.limits(), migrations).await
}

/// Migrates a pool that replaces the default. A constructor that needs the tables can depend on it.
#[derive(Debug)]
pub struct SqlSchema {
    migrated: bool,
}

#[service]
impl SqlSchema {
    /// Applies what is missing, which for the default pool is nothing.
    pub async fn new(
        pool: PgPool,
        settings: &SqlMigrationSettings,
        migrations: &Migrations,
    ) -> Result<Self, SetupError> {
        if settings.migrate {
            migrations.run(&pool).await?;
        }
        Ok(Self {
            migrated: settings.migrate,
        })
    }

    /// Logs that migrations are off. The hook also has this bean built though nothing asks for it.
    #[on_start]
    pub fn report(&self) {
        if !self.migrated {
            tracing::info!("migrations are turned off by `sql.migrate`");
        }
    }
}

/// Begins transactions on the pool.
#[bean(clone)]
pub fn sql_transactions(pool: PgPool) -> Transactions<PgTransaction> {
    crate::transactions(pool)
}

/// Checks that the database answers.
#[bean]
pub fn sql_health(pool: PgPool) -> (Arc<dyn HealthCheck>, Cleanup) {
    crate::health_check(pool)
}

/// Lets one replica at a time run an `exclusive` job.
#[bean]
pub fn sql_job_lock(pool: PgPool) -> Arc<dyn JobLock> {
    crate::job_lock(pool)
}
