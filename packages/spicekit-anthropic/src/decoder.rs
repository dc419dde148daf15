//! Reads the events of a streamed message.

use std::ops::ControlFlow;

use serde::Deserialize;
use serde_json::{Map, Value};
use spicekit::agent::{ModelError, ModelErrorKind, Part, StopReason, ToolCall, Usage};
use spicekit_model_http::{
    Answer, Decoder, Deltas, MOST_PIECES, parse_event, reported_error, too_many_pieces,
};

use crate::request::PROVIDER;

/// The members of all events. They stay loose, since the API may add events of any shape.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Event {
    r#type: Value,
    index: Value,
    message: Value,
    content_block: Value,
    delta: Value,
    usage: Value,
    error: Value,
}

struct Block {
    index: Option<u64>,
    /// The block as it started, with the text of its deltas added.
    members: Map<String, Value>,
    partial_json: String,
}

/// The counts of `usage`. An event repeats only those that have changed.
const COUNTS: [&str; 4] = [
    "input_tokens",
    "cache_creation_input_tokens",
    "cache_read_input_tokens",
    "output_tokens",
];

#[derive(Default)]
pub(crate) struct EventDecoder {
    blocks: Vec<Block>,
    stop: Option<StopReason>,
    counts: [u64; 4],
}

impl EventDecoder {
    fn count(&mut self, usage: &Value) {
        for (count, name) in self.counts.iter_mut().zip(COUNTS) {
            *count = usage[name].as_u64().unwrap_or(*count);
        }
    }

    fn start(&mut self, event: Event, deltas: Deltas<'_>) -> Result<(), ModelError> {
        if self.blocks.len() == MOST_PIECES {
            return Err(too_many_pieces());
        }
        if event.content_block["type"] == "text" {
            deltas(event.content_block["text"].as_str().unwrap_or_default());
        }
        let Value::Object(members) = event.content_block else {
            return Err(malformed("a block starts without content"));
        };
        self.blocks.push(Block {
            index: event.index.as_u64(),
            members,
            partial_json: String::new(),
        });
        Ok(())
    }

    fn extend(&mut self, event: &Event, deltas: Deltas<'_>) -> Result<(), ModelError> {
        let member = match event.delta["type"].as_str() {
            Some("text_delta") => "text",
            Some("thinking_delta") => "thinking",
            Some("signature_delta") => "signature",
            Some("input_json_delta") => "partial_json",
            _ => return Ok(()),
        };
        let more = event.delta[member].as_str().unwrap_or_default();
        let index = event.index.as_u64();
        let mut blocks = self.blocks.iter_mut();
        let block = blocks.rfind(|block| index.is_none() || block.index == index);
        let block = block.ok_or_else(|| malformed("a delta belongs to no block"))?;
        if member == "partial_json" {
            block.partial_json.push_str(more);
            return Ok(());
        }
        match block.members.entry(member).or_insert(Value::Null) {
            Value::String(text) => text.push_str(more),
            absent => *absent = more.into(),
        }
        if member == "text" {
            deltas(more);
        }
        Ok(())
    }
}

fn malformed(message: &str) -> ModelError {
    ModelError::new(ModelErrorKind::Protocol, message)
}

impl Decoder for EventDecoder {
    fn event(&mut self, data: &str, deltas: Deltas<'_>) -> Result<ControlFlow<()>, ModelError> {
        let event: Event = parse_event(data)?;
        if event.r#type == "error" || !event.error.is_null() {
            return Err(reported_error(&event.error));
        }
        match event.r#type.as_str().unwrap_or_default() {
            "message_start" => self.count(&event.message["usage"]),
            "content_block_start" => self.start(event, deltas)?,
            "content_block_delta" => self.extend(&event, deltas)?,
            "message_delta" => {
                self.count(&event.usage);
                self.stop = match event.delta["stop_reason"].as_str().unwrap_or_default() {
                    "" => self.stop,
                    "max_tokens" | "model_context_window_exceeded" | "pause_turn" => {
                        Some(StopReason::Truncated)
                    }
                    "refusal" => Some(StopReason::Refused),
                    _ => Some(StopReason::End),
                };
            }
            "message_stop" => {
                self.stop.get_or_insert(StopReason::End);
                return Ok(ControlFlow::Break(()));
            }
            _ => {}
        }
        Ok(ControlFlow::Continue(()))
    }

    fn finish(self) -> Option<Answer> {
        let [fresh, written, read, output] = self.counts;
        Some(Answer {
            stop: self.stop?,
            parts: self.blocks.into_iter().filter_map(part_of).collect(),
            usage: Usage::new(fresh.saturating_add(written).saturating_add(read), output),
        })
    }
}

fn part_of(block: Block) -> Option<Part> {
    let members = Value::Object(block.members);
    let text = |name: &str| members[name].as_str().unwrap_or_default();
    match text("type") {
        "text" => Some(Part::Text(text("text").into())),
        "tool_use" => {
            let arguments = match &members["input"] {
                input if block.partial_json.is_empty() && !input.is_null() => input.to_string(),
                _ => block.partial_json,
            };
            Some(Part::Call(ToolCall::new(
                text("id"),
                text("name"),
                arguments,
            )))
        }
        // The API takes thinking back only with its signature.
        "thinking" if text("signature").is_empty() => None,
        "thinking" | "redacted_thinking" => Some(Part::opaque(PROVIDER, members)),
        _ => None,
    }
}
