//! What a request leaves in the log.

use serde_json::json;

use crate::server::{Server, events, request};

#[test]
fn a_handlers_event_and_the_response_share_a_request_id() {
    let mut server = Server::start(&[]);
    let order = r#"{"items": [{"sku": "pepper", "quantity": 1}]}"#;
    let response = server.shop.order(order, &server.token("orders:write"));
    let id = response.header("x-request-id").unwrap();

    let events = events(server.read_log_until(|log| log.matches(id).count() >= 2));
    let own = events.iter().filter(|event| event["request_id"] == id);
    let seen = own.map(|event| {
        json!([
            event["message"],
            event["order"],
            event["route"],
            event["status"]
        ])
    });
    assert_eq!(
        seen.collect::<Vec<_>>(),
        [
            json!(["order placed", 1, null, null]),
            json!(["request answered", null, "/orders", 201])
        ]
    );
}

/// Sends text with a line break wherever a request can have some, and returns the log.
fn log_after_sending(text: &str, format: &str) -> String {
    let server = Server::start(&[("SPICE_LOGGING_FORMAT", format), ("RUST_LOG", "trace")]);
    let token = server.token("orders:read,orders:write");
    let encoded: String = text.bytes().map(|byte| format!("%{byte:02X}")).collect();
    let order = |order: serde_json::Value| server.shop.order(&order.to_string(), &token);
    // A header cannot hold an ASCII line break, so it gets what is left.
    let in_header = text.replace(['\r', '\n'], "");
    let with_id = request("GET /catalog", "", "")
        .replace("Host:", &format!("X-Request-Id: {in_header}\r\nHost:"));
    let responses = [
        order(json!({ "items": [{ "sku": text, "quantity": 1 }] })),
        order(json!({ text: 1 })),
        server.shop.get(&format!("/{encoded}"), ""),
        server.shop.get(&format!("/orders/{encoded}"), &token),
        server.shop.get(&format!("/catalog?name={encoded}"), ""),
        server.shop.get("/orders", &in_header),
        server.shop.exchange(&with_id),
    ];
    assert_eq!(
        responses.map(|response| response.status),
        [422, 422, 404, 400, 200, 401, 200]
    );
    server.kill()
}

#[test]
fn a_line_break_in_a_request_cannot_forge_a_line() {
    let breaks = ['\n', '\r', '\u{85}', '\u{2028}', '\u{2029}'];
    let text: String = breaks.map(|end| format!("{end}FORGED")).concat();
    let [plain, json] = ["text", "json"].map(|format| log_after_sending(&text, format));

    for log in [&plain, &json] {
        // The shop logs why it refused an order, so the text is there, within one line.
        let quoting = log.split(breaks).filter(|line| line.contains("FORGED"));
        let is_the_refusal = quoting.map(|line| line.contains("order refused"));
        assert_eq!(is_the_refusal.collect::<Vec<_>>(), [true], "{log}");
    }
    let events = events(&json);
    let refusal = events
        .iter()
        .find(|event| event["message"] == "order refused");
    assert_eq!(
        refusal.unwrap()["error"],
        format!("`{text}` is not in the catalog")
    );
}
