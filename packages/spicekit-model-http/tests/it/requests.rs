//! The bodies of requests.

use serde_json::{Value, json};
use spicekit::{
    CancellationToken,
    agent::{
        Effect, Message, ModelRequest, OutputSchema, Part, ReplaySafety, ToolCall, ToolDefinition,
        ToolResult,
    },
};

use crate::api::{Api, look};

const SCHEMA_FOLLOWS: &str = "\n\nYour final answer is bare JSON that fits this JSON Schema:\n";

fn assistant<const N: usize>(parts: [Part; N]) -> Message {
    Message::Assistant(parts.into())
}

fn result(id: &str, result: ToolResult) -> Message {
    Message::tool(&ToolCall::new(id, "look", "{}"), result)
}

async fn body_with_output(api: Api, schema: Value) -> Value {
    let (history, cancellation) = ([Message::user("Hi")], CancellationToken::new());
    let object = json!({ "type": "object" });
    let tool = ToolDefinition::new(
        "look",
        "Looks.",
        object,
        Effect::ReadOnly,
        ReplaySafety::Safe,
        [],
    );
    let (tools, name) = ([tool.unwrap()], "List<Item>");
    let output = OutputSchema::new(name, schema);
    let mut request = ModelRequest::new(&history, &cancellation);
    request.instructions = Some("Be brief.");
    request.tools = &tools;
    request.output = Some(&output);
    request.max_output_tokens = Some(100);
    api.body(request).await
}

#[tokio::test]
async fn a_whole_openai_request_has_no_format_that_would_rule_out_calls() {
    let schema = json!({ "type": "object" });
    let system = format!("Be brief.{SCHEMA_FOLLOWS}{schema}");
    let parameters = json!({ "type": "object", "properties": {} });
    let function = json!({ "name": "look", "description": "Looks.", "parameters": parameters });
    let expected = json!({
        "model": "small-model",
        "stream": true,
        "stream_options": { "include_usage": true },
        "max_tokens": 100,
        "messages": [{ "role": "system", "content": system }, { "role": "user", "content": "Hi" }],
        "tools": [{ "type": "function", "function": function }],
    });
    assert_eq!(body_with_output(Api::OpenAi, schema).await, expected);
}

#[tokio::test]
async fn without_tools_the_schema_is_the_response_format() {
    let (history, cancellation) = ([Message::user("Hi")], CancellationToken::new());
    let (name, schema) = ("List<Item>", json!({ "type": "array" }));
    let output = OutputSchema::new(name, schema);
    let mut request = ModelRequest::new(&history, &cancellation);
    request.output = Some(&output);
    let expected = json!({
        "type": "json_schema",
        "json_schema": { "name": "List_Item_", "schema": output.schema },
    });
    assert_eq!(Api::OpenAi.body(request).await["response_format"], expected);
}

#[tokio::test]
async fn a_prompt_without_a_reply_joins_the_next() {
    let history = [Message::user("Hi"), Message::user("Hello?")];
    let expected = json!([{ "role": "user", "content": "Hi\n\nHello?" }]);
    assert_eq!(Api::OpenAi.messages(&history).await, expected);
}

#[tokio::test]
async fn a_whole_anthropic_request_has_its_schema_in_the_enforced_subset() {
    let schema = json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "type": "object",
        "properties": {
            "minimum": { "type": "integer", "format": "uint8", "minimum": 0 },
            "sizes": { "type": "array", "items": { "$ref": "#/$defs/Size", "description": "A size." } },
        },
        "required": ["sizes"],
        "$defs": { "Size": { "oneOf": [{ "const": "small" }, { "const": "large" }] } },
    });
    let size =
        json!({ "anyOf": [{ "const": "small" }, { "const": "large" }], "description": "A size." });
    let enforced = json!({
        "type": "object",
        "properties": {
            "minimum": { "type": "integer", "description": "(format: \"uint8\", minimum: 0)" },
            "sizes": { "type": "array", "items": size },
        },
        "required": ["sizes"],
        "additionalProperties": false,
    });
    let expected = json!({
        "model": "small-model",
        "stream": true,
        "max_tokens": 100,
        "system": format!("Be brief.{SCHEMA_FOLLOWS}{schema}"),
        "messages": [{ "role": "user", "content": [{ "type": "text", "text": "Hi" }] }],
        "tools": [{ "name": "look", "description": "Looks.", "input_schema": { "type": "object" } }],
        "output_config": { "format": { "type": "json_schema", "schema": enforced } },
    });
    assert_eq!(body_with_output(Api::Anthropic, schema).await, expected);
}

