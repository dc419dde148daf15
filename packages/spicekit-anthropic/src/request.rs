//! Writes a request to `/v1/messages`.

use serde_json::{Value, json};
use spicekit::agent::{Message, ModelRequest, ToolDefinition};
use spicekit_model_http::{
    Api, Client, Piece, Turn, instructions, portable_name, turns, without_root_choice,
};

use crate::schema::enforceable;

pub(crate) static API: Api = Api {
    prefix: "anthropic",
    base_url: "https://api.anthropic.com",
    path: |base| format!("{}/v1/messages", base.trim_end_matches("/v1")),
    key_header: "x-api-key",
    key_scheme: "",
    headers: &[("anthropic-version", "2023-06-01")],
};

/// The owner of opaque blocks.
pub(crate) const PROVIDER: &str = "anthropic";

pub(crate) fn body(client: &Client, request: &ModelRequest<'_>) -> Value {
    let mut body = client.base_body();
    body["max_tokens"] = client.max_output_tokens(request).into();
    body["stream"] = true.into();
    body["messages"] = messages(request.messages).into();
    let is_anthropic = client.host() == "api.anthropic.com";
    if !request.tools.is_empty() {
        body["tools"] = request
            .tools
            .iter()
            .map(|it| tool(it, is_anthropic))
            .collect();
    }
    let enforced = request
        .output
        .and_then(|output| enforceable(&output.schema));
    // Other servers may ignore `output_config`.
    let system = instructions(request, is_anthropic && enforced.is_some());
    if let Some(schema) = enforced {
        body["output_config"]["format"] = json!({ "type": "json_schema", "schema": schema });
    }
    if !system.trim().is_empty() {
        body["system"] = system.into();
    }
    body
}

fn tool(definition: &ToolDefinition, is_anthropic: bool) -> Value {
    let schema = match is_anthropic {
        true => without_root_choice(definition),
        false => json!(definition.schema()),
    };
    json!({
        "name": definition.name(),
        "description": definition.description(),
        "input_schema": schema,
    })
}

/// Neighbouring blocks of one role share a message, so that the roles alternate.
fn messages(history: &[Message]) -> Vec<Value> {
    let mut blocks = Vec::new();
    for turn in turns(history, PROVIDER, |id| portable_name(id) == id) {
        match turn {
            // The API refuses blank text.
            Turn::User(text) if text.trim().is_empty() => {
                blocks.push(("user", text_block("(empty)")))
            }
            Turn::User(text) => blocks.push(("user", text_block(text))),
            Turn::Assistant(pieces) => push_assistant(&mut blocks, pieces),
        }
    }
    let messages = blocks.chunk_by(|(one, _), (other, _)| one == other);
    let messages = messages.map(|blocks| {
        let content: Vec<_> = blocks.iter().map(|(_, block)| block).collect();
        json!({ "role": blocks[0].0, "content": content })
    });
    messages.collect()
}

fn push_assistant(blocks: &mut Vec<(&str, Value)>, pieces: Vec<Piece<'_>>) {
    let mut results = Vec::new();
    for piece in pieces {
        let block = match piece {
            Piece::Text(text) => text_block(text),
            Piece::Opaque(block) => block.clone(),
            Piece::Call(call) => {
                let mut result = json!({ "type": "tool_result", "tool_use_id": call.id });
                if call.is_problem {
                    result["is_error"] = true.into();
                }
                result["content"] = match call.result {
                    // The API refuses a problem without content.
                    "" if call.is_problem => "(empty)",
                    content => content,
                }
                .into();
                results.push(("user", result));
                json!({ "type": "tool_use", "id": call.id, "name": call.name, "input": call.input })
            }
        };
        blocks.push(("assistant", block));
    }
    // A turn that was cut short may end in thinking, which the API refuses in that place.
    while blocks.last().is_some_and(|(_, block)| is_thinking(block)) {
        blocks.pop();
    }
    blocks.append(&mut results);
}

fn is_thinking(block: &Value) -> bool {
    matches!(
        block["type"].as_str(),
        Some("thinking" | "redacted_thinking")
    )
}

fn text_block(text: &str) -> Value {
    json!({ "type": "text", "text": text })
}
