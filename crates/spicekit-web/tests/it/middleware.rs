use std::{future::pending, sync::Arc, time::Duration};

use expect_test::expect;
use spicekit_web::{
    IntoResponse, Method, Middleware, NoContent, Problem, Response, Route, TestClient,
    axum::{
        self,
        extract::{MatchedPath, Request},
        http::HeaderValue,
    },
};
use tower::{limit::ConcurrencyLimitLayer, util::MapResultLayer};

use crate::configured::{client, server, summary};

async fn client_with<const N: usize>(
    routes: Vec<Route>,
    middleware: [Middleware; N],
) -> TestClient {
    let mut server = server(routes);
    server.middleware(middleware.map(Arc::new).into());
    client(server).await
}

/// Notes on the way out what it saw.
fn witness(name: &'static str) -> Middleware {
    Middleware::from_fn(move |request, next| async move {
        let matched = request.extensions().get::<MatchedPath>().cloned();
        let mut response = next.run(request).await;
        let matched = matched.as_ref().map_or("-", MatchedPath::as_str);
        let content_type = response.headers().get("content-type");
        let note = format!("{name} {matched} {content_type:?}");
        response
            .headers_mut()
            .append("seen", HeaderValue::try_from(note).unwrap());
        response
    })
}

#[tokio::test]
async fn middleware_runs_in_order_and_sees_failures_as_problems() {
    async fn panics() {
        panic!("hunter2")
    }
    let routes = vec![
        Route::new(Method::GET, "/{id}", |_: axum::extract::Path<u8>| async {}),
        Route::new(Method::POST, "/{id}", panics),
    ];
    let client = client_with(routes, [witness("outer"), witness("inner")]).await;
    let mut seen = String::new();
    for response in [
        client.get("/1").await,
        client.get("/x").await,
        client.post("/1").await,
        client.put("/1").await,
        client.get("/no/where").await,
    ] {
        for note in response.headers().get_all("seen") {
            seen += &format!(
                "{} {}\n",
                response.status().as_u16(),
                note.to_str().unwrap()
            );
        }
    }
    expect![[r#"
        200 inner /{id} None
        200 outer /{id} None
        400 inner /{id} Some("application/problem+json")
        400 outer /{id} Some("application/problem+json")
        500 inner /{id} Some("application/problem+json")
        500 outer /{id} Some("application/problem+json")
        405 inner /{id} Some("application/problem+json")
        405 outer /{id} Some("application/problem+json")
        404 inner - Some("application/problem+json")
        404 outer - Some("application/problem+json")
    "#]]
    .assert_eq(&seen);
}

#[tokio::test]
async fn middleware_answers_a_preflight_and_runs_before_guards() {
    #[derive(Clone)]
    struct SignedIn;
    let front = Middleware::from_fn(|mut request, next| async move {
        if request.method() == Method::OPTIONS {
            return NoContent.into_response();
        }
        if request.headers().contains_key("key") {
            request.extensions_mut().insert(SignedIn);
        }
        next.run(request).await
    });
    let route = Route::new(Method::POST, "/", |body: String| async { body }).guard(|parts| {
        let signed_in = parts.extensions.get::<SignedIn>();
        signed_in.map(drop).ok_or(Problem::unauthorized("sign in"))
    });
    let client = client_with(vec![route], [front]).await;
    let responses = [
        client.request(Method::OPTIONS, "/").await,
        client.post("/").body(vec![0; 3 << 20]).await,
        client.post("/").header("key", "1").body("hello").await,
    ];
    expect![[r#"
        204 ""
        401 problem {"detail":"sign in"}
        200 "hello"
    "#]]
    .assert_eq(&summary(&responses));
}

#[tokio::test(start_paused = true)]
async fn a_failing_middleware_leaks_nothing() {
    async fn panics(_: Request, _: axum::middleware::Next) {
        panic!("hunter2")
    }
    let fails = |_: Result<Response, _>| Err::<Response, axum::BoxError>("hunter2".into());
    let forgets = Middleware::from_fn(|_, next| next.run(Request::default()));
    let mut report = String::new();
    for middleware in [
        Middleware::from_fn(panics),
        Middleware::new(MapResultLayer::new(fails)),
        Middleware::from_fn(|_, _| pending::<()>()),
        forgets,
    ] {
        let response = client_with(Vec::new(), [middleware]).await.get("/").await;
        report += &format!("{}: ", response.internal_cause().unwrap());
        report += &summary(&[response]);
    }
    expect![[r#"
        a middleware or a mounted router panicked: hunter2: 500 problem {}
        hunter2: 500 problem {}
        there was no response within 30s: 503 problem {"detail":"the request took too long"}
        a middleware dropped the request's extensions: 500 problem {}
    "#]]
    .assert_eq(&report);
}

#[tokio::test(start_paused = true)]
async fn a_layer_keeps_one_limit_for_all_routes() {
    let second = Duration::from_secs(1);
    let routes =
        ["/a", "/b"].map(|path| Route::new(Method::GET, path, move || tokio::time::sleep(second)));
    let client = client_with(
        routes.into(),
        [Middleware::new(ConcurrencyLimitLayer::new(1))],
    )
    .await;
    let start = tokio::time::Instant::now();
    tokio::join!(client.get("/a"), client.get("/b"));
    assert_eq!(start.elapsed().as_secs(), 2);
}
