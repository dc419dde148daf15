//! A planted secret comes out nowhere.

use serde_json::json;

use crate::server::{Server, commerce, request};

const SECRET: &str = "planted-5f3a9c";
const ORDER: &str = r#"{"items": [{"sku": "pepper", "quantity": 1}]}"#;

#[test]
fn no_response_or_log_line_has_a_key_or_a_token() {
    for (key, status, format) in [
        (format!("test_{SECRET}"), 201, "json"),
        (SECRET.to_owned(), 402, "text"),
    ] {
        let server = Server::start(&[
            ("SPICE_PAYMENTS_CARD_KEY", &key),
            ("SPICE_LOGGING_FORMAT", format),
            ("OTEL_EXPORTER_OTLP_HEADERS", &format!("api-key={SECRET}")),
            ("RUST_LOG", "trace"),
        ]);
        let token = server.token("orders:read,orders:write");
        let with_cookie = request("GET /catalog", "", "")
            .replace("Host:", &format!("Cookie: session={SECRET}\r\nHost:"));
        let mut responses = vec![
            server.shop.order(ORDER, &token),
            server.shop.order("{", &token),
            server.shop.order(ORDER, SECRET),
            server.shop.order(ORDER, &format!("{token}{SECRET}")),
            server
                .shop
                .get(&format!("/catalog?access_token={SECRET}"), ""),
            server.shop.get(&format!("/reset/{SECRET}"), ""),
            server.shop.exchange(&with_cookie),
        ];
        let statuses: Vec<_> = responses.iter().map(|response| response.status).collect();
        assert_eq!(statuses, [status, 400, 401, 401, 200, 404, 200]);

        let settings = server.management.get("/actuator/configprops", "");
        assert_eq!(
            settings.json()["payments.card-key"],
            json!({ "value": "<redacted>", "source": "SPICE_PAYMENTS_CARD_KEY" })
        );
        responses.push(settings);
        for endpoint in [
            "health",
            "health/liveness",
            "health/readiness",
            "info",
            "metrics",
            "openapi",
        ] {
            responses.push(
                server
                    .management
                    .get(&format!("/actuator/{endpoint}"), &token),
            );
        }

        let (_, signature) = token.rsplit_once('.').unwrap();
        let answers = responses
            .into_iter()
            .map(|response| response.head + &response.body);
        for text in answers.chain([server.kill()]) {
            assert!(
                !text.contains(SECRET) && !text.contains(signature),
                "{text}"
            );
        }
    }
}

#[test]
fn no_complaint_about_settings_has_it() {
    let assign = |key| format!("--set={key}={SECRET}");
    for (argument, code) in [
        ("--help".to_owned(), 0),
        ("--check".to_owned(), 0),
        (assign("payments.card-kye"), 1),
        (assign("payments.card-limit"), 1),
        (assign("oidc.issuer"), 1),
        (format!("--sett=payments.card-key={SECRET}"), 2),
    ] {
        let mut command = commerce();
        command
            .env("SPICE_PAYMENTS_CARD_KEY", SECRET)
            .env("RUST_LOG", "trace");
        let output = command.arg(&argument).output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_eq!(
            (output.status.code(), text.contains(SECRET)),
            (Some(code), false),
            "{text}"
        );
    }
}
