use std::collections::BTreeMap;

use expect_test::expect;
use serde::{Deserialize, Serialize};
use serde_json::json;
use spicekit_web::{
    Json, Method, Path, Problem, Route, TestClient,
    axum::http::{HeaderValue, header},
};

use crate::fixture::{builder, transcript};

#[derive(Deserialize, Serialize)]
struct Order {
    lines: Vec<BTreeMap<String, Line>>,
}

#[derive(Deserialize, Serialize)]
struct Line {
    quantity: u8,
}

async fn client(routes: Vec<Route>) -> TestClient {
    builder(|_| routes).build().await.unwrap().http().client()
}

#[tokio::test]
async fn a_refused_body_names_its_field() {
    let echo = |order: Json<Order>| async { order };
    let client = client(vec![Route::new(Method::POST, "/", echo)]).await;
    let post = |body: &str| {
        let request = client.post("/").body(body.to_owned());
        request.header("content-type", "Application/vnd.shop+JSON; charset=utf-8")
    };
    let responses = [
        post("\u{feff}{\"lines\": []}\r\n").await,
        post(r#"{"lines": [{"a/b": {"quantity": 300}}]}"#).await,
        post(r#"{"lines": [{}, {"a": {}}]}"#).await,
        post("7").await,
        post(r#"{"lines": 7"#).await,
        post(r#"{"lines": []} x"#).await,
        post("").await,
        post(&" ".repeat(3 << 20)).await,
        client.post("/").body("{}").await,
    ];
    expect![[r#"
        200 application/json {"lines":[]}
        422 application/problem+json {"type":"about:blank","title":"Unprocessable Entity","status":422,"detail":"the body is not valid at `/lines/0/a~1b/quantity`: expected a whole number from 0 to 255","errors":[{"detail":"expected a whole number from 0 to 255","pointer":"/lines/0/a~1b/quantity"}]}
        422 application/problem+json {"type":"about:blank","title":"Unprocessable Entity","status":422,"detail":"the body is not valid at `/lines/1/a/quantity`: a value is required","errors":[{"detail":"a value is required","pointer":"/lines/1/a/quantity"}]}
        422 application/problem+json {"type":"about:blank","title":"Unprocessable Entity","status":422,"detail":"the body is not valid: expected an object","errors":[{"detail":"expected an object","pointer":""}]}
        400 application/problem+json {"type":"about:blank","title":"Bad Request","status":400,"detail":"the body is not valid JSON: EOF while parsing an object at line 1 column 11"}
        400 application/problem+json {"type":"about:blank","title":"Bad Request","status":400,"detail":"the body is not valid JSON: trailing characters at line 1 column 15"}
        400 application/problem+json {"type":"about:blank","title":"Bad Request","status":400,"detail":"the body is not valid JSON: EOF while parsing a value at line 1 column 0"}
        413 application/problem+json {"type":"about:blank","title":"Payload Too Large","status":413,"detail":"the body is larger than the 2097152 bytes that this route accepts"}
        415 application/problem+json {"type":"about:blank","title":"Unsupported Media Type","status":415,"detail":"send the body with `Content-Type: application/json`"}
    "#]].assert_eq(&transcript(&responses));
}

#[tokio::test]
async fn an_optional_body_may_be_absent_but_not_wrong() {
    let echo = |number: Option<Json<u8>>| async move { Json(number.map(|number| number.0)) };
    let client = client(vec![Route::new(Method::PUT, "/", echo)]).await;
    assert_eq!(client.put("/").await.text(), "null");
    assert_eq!(client.put("/").json(&7).await.text(), "7");
    assert_eq!(client.put("/").json("7").await.status(), 422);
    assert_eq!(client.put("/").body("7").await.status(), 415);
}

#[tokio::test]
async fn a_refused_path_names_its_parameter() {
    #[derive(Deserialize)]
    struct Named {
        gift: bool,
    }
    let client = client(vec![
        Route::new(Method::GET, "/one/{id}", |Path(id): Path<u8>| async move {
            Json(id)
        }),
        Route::new(
            Method::GET,
            "/two/{a}/{b}",
            |Path(pair): Path<(String, f32)>| async { Json(pair) },
        ),
        Route::new(
            Method::GET,
            "/named/{gift}",
            |named: Path<Named>| async move { Json(named.gift) },
        ),
        Route::new(Method::GET, "/misfit", |Path(id): Path<u8>| async move {
            Json(id)
        }),
    ])
    .await;
    let mut responses = Vec::new();
    for path in [
        "/two/%C3%A9%2F/1.5",
        "/one/x",
        "/two/a/b",
        "/two/%FF/1",
        "/named/2",
        "/misfit",
    ] {
        responses.push(client.get(path).await);
    }
    expect![[r#"
        200 application/json ["é/",1.5]
        400 application/problem+json {"type":"about:blank","title":"Bad Request","status":400,"detail":"the path parameter `id` is not valid: expected a whole number from 0 to 255","errors":[{"detail":"expected a whole number from 0 to 255","parameter":"id"}]}
        400 application/problem+json {"type":"about:blank","title":"Bad Request","status":400,"detail":"the path parameter `b` is not valid: expected a number","errors":[{"detail":"expected a number","parameter":"b"}]}
        400 application/problem+json {"type":"about:blank","title":"Bad Request","status":400,"detail":"the path parameter `a` is not valid: expected UTF-8 text","errors":[{"detail":"expected UTF-8 text","parameter":"a"}]}
        400 application/problem+json {"type":"about:blank","title":"Bad Request","status":400,"detail":"the path parameter `gift` is not valid: expected true or false","errors":[{"detail":"expected true or false","parameter":"gift"}]}
        500 application/problem+json {"type":"about:blank","title":"Internal Server Error","status":500}
    "#]].assert_eq(&transcript(&responses));
}

#[tokio::test]
async fn an_unknown_path_or_method_is_a_problem() {
    let route = |method| Route::new(method, "/orders", || async { "ok" });
    let client = client(vec![route(Method::GET), route(Method::POST)]).await;
    let responses = [client.get("/nowhere").await, client.delete("/orders").await];
    assert_eq!(responses[1].headers()["allow"], "GET,HEAD,POST");
    expect![[r#"
        404 application/problem+json {"type":"about:blank","title":"Not Found","status":404,"detail":"no route has this path"}
        405 application/problem+json {"type":"about:blank","title":"Method Not Allowed","status":405,"detail":"this path takes only the methods in the `Allow` header"}
    "#]].assert_eq(&transcript(&responses));
}

#[tokio::test]
async fn a_failure_or_a_panic_leaks_nothing() {
    #[derive(Debug, thiserror::Error)]
    #[error("cannot save")]
    struct SaveError(#[source] std::io::Error);
    async fn fails() -> Result<(), Problem> {
        Err(Problem::internal(SaveError(std::io::Error::other(
            "hunter2",
        ))))
    }
    async fn panics() {
        panic!("hunter{}", 2)
    }
    let unwritable = || async { Json(BTreeMap::from([((1, 2), 3)])) };
    let client = client(vec![
        Route::new(Method::GET, "/", fails),
        Route::new(Method::POST, "/", panics).owned_by("symbol", "shop::orders"),
        Route::new(Method::PUT, "/", unwritable),
    ])
    .await;
    for (method, cause) in [
        (Method::GET, "cannot save: hunter2"),
        (Method::POST, "POST / in `shop::orders` panicked: hunter2"),
        (Method::PUT, "key must be a string"),
    ] {
        let response = client.request(method, "/").await;
        assert_eq!(response.internal_cause(), Some(cause));
        assert_eq!(
            response.json::<serde_json::Value>(),
            json!({ "type": "about:blank", "title": "Internal Server Error", "status": 500 })
        );
    }
}

#[tokio::test]
async fn a_problem_carries_its_members_and_headers() {
    let refuse = || async {
        Problem::too_many_requests("wait \"a bit\"")
            .with_type("urn:shop:quota")
            .with_title("Quota spent")
            .with_instance("/quotas/7")
            .with("limit", 30)
            .with("status", 200)
            .with_header(header::RETRY_AFTER, HeaderValue::from(5))
    };
    let response = client(vec![Route::new(Method::GET, "/", refuse)])
        .await
        .get("/")
        .await;
    assert_eq!(response.headers()["retry-after"], "5");
    expect![[r#"
        429 application/problem+json {"type":"urn:shop:quota","title":"Quota spent","status":429,"detail":"wait \"a bit\"","instance":"/quotas/7","limit":30}
    "#]].assert_eq(&transcript(&[response]));
}

#[tokio::test]
async fn routes_that_cannot_be_served_fail_the_build() {
    let mut messages = String::new();
    for path in ["/a/{id}", "/a/{name}", "a", "/b/:id", "/c/{*rest}/d"] {
        let routes = ["/a/{id}", path].map(|path| Route::new(Method::GET, path, || async {}));
        let error = builder(|_| routes.into()).build().await.err().unwrap();
        messages += &format!("{error}\n");
    }
    expect![[r#"
        construction of `http` failed: cannot add the route GET /a/{id}: another route has the same method and path
        construction of `http` failed: cannot add the route GET /a/{name}: its path conflicts with /a/{id}
        construction of `http` failed: cannot add the route GET a: a path starts with `/`
        construction of `http` failed: cannot add the route GET /b/:id: write a parameter as `{name}` or `{*rest}`
        construction of `http` failed: cannot add the route GET /c/{*rest}/d: Catch-all parameters are only allowed at the end of a route
    "#]].assert_eq(&messages);
}
