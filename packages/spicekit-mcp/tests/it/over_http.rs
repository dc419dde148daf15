//! A server over HTTP that fails.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::{Json, Router, routing::post};
use futures_util::future::join_all;
use serde_json::{Value, json};
use tokio::{net::TcpListener, sync::watch};

use crate::harness::{call, eventually, start};

pub(crate) async fn listen(router: Router) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/mcp", listener.local_addr().unwrap());
    tokio::spawn(async { axum::serve(listener, router).await });
    url
}

fn answer(request: &Value, calls: &AtomicUsize) -> Response {
    let result = match request["method"].as_str().unwrap() {
        "initialize" => json!({
            "protocolVersion": "2025-06-18",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "fixture", "version": "1"},
        }),
        "tools/list" => json!({"tools": [{"name": "pay", "inputSchema": {}}]}),
        "tools/call" => {
            calls.fetch_add(1, SeqCst);
            return match request["params"]["arguments"]["status"].as_u64().unwrap() {
                200 => ([("content-type", "text/event-stream")], ": working\n\n").into_response(),
                status => {
                    (StatusCode::from_u16(status as u16).unwrap(), "swordfish").into_response()
                }
            };
        }
        _ => return StatusCode::ACCEPTED.into_response(),
    };
    Json(json!({"jsonrpc": "2.0", "id": request["id"], "result": result})).into_response()
}

#[tokio::test]
async fn an_unsafe_call_is_sent_once_and_is_uncertain_unless_it_was_refused() {
    let calls = Arc::new(AtomicUsize::new(0));
    let counter = calls.clone();
    let route = post(move |Json(request): Json<Value>| async move { answer(&request, &counter) });
    let url = listen(Router::new().route("/mcp", route)).await;
    let mut ids = Vec::new();
    // With 200, the stream ends before its answer.
    for (status, is_uncertain) in [
        (200, true),
        (502, true),
        (429, false),
        (403, false),
        (400, false),
    ] {
        let started = start(json!({"bank": {"url": format!("{url}?key=swordfish{status}")}}))
            .await
            .unwrap();
        let lease = started.lease().await;
        let error = call(&lease, "bank__pay", json!({"status": status}))
            .await
            .unwrap_err();
        assert_eq!(
            (error.is_uncertain(), calls.swap(0, SeqCst)),
            (is_uncertain, 1),
            "{error}"
        );
        assert!(!format!("{error:?}").contains("swordfish"));
        ids.push(lease.id().clone());
    }
    assert!(ids.iter().all(|id| *id == ids[0]));
}

#[tokio::test]
async fn a_call_in_a_session_that_has_ended_has_not_run() {
    let route = post(|Json(request): Json<Value>| async move {
        let session = [("mcp-session-id", "one")];
        (session, answer(&request, &AtomicUsize::default()))
    });
    let url = listen(Router::new().route("/mcp", route)).await;
    let started = start(json!({"bank": {"url": url}})).await.unwrap();
    let error = call(&started.lease().await, "bank__pay", json!({"status": 404})).await;
    assert_eq!(
        error.unwrap_err().to_string(),
        r#"the MCP server "bank" has ended the session"#
    );
}

#[tokio::test]
async fn many_running_calls_outlast_listings_that_fail() {
    const CALLS: usize = 40;
    let [waiting, refusals] = [(); 2].map(|()| Arc::new(AtomicUsize::new(0)));
    let (finish, finished) = watch::channel(false);
    let shared = (waiting.clone(), refusals.clone(), finished);
    let route = post(move |Json(request): Json<Value>| async move {
        let (waiting, refusals, mut finished) = shared;
        if request["params"]["arguments"]["slow"] == true {
            waiting.fetch_add(1, SeqCst);
            finished.wait_for(|&done| done).await.unwrap();
            let paid = json!({"jsonrpc": "2.0", "id": request["id"], "result": {"content": []}});
            return Json(paid).into_response();
        }
        if request["method"] == "tools/list" && waiting.load(SeqCst) > 0 {
            refusals.fetch_add(1, SeqCst);
            return StatusCode::TOO_MANY_REQUESTS.into_response();
        }
        answer(&request, &AtomicUsize::default())
    });
    let url = listen(Router::new().route("/mcp", route)).await;
    let started = start(json!({"bank": {"url": url}})).await.unwrap();
    let lease = started.lease().await;
    let slow = (0..CALLS).map(|_| call(&lease, "bank__pay", json!({"slow": true})));
    let trouble = async {
        eventually(async || waiting.load(SeqCst) == CALLS).await;
        // A call that fails has the tools listed again.
        let refused = call(&lease, "bank__pay", json!({"status": 429})).await;
        refused.unwrap_err();
        eventually(async || refusals.load(SeqCst) >= 2).await;
        finish.send(true).unwrap();
    };
    let (outcomes, ()) = tokio::join!(join_all(slow), trouble);
    assert!(outcomes.iter().all(Result::is_ok), "{outcomes:?}");
}
