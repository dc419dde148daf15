//! Embedded migrations.
//!
//! sqlx applies and records them. Replicas take turns through a lock of ours, because sqlx has none
//! for SQLite, and waits for PostgreSQL's inside a statement, which deadlocks with a migration that
//! builds an index concurrently. Ours is polled instead.

use std::{sync::Arc, time::Duration};

use spicekit::{Cleanup, Secret};
use sqlx::{
    AssertSqlSafe, Connection, Pool, SqlSafeStr,
    migrate::{Migrate, MigrateError, Migration, MigrationType, Migrator},
};
use tokio::time::sleep;

use crate::{
    Driver, PoolLimits, SetupError, connect,
    driver::Backend,
    lock::{KEEPALIVES, LockKey},
};

const TABLE: &str = "_sqlx_migrations";
const LOCK_PAUSE: Duration = Duration::from_millis(50);

/// The scripts that build an application's schema. As a bean, they are applied during construction.
///
/// ```
/// use spicekit_sql::Migrations;
///
/// #[spicekit::bean]
/// pub fn migrations() -> Migrations {
///     Migrations::new()
///         .script(1, "stock", "CREATE TABLE stock (sku TEXT PRIMARY KEY, units BIGINT NOT NULL)")
///         .sqlite_script(2, "orders", "CREATE TABLE orders (id INTEGER PRIMARY KEY)")
///         .postgres_script(2, "orders", "CREATE TABLE orders (id BIGSERIAL PRIMARY KEY)")
/// }
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Migrations {
    sqlite: Vec<Migration>,
    postgres: Vec<Migration>,
}

impl Migrations {
    /// Has no scripts yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a script for either database, usually from `include_str!`.
    ///
    /// Scripts run in the order of their versions. Each has a transaction of its own, unless it
    /// starts with `-- no-transaction`.
    pub fn script(self, version: i64, description: &'static str, sql: &'static str) -> Self {
        self.sqlite_script(version, description, sql)
            .postgres_script(version, description, sql)
    }

    /// Adds a script that runs only on SQLite.
    pub fn sqlite_script(
        mut self,
        version: i64,
        description: &'static str,
        sql: &'static str,
    ) -> Self {
        self.sqlite.push(migration(version, description, sql));
        self
    }

    /// Adds a script that runs only on PostgreSQL.
    pub fn postgres_script(
        mut self,
        version: i64,
        description: &'static str,
        sql: &'static str,
    ) -> Self {
        self.postgres.push(migration(version, description, sql));
        self
    }

    /// Takes the scripts of one `sqlx::migrate!` for each database.
    pub fn by_database(sqlite: &Migrator, postgres: &Migrator) -> Self {
        let forwards = |migrator: &Migrator| {
            let scripts = migrator.iter();
            scripts
                .filter(|script| !script.migration_type.is_down_migration())
                .cloned()
                .collect()
        };
        Self {
            sqlite: forwards(sqlite),
            postgres: forwards(postgres),
        }
    }

    /// Applies the scripts that the database lacks, and gives their versions.
    ///
    /// It waits while another process migrates the same database. Versions that only the database
    /// knows are ignored, so that an older replica can still start during a rollout.
    pub async fn run<DB: Driver>(&self, pool: &Pool<DB>) -> Result<Vec<i64>, SetupError> {
        if self.sqlite.is_empty() && self.postgres.is_empty() {
            return Ok(Vec::new());
        }
        let backend = Backend::of_pool(pool).map_err(SetupError::connect)?;
        let migrator = self.migrator(backend)?;
        let key = LockKey::new("migrations");
        let mut connection = pool.acquire().await.map_err(SetupError::connect)?;
        let mut wait = Wait::default();
        match backend {
            Backend::Sqlite => {
                let lease = loop {
                    let lease = key.try_on_file::<DB>(&mut connection).await;
                    match lease.map_err(MigrateError::from)? {
                        Some(lease) => break lease,
                        None => wait.pause().await,
                    }
                };
                let applied = apply(&migrator, &mut *connection).await;
                // A script's pragmas must not go back to the pool, but a database in memory would
                // be lost with its connection.
                if lease.is_on_file() {
                    connection.close_on_drop();
                }
                Ok(applied?)
            }
            Backend::Postgres => {
                // The session's locks, and whatever a script sets, must not go back to the pool.
                let mut connection = connection.detach();
                (DB::execute(&mut connection, KEEPALIVES).await).map_err(MigrateError::from)?;
                while !key
                    .try_in_session::<DB>(&mut connection)
                    .await
                    .map_err(MigrateError::from)?
                {
                    wait.pause().await;
                }
                let applied = apply(&migrator, &mut connection).await;
                // The session ends even if this fails.
                let _ = connection.close().await;
                Ok(applied?)
            }
        }
    }

    fn migrator(&self, backend: Backend) -> Result<Migrator, SetupError> {
        let mut scripts = match backend {
            Backend::Sqlite => self.sqlite.clone(),
            Backend::Postgres => self.postgres.clone(),
        };
        scripts.sort();
        if let Some([twin, _]) = scripts
            .array_windows()
            .find(|[a, b]| a.version == b.version)
        {
            return Err(SetupError::DuplicateMigration(twin.version));
        }
        let mut migrator = Migrator::with_migrations(scripts);
        migrator.set_ignore_missing(true);
        Ok(migrator)
    }
}

/// Takes the scripts of `sqlx::migrate!`, for either database.
impl From<Migrator> for Migrations {
    fn from(migrator: Migrator) -> Self {
        Self::by_database(&migrator, &migrator)
    }
}

pub(crate) async fn connect_migrated<DB: Driver>(
    url: &Secret<String>,
    limits: PoolLimits,
    migrations: Option<Arc<Migrations>>,
) -> Result<(Pool<DB>, Cleanup), SetupError> {
    let (pool, cleanup) = connect(url, limits).await?;
    if let Some(migrations) = migrations
        && let Err(error) = migrations.run(&pool).await
    {
        pool.close().await;
        return Err(error);
    }
    Ok((pool, cleanup))
}

fn migration(version: i64, description: &'static str, sql: &str) -> Migration {
    // The checksum must not depend on how an editor or a checkout saved the file.
    let sql = sql.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let no_transaction = sql.starts_with("-- no-transaction");
    Migration::new(
        version,
        description.into(),
        MigrationType::Simple,
        AssertSqlSafe(sql).into_sql_str(),
        no_transaction,
    )
}

async fn apply(
    migrator: &Migrator,
    connection: &mut (impl Migrate + Send),
) -> Result<Vec<i64>, MigrateError> {
    connection.ensure_migrations_table(TABLE).await?;
    let before = connection.list_applied_migrations(TABLE).await?;
    // The future of the plain `run` cannot be shown to be `Send`.
    migrator.run_direct(None, connection, false).await?;
    let mut applied = Vec::new();
    for Migration {
        version,
        description,
        ..
    } in migrator.iter()
    {
        if before.iter().all(|earlier| earlier.version != *version) {
            tracing::info!(version, %description, "applied a migration");
            applied.push(*version);
        }
    }
    Ok(applied)
}

#[derive(Default)]
struct Wait {
    announced: bool,
}

impl Wait {
    async fn pause(&mut self) {
        if !std::mem::replace(&mut self.announced, true) {
            tracing::info!("waiting for another process to finish its migrations");
        }
        sleep(LOCK_PAUSE).await;
    }
}
