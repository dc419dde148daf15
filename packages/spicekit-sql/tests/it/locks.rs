use std::sync::Arc;

use spicekit::JobLock;
use spicekit_sql::{AnyPool, job_lock};
use sqlx::Any;

use crate::database::{Database, eventually, numbers};

on_both_databases!(
    one_replica_at_a_time_holds_a_name,
    dropping_a_lease_frees_it,
    a_lease_leaves_the_whole_pool_to_the_job,
);

async fn replica(database: &Database) -> Arc<dyn JobLock> {
    job_lock(database.pool::<Any>(1).await)
}

async fn one_replica_at_a_time_holds_a_name(database: &Database) {
    let (first, second) = (replica(database).await, replica(database).await);
    for name in ["audit", "../it's; a näme"] {
        let lease = first.try_acquire(name).await.unwrap().unwrap();
        assert!(first.try_acquire(name).await.unwrap().is_none());
        assert!(second.try_acquire(name).await.unwrap().is_none());
        let other = second.try_acquire("other").await.unwrap().unwrap();
        other.release().await.unwrap();
        lease.release().await.unwrap();
        assert!(second.try_acquire(name).await.unwrap().is_some());
    }
}

async fn dropping_a_lease_frees_it(database: &Database) {
    let (first, second) = (replica(database).await, replica(database).await);
    drop(first.try_acquire("audit").await.unwrap().unwrap());
    eventually(async || second.try_acquire("audit").await.unwrap().is_some()).await;
}

async fn a_lease_leaves_the_whole_pool_to_the_job(database: &Database) {
    let pool: AnyPool = database.pool(1).await;
    let _lease = job_lock(pool.clone())
        .try_acquire("audit")
        .await
        .unwrap()
        .unwrap();
    assert_eq!(numbers(&pool, "SELECT CAST(1 AS BIGINT)").await, [1]);
}

#[tokio::test]
async fn the_lock_file_has_a_name_that_every_version_agrees_on() {
    let database = Database::sqlite();
    replica(&database).await.try_acquire("audit").await.unwrap();
    assert!(
        database
            .folder
            .path()
            .join("shop.db-lock-01de7785e6f8bb46")
            .is_file()
    );
}
