//! The built program with requests in flight.

use std::{
    io::{ErrorKind, Write},
    net::TcpStream,
    sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    thread,
};

use rustix::process::{Pid, Signal, kill_process};

use crate::server::{Server, Site, events, receive, request, wait_until};

const ORDER: &str = r#"{"items": [{"sku": "pepper", "quantity": 1}]}"#;

/// Orders one pepper, and returns once it is reserved and its payment is under way.
fn begin_order(server: &Server) -> TcpStream {
    let order = request("POST /orders", &server.token("orders:write"), ORDER);
    let connection = server.shop.send(&order).unwrap();
    server.wait_for_stock([25, 24, 25]);
    connection
}

#[test]
fn a_client_that_hangs_up_releases_its_stock() {
    let server = Server::start(&[("SPICE_PAYMENTS_CARD_LATENCY", "1h")]);
    drop(begin_order(&server));
    server.wait_for_stock([25, 25, 25]);
}

/// Places orders until the listener has closed, and returns their ids.
fn keep_ordering(
    shop: Site,
    order: &str,
    placed: &AtomicUsize,
    signalled: &AtomicBool,
) -> Vec<u64> {
    let mut ids = Vec::new();
    loop {
        let sent = shop.send(order);
        let was_sent_in_time = !signalled.load(SeqCst);
        match sent.and_then(receive) {
            Ok(response) => {
                assert_eq!(response.status, 201, "{}", response.body);
                ids.push(response.json()["id"].as_u64().unwrap());
                placed.fetch_add(1, SeqCst);
            }
            // The kernel resets a connection that arrives in the instant when the listener closes.
            // That one was never accepted, and the next must be refused.
            Err(error) => {
                assert!(!was_sent_in_time, "an order was lost: {error}");
                let next = shop.send(order).map(drop).map_err(|error| error.kind());
                assert_eq!(next, Err(ErrorKind::ConnectionRefused), "after {error}");
                return ids;
            }
        }
    }
}

#[test]
fn sigterm_under_load_turns_readiness_off_and_loses_no_accepted_request() {
    let mut server = Server::start(&[
        ("SPICE_INVENTORY_OPENING_STOCK", "1000000000"),
        ("SPICE_PAYMENTS_CARD_LATENCY", "20ms"),
        ("SPICE_MANAGEMENT_SHUTDOWN_DELAY", "100ms"),
        ("SPICE_SHUTDOWN_TIMEOUT", "1m"),
    ]);
    let probe = |name| {
        server
            .management
            .get(&format!("/actuator/health/{name}"), "")
            .status
    };
    assert_eq!(probe("readiness"), 200);

    // This order lacks its last byte, so the drain lasts for as long as the test wants.
    let order = request("POST /orders", &server.token("orders:write"), ORDER);
    let (most, rest) = order.split_at(order.len() - 1);
    let mut held = server.shop.send(most).unwrap();

    let (placed, signalled) = (AtomicUsize::new(0), AtomicBool::new(false));
    let mut ids = thread::scope(|scope| {
        let customer = || keep_ordering(server.shop, &order, &placed, &signalled);
        let customers: Vec<_> = (0..16).map(|_| scope.spawn(customer)).collect();
        wait_until("the shop is busy", || placed.load(SeqCst) >= 100);
        signalled.store(true, SeqCst);
        kill_process(Pid::from_child(&server.child), Signal::TERM).unwrap();
        let ids = customers
            .into_iter()
            .flat_map(|customer| customer.join().unwrap());
        ids.collect::<Vec<_>>()
    });
    assert_eq!([probe("readiness"), probe("liveness")], [503, 200]);

    held.write_all(rest.as_bytes()).unwrap();
    ids.push(receive(held).unwrap().json()["id"].as_u64().unwrap());
    assert_eq!(server.child.wait().unwrap().code(), Some(0));

    // The shop took exactly the orders that its customers were told of, and sent each receipt.
    let events = events(server.read_log_until(|_| false));
    ids.sort_unstable();
    for field in ["order", "receipt"] {
        let logged = events.iter().filter_map(|event| event[field].as_u64());
        let mut logged: Vec<_> = logged.collect();
        logged.sort_unstable();
        assert_eq!(ids, logged, "{field}");
    }
}
