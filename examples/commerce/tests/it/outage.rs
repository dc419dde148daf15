//! The shop while PostgreSQL is stopped. The test runs a server of its own, so that no other
//! test's is disturbed.

use std::{
    fs,
    net::TcpListener,
    os::unix::{fs::MetadataExt, process::CommandExt},
    process::{Child, Command, Stdio},
};

use rustix::process::{Pid, Signal, kill_process};

use crate::{
    database::service,
    server::{Server, request, wait_until},
};

const PEPPER: &str = r#"{"items": [{"sku": "pepper", "quantity": 1}]}"#;

/// Runs until it is dropped.
struct Postgres(Child);

impl Postgres {
    fn start(port: u16) -> Self {
        let folder = service("SPICEKIT_TEST_SPARE_POSTGRES_FOLDER");
        let owner = fs::metadata(&folder).unwrap();
        let mut command = Command::new(service("SPICEKIT_TEST_POSTGRES_PROGRAM"));
        command.args(["-D", &folder, "-p", &port.to_string()]);
        command.uid(owner.uid()).gid(owner.gid());
        command.current_dir(&folder).stderr(Stdio::null());
        let postgres = Self(command.spawn().unwrap());
        wait_until("PostgreSQL is ready", || {
            let status = fs::read_to_string(format!("{folder}/postmaster.pid"));
            status.is_ok_and(|status| status.lines().any(|line| line.trim() == "ready"))
        });
        postgres
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        let _ = kill_process(Pid::from_child(&self.0), Signal::INT);
        let _ = self.0.wait();
    }
}

#[test]
#[ignore = "needs PostgreSQL: run `cargo xtask services`"]
fn readiness_is_off_while_postgres_is_stopped_and_the_shop_recovers() {
    // The system hands out higher ports, and could give this one away during the outage.
    let is_free = |port: &u16| TcpListener::bind(("127.0.0.1", *port)).is_ok();
    let port = (20_000..30_000).find(is_free).unwrap();
    let shared = service("SPICEKIT_TEST_POSTGRES_URL");
    let (account, _) = shared.rsplit_once('@').unwrap();
    let url = format!("{account}@127.0.0.1:{port}/postgres");

    let postgres = Postgres::start(port);
    let mut server = Server::start(&[
        ("DATABASE_URL", &url),
        ("SPICE_SQL_ACQUIRE_TIMEOUT", "5s"),
        ("RUST_LOG", "info,commerce=debug"),
    ]);
    let (shop, management) = (server.shop, server.management);
    let probe = |name| {
        management
            .get(&format!("/actuator/health/{name}"), "")
            .status
    };
    let token = server.token("orders:read,orders:write,stock:write");
    let before = shop.order(PEPPER, &token);
    assert_eq!((probe("readiness"), before.status), (200, 201));

    drop(postgres);
    wait_until("readiness is off", || probe("readiness") == 503);
    assert_eq!(probe("liveness"), 200);
    let refused = [
        request("POST /orders", &token, PEPPER),
        request("POST /deliveries", &token, PEPPER),
        request("GET /orders/1", &token, ""),
        request("GET /catalog", "", ""),
    ]
    .map(|request| shop.send(&request).unwrap())
    .map(|connection| crate::server::receive(connection).unwrap().status);
    assert_eq!(refused, [503; 4]);
    let log = server.read_log_until(|log| log.contains("cannot take its lock"));
    let audits = log.matches("stock audited").count();

    let _postgres = Postgres::start(port);
    wait_until("readiness is on", || probe("readiness") == 200);
    assert_eq!(shop.get("/orders/1", &token).json(), before.json());
    assert_eq!(shop.order(PEPPER, &token).status, 201);
    assert_eq!(server.stock(), [25, 23, 25]);
    let log = server.read_log_until(|log| log.matches("stock audited").count() > audits);
    assert_eq!(log.matches("stock audited").count(), audits + 1);
}
