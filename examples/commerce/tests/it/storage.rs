//! What must hold on both databases, under load and after a crash.

use std::{
    collections::BTreeMap,
    sync::{
        Barrier,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
    thread,
};

use serde_json::{Value, json};

use crate::{
    database::Database,
    server::{Server, events, receive, request, wait_until},
};

macro_rules! on_both_databases {
    ($($test:ident),* $(,)?) => {
        mod sqlite {
            $(#[test]
            fn $test() {
                super::$test(&super::Database::sqlite());
            })*
        }
        mod postgres {
            $(#[test]
            #[ignore = "needs PostgreSQL: run `cargo xtask services`"]
            fn $test() {
                super::$test(&super::Database::postgres());
            })*
        }
    };
}

on_both_databases!(
    two_hundred_orders_for_fifty_items_sell_fifty,
    a_crash_under_load_loses_no_order_and_no_stock,
    a_crash_during_a_payment_keeps_its_stock_only_until_the_audit,
    the_audit_reports_stock_that_does_not_add_up,
    a_delivery_is_added_whole_or_not_at_all,
    text_and_numbers_are_only_data,
);

const PEPPER: &str = r#"{"items": [{"sku": "pepper", "quantity": 1}]}"#;

/// Two products, which half of the customers list the other way round to invite a deadlock.
fn pair(customer: usize) -> String {
    let mut items = ["cardamom", "pepper"].map(|sku| json!({ "sku": sku, "quantity": 1 }));
    items.rotate_left(customer % 2);
    json!({ "items": items }).to_string()
}

fn two_hundred_orders_for_fifty_items_sell_fifty(database: &Database) {
    let server = Server::start_on(database, &[("SPICE_INVENTORY_OPENING_STOCK", "50")]);
    let (token, start) = (server.token("orders:read,orders:write"), Barrier::new(200));
    let mut statuses = BTreeMap::new();
    thread::scope(|scope| {
        let (shop, token, start) = (server.shop, &token, &start);
        let order = |customer| {
            scope.spawn(move || {
                start.wait();
                shop.order(&pair(customer), token).status
            })
        };
        for customer in (0..200).map(order).collect::<Vec<_>>() {
            *statuses.entry(customer.join().unwrap()).or_insert(0) += 1;
        }
    });

    assert_eq!(statuses, BTreeMap::from([(201, 50), (409, 150)]));
    assert_eq!(server.stock(), [0, 0, 50]);
    assert_eq!(server.shop.get("/orders", &token).json()["total"], 50);
}

fn a_crash_under_load_loses_no_order_and_no_stock(database: &Database) {
    const OPENING: u64 = 100_000;
    let server = Server::start_on(
        database,
        &[
            ("SPICE_INVENTORY_OPENING_STOCK", &OPENING.to_string()),
            ("SPICE_PAYMENTS_CARD_LATENCY", "20ms"),
        ],
    );
    let (shop, token) = (server.shop, server.token("orders:write"));
    let placed = AtomicUsize::new(0);
    let keep_ordering = |customer| {
        let order = request("POST /orders", &token, &pair(customer));
        let mut orders = Vec::<Value>::new();
        while let Ok(response) = shop.send(&order).and_then(receive) {
            assert_eq!(response.status, 201, "{}", response.body);
            orders.push(response.json());
            placed.fetch_add(1, SeqCst);
        }
        orders
    };
    let acknowledged: Vec<_> = thread::scope(|scope| {
        let spawn = |customer| scope.spawn(move || keep_ordering(customer));
        let customers: Vec<_> = (0..16).map(spawn).collect();
        wait_until("the shop is busy", || placed.load(SeqCst) >= 100);
        server.kill();
        let orders = customers.into_iter().map(|orders| orders.join().unwrap());
        orders.flatten().collect()
    });

    let server = Server::start_on(database, &[("SPICE_INVENTORY_RESERVATION_LIFETIME", "0s")]);
    let token = server.token("orders:read");
    for order in &acknowledged {
        let path = format!("/orders/{}", order["id"]);
        assert_eq!(&server.shop.get(&path, &token).json(), order);
    }
    // Each customer may have one more order, whose answer the crash cut off.
    let orders = server.shop.get("/orders", &token).json();
    let sold = orders["total"].as_u64().unwrap();
    assert!(sold <= acknowledged.len() as u64 + 16, "{sold} were sold");
    server.wait_for_stock([OPENING - sold, OPENING - sold, OPENING]);
    let counts = ["reservations", "order_items"]
        .map(|table| (database.session()).number(&format!("SELECT count(*) FROM {table}")));
    assert_eq!(counts, [0, 2 * sold]);
}

/// Starts the shop, and gives what its first audit logs.
fn audit(database: &Database, lifetime: &str) -> (Server, Vec<Value>) {
    let mut server = Server::start_on(
        database,
        &[
            ("SPICE_INVENTORY_RESERVATION_LIFETIME", lifetime),
            ("RUST_LOG", "info,commerce=debug"),
        ],
    );
    let events = events(server.read_log_until(|log| log.contains("stock audited")));
    let findings = events
        .iter()
        .filter(|event| event["target"] == "commerce::inventory::audit")
        .map(|event| json!([event["message"], event["released"], event["sku"]]))
        .collect();
    (server, findings)
}

fn a_crash_during_a_payment_keeps_its_stock_only_until_the_audit(database: &Database) {
    let server = Server::start_on(database, &[("SPICE_PAYMENTS_CARD_LATENCY", "1h")]);
    let order = request("POST /orders", &server.token("orders:write"), PEPPER);
    let _unanswered = server.shop.send(&order).unwrap();
    server.wait_for_stock([25, 24, 25]);
    server.kill();

    // A young reservation could be another replica's.
    for (lifetime, released, pepper) in [("1h", 0, 24), ("0s", 1, 25)] {
        let (server, findings) = audit(database, lifetime);
        assert_eq!(findings, [json!(["stock audited", released, null])]);
        server.wait_for_stock([25, pepper, 25]);
    }
}

fn the_audit_reports_stock_that_does_not_add_up(database: &Database) {
    let server = Server::start_on(database, &[]);
    let sold = server.shop.order(PEPPER, &server.token("orders:write"));
    assert_eq!(sold.status, 201);
    server.kill();
    (database.session()).execute("UPDATE products SET available = 3 WHERE sku = 'saffron'");

    assert_eq!(
        audit(database, "1h").1,
        [
            json!(["the stock does not add up", null, "saffron"]),
            json!(["stock audited", 0, null])
        ]
    );
}

fn a_delivery_is_added_whole_or_not_at_all(database: &Database) {
    let server = Server::start_on(database, &[("SPICE_CACHE_CATALOG_TTL", "1h")]);
    let deliver = |skus: [&str; 2], scope| {
        let delivery = json!({ "items": skus.map(|sku| json!({ "sku": sku, "quantity": 5 })) });
        let token = server.token(scope);
        let request = request("POST /deliveries", &token, &delivery.to_string());
        (server.shop.exchange(&request).status, server.stock())
    };
    assert_eq!(server.stock(), [25, 25, 25]);
    // The catalog is cached, so it shows this only after the next change that commits.
    (database.session())
        .execute("UPDATE products SET available = 3, received = 3 WHERE sku = 'saffron'");

    for (skus, scope, status, stock) in [
        (["cardamom", "pepper"], "orders:write", 403, [25, 25, 25]),
        (["cardamom", "salt"], "stock:write", 422, [25, 25, 25]),
        (["cardamom", "salt\0"], "stock:write", 422, [25, 25, 25]),
        (["cardamom", "pepper"], "stock:write", 204, [30, 30, 3]),
    ] {
        assert_eq!(deliver(skus, scope), (status, stock.to_vec()), "{skus:?}");
    }
}

fn text_and_numbers_are_only_data(database: &Database) {
    let server = Server::start_on(database, &[]);
    let token = server.token("orders:read,orders:write");
    for (name, total) in [
        ("BLACK", 1),
        ("%25", 0),
        ("_", 0),
        ("!", 0),
        ("%5C", 0),
        ("%27", 0),
        ("%00", 0),
    ] {
        let page = server.shop.get(&format!("/catalog?name={name}"), "").json();
        assert_eq!(page["total"], total, "{name}");
    }
    let responses = [
        (server.shop).order(&PEPPER.replace("pepper", r"pepper\u0000"), &token),
        server.shop.get(&format!("/orders/{}", u64::MAX), &token),
        server.shop.get("/orders?offset=4294967295", &token),
    ];
    assert_eq!(responses.map(|response| response.status), [422, 404, 200]);
}