#[tokio::test]
async fn a_schema_that_anthropic_cannot_enforce_joins_the_instructions() {
    for schema in [
        json!({ "type": "object", "additionalProperties": { "type": "string" } }),
        json!({ "type": "object", "properties": { "next": { "$ref": "#" } } }),
        json!({ "type": "object", "properties": { "anything": true } }),
    ] {
        let body = body_with_output(Api::Anthropic, schema.clone()).await;
        assert!(body.get("output_config").is_none());
        let system = body["system"].as_str().unwrap();
        assert!(system.starts_with("Be brief.") && system.ends_with(&schema.to_string()));
    }
}

/// It reuses an id, and has one that neither API takes, broken arguments, a call without a result,
/// a result without a call, and a turn with nothing to send.
fn awkward_history() -> Vec<Message> {
    let foreign_id = "functions.look:0".repeat(3);
    let foreign_block = Part::opaque("other", json!({ "signature": "x" }));
    vec![
        result("lost", ToolResult::text("stray")),
        Message::user("Hi"),
        assistant([look("a", r#"{"n":1}"#)]),
        result("a", ToolResult::text("one")),
        assistant([look("a", "{n"), look(&foreign_id, "[]")]),
        result("a", ToolResult::problem("two")),
        assistant([foreign_block, Part::Text(" ".into())]),
        Message::user("Go on"),
    ]
}

#[tokio::test]
async fn any_history_is_valid_for_openai() {
    let call = |id: &str, arguments: &str| json!({ "id": id, "type": "function", "function": { "name": "look", "arguments": arguments } });
    let calls = [call("call00001", "{}"), call("call00002", "{}")];
    let expected = json!([
        { "role": "user", "content": "Hi" },
        { "role": "assistant", "content": null, "tool_calls": [call("a", r#"{"n":1}"#)] },
        { "role": "tool", "tool_call_id": "a", "content": "one" },
        { "role": "assistant", "content": null, "tool_calls": calls },
        { "role": "tool", "tool_call_id": "call00001", "content": "Error: two" },
        { "role": "tool", "tool_call_id": "call00002", "content": "Error: No result was recorded." },
        { "role": "user", "content": "Go on" },
    ]);
    assert_eq!(Api::OpenAi.messages(&awkward_history()).await, expected);
}

#[tokio::test]
async fn any_history_is_valid_for_anthropic() {
    let call = |id: &str, input: Value| json!({ "type": "tool_use", "id": id, "name": "look", "input": input });
    let problem = |id: &str, content: &str| json!({ "type": "tool_result", "tool_use_id": id, "content": content, "is_error": true });
    let expected = json!([
        { "role": "user", "content": [{ "type": "text", "text": "Hi" }] },
        { "role": "assistant", "content": [call("a", json!({ "n": 1 }))] },
        { "role": "user", "content": [{ "type": "tool_result", "tool_use_id": "a", "content": "one" }] },
        { "role": "assistant", "content": [call("call00001", json!({})), call("call00002", json!({}))] },
        { "role": "user", "content": [
            problem("call00001", "two"),
            problem("call00002", "No result was recorded."),
            { "type": "text", "text": "Go on" },
        ] },
    ]);
    assert_eq!(Api::Anthropic.messages(&awkward_history()).await, expected);
}
