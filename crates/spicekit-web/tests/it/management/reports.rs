use expect_test::expect;
use serde_json::{Value, json};
use spicekit_core::settings::Sources;
use spicekit_web::{
    Actuator, DeclaredModule, Method, Middleware, Problem, Route,
    axum::{body::Body, http::Request},
};
use tower::ServiceExt;

use super::{answer, builder, exposing, from_peer, passive, started};

const ALL: [(Actuator, &str); 8] = [
    (Actuator::Health, "/actuator/health"),
    (Actuator::Liveness, "/actuator/health/liveness"),
    (Actuator::Readiness, "/actuator/health/readiness"),
    (Actuator::Info, "/actuator/info"),
    (Actuator::Metrics, "/actuator/metrics"),
    (Actuator::Configprops, "/actuator/configprops"),
    (Actuator::Openapi, "/actuator/openapi"),
    (Actuator::Modules, "/actuator/modules"),
];

#[tokio::test]
async fn only_the_listed_endpoints_exist() {
    for (listed, _) in ALL {
        let application = started(passive(exposing(&[listed, listed]).openapi("{}"))).await;
        for (actuator, path) in ALL {
            let status = application.http().client().get(path).await.status();
            assert_eq!(status, if actuator == listed { 200 } else { 404 }, "{path}");
        }
    }
}

#[tokio::test]
async fn a_remote_peer_gets_the_probes_and_what_the_setting_lists() {
    for (opened, expected) in [
        ("", [200, 200, 200, 403, 403, 403, 403, 403]),
        ("metrics,info", [200, 200, 200, 200, 200, 403, 403, 403]),
        ("modules", [200, 200, 200, 403, 403, 403, 403, 200]),
    ] {
        let builder = passive(exposing(&ALL.map(|(actuator, _)| actuator)).openapi("{}"));
        let application = started(builder.set("spice.management.remote-endpoints", opened)).await;
        let mut statuses = Vec::new();
        for (_, path) in ALL {
            let request = from_peer(application.http().client().get(path), "192.0.2.1");
            statuses.push(request.await.status().as_u16());
        }
        assert_eq!(statuses, expected);
    }
}

#[tokio::test]
async fn only_a_direct_request_from_loopback_is_local() {
    let application = started(passive(exposing(&[Actuator::Info]))).await;
    let info = || application.http().client().get("/actuator/info");
    for (peer, expected) in [
        ("127.0.0.1", 200),
        ("::1", 200),
        ("::ffff:127.0.0.1", 200),
        ("::ffff:192.0.2.1", 403),
        ("2001:db8::1", 403),
        ("0.0.0.0", 403),
    ] {
        assert_eq!(from_peer(info(), peer).await.status(), expected, "{peer}");
    }
    for header in ["Forwarded", "X-Forwarded-For", "X-Real-IP", "Via"] {
        let status = info().header(header, "127.0.0.1").await.status();
        assert_eq!(status, 403, "{header}");
    }
    let of_unknown_peer = Request::get("/actuator/info").body(Body::empty()).unwrap();
    let Ok(response) = application.http().router().oneshot(of_unknown_peer).await;
    assert_eq!(response.status(), 403);
}

#[tokio::test]
async fn the_endpoints_are_outside_the_applications_middleware() {
    let application = started(builder(|server, _| {
        let refusal = Middleware::from_fn(|_, _| async { Problem::unauthorized("sign in") });
        server.middleware(vec![refusal.into()]);
        server.route(Route::new(Method::GET, "/", || async {}));
        let document = r#"{"openapi":"3.1.0"}"#;
        server.management(exposing(&[Actuator::Info, Actuator::Openapi]).openapi(document));
    }))
    .await;
    let client = application.http().client();
    assert_eq!(client.get("/").await.status(), 401);
    expect![[r#"200 {"name":"shop","version":"1.2.3"}"#]]
        .assert_eq(&answer(client.get("/actuator/info")).await);
    let document = client.get("/actuator/openapi").await;
    assert_eq!(document.text(), r#"{"openapi":"3.1.0"}"#);
    assert_eq!(document.headers()["content-type"], "application/json");
    assert_eq!(document.headers()["cache-control"], "no-store");
}

#[tokio::test]
async fn configprops_has_sources_and_no_credentials() {
    let sources = Sources::default()
        .with_toml("application.toml", "[shop]\npin = 'hunter2'")
        .with_environment([("SHOP_DATABASE", "postgres://shop:hunter2@db/shop")]);
    let application = started(passive(exposing(&[Actuator::Configprops])).settings(sources)).await;
    let response = application.http().client().get("/actuator/configprops");
    let properties: Value = response.await.json();
    let keys = [
        "shop.database",
        "shop.pin",
        "spice.management.address",
        "spice.shutdown-timeout",
    ];
    assert_eq!(
        keys.map(|key| properties[key].clone()),
        [
            json!({ "value": "postgres://<redacted>@db/shop", "source": "SHOP_DATABASE" }),
            json!({ "value": "<redacted>", "source": "application.toml:2" }),
            json!({ "value": null, "source": "default" }),
            json!({ "value": "10s", "source": "default" }),
        ]
    );
}

#[tokio::test]
async fn mistakes_are_errors_before_anything_starts() {
    let builders = [
        passive(exposing(&[Actuator::Openapi])),
        passive(exposing(&[])).set("spice.management.remote-endpoints", "metric"),
        passive(exposing(&[])).set("spice.management.address", "9090"),
        builder(|server, _| {
            server.route(Route::new(Method::GET, "/actuator/info", || async {}));
            server.management(exposing(&[Actuator::Info]));
        }),
    ];
    let mut errors = String::new();
    for builder in builders {
        errors += &format!("{}\n", builder.build().await.unwrap_err());
    }
    expect![[r#"
        construction of `http` failed: `openapi` is exposed, but there is no document: pass it to `Management::openapi`
        invalid setting `spice.management.remote-endpoints[0]` (--set): expected one of `health`, `liveness`, `readiness`, `info`, `metrics`, `configprops`, `openapi`, `modules`
        invalid setting `spice.management.address` (--set): expected an IP address and a port, such as 127.0.0.1:8080
        construction of `http` failed: cannot add the route GET /actuator/info: another route has the same method and path
    "#]].assert_eq(&errors);
}

#[tokio::test]
async fn modules_lists_what_is_declared() {
    let management = exposing(&[Actuator::Modules]).modules(&[
        DeclaredModule {
            id: "shop::orders",
            allowed_dependencies: &["shop::payments::spi"],
            beans: &["order_service"],
            ..DeclaredModule::DEFAULT
        },
        DeclaredModule {
            id: "shop::payments",
            interfaces: &["spi"],
            ..DeclaredModule::DEFAULT
        },
    ]);
    let application = started(passive(management)).await;
    let response = application.http().client().get("/actuator/modules").await;
    let expected = json!({"modules": [
        {
            "id": "shop::orders",
            "interfaces": [],
            "allowed_dependencies": ["shop::payments::spi"],
            "beans": ["order_service"],
        },
        {"id": "shop::payments", "interfaces": ["spi"], "allowed_dependencies": [], "beans": []},
    ]});
    assert_eq!(response.json::<Value>(), expected);
}
