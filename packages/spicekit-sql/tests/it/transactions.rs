use std::{future::poll_fn, pin::pin, task::Poll};

use futures_util::future::join_all;
use spicekit::{
    Isolation, Transaction, TransactionError, TransactionErrorKind, TransactionOptions,
};
use spicekit_sql::{AnyTransaction, classify, transactions};
use sqlx::{Connection, Postgres, Sqlite, sqlite::SqlitePoolOptions};

use crate::database::{Database, numbers};

const WRITE: TransactionOptions = TransactionOptions::new();
const READ: TransactionOptions = TransactionOptions::new().read_only();
const NOTES: &str = "CREATE TABLE notes (id BIGINT PRIMARY KEY)";
const IDS: &str = "SELECT id FROM notes ORDER BY id";

on_both_databases!(
    only_a_commit_keeps_changes,
    two_replicas_sell_exactly_the_stock,
    read_only_is_enforced_and_ends_with_the_transaction,
    a_drop_at_any_await_point_leaves_a_clean_connection,
    a_savepoint_lets_a_transaction_outlive_an_error,
);

async fn insert(tx: &mut AnyTransaction, id: i64) -> Result<(), TransactionError> {
    let query = sqlx::query("INSERT INTO notes VALUES ($1)").bind(id);
    query.execute(&mut **tx).await.map(drop).map_err(classify)
}

async fn only_a_commit_keeps_changes(database: &Database) {
    let pool = database.prepared(1, NOTES).await;
    let transactions = transactions(pool.clone());
    for id in 1..=3 {
        let mut tx = transactions.begin(WRITE).await.unwrap();
        insert(&mut tx, id).await.unwrap();
        match id {
            1 => tx.rollback().await.unwrap(),
            2 => drop(tx),
            _ => tx.commit().await.unwrap(),
        }
    }
    assert_eq!(numbers(&pool, IDS).await, [3]);
}

async fn two_replicas_sell_exactly_the_stock(database: &Database) {
    let schema = "CREATE TABLE stock (units BIGINT); INSERT INTO stock VALUES (50); \
        CREATE TABLE notes (id BIGINT)";
    let pool = database.prepared(10, schema).await;
    let replicas = [
        transactions(pool.clone()),
        transactions(database.pool(10).await),
    ];
    let orders = (0..200).zip(replicas.iter().cycle()).map(|(id, replica)| {
        let replica = replica.clone();
        tokio::spawn(async move {
            let order = async |tx: &mut AnyTransaction| {
                // A read before the write is what fails in a deferred SQLite transaction.
                sqlx::query("SELECT units FROM stock")
                    .execute(&mut **tx)
                    .await
                    .map_err(classify)?;
                let take = sqlx::query("UPDATE stock SET units = units - 1 WHERE units > 0");
                if take
                    .execute(&mut **tx)
                    .await
                    .map_err(classify)?
                    .rows_affected()
                    == 1
                {
                    insert(tx, id).await?;
                }
                Ok::<_, TransactionError>(())
            };
            replica.run(WRITE, order).await
        })
    });
    for order in join_all(orders).await {
        order.unwrap().unwrap();
    }
    assert_eq!(numbers(&pool, "SELECT units FROM stock").await, [0]);
    assert_eq!(numbers(&pool, "SELECT count(*) FROM notes").await, [50]);
}

async fn read_only_is_enforced_and_ends_with_the_transaction(database: &Database) {
    let pool = database.prepared(1, NOTES).await;
    let transactions = transactions(pool.clone());
    for id in 1..=3 {
        let mut tx = transactions.begin(READ).await.unwrap();
        if id > 1 {
            let error = insert(&mut tx, 0).await.unwrap_err();
            assert_eq!(error.kind(), TransactionErrorKind::Other);
        }
        match id {
            1 => tx.commit().await.unwrap(),
            2 => tx.rollback().await.unwrap(),
            _ => drop(tx),
        }
        transactions
            .run(WRITE, async |tx| insert(tx, id).await)
            .await
            .unwrap();
    }
    assert_eq!(numbers(&pool, IDS).await, [1, 2, 3]);
}

/// Drops `future` when it is pending for the `limit`th time, and says whether it finished first.
async fn finishes_within(limit: usize, future: impl Future) -> bool {
    let mut future = pin!(future);
    let mut polls = 0;
    poll_fn(|context| {
        polls += 1;
        match future.as_mut().poll(context) {
            Poll::Ready(_) => Poll::Ready(true),
            Poll::Pending if polls == limit => Poll::Ready(false),
            Poll::Pending => Poll::Pending,
        }
    })
    .await
}

