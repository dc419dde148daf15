//! What operators see.

use serde_json::{Value, json};

use crate::server::Server;

fn ask(server: &Server, endpoint: &str) -> (u16, Value) {
    let response = server.management.get(&format!("/actuator/{endpoint}"), "");
    (response.status, response.json())
}

#[test]
fn the_endpoints_describe_the_running_shop() {
    let server = Server::start(&[]);
    let up = json!({ "status": "UP" });
    let document = include_str!("../../src/spicegen/artifacts/openapi.json");
    for (endpoint, body) in [
        (
            "health",
            json!({ "status": "UP", "checks": { "card_processor": up, "sql_health": up } }),
        ),
        ("health/liveness", up.clone()),
        ("health/readiness", up),
        (
            "info",
            json!({ "name": "commerce", "version": env!("CARGO_PKG_VERSION") }),
        ),
        ("openapi", serde_json::from_str(document).unwrap()),
    ] {
        assert_eq!(ask(&server, endpoint), (200, body));
    }
    assert_eq!(server.shop.get("/actuator/info", "").status, 404);
}

#[test]
fn modules_are_listed_and_label_the_metrics() {
    let server = Server::start(&[]);
    assert_eq!(
        ask(&server, "modules").1["modules"][4],
        json!({
            "id": "commerce::payments",
            "interfaces": [],
            "allowed_dependencies": ["commerce::money"],
            "beans": ["card_processor", "invoice_processor", "payment_settings"],
        })
    );
    assert_eq!(server.shop.get("/catalog", "").status, 200);
    let metrics = server.management.get("/actuator/metrics", "").body;
    assert!(
        metrics.contains(r#"module="commerce::inventory""#),
        "{metrics}"
    );
}

#[test]
fn metrics_do_not_grow_with_the_paths_that_clients_make_up() {
    let server = Server::start(&[]);
    let series_after = |ids: std::ops::Range<u32>| {
        for id in ids {
            assert_eq!(server.shop.get(&format!("/orders/{id}"), "").status, 401);
            assert_eq!(server.shop.get(&format!("/{id}"), "").status, 404);
        }
        let metrics = server.management.get("/actuator/metrics", "").body;
        let samples = metrics.lines().filter(|line| !line.contains("/actuator"));
        let series = samples.filter_map(|line| Some(line.rsplit_once(' ')?.0.to_owned()));
        series.collect::<std::collections::BTreeSet<_>>()
    };
    let first = series_after(0..1);
    assert!(
        first
            .iter()
            .any(|series| series.contains(r#""/orders/{id}""#)),
        "{first:?}"
    );
    assert_eq!(series_after(1..20), first);
}

#[test]
fn a_failing_health_check_turns_readiness_off_but_not_liveness() {
    let server = Server::start(&[("SPICE_PAYMENTS_CARD_KEY", "revoked")]);
    assert_eq!(
        ["health/readiness", "health/liveness"].map(|endpoint| ask(&server, endpoint)),
        [
            (503, json!({ "status": "DOWN" })),
            (200, json!({ "status": "UP" }))
        ]
    );
}
