//! Two processes that share one PostgreSQL and one Redis.

use std::{process::Stdio, thread};

use serde_json::json;

use crate::{
    database::{Database, service},
    server::{Server, commerce, events, request, wait_until},
};

/// Starts a replica. Its cache's keys have a prefix that no other test's have.
fn replica(database: &Database) -> Server {
    let (_, name) = database.url.rsplit_once('/').unwrap();
    Server::start_on(
        database,
        &[
            ("SPICE_REDIS_URL", &service("SPICEKIT_TEST_REDIS_URL")),
            ("SPICE_REDIS_KEY_PREFIX", name),
            ("SPICE_REDIS_TIMEOUT", "10s"),
            ("SPICE_CACHE_CATALOG_TTL", "1h"),
            ("RUST_LOG", "debug"),
        ],
    )
}

fn start_together(database: &Database) -> [Server; 2] {
    thread::scope(|scope| {
        let starting = [(); 2].map(|()| scope.spawn(|| replica(database)));
        starting.map(|replica| replica.join().unwrap())
    })
}

#[test]
#[ignore = "needs PostgreSQL and Redis: run `cargo xtask services`"]
fn migrations_run_once() {
    let log = start_together(&Database::postgres()).map(Server::kill);
    let applied: Vec<_> = events(&log.concat())
        .into_iter()
        .filter(|event| event["message"] == "applied a migration")
        .map(|event| event["version"].clone())
        .collect();
    assert_eq!(applied, [1, 2, 3]);
}

#[test]
#[ignore = "needs PostgreSQL and Redis: run `cargo xtask services`"]
fn the_cache_and_its_invalidation_are_shared() {
    let database = Database::postgres();
    let [first, second] = start_together(&database);
    assert_eq!(first.stock(), [25, 25, 25]);
    (database.session())
        .execute("UPDATE products SET available = 3, received = 3 WHERE sku = 'saffron'");
    // The second has never read the catalog, so this can only be the first one's response.
    assert_eq!(second.stock(), [25, 25, 25]);

    let pepper = json!({ "items": [{ "sku": "pepper", "quantity": 2 }] }).to_string();
    let placed = first.shop.order(&pepper, &first.token("orders:write"));
    second.wait_for_stock([25, 23, 3]);
    let found = second.shop.get("/orders/1", &second.token("orders:read"));
    assert_eq!((found.status, found.json()), (200, placed.json()));

    let delivery = request("POST /deliveries", &second.token("stock:write"), &pepper);
    assert_eq!(second.shop.exchange(&delivery).status, 204);
    first.wait_for_stock([25, 25, 3]);
}

#[test]
#[ignore = "needs PostgreSQL and Redis: run `cargo xtask services`"]
fn the_audit_never_overlaps_and_outlives_the_replica_that_ran_it() {
    let database = Database::postgres();
    let mut migrate = commerce();
    migrate.arg("--check").env("DATABASE_URL", &database.url);
    assert!(migrate.stderr(Stdio::null()).status().unwrap().success());

    // An audit's first query waits for this lock, so the database shows how many have begun.
    let (mut blocker, mut watcher) = (database.session(), database.session());
    blocker.execute("BEGIN; LOCK TABLE reservations");
    let mut audits = || {
        watcher.number(
            "SELECT count(*) FROM pg_stat_activity
             WHERE datname = current_database() AND wait_event = 'relation'",
        )
    };
    let first = replica(&database);
    wait_until("an audit has begun", || audits() == 1);
    let mut second = replica(&database);
    second.read_log_until(|log| log.contains("another replica has a job's lock"));
    assert_eq!(audits(), 1);

    first.kill();
    blocker.execute("ROLLBACK");
    let log = second.read_log_until(|log| log.contains("stock audited"));
    assert_eq!(log.matches("stock audited").count(), 1);
}