async fn a_drop_at_any_await_point_leaves_a_clean_connection(database: &Database) {
    let pool = database.prepared(1, NOTES).await;
    let transactions = transactions(pool.clone());
    for options in [WRITE, READ] {
        for limit in 1.. {
            let work = transactions.run(options, async |tx| {
                if options.is_read_only() {
                    return sqlx::query(IDS)
                        .execute(&mut **tx)
                        .await
                        .map(drop)
                        .map_err(classify);
                }
                insert(tx, 1).await?;
                insert(tx, 2).await
            });
            let finished = finishes_within(limit, work).await;

            // A commit that was on its way may have arrived.
            let ids = numbers(&pool, IDS).await;
            assert!(
                ids.is_empty() || ids == [1, 2],
                "{ids:?} after {limit} polls"
            );
            let mut tx = transactions.begin(WRITE).await.unwrap();
            sqlx::query("DELETE FROM notes")
                .execute(&mut *tx)
                .await
                .unwrap();
            tx.commit().await.unwrap();
            if finished {
                break;
            }
        }
    }
}

async fn a_savepoint_lets_a_transaction_outlive_an_error(database: &Database) {
    let pool = database.prepared(1, NOTES).await;
    let mut tx = transactions(pool.clone()).begin(WRITE).await.unwrap();
    insert(&mut tx, 1).await.unwrap();
    let mut savepoint = tx.begin().await.unwrap();
    sqlx::query("INSERT INTO notes VALUES (1)")
        .execute(&mut *savepoint)
        .await
        .unwrap_err();
    savepoint.rollback().await.unwrap();
    tx.commit().await.unwrap();
    assert_eq!(numbers(&pool, IDS).await, [1]);
}

#[tokio::test]
async fn sqlite_readers_keep_their_snapshot_and_do_not_wait_for_a_writer() {
    let database = Database::sqlite();
    let transactions = transactions(database.prepared(2, NOTES).await);
    let mut writer = transactions.begin(WRITE).await.unwrap();
    insert(&mut writer, 1).await.unwrap();
    let mut reader = transactions.begin(READ).await.unwrap();
    let before = sqlx::query(IDS).fetch_all(&mut *reader).await.unwrap();
    writer.commit().await.unwrap();
    let after = sqlx::query(IDS).fetch_all(&mut *reader).await.unwrap();
    assert_eq!((before.len(), after.len()), (0, 0));
}

#[tokio::test]
async fn a_sqlite_file_that_stays_locked_is_unavailable() {
    let database = Database::sqlite();
    let _holder = transactions(database.pool::<Sqlite>(1).await)
        .begin(WRITE)
        .await
        .unwrap();
    let impatient = database.prepared(1, "PRAGMA busy_timeout = 0").await;
    let error = transactions(impatient).begin(WRITE).await.unwrap_err();
    assert_eq!(error.kind(), TransactionErrorKind::Unavailable);
}

#[tokio::test]
async fn a_pool_that_is_read_only_by_itself_stays_so() {
    let pool = SqlitePoolOptions::new().max_connections(1);
    let pool = pool.connect("sqlite::memory:").await.unwrap();
    sqlx::query("PRAGMA query_only = ON")
        .execute(&pool)
        .await
        .unwrap();
    let tx = transactions(pool.clone()).begin(READ).await.unwrap();
    tx.commit().await.unwrap();
    let flag = sqlx::query_scalar::<_, i64>("PRAGMA query_only");
    assert_eq!(flag.fetch_one(&pool).await.unwrap(), 1);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn postgres_gets_each_isolation_level() {
    let database = Database::postgres().await;
    let transactions = transactions(database.pool::<Postgres>(1).await);
    for (level, expected) in [
        (Isolation::ReadUncommitted, "read uncommitted"),
        (Isolation::ReadCommitted, "read committed"),
        (Isolation::RepeatableRead, "repeatable read"),
        (Isolation::Serializable, "serializable"),
    ] {
        let mut tx = transactions.begin(READ.isolation(level)).await.unwrap();
        let shown = sqlx::query_scalar::<_, String>("SHOW transaction_isolation");
        assert_eq!(shown.fetch_one(&mut *tx).await.unwrap(), expected);
    }
    database.remove().await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_serialization_failure_is_a_conflict() {
    let database = Database::postgres().await;
    let transactions = transactions(database.prepared(2, NOTES).await);
    let options = WRITE.isolation(Isolation::Serializable);
    let mut first = transactions.begin(options).await.unwrap();
    let mut second = transactions.begin(options).await.unwrap();
    for (id, tx) in [(1, &mut first), (2, &mut second)] {
        sqlx::query(IDS).execute(&mut **tx).await.unwrap();
        insert(tx, id).await.unwrap();
    }
    first.commit().await.unwrap();
    assert_eq!(
        second.commit().await.unwrap_err().kind(),
        TransactionErrorKind::Conflict
    );
    database.remove().await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_commit_after_an_ignored_error_is_not_reported_as_a_success() {
    let database = Database::postgres().await;
    let pool = database.prepared(1, NOTES).await;
    let mut tx = transactions(pool.clone()).begin(WRITE).await.unwrap();
    insert(&mut tx, 1).await.unwrap();
    insert(&mut tx, 1).await.unwrap_err();
    assert_eq!(
        tx.commit().await.unwrap_err().kind(),
        TransactionErrorKind::Other
    );
    assert_eq!(numbers(&pool, IDS).await, [0; 0]);
    database.remove().await;
}
