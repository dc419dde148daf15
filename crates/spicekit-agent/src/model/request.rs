//! What a model is asked.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

use super::Message;
use crate::ToolDefinition;

/// One turn's question to a model. Make it with [`new`](Self::new), and then set fields.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct ModelRequest<'a> {
    /// The system prompt.
    pub instructions: Option<&'a str>,
    /// The history, oldest first.
    pub messages: &'a [Message],
    /// The tools that the model may call.
    pub tools: &'a [ToolDefinition],
    /// The shape of the final answer, if it has to be JSON.
    pub output: Option<&'a OutputSchema>,
    /// The most tokens that this answer may take.
    pub max_output_tokens: Option<u64>,
    /// Ends the request early.
    pub cancellation: &'a CancellationToken,
}

impl<'a> ModelRequest<'a> {
    /// A request with no instructions, tools or limit.
    pub fn new(messages: &'a [Message], cancellation: &'a CancellationToken) -> Self {
        Self {
            instructions: None,
            messages,
            tools: &[],
            output: None,
            max_output_tokens: None,
            cancellation,
        }
    }
}

impl fmt::Debug for ModelRequest<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("ModelRequest")
            .field("messages", &self.messages.len())
            .field("tools", &self.tools.len())
            .finish_non_exhaustive()
    }
}

/// The JSON Schema that a final answer has to fit.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct OutputSchema {
    /// What the answer is called.
    pub name: String,
    /// The schema.
    pub schema: serde_json::Value,
}

impl OutputSchema {
    /// A schema that no Rust type stands for.
    pub fn new(name: impl Into<String>, schema: serde_json::Value) -> Self {
        let name = name.into();
        Self { name, schema }
    }

    /// The schema of `T`.
    pub fn of<T: JsonSchema>() -> Self {
        Self {
            name: T::schema_name().into_owned(),
            schema: schemars::schema_for!(T).to_value(),
        }
    }
}
