//! Reads the chunks of a streamed chat completion.

use std::ops::ControlFlow;

use serde::Deserialize;
use serde_json::{Map, Value};
use spicekit::agent::{ModelError, ModelErrorKind, Part, StopReason, Usage};
use spicekit_model_http::{Answer, Decoder, Deltas, parse_event, reported_error};

use crate::calls::{Calls, Fragment};

// Every member is optional, since servers differ in what they leave out or set to null.
#[derive(Deserialize)]
struct Chunk {
    choices: Option<Vec<Choice>>,
    usage: Option<Counts>,
    error: Option<Value>,
}

#[derive(Deserialize)]
struct Choice {
    delta: Option<Delta>,
    finish_reason: Option<String>,
    error: Option<Value>,
}

#[derive(Deserialize)]
struct Delta {
    content: Option<String>,
    refusal: Option<String>,
    tool_calls: Option<Vec<Fragment>>,
    reasoning_content: Option<String>,
    reasoning_details: Option<Vec<Value>>,
}

#[derive(Deserialize)]
struct Counts {
    prompt_tokens: Option<u64>,
    completion_tokens: Option<u64>,
}

#[derive(Default)]
pub(crate) struct ChunkDecoder {
    provider: String,
    text: String,
    calls: Calls,
    reasoning_content: String,
    reasoning_details: Vec<Value>,
    has_begun: bool,
    is_refused: bool,
    stop: Option<StopReason>,
    usage: Usage,
}

impl ChunkDecoder {
    pub(crate) fn new(provider: String) -> Self {
        Self {
            provider,
            ..Self::default()
        }
    }

    fn delta(&mut self, delta: Delta, deltas: Deltas<'_>) -> Result<(), ModelError> {
        self.is_refused |= delta.refusal.as_ref().is_some_and(|text| !text.is_empty());
        for text in [delta.content, delta.refusal].iter().flatten() {
            deltas(text);
            self.text.push_str(text);
        }
        self.reasoning_content.extend(delta.reasoning_content);
        for detail in delta.reasoning_details.into_iter().flatten() {
            self.reasoning_detail(detail);
        }
        let mut fragments = delta.tool_calls.into_iter().flatten();
        fragments.try_for_each(|fragment| self.calls.push(fragment))
    }

    /// OpenRouter streams a block of thinking as many details, of which the last is signed.
    fn reasoning_detail(&mut self, detail: Value) {
        let continues = |open: &&mut Value| {
            [&open["type"], &detail["type"]] == ["reasoning.text"; 2]
                && open["index"] == detail["index"]
                && open["signature"].as_str().is_none_or(str::is_empty)
        };
        let Some(open) = self.reasoning_details.last_mut().filter(continues) else {
            self.reasoning_details.push(detail);
            return;
        };
        for (name, value) in detail.as_object().into_iter().flatten() {
            match (&mut open[name], value) {
                (Value::String(text), Value::String(more)) if name == "text" => text.push_str(more),
                (_, Value::Null) => {}
                (member, _) => *member = value.clone(),
            }
        }
    }
}

impl Decoder for ChunkDecoder {
    fn event(&mut self, data: &str, deltas: Deltas<'_>) -> Result<ControlFlow<()>, ModelError> {
        if data == "[DONE]" {
            // Older builds of llama.cpp end so after an error, in a field that is no part of an event.
            if !self.has_begun {
                let message = "the stream ended without an answer; see the server's log";
                return Err(ModelError::new(ModelErrorKind::Protocol, message));
            }
            self.stop.get_or_insert(StopReason::End);
            return Ok(ControlFlow::Break(()));
        }
        let chunk: Chunk = parse_event(data)?;
        self.has_begun = true;
        if let Some(error) = chunk.error {
            return Err(reported_error(&error));
        }
        if let Some(counts) = chunk.usage {
            self.usage = Usage::new(
                counts.prompt_tokens.unwrap_or(self.usage.input_tokens),
                counts.completion_tokens.unwrap_or(self.usage.output_tokens),
            );
        }
        for choice in chunk.choices.into_iter().flatten() {
            let reason = choice.finish_reason.unwrap_or_default();
            if choice.error.is_some() || matches!(&*reason, "error" | "abort") {
                return Err(reported_error(&choice.error.unwrap_or_default()));
            }
            if let Some(delta) = choice.delta {
                self.delta(delta, deltas)?;
            }
            self.stop = match &*reason {
                "" => self.stop,
                "length" | "model_length" => Some(StopReason::Truncated),
                "content_filter" => Some(StopReason::Refused),
                _ => self.stop.or(Some(StopReason::End)),
            };
        }
        Ok(ControlFlow::Continue(()))
    }

    fn finish(self) -> Option<Answer> {
        let stop = match self.stop? {
            _ if self.is_refused => StopReason::Refused,
            stop => stop,
        };
        let mut thinking = Map::new();
        if !self.reasoning_content.is_empty() {
            thinking.insert("reasoning_content".into(), self.reasoning_content.into());
        }
        if !self.reasoning_details.is_empty() {
            thinking.insert("reasoning_details".into(), self.reasoning_details.into());
        }
        let mut parts = Vec::new();
        if !thinking.is_empty() {
            parts.push(Part::opaque(self.provider, thinking.into()));
        }
        parts.push(Part::Text(self.text.into()));
        parts.extend(self.calls.into_parts());
        let usage = self.usage;
        Some(Answer { parts, stop, usage })
    }
}
