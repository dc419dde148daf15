//! Writes a request to `/chat/completions`.

use serde_json::{Value, json};
use spicekit::agent::{
    Message, ModelRequest, ToolDefinition,
    schemars::{
        Schema,
        transform::{RecursiveTransform, Transform},
    },
};
use spicekit_model_http::{
    Api, Client, Piece, Turn, instructions, portable_name, turns, without_root_choice,
};

pub(crate) static API: Api = Api {
    prefix: "openai",
    base_url: "https://api.openai.com/v1",
    path: |base| match base {
        "" => "/v1/chat/completions".into(),
        _ => format!("{base}/chat/completions"),
    },
    key_header: "authorization",
    key_scheme: "Bearer ",
    headers: &[],
};

const LONGEST_CALL_ID: usize = 40;

/// The owner of opaque blocks. Each server extends the API in its own way, so it names the host.
pub(crate) fn provider(client: &Client) -> String {
    format!("openai:{}", client.host())
}

pub(crate) fn body(client: &Client, request: &ModelRequest<'_>) -> Value {
    let mut body = client.base_body();
    body["stream"] = true.into();
    body["stream_options"] = json!({ "include_usage": true });
    let is_openai = is_openai(client.host());
    // OpenAI takes only an object's schema. Other servers hold the whole reply to the schema, so
    // that the model cannot call a tool, and some never show it to the model.
    let format = request.output.filter(|output| match is_openai {
        true => output.schema["type"] == "object",
        false => request.tools.is_empty(),
    });
    let system = instructions(request, is_openai && format.is_some());
    body["messages"] = messages(client, &system, request.messages).into();
    if !request.tools.is_empty() {
        body["tools"] = request.tools.iter().map(|it| tool(it, is_openai)).collect();
    }
    if let Some(limit) = client.max_output_tokens(request) {
        body[token_limit_member(client.host())] = limit.into();
    }
    if let Some(output) = format {
        let schema = match is_openai {
            true => with_items(json!(output.schema)),
            false => json!(output.schema),
        };
        body["response_format"] = json!({
            "type": "json_schema",
            "json_schema": { "name": portable_name(&output.name), "schema": schema },
        });
    }
    body
}

fn is_openai(host: &str) -> bool {
    let domains = [
        ".openai.com",
        ".openai.azure.com",
        ".cognitiveservices.azure.com",
        ".services.ai.azure.com",
    ];
    domains.iter().any(|domain| host.ends_with(domain))
}

/// OpenAI's reasoning models refuse the older name, and some other servers ignore the newer.
fn token_limit_member(host: &str) -> &'static str {
    match is_openai(host) {
        true => "max_completion_tokens",
        false => "max_tokens",
    }
}

fn tool(definition: &ToolDefinition, is_openai: bool) -> Value {
    let mut parameters = match is_openai {
        true => with_items(without_root_choice(definition)),
        false => json!(definition.schema()),
    };
    // OpenAI refuses an object's schema without this member.
    if let Some(schema) = parameters.as_object_mut() {
        schema.entry("properties").or_insert_with(|| json!({}));
    }
    json!({
        "type": "function",
        "function": {
            "name": definition.name(),
            "description": definition.description(),
            "parameters": parameters,
        },
    })
}

/// OpenAI refuses an array's schema without `items`, such as a tuple's.
fn with_items(mut schema: Value) -> Value {
    let mut add = RecursiveTransform(|schema: &mut Schema| {
        let is_array = match schema.get("type") {
            Some(Value::Array(types)) => types.iter().any(|name| name == "array"),
            name => name.is_some_and(|name| name == "array"),
        };
        if is_array {
            schema.ensure_object().entry("items").or_insert(json!({}));
        }
    });
    if let Ok(schema) = <&mut Schema>::try_from(&mut schema) {
        add.transform(schema);
    }
    schema
}

fn messages(client: &Client, system: &str, history: &[Message]) -> Vec<Value> {
    let mut messages = Vec::new();
    if !system.is_empty() {
        messages.push(json!({ "role": "system", "content": system }));
    }
    let accepts_id = |id: &str| id.len() <= LONGEST_CALL_ID;
    for turn in turns(history, &provider(client), accepts_id) {
        match turn {
            Turn::User(text) => push_user(&mut messages, text),
            Turn::Assistant(pieces) => push_assistant(&mut messages, pieces),
        }
    }
    messages
}

/// A run that failed leaves a prompt without a reply, and some chat templates refuse two in a row.
fn push_user(messages: &mut Vec<Value>, text: &str) {
    let earlier = messages.last_mut().filter(|last| last["role"] == "user");
    match earlier.map(|last| &mut last["content"]) {
        Some(Value::String(earlier)) => earlier.extend(["\n\n", text]),
        _ => messages.push(json!({ "role": "user", "content": text })),
    }
}

fn push_assistant(messages: &mut Vec<Value>, pieces: Vec<Piece<'_>>) {
    let mut message = json!({});
    let (mut text, mut calls, mut results) = (String::new(), Vec::new(), Vec::new());
    for piece in pieces {
        match piece {
            Piece::Text(more) => text.push_str(more),
            Piece::Opaque(members) => {
                for (name, value) in members.as_object().into_iter().flatten() {
                    message[name] = value.clone();
                }
            }
            Piece::Call(call) => {
                calls.push(json!({
                    "id": call.id,
                    "type": "function",
                    "function": { "name": call.name, "arguments": call.arguments },
                }));
                // This API has no flag for a problem.
                let mark = if call.is_problem { "Error: " } else { "" };
                let content = format!("{mark}{}", call.result);
                results
                    .push(json!({ "role": "tool", "tool_call_id": call.id, "content": content }));
            }
        }
    }
    message["role"] = "assistant".into();
    message["content"] = (!text.is_empty()).then_some(text).into();
    if !calls.is_empty() {
        message["tool_calls"] = calls.into();
    }
    messages.push(message);
    messages.append(&mut results);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_array_gets_items() {
        let schema = |pair: Value, any: Value| {
            json!({
                "properties": { "pair": pair, "kind": { "const": { "type": "array" } } },
                "$defs": { "any": any, "list": { "type": "array", "items": { "type": "null" } } },
            })
        };
        let bare = schema(
            json!({ "type": "array", "prefixItems": [true, true] }),
            json!({ "type": ["array", "null"] }),
        );
        let expected = schema(
            json!({ "type": "array", "prefixItems": [true, true], "items": {} }),
            json!({ "type": ["array", "null"], "items": {} }),
        );
        assert_eq!(with_items(bare), expected);
    }

    #[test]
    fn the_token_limit_has_the_name_that_the_server_knows() {
        for host in ["api.openai.com", "shop.openai.azure.com"] {
            assert_eq!(token_limit_member(host), "max_completion_tokens");
        }
        for host in ["localhost", "vllm.westeurope.cloudapp.azure.com"] {
            assert_eq!(token_limit_member(host), "max_tokens");
        }
    }
}
