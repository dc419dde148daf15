//! Turns any history into one that an API takes.
//!
//! A history may have been written by another provider, or trimmed by hand. The APIs want each call
//! to have an id of its own, an object for its arguments, and one result right after its message.
//! So results are matched within their turn, and ids are replaced where they must be. A replacement
//! depends only on what comes before it, so a growing history keeps its prefix for prompt caches.

use std::collections::HashSet;

use serde_json::{Map, Value};
use spicekit::agent::{Message, Part, ToolCall, ToolResult};

const LONGEST_NAME: usize = 64;

/// One side's turn.
#[derive(Debug)]
pub enum Turn<'a> {
    /// What the user wrote.
    User(&'a str),
    /// What the model answered. It holds text or a call.
    Assistant(Vec<Piece<'a>>),
}

/// A piece of the model's turn.
#[derive(Debug)]
pub enum Piece<'a> {
    /// Text that is not blank.
    Text(&'a str),
    /// A call, with its result.
    Call(SentCall<'a>),
    /// A block that this provider made.
    Opaque(&'a Value),
}

/// A call and its result, as they are sent.
#[derive(Debug)]
pub struct SentCall<'a> {
    /// An id that no other call of the request has.
    pub id: String,
    /// The tool's name.
    pub name: String,
    /// The text of a JSON object.
    pub arguments: &'a str,
    /// That object.
    pub input: Map<String, Value>,
    /// The result's content.
    pub result: &'a str,
    /// Whether the result is a problem.
    pub is_problem: bool,
}

/// The turns of `messages`, for the `provider` whose opaque blocks are kept.
pub fn turns<'a>(
    messages: &'a [Message],
    provider: &str,
    accepts_id: fn(&str) -> bool,
) -> Vec<Turn<'a>> {
    let mut ids = HashSet::new();
    let mut turns = Vec::new();
    for (position, message) in messages.iter().enumerate() {
        let parts = match message {
            Message::User(text) => {
                turns.push(Turn::User(text));
                continue;
            }
            Message::Assistant(parts) => parts,
            // A result is sent with its call.
            _ => continue,
        };
        let mut results = results_at(&messages[position + 1..]);
        let pieces = parts.iter().filter_map(|part| match part {
            Part::Text(text) => (!text.trim().is_empty()).then_some(Piece::Text(text)),
            Part::Opaque {
                provider: maker,
                block,
                ..
            } => (**maker == *provider).then_some(Piece::Opaque(block)),
            Part::Call(call) => {
                let found = results.iter().position(|(id, _)| *id == call.id.as_str());
                let result = found.map(|index| results.remove(index).1);
                let id = claim(&mut ids, call.id.as_str(), accepts_id);
                Some(Piece::Call(sent_call(id, call, result)))
            }
            _ => None,
        });
        let pieces: Vec<_> = pieces.collect();
        if pieces
            .iter()
            .any(|piece| !matches!(piece, Piece::Opaque(_)))
        {
            turns.push(Turn::Assistant(pieces));
        }
    }
    turns
}

/// The results before the next assistant message, by their calls' ids.
fn results_at(messages: &[Message]) -> Vec<(&str, &ToolResult)> {
    let turn = messages.iter();
    turn.take_while(|message| !matches!(message, Message::Assistant(_)))
        .filter_map(|message| match message {
            Message::Tool { call, result, .. } => Some((call.as_str(), result)),
            _ => None,
        })
        .collect()
}

fn claim(ids: &mut HashSet<String>, wanted: &str, accepts_id: fn(&str) -> bool) -> String {
    let mut id = wanted.to_owned();
    let mut number = ids.len();
    while id.is_empty() || !accepts_id(&id) || ids.contains(&id) {
        // Nine letters and digits suit even the strictest chat templates.
        id = format!("call{number:05}");
        number += 1;
    }
    ids.insert(id.clone());
    id
}

fn sent_call<'a>(id: String, call: &'a ToolCall, result: Option<&'a ToolResult>) -> SentCall<'a> {
    // Servers parse the arguments of old calls. The result has told the model what was wrong.
    let (arguments, input) = match serde_json::from_str(&call.arguments) {
        Ok(input) => (&*call.arguments, input),
        Err(_) => ("{}", Map::new()),
    };
    SentCall {
        id,
        name: portable_name(&call.name),
        arguments,
        input,
        result: result.map_or("No result was recorded.", ToolResult::content),
        is_problem: result.is_none_or(ToolResult::is_problem),
    }
}

/// `name` as both APIs take it: 1 to 64 ASCII letters, digits, `_` and `-`.
pub fn portable_name(name: &str) -> String {
    let name = if name.is_empty() { "_" } else { name };
    let portable = |letter: char| match letter.is_ascii_alphanumeric() || letter == '-' {
        true => letter,
        false => '_',
    };
    name.chars().take(LONGEST_NAME).map(portable).collect()
}
