//! PostgreSQL behind a relay that the test can cut.

use std::time::Duration;

use spicekit::{Secret, Transaction, TransactionErrorKind, TransactionOptions};
use spicekit_sql::{
    AnyPool, PgPool, PoolLimits, classify, connect, health_check, job_lock, transactions,
};
use sqlx::{Postgres, any::AnyConnectOptions};
use tokio::{
    io::copy_bidirectional,
    net::{TcpListener, TcpStream},
    sync::watch,
};

use crate::database::{Database, chain, eventually};

#[derive(Clone, Copy, PartialEq)]
enum Link {
    Up,
    /// Connections are closed.
    Down,
    /// Connections stay open, and carry nothing.
    Silent,
}

async fn relay(database: &Database) -> (PgPool, watch::Sender<Link>) {
    let mut url = database
        .url
        .expose()
        .parse::<AnyConnectOptions>()
        .unwrap()
        .database_url;
    let server = format!("{}:{}", url.host_str().unwrap(), url.port().unwrap_or(5432));
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    url.set_host(Some("127.0.0.1")).unwrap();
    url.set_port(Some(listener.local_addr().unwrap().port()))
        .unwrap();

    let (switch, link) = watch::channel(Link::Up);
    tokio::spawn(async move {
        loop {
            let (mut client, _) = listener.accept().await.unwrap();
            let mut server = TcpStream::connect(&server).await.unwrap();
            let mut link = link.clone();
            tokio::spawn(async move {
                tokio::select! {
                    biased;
                    _ = link.wait_for(|link| *link != Link::Up) => {}
                    _ = copy_bidirectional(&mut client, &mut server) => {}
                }
                let _ = link.wait_for(|link| *link != Link::Silent).await;
            });
        }
    });
    let url = Secret::from(url.as_str());
    (
        connect(&url, PoolLimits::default()).await.unwrap().0,
        switch,
    )
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn an_outage_is_unavailability_and_everything_recovers_after_it() {
    let database = Database::postgres().await;
    let (pool, link) = relay(&database).await;
    let (health, _) = health_check(pool.clone());
    let transactions = transactions(pool.clone());
    let begin = || transactions.begin(TransactionOptions::new());
    health.check().await.unwrap();
    let interrupted = begin().await.unwrap();

    link.send_replace(Link::Down);
    health.check().await.unwrap_err();
    let kinds = [
        interrupted.commit().await.unwrap_err().kind(),
        begin().await.unwrap_err().kind(),
        classify(sqlx::query("SELECT 1").execute(&pool).await.unwrap_err()).kind(),
    ];
    assert_eq!(kinds, [TransactionErrorKind::Unavailable; 3]);

    link.send_replace(Link::Up);
    health.check().await.unwrap();
    begin().await.unwrap().commit().await.unwrap();
    database.remove().await;
}

on_both_databases!(a_busy_pool_is_still_healthy,);

async fn a_busy_pool_is_still_healthy(database: &Database) {
    let pool: AnyPool = database.pool(1).await;
    let _only_connection = pool.acquire().await.unwrap();
    health_check(pool).0.check().await.unwrap();
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_silent_connection_gives_up_its_place_in_the_pool() {
    let database = Database::postgres().await;
    let (pool, link) = relay(&database).await;
    let connection = pool.acquire().await.unwrap();
    link.send_replace(Link::Silent);
    drop(connection);
    eventually(async || pool.size() == 0).await;
    database.remove().await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_lease_is_lost_with_its_connection() {
    let database = Database::postgres().await;
    let (pool, link) = relay(&database).await;
    let mut lease = job_lock(pool).try_acquire("audit").await.unwrap().unwrap();
    link.send_replace(Link::Down);
    let cause = lease.lost().await.downcast::<sqlx::Error>().unwrap();
    assert_eq!(classify(*cause).kind(), TransactionErrorKind::Unavailable);
    let other = job_lock(database.pool::<Postgres>(1).await);
    eventually(async || other.try_acquire("audit").await.unwrap().is_some()).await;
    database.remove().await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_silent_network_ends_a_lease_before_another_replica_gets_it() {
    let database = Database::postgres().await;
    let (pool, link) = relay(&database).await;
    let mut lease = job_lock(pool).try_acquire("audit").await.unwrap().unwrap();
    link.send_replace(Link::Silent);
    assert_eq!(
        chain(&*lease.lost().await),
        "the database did not answer on the lock's connection"
    );
    let other = job_lock(database.pool::<Postgres>(1).await);
    assert!(other.try_acquire("audit").await.unwrap().is_none());
    database.remove().await;
}

#[tokio::test]
async fn a_server_that_never_answers_fails_the_start_without_its_url() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!(
        "postgres://shop:hunter2@{}/shop",
        listener.local_addr().unwrap()
    );
    let mut limits = PoolLimits::default();
    limits.acquire_timeout = Duration::from_millis(50);
    assert_eq!(
        chain(&connect::<Postgres>(&url.into(), limits).await.unwrap_err()),
        "cannot connect to the database: timed out"
    );
}
