//! A conversation's history, in a form that belongs to no provider.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{CallId, ToolCall, ToolResult};

/// One entry of a history. Clones share their text.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Message {
    /// What the user wrote.
    User(Arc<str>),
    /// What the model answered in one turn.
    Assistant(Arc<[Part]>),
    /// The result of a call of the nearest assistant message before it.
    #[non_exhaustive]
    Tool {
        /// The call's id, which other turns may use too.
        call: CallId,
        /// The tool's name.
        name: Arc<str>,
        /// What the model is told.
        result: ToolResult,
    },
}

impl Message {
    /// A user's message.
    pub fn user(text: impl Into<Arc<str>>) -> Self {
        Self::User(text.into())
    }

    /// An assistant's message of text alone.
    pub fn assistant(text: impl Into<Arc<str>>) -> Self {
        Self::Assistant(Arc::new([Part::Text(text.into())]))
    }

    /// The result of `call`.
    pub fn tool(call: &ToolCall, result: ToolResult) -> Self {
        Self::Tool {
            call: call.id.clone(),
            name: call.name.clone(),
            result,
        }
    }
}

/// A piece of an assistant's message.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Part {
    /// Text for the user.
    Text(Arc<str>),
    /// A request to run a tool.
    Call(ToolCall),
    /// A block, such as signed thinking, that goes back unchanged and only to its provider.
    #[non_exhaustive]
    Opaque {
        /// Who can read it.
        provider: Arc<str>,
        /// The block as it came.
        block: serde_json::Value,
    },
}

impl Part {
    /// A block that only `provider` can read.
    pub fn opaque(provider: impl Into<Arc<str>>, block: serde_json::Value) -> Self {
        let provider = provider.into();
        Self::Opaque { provider, block }
    }

    /// The text, if this is text.
    pub fn as_text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    /// The call, if this is one.
    pub fn as_call(&self) -> Option<&ToolCall> {
        match self {
            Self::Call(call) => Some(call),
            _ => None,
        }
    }
}
