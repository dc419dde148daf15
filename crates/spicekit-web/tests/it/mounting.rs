use std::{collections::BTreeMap, sync::Arc};

use expect_test::expect;
use spicekit_web::{
    Method, Middleware, Route, Server, StatusCode,
    axum::{
        Extension, Form, Json, Router,
        extract::{OriginalUri, Path, Query, State},
        http::{HeaderValue, Uri},
        routing::{any, delete, get, post},
    },
};

use crate::configured::{builder, client, server, summary};

/// The routers are named `a`, `b` and so on, beside the route `GET /orders/{id}`.
fn beside_a_route(routers: Vec<Router>) -> Server {
    let route = Route::new(Method::GET, "/orders/{id}", || async { "moved" });
    let symbol = "spice:symbol:v1|method|4:shop|6:Orders|4:find";
    let mut server = server([route.owned_by(symbol, "shop")]);
    let names = ('a'..).map(String::from);
    server.routers(names.zip(routers.into_iter().map(Arc::new)).collect());
    server
}

#[tokio::test]
async fn a_router_shares_paths_and_keeps_its_state_and_fallbacks() {
    let uris =
        |OriginalUri(original): OriginalUri, uri: Uri| async move { format!("{original} {uri}") };
    let legacy = Router::new()
        .route(
            "/orders/{id}",
            post(|State(name): State<&'static str>| async move { name }),
        )
        .nest("/admin", Router::new().fallback(uris))
        .fallback(|| async { (StatusCode::NOT_FOUND, "our own 404") })
        .with_state("legacy");
    let other = Router::new().route("/orders/{id}", delete(|| async { "other" }));
    let mut server = beside_a_route(vec![legacy, other]);
    server.middleware(vec![Arc::new(Middleware::from_fn(|request, next| async {
        let mut response = next.run(request).await;
        response.headers_mut().append("seen", HeaderValue::from(1));
        response
    }))]);
    let client = client(server).await;
    let responses = [
        client.put("/orders/1").await,
        client.get("/orders/1").await,
        client.request(Method::HEAD, "/orders/1").await,
        client.post("/orders/1").await,
        client.delete("/orders/1").await,
        client.get("/admin/x").await,
        client.get("/nowhere").await,
    ];
    assert_eq!(responses[0].headers()["allow"], "GET,HEAD,POST,DELETE");
    let times_seen = responses
        .each_ref()
        .map(|response| response.headers().get_all("seen").iter().count());
    assert_eq!(times_seen, [1; 7]);
    expect![[r#"
        405 problem {"detail":"this path takes only the methods in the `Allow` header"}
        200 "moved"
        200 ""
        200 "legacy"
        200 "other"
        200 "/admin/x /x"
        404 "our own 404"
    "#]]
    .assert_eq(&summary(&responses));
}

#[tokio::test]
async fn axums_rejections_become_problems_and_chosen_bodies_stay() {
    type Numbers = BTreeMap<String, u8>;
    async fn panics() {
        panic!("hunter2")
    }
    let router = Router::new()
        .route("/json", post(|_: Json<Numbers>| async {}))
        .route("/form", post(|_: Form<Numbers>| async {}))
        .route("/text", post(|_: String| async {}))
        .route("/query", get(|_: Query<Numbers>| async {}))
        .route("/path/{id}", get(|_: Path<u8>| async {}))
        .route("/misfit", get(|_: Path<u8>| async {}))
        .route("/extension", get(|_: Extension<u8>| async {}))
        .route("/panic", get(panics))
        .route(
            "/bare",
            get(|| async { (StatusCode::GONE, [("kept", "yes")]) }),
        )
        .route(
            "/chosen",
            get(|| async { (StatusCode::BAD_REQUEST, "Failed to please") }),
        );
    let client = client(beside_a_route(vec![router])).await;
    let typed = |path: &str, content_type: &str, body: &'static str| {
        client
            .post(path)
            .header("content-type", content_type)
            .body(body)
    };
    let responses = [
        client.get("/bare").await,
        client.get("/chosen").await,
        typed("/json", "application/json", "{").await,
        typed("/json", "application/json", r#"{"a":true}"#).await,
        typed("/json", "text/plain", "{}").await,
        typed("/form", "application/x-www-form-urlencoded", "a=x").await,
        typed("/form", "text/plain", "a=1").await,
        client.post("/text").body(vec![0xff]).await,
        client.post("/text").body(vec![0; 3 << 20]).await,
        client.get("/query?a=x").await,
        client.get("/path/x").await,
        client.get("/misfit").await,
        client.get("/extension").await,
        client.get("/panic").await,
        client.get("/json").await,
        client.get("/nowhere").await,
    ];
    assert_eq!(responses[0].headers()["kept"], "yes");
    for response in &responses {
        assert_eq!(
            response.headers()["content-length"],
            response.bytes().len().to_string()
        );
    }
    expect![[r#"
        410 problem {}
        400 "Failed to please"
        400 problem {"detail":"Failed to parse the request body as JSON: EOF while parsing an object at line 1 column 1"}
        422 problem {"detail":"Failed to deserialize the JSON body into the target type: a: invalid type: boolean `true`, expected u8 at line 1 column 9"}
        415 problem {"detail":"Expected request with `Content-Type: application/json`"}
        422 problem {"detail":"Failed to deserialize form body: a: invalid digit found in string"}
        415 problem {"detail":"Form requests must have `Content-Type: application/x-www-form-urlencoded`"}
        400 problem {"detail":"Request body didn't contain valid UTF-8: invalid utf-8 sequence of 1 bytes from index 0"}
        413 problem {"detail":"the body is larger than the 2097152 bytes that this route accepts"}
        400 problem {"detail":"Failed to deserialize query string: a: invalid digit found in string"}
        400 problem {"detail":"Invalid URL: Cannot parse `x` to a `u8`"}
        500 problem {}
        500 problem {}
        500 problem {}
        405 problem {"detail":"this path takes only the methods in the `Allow` header"}
        404 problem {"detail":"no route has this path"}
    "#]].assert_eq(&summary(&responses));
}

#[tokio::test]
async fn a_conflict_fails_the_build_and_names_both_sides() {
    let ok = || async {};
    let route = |path, methods| Router::new().route(path, methods);
    let with_fallback = || Router::new().fallback(ok);
    let nested = || Router::new().nest("/api", with_fallback());
    // Axum numbers nested routes by chance, which must not decide which of them is named.
    let many = || {
        let add = |router: Router, letter| router.route(&format!("/{letter}"), get(ok));
        Router::new().nest("/api", ('a'..='z').fold(Router::new(), add))
    };
    let mut messages = String::new();
    for routers in [
        vec![route("/orders/{id}", post(ok).get(ok))],
        vec![route("/orders/{number}", post(ok))],
        vec![Router::new().nest("/orders", route("/{id}", get(ok)))],
        vec![Router::new().nest_service("/orders", get(ok))],
        vec![Router::new().route_service("/orders/{id}", post(ok))],
        vec![route("/é", post(ok)), route("/é", post(ok))],
        vec![route("/x", any(ok)), route("/x", any(ok))],
        vec![with_fallback(), Router::new(), with_fallback()],
        vec![nested(), nested()],
        vec![many(), many()],
    ] {
        let error = builder(beside_a_route(routers))
            .build()
            .await
            .err()
            .unwrap();
        messages += &format!("{error}\n");
    }
    expect![[r#"
        construction of `http` failed: cannot mount the router `a`: its route GET /orders/{id} is also served by `shop::Orders::find`; remove one of them
        construction of `http` failed: cannot mount the router `a`: its route /orders/{number} conflicts with /orders/{id} of `shop::Orders::find`; write the parameters alike, or change one path
        construction of `http` failed: cannot mount the router `a`: its route GET /orders/{id} is also served by `shop::Orders::find`; remove one of them
        construction of `http` failed: cannot mount the router `a`: its route /orders/{*rest} conflicts with /orders/{id} of `shop::Orders::find`; write the parameters alike, or change one path
        construction of `http` failed: cannot mount the router `a`: its route /orders/{id} is also served by `shop::Orders::find`; remove one of them
        construction of `http` failed: cannot mount the router `b`: its route POST /é is also served by the router `a`; remove one of them
        construction of `http` failed: cannot mount the router `b`: its route ANY /x is also served by the router `a`; remove one of them
        construction of `http` failed: cannot mount the router `c`: it has a fallback, and so has the router `a`; keep one of them
        construction of `http` failed: cannot mount the router `b`: its fallback ANY /api is also served by the router `a`; remove one of them
        construction of `http` failed: cannot mount the router `b`: its route GET /api/a is also served by the router `a`; remove one of them
    "#]].assert_eq(&messages);
}
