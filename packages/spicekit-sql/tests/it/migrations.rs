use futures_util::future::join_all;
use spicekit_sql::{AnyPool, Migrations};
use sqlx::{Postgres, migrate::Migrator, sqlite::SqlitePoolOptions};

use crate::database::{Database, chain, numbers};

const NOTES: &str = "CREATE TABLE notes (id BIGINT);\nINSERT INTO notes VALUES (1);\n";
const IDS: &str = "SELECT id FROM notes ORDER BY id";

on_both_databases!(
    replicas_that_start_together_migrate_once,
    a_failed_script_is_undone_and_can_be_corrected,
    a_changed_script_is_refused_but_not_one_saved_differently,
    an_older_replica_still_starts,
    each_database_gets_its_own_script,
);

fn first() -> Migrations {
    Migrations::new().script(1, "notes", NOTES)
}

async fn replicas_that_start_together_migrate_once(database: &Database) {
    let concurrently = "-- no-transaction\nCREATE INDEX CONCURRENTLY ids ON notes (id)";
    let migrations = Migrations::new()
        .sqlite_script(2, "index", "-- no-transaction\nVACUUM")
        .postgres_script(2, "index", concurrently)
        .script(1, "notes", NOTES);
    let pools: Vec<AnyPool> = join_all((0..6).map(|_| database.pool(1))).await;
    let runs = join_all(pools.iter().map(|pool| migrations.run(pool))).await;
    let applied: Vec<_> = runs.into_iter().flat_map(Result::unwrap).collect();
    assert_eq!(applied, [1, 2]);
    assert_eq!(numbers(&pools[0], IDS).await, [1]);
}

async fn a_failed_script_is_undone_and_can_be_corrected(database: &Database) {
    let pool: AnyPool = database.pool(1).await;
    let broken = first().script(2, "more", "INSERT INTO notes VALUES (2); DROP TABLE absent");
    assert_eq!(
        broken.run(&pool).await.unwrap_err().to_string(),
        "migration 2 failed"
    );
    let corrected = first().script(2, "more", "INSERT INTO notes VALUES (3)");
    assert_eq!(corrected.run(&pool).await.unwrap(), [2]);
    assert_eq!(numbers(&pool, IDS).await, [1, 3]);
}

async fn a_changed_script_is_refused_but_not_one_saved_differently(database: &Database) {
    let pool: AnyPool = database.pool(1).await;
    first().run(&pool).await.unwrap();
    let windows = "\u{feff}CREATE TABLE notes (id BIGINT);\r\nINSERT INTO notes VALUES (1);\r\n";
    let windows = Migrations::new().script(1, "notes", windows);
    assert_eq!(windows.run(&pool).await.unwrap(), [0; 0]);
    let changed = Migrations::new().script(1, "notes", "CREATE TABLE other (id BIGINT)");
    assert_eq!(
        chain(&changed.run(&pool).await.unwrap_err()),
        "migration 1 has changed since it was applied: restore it, and add a new one"
    );
}

async fn an_older_replica_still_starts(database: &Database) {
    let pool: AnyPool = database.pool(1).await;
    let newer = first().script(2, "more", "INSERT INTO notes VALUES (2)");
    assert_eq!(newer.run(&pool).await.unwrap(), [1, 2]);
    assert_eq!(first().run(&pool).await.unwrap(), [0; 0]);
}

async fn each_database_gets_its_own_script(database: &Database) {
    let pool: AnyPool = database.pool(1).await;
    let migrations = first()
        .sqlite_script(2, "own", "INSERT INTO notes VALUES (unicode('a'))")
        .postgres_script(2, "own", "INSERT INTO notes VALUES (ascii('a'))");
    migrations.run(&pool).await.unwrap();
    assert_eq!(numbers(&pool, IDS).await, [1, 97]);
}

#[tokio::test]
async fn a_repeated_version_is_refused_before_anything_runs() {
    let database = Database::sqlite();
    let pool: AnyPool = database.pool(1).await;
    let error = first()
        .script(1, "twin", "SELECT 1")
        .run(&pool)
        .await
        .unwrap_err();
    assert_eq!(
        chain(&error),
        "two migrations have the version 1: give each its own"
    );
    assert_eq!(
        numbers(&pool, "SELECT count(*) FROM sqlite_schema").await,
        [0]
    );
}

#[tokio::test]
async fn a_failure_gives_the_database_s_reason_once() {
    let database = Database::sqlite();
    let pool: AnyPool = database.pool(1).await;
    let broken = Migrations::new().script(7, "broken", "DROP TABLE absent");
    assert_eq!(
        chain(&broken.run(&pool).await.unwrap_err()),
        "migration 7 failed: (code: 1) no such table: absent"
    );
}

#[tokio::test]
async fn a_sqlx_migrator_gives_its_forward_scripts_to_a_pool_of_any_origin() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("1_notes.up.sql"), NOTES).unwrap();
    std::fs::write(folder.path().join("1_notes.down.sql"), "DROP TABLE notes").unwrap();
    let migrations = Migrations::from(Migrator::new(folder.path()).await.unwrap());
    let pool = SqlitePoolOptions::new().max_connections(1);
    let pool = pool.connect("sqlite::memory:").await.unwrap();
    assert_eq!(migrations.run(&pool).await.unwrap(), [1]);
    assert_eq!(sqlx::query(IDS).fetch_all(&pool).await.unwrap().len(), 1);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn what_a_script_sets_does_not_reach_the_pool() {
    let database = Database::postgres().await;
    let pool = database.pool::<Postgres>(1).await;
    let migrations = Migrations::new().script(1, "set", "SET lock_timeout = '7s'");
    migrations.run(&pool).await.unwrap();
    let shown = sqlx::query_scalar::<_, String>("SHOW lock_timeout");
    assert_eq!(shown.fetch_one(&pool).await.unwrap(), "0");
    database.remove().await;
}

#[tokio::test]
async fn a_scripts_pragmas_do_not_reach_the_pool() {
    let database = Database::sqlite();
    let pool: AnyPool = database.pool(1).await;
    let dump = Migrations::new().script(1, "dump", "-- no-transaction\nPRAGMA foreign_keys=OFF");
    dump.run(&pool).await.unwrap();
    assert_eq!(numbers(&pool, "PRAGMA foreign_keys").await, [1]);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn the_server_watches_the_session_that_migrates() {
    let database = Database::postgres().await;
    let pool: AnyPool = database.pool(1).await;
    let script = "CREATE TABLE notes AS \
        SELECT setting::bigint AS id FROM pg_settings WHERE name = 'tcp_keepalives_idle'";
    let migrations = Migrations::new().script(1, "notes", script);
    migrations.run(&pool).await.unwrap();
    assert_eq!(numbers(&pool, IDS).await, [10]);
    database.remove().await;
}
