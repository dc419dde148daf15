//! The two APIs behind one face: their models, and the streams that their servers would send.

use std::{sync::Mutex, time::Duration};

use serde_json::{Value, json};
use spicekit::{
    CancellationToken,
    agent::{Message, Model, ModelError, ModelRequest, ModelResponse, Part, ToolCall},
};
use spicekit_anthropic::{AnthropicModel, AnthropicSettings};
use spicekit_model_http::Transport;
use spicekit_openai::{OpenAiModel, OpenAiSettings};

use crate::server::{Reply, Server};

pub(crate) const KEY: &str = "key-for-tests";
pub(crate) const BOTH: [Api; 2] = [Api::OpenAi, Api::Anthropic];

/// The default limits, with hardly a pause before a retry.
pub(crate) const BRISK: Transport = Transport {
    max_retry_wait: Duration::from_millis(1),
    ..Transport::DEFAULT
};

pub(crate) const ONCE: Transport = Transport {
    retries: 0,
    ..BRISK
};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Api {
    OpenAi,
    Anthropic,
}

impl Api {
    pub(crate) fn model(self, url: &str, transport: Transport) -> Box<dyn Model> {
        macro_rules! settings {
            ($settings:ident) => {{
                let mut settings = $settings::default();
                settings.base_url = Some(url.into());
                settings.model = Some("small-model".into());
                settings.api_key = Some(KEY.into());
                settings.idle_timeout = transport.idle_timeout;
                settings.timeout = transport.timeout;
                settings.retries = transport.retries;
                settings.max_retry_wait = transport.max_retry_wait;
                settings.max_response_bytes = transport.max_response_bytes;
                settings
            }};
        }
        match self {
            Self::OpenAi => Box::new(OpenAiModel::new(&settings!(OpenAiSettings)).unwrap()),
            Self::Anthropic => {
                Box::new(AnthropicModel::new(&settings!(AnthropicSettings)).unwrap())
            }
        }
    }

    /// Text in these deltas, with no end.
    pub(crate) fn text(self, deltas: &[&str]) -> String {
        match self {
            Self::OpenAi => sse(deltas.iter().map(|text| chunk(json!({ "content": text })))),
            Self::Anthropic => {
                let delta = |text| block_delta(0, json!({ "type": "text_delta", "text": text }));
                sse([block_start(0, json!({ "type": "text", "text": "" }))])
                    + &sse(deltas.iter().map(delta))
            }
        }
    }

    /// A call whose arguments come in these fragments, with no end.
    pub(crate) fn call(self, index: impl Into<Value>, id: &str, fragments: &[&str]) -> String {
        let index = index.into();
        let start = match self {
            Self::OpenAi => {
                call_chunk(json!({ "index": index, "id": id, "function": { "name": "look" } }))
            }
            Self::Anthropic => {
                let block = json!({ "type": "tool_use", "id": id, "name": "look", "input": {} });
                block_start(index.clone(), block)
            }
        };
        let fragments = fragments.iter().map(|text| match self {
            Self::OpenAi => {
                call_chunk(json!({ "index": index, "function": { "arguments": text } }))
            }
            Self::Anthropic => {
                let delta = json!({ "type": "input_json_delta", "partial_json": text });
                block_delta(index.clone(), delta)
            }
        });
        sse([start]) + &sse(fragments)
    }

    /// The event with the reason for stopping: the first for OpenAI, the second for Anthropic.
    pub(crate) fn stop(self, reasons: [&str; 2]) -> String {
        sse([match self {
            Self::OpenAi => json!({ "choices": [{ "delta": {}, "finish_reason": reasons[0] }] }),
            Self::Anthropic => {
                json!({ "type": "message_delta", "delta": { "stop_reason": reasons[1] } })
            }
        }])
    }

    pub(crate) fn last_event(self) -> &'static str {
        match self {
            Self::OpenAi => "data: [DONE]\n\n",
            Self::Anthropic => "event: message_stop\ndata: {\"type\":\"message_stop\"}\n\n",
        }
    }

    pub(crate) fn end(self) -> String {
        self.stop(["stop", "end_turn"]) + self.last_event()
    }

    pub(crate) fn hello(self) -> Reply {
        Reply::stream(self.text(&["Hello"]) + &self.end())
    }

    /// What a model makes of this stream.
    pub(crate) async fn read(self, stream: String) -> Result<ModelResponse, ModelError> {
        let server = Server::start([Reply::stream(stream)]).await;
        ask(&*self.model(&server.url, ONCE)).await.0
    }

    /// The body that a model sends for this request.
    pub(crate) async fn body(self, request: ModelRequest<'_>) -> Value {
        let server = Server::start([self.hello()]).await;
        let model = self.model(&server.url, ONCE);
        model.complete(request, &|_| ()).await.unwrap();
        server.requests().remove(0).body
    }

    pub(crate) async fn messages(self, history: &[Message]) -> Value {
        let cancellation = CancellationToken::new();
        self.body(ModelRequest::new(history, &cancellation)).await["messages"].take()
    }
}

/// The outcome of a simple question, and the text that was streamed.
pub(crate) async fn ask(model: &dyn Model) -> (Result<ModelResponse, ModelError>, String) {
    let (history, cancellation) = ([Message::user("Hi")], CancellationToken::new());
    let streamed = Mutex::new(String::new());
    let deltas = |text: &str| streamed.lock().unwrap().push_str(text);
    let request = ModelRequest::new(&history, &cancellation);
    let outcome = model.complete(request, &deltas).await;
    (outcome, streamed.into_inner().unwrap())
}

pub(crate) fn look(id: &str, arguments: &str) -> Part {
    Part::Call(ToolCall::new(id, "look", arguments))
}

pub(crate) fn sse(events: impl IntoIterator<Item = Value>) -> String {
    let event = |event: Value| match event["type"].as_str() {
        Some(name) => format!("event: {name}\ndata: {event}\n\n"),
        None => format!("data: {event}\n\n"),
    };
    events.into_iter().map(event).collect()
}

pub(crate) fn chunk(delta: Value) -> Value {
    json!({ "choices": [{ "index": 0, "delta": delta, "finish_reason": null }] })
}

pub(crate) fn call_chunk(fragment: Value) -> Value {
    chunk(json!({ "tool_calls": [fragment] }))
}

pub(crate) fn block_start(index: impl Into<Value>, block: Value) -> Value {
    json!({ "type": "content_block_start", "index": index.into(), "content_block": block })
}

pub(crate) fn block_delta(index: impl Into<Value>, delta: Value) -> Value {
    json!({ "type": "content_block_delta", "index": index.into(), "delta": delta })
}
