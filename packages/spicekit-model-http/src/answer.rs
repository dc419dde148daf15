//! From a stream that has ended to a response that is safe to act on.

use std::{collections::HashSet, ops::ControlFlow};

use serde::de::{DeserializeOwned, IgnoredAny};
use spicekit::agent::{ModelError, ModelErrorKind as Kind, ModelResponse, Part, StopReason, Usage};

/// Where text goes as it arrives.
pub type Deltas<'a> = &'a (dyn Fn(&str) + Send + Sync);

/// The most calls or blocks of one answer.
pub const MOST_PIECES: usize = 2048;

/// Reads the events of one API.
pub trait Decoder {
    /// Takes one event's data, and breaks at the last event.
    fn event(&mut self, data: &str, deltas: Deltas<'_>) -> Result<ControlFlow<()>, ModelError>;

    /// The answer, unless the events ended before the server said that it was whole.
    fn finish(self) -> Option<Answer>;
}

/// An answer as the server gave it. Its calls may lack ids or arguments, or be cut short.
#[derive(Debug)]
pub struct Answer {
    /// The message.
    pub parts: Vec<Part>,
    /// Why the server says it stopped. `End` will do for `ToolCalls`.
    pub stop: StopReason,
    /// What the server counted.
    pub usage: Usage,
}

impl Answer {
    pub(crate) fn into_response(self) -> Result<ModelResponse, ModelError> {
        let Self {
            mut parts,
            mut stop,
            usage,
        } = self;
        // Some servers report a clean stop for calls that their token limit has cut.
        let mut calls = parts.iter().filter_map(Part::as_call);
        if stop != StopReason::Refused && calls.any(|call| is_cut(&call.arguments)) {
            stop = StopReason::Truncated;
        }
        // Even the whole calls of an unfinished turn are only part of what the model meant to do.
        let is_finished = matches!(stop, StopReason::End | StopReason::ToolCalls);
        parts.retain(|part| match part {
            Part::Text(text) => !text.is_empty(),
            Part::Call(_) => is_finished,
            _ => true,
        });

        let mut ids = HashSet::new();
        for part in &mut parts {
            let Part::Call(call) = part else { continue };
            if call.name.is_empty() {
                return Err(ModelError::new(Kind::Protocol, "a call names no tool"));
            }
            if call.arguments.trim().is_empty() {
                call.arguments = "{}".into();
            }
            while call.id.as_str().is_empty() || !ids.insert(call.id.as_str().to_owned()) {
                call.id = format!("call_{:016x}", fastrand::u64(..)).into();
            }
        }
        if is_finished {
            stop = match ids.is_empty() {
                true => StopReason::End,
                false => StopReason::ToolCalls,
            };
        }
        Ok(ModelResponse::new(parts, stop, usage))
    }
}

/// Whether this is the beginning of a JSON value. Other faults are the model's to correct.
fn is_cut(arguments: &str) -> bool {
    let parsed = serde_json::from_str::<serde_json::Value>(arguments);
    !arguments.trim().is_empty() && parsed.is_err_and(|error| error.is_eof())
}

/// Parses an event's data. The error gives a position, since serde's own text quotes the data.
pub fn parse_event<T: DeserializeOwned>(data: &str) -> Result<T, ModelError> {
    serde_json::from_str(data).map_err(|error| {
        let fault = match serde_json::from_str::<IgnoredAny>(data) {
            Ok(_) => "has a member of the wrong shape",
            Err(_) => "is not JSON",
        };
        let message = format!("an event {fault}, at column {}", error.column());
        ModelError::new(Kind::Protocol, message)
    })
}

/// The error for an answer with more than [`MOST_PIECES`].
pub fn too_many_pieces() -> ModelError {
    let message = format!("the answer has over {MOST_PIECES} calls or blocks");
    ModelError::new(Kind::TooLarge, message)
}
