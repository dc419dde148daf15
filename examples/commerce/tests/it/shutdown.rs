//! The built program with a request in flight, over a real connection.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
    process::{Child, ChildStderr, Stdio},
    thread,
    time::Duration,
};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::{process::commerce, shop::stock_in};

struct Server {
    child: Child,
    log: BufReader<ChildStderr>,
    address: String,
}

impl Server {
    fn start(card_latency: &str) -> Self {
        let mut child = commerce()
            .env("SPICE_PAYMENTS_CARD_LATENCY", card_latency)
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut log = BufReader::new(child.stderr.take().unwrap());
        let address = (&mut log)
            .lines()
            .find_map(|line| {
                Some(
                    line.unwrap()
                        .split_once("listening on http://")?
                        .1
                        .to_owned(),
                )
            })
            .expect("the server ended before it listened");
        Self {
            child,
            log,
            address,
        }
    }

    /// Sends a request, and leaves its response to be read.
    fn send(&self, method_and_path: &str, body: &str) -> TcpStream {
        let mut connection = TcpStream::connect(&self.address).unwrap();
        let request = format!(
            "{method_and_path} HTTP/1.1\r\nHost: shop\r\nConnection: close\r\n\
             Content-Type: application/json\r\nContent-Length: {}\r\n\r\n{body}",
            body.len()
        );
        connection.write_all(request.as_bytes()).unwrap();
        connection
    }

    /// Orders one pepper, and returns once it is reserved and its payment is under way.
    fn begin_order(&self) -> TcpStream {
        let order = self.send(
            "POST /orders",
            r#"{"items": [{"sku": "pepper", "quantity": 1}]}"#,
        );
        self.wait_for_stock([25, 24, 25]);
        order
    }

    fn wait_for_stock(&self, expected: [u64; 3]) {
        for _ in 0..3_000 {
            if stock_in(&receive(self.send("GET /catalog", "")).1) == expected {
                return;
            }
            thread::sleep(Duration::from_millis(10));
        }
        panic!("the stock never became {expected:?}");
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // A failed test must not leave its server running.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn receive(mut connection: TcpStream) -> (String, Value) {
    let mut response = String::new();
    connection.read_to_string(&mut response).unwrap();
    let (head, body) = response.split_once("\r\n\r\n").unwrap();
    (
        head.lines().next().unwrap().to_owned(),
        serde_json::from_str(body).unwrap(),
    )
}

#[test]
fn sigterm_lets_a_request_in_flight_finish_and_exits_0() {
    let mut server = Server::start("1s");
    let in_flight = server.begin_order();
    kill_process(Pid::from_child(&server.child), Signal::TERM).unwrap();

    let order = json!({ "id": 1, "items": [{ "sku": "pepper", "quantity": 1 }], "payment": "card", "total": 920 });
    assert_eq!(
        receive(in_flight),
        ("HTTP/1.1 201 Created".to_owned(), order)
    );
    let mut log = String::new();
    server.log.read_to_string(&mut log).unwrap();
    assert_eq!(
        (server.child.wait().unwrap().code(), log.as_str()),
        (
            Some(0),
            "INFO commerce: started\nINFO commerce: stopping\nINFO commerce: stopped\n"
        )
    );
}

#[test]
fn a_client_that_hangs_up_releases_its_stock() {
    let server = Server::start("1h");
    drop(server.begin_order());
    server.wait_for_stock([25, 25, 25]);
}
