//! A model on loopback, which speaks Chat Completions.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use spicekit::web::axum::{self, Json, Router, routing::post};
use tokio::net::TcpListener;

pub(crate) struct Mock {
    pub(crate) url: String,
    latest: Arc<Mutex<Value>>,
}

impl Mock {
    /// A reply that never comes.
    pub(crate) const SILENCE: &str = "";

    /// Gives the first reply to a history with no reply, the second to one with one, and so on.
    pub(crate) async fn start(replies: impl Into<Vec<String>>) -> Self {
        let (replies, latest) = (replies.into(), Arc::<Mutex<Value>>::default());
        let recorded = Arc::clone(&latest);
        let answer = move |Json(request): Json<Value>| async move {
            let messages = request["messages"].as_array().unwrap();
            request.clone_into(&mut recorded.lock().unwrap());
            let turn = messages
                .iter()
                .filter(|message| message["role"] == "assistant");
            let reply = replies[turn.count()].clone();
            if reply == Self::SILENCE {
                std::future::pending::<()>().await;
            }
            ([("content-type", "text/event-stream")], reply)
        };
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let router = Router::new().route("/v1/chat/completions", post(answer));
        tokio::spawn(axum::serve(listener, router).into_future());
        Self { url, latest }
    }

    /// A member of the latest request.
    pub(crate) fn member(&self, name: &str) -> Value {
        self.latest.lock().unwrap()[name].clone()
    }

    /// What the latest request held from this role.
    pub(crate) fn heard(&self, role: &str) -> Vec<String> {
        let messages = self.member("messages");
        let messages = messages.as_array().map_or(&[][..], Vec::as_slice);
        (messages.iter().filter(|message| message["role"] == role))
            .map(|message| message["content"].as_str().unwrap().to_owned())
            .collect()
    }
}

/// An answer, in a chunk for each character.
pub(crate) fn text(text: &str) -> String {
    stream(
        text.chars().map(|content| json!({ "content": content })),
        "stop",
    )
}

pub(crate) fn call(name: &str, arguments: Value) -> String {
    let function = json!({"name": name, "arguments": arguments.to_string()});
    let call = json!({"index": 0, "id": "call", "type": "function", "function": function});
    stream([json!({ "tool_calls": [call] })], "tool_calls")
}

fn stream(deltas: impl IntoIterator<Item = Value>, finish_reason: &str) -> String {
    let choices = (deltas
        .into_iter()
        .map(|delta| json!({"index": 0, "delta": delta})))
    .chain([json!({"index": 0, "delta": {}, "finish_reason": finish_reason})]);
    let events = choices.map(|choice| format!("data: {}\n\n", json!({ "choices": [choice] })));
    events.chain(["data: [DONE]\n\n".to_owned()]).collect()
}
