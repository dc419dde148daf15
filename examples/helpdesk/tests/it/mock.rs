//! A model on loopback, which asks for one refund and then answers with its result.

use serde_json::{Value, json};
use spicekit::web::axum::{self, Json, Router, routing::post};
use tokio::{net::TcpListener, sync::watch};

/// How many answers have been asked for.
pub(crate) type Answers = watch::Receiver<u32>;

/// Gives its URL. The prompt is the cents to refund on order 1. It never gives the first `withheld`
/// answers.
pub(crate) async fn start(withheld: u32) -> (String, Answers) {
    let (count, answers) = watch::channel(0);
    let reply = move |Json(request): Json<Value>| async move {
        let last = request["messages"].as_array().unwrap().last().unwrap();
        let text = last["content"].as_str().unwrap();
        let choice = if last["role"] == "user" {
            let arguments = format!(r#"{{"order":1,"cents":{text}}}"#);
            let function = json!({"name": "refund", "arguments": arguments});
            let call = json!({"index": 0, "id": "call", "function": function});
            json!({"index": 0, "delta": {"tool_calls": [call]}, "finish_reason": "tool_calls"})
        } else {
            count.send_modify(|count| *count += 1);
            if *count.borrow() <= withheld {
                std::future::pending::<()>().await;
            }
            json!({"index": 0, "delta": {"content": text}, "finish_reason": "stop"})
        };
        let body = format!(
            "data: {}\n\ndata: [DONE]\n\n",
            json!({ "choices": [choice] })
        );
        ([("content-type", "text/event-stream")], body)
    };
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/v1", listener.local_addr().unwrap());
    let router = Router::new().route("/v1/chat/completions", post(reply));
    tokio::spawn(axum::serve(listener, router).into_future());
    (url, answers)
}
