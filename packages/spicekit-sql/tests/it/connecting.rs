use std::{path::PathBuf, time::Duration};

use futures_util::future::join_all;
use spicekit_sql::{AnyPool, Driver, PoolLimits, connect};
use sqlx::{Any, Postgres, Sqlite};
use tempfile::TempDir;

use crate::database::{Database, chain, numbers};

async fn open(url: &str) -> AnyPool {
    connect(&url.into(), PoolLimits::default()).await.unwrap().0
}

async fn refusal<DB: Driver>(url: &str, limits: PoolLimits) -> String {
    chain(&connect::<DB>(&url.into(), limits).await.unwrap_err())
}

const MODES: &str = "SELECT journal_mode || ' ' || synchronous || ' ' || timeout || ' ' || \
    foreign_keys FROM pragma_journal_mode, pragma_synchronous, pragma_busy_timeout, \
    pragma_foreign_keys";

#[tokio::test]
async fn a_new_file_is_durable_and_in_wal_mode_through_either_driver() {
    let (first, second) = (Database::sqlite(), Database::sqlite());
    let (typed, _) = connect::<Sqlite>(&first.url, PoolLimits::default())
        .await
        .unwrap();
    let any = open(second.url.expose()).await;
    let modes: [String; 2] = [
        sqlx::query_scalar(MODES).fetch_one(&typed).await.unwrap(),
        sqlx::query_scalar(MODES).fetch_one(&any).await.unwrap(),
    ];
    assert_eq!(modes, ["wal 2 10000 1"; 2]);
}

#[tokio::test]
async fn many_can_create_one_file_at_once() {
    let database = Database::sqlite();
    for pool in join_all((0..8).map(|_| database.pool::<Any>(1))).await {
        assert_eq!(
            numbers(&pool, "SELECT count(*) FROM sqlite_schema").await,
            [0]
        );
    }
}

#[tokio::test]
async fn a_path_may_hold_spaces_and_any_letters() {
    let folder = TempDir::new().unwrap();
    for (scheme, name) in [("sqlite:", "my café #1.db"), ("sqlite://", "a@b 2.db")] {
        let file = folder.path().join(name);
        open(&format!("{scheme}{}\r\n", file.display())).await;
        assert!(file.is_file(), "{name}");
    }
}

#[tokio::test]
async fn a_memory_database_is_shared_by_its_pool_alone_and_outlives_its_connections() {
    for url in [
        "sqlite::memory:",
        "sqlite://:memory:",
        "sqlite:x?mode=memory",
    ] {
        let (pool, _) = connect::<Any>(&url.into(), PoolLimits::default())
            .await
            .unwrap();
        let mut connection = pool.acquire().await.unwrap();
        let create = sqlx::query("CREATE TABLE notes (id BIGINT)");
        create.execute(&mut *connection).await.unwrap();
        connection.close().await.unwrap();

        let tables = "SELECT count(*) FROM sqlite_schema";
        assert_eq!(numbers(&pool, tables).await, [1]);
        assert_eq!(numbers(&open(url).await, tables).await, [0]);
    }
}

#[tokio::test]
async fn a_memory_database_leaves_no_file() {
    let pool = open("sqlite::memory:").await;
    let file = sqlx::query_scalar::<_, String>("SELECT file FROM pragma_database_list");
    let file = PathBuf::from(file.fetch_one(&pool).await.unwrap());
    pool.close().await;
    drop(pool);
    crate::database::eventually(async || !file.parent().unwrap().exists()).await;
}

#[tokio::test]
async fn a_read_only_url_reads_and_cannot_write() {
    let database = Database::sqlite();
    let _writer = database.prepared(1, "CREATE TABLE notes (id BIGINT)").await;
    let reader = open(&format!("{}?mode=ro", database.url.expose())).await;
    assert_eq!(numbers(&reader, "SELECT count(*) FROM notes").await, [0]);
    let error = sqlx::query("INSERT INTO notes VALUES (1)")
        .execute(&reader)
        .await
        .unwrap_err();
    assert_eq!(
        error.as_database_error().unwrap().message(),
        "attempt to write a readonly database"
    );
}

#[tokio::test]
async fn a_missing_folder_is_named_as_the_cause() {
    let folder = TempDir::new().unwrap();
    let url = format!("sqlite:{}", folder.path().join("absent/shop.db").display());
    assert_eq!(
        refusal::<Any>(&url, PoolLimits::default()).await,
        "cannot open the database file: check that its folder exists and can be written to"
    );
}

#[tokio::test]
async fn a_bad_url_is_refused_without_being_quoted() {
    let sqlite = "the database URL is not valid: expected `sqlite:PATH` or `sqlite::memory:`, with \
        no parameters but `mode`, `cache`, `immutable` and `vfs`";
    let postgres = "the database URL is not valid: expected \
        `postgres://USER:PASSWORD@HOST:PORT/NAME`, with special characters percent-encoded";
    let either = "the database URL is not valid: expected one that starts with `sqlite:` or \
        `postgres://`";
    let limits = PoolLimits::default();
    for (url, expected) in [
        ("", either),
        ("shop.db", either),
        ("mysql://shop:hunter2@db/shop", either),
        ("sqlite:", sqlite),
        ("sqlite:shop.db?mode=hunter2", sqlite),
        ("postgres:shop", postgres),
        ("postgres://shop:hunter/2@db/shop", postgres),
        ("postgres://shop:12/hunter2@db/shop", postgres),
        ("postgres://db/shop?sslmode=hunter2", postgres),
    ] {
        assert_eq!(refusal::<Any>(url, limits).await, expected, "{url}");
    }
    assert_eq!(
        refusal::<Sqlite>("postgres://shop:hunter2@db", limits).await,
        sqlite
    );
    assert_eq!(
        refusal::<Postgres>("sqlite::memory:", limits).await,
        postgres
    );
}

#[tokio::test]
async fn limits_that_sqlx_cannot_take_are_refused() {
    let mut limits = [PoolLimits::default(); 4];
    limits[0].max_connections = 0;
    limits[1].acquire_timeout = Duration::MAX;
    limits[2].idle_timeout = Duration::ZERO;
    limits[3].max_lifetime = Duration::MAX;
    assert_eq!(
        join_all(limits.map(|limits| refusal::<Sqlite>("sqlite::memory:", limits))).await,
        [
            "the pool's `max-connections` must be from 1 to 10000",
            "the pool's `acquire-timeout` must be from 1ms to 1h",
            "the pool's `idle-timeout` must be from 1s to 30d",
            "the pool's `max-lifetime` must be from 1s to 30d",
        ]
    );
}
