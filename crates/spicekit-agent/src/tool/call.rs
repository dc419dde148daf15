//! A model's request to run a tool, and the answer that it gets.

use std::{fmt, sync::Arc};

use serde::{Deserialize, Serialize};

/// Declares a name that is cheap to clone, and is plain text to serde.
macro_rules! shared_name {
    ($(#[$documentation:meta])* $name:ident) => {
        $(#[$documentation])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize)]
        #[serde(transparent)]
        pub struct $name(std::sync::Arc<str>);

        impl $name {
            /// The name as text.
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl From<&str> for $name {
            fn from(text: &str) -> Self {
                Self(text.into())
            }
        }

        impl From<String> for $name {
            fn from(text: String) -> Self {
                Self(text.into())
            }
        }

        impl From<std::sync::Arc<str>> for $name {
            fn from(text: std::sync::Arc<str>) -> Self {
                Self(text)
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.write_str(&self.0)
            }
        }
    };
}
pub(crate) use shared_name;

shared_name! {
    /// Ties a call to its progress, and to its result or error.
    CallId
}

/// One request to run a tool. Its `Debug` leaves the arguments out.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ToolCall {
    /// Tells it from the other calls of its turn.
    pub id: CallId,
    /// The tool that it asks for.
    pub name: Arc<str>,
    /// JSON text as the model wrote it, which may be malformed.
    pub arguments: Arc<str>,
}

impl ToolCall {
    /// A call of the tool `name`.
    pub fn new(
        id: impl Into<CallId>,
        name: impl Into<Arc<str>>,
        arguments: impl Into<Arc<str>>,
    ) -> Self {
        Self {
            id: id.into(),
            name: name.into(),
            arguments: arguments.into(),
        }
    }
}

impl fmt::Debug for ToolCall {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("ToolCall")
            .field("id", &self.id)
            .field("name", &self.name)
            .finish_non_exhaustive()
    }
}

/// A completed call's outcome, which the model reads.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ToolResult {
    content: Arc<str>,
    is_problem: bool,
}

impl ToolResult {
    /// A success, as text.
    pub fn text(content: impl Into<Arc<str>>) -> Self {
        Self {
            content: content.into(),
            is_problem: false,
        }
    }

    /// A success, as JSON. A value that JSON cannot hold gives a problem that says so.
    pub fn json(value: &(impl Serialize + ?Sized)) -> Self {
        match serde_json::to_string(value) {
            Ok(text) => Self::text(text),
            Err(error) => Self::problem(format!(
                "the tool ran, but its result cannot be written as JSON: {error}"
            )),
        }
    }

    /// Something that the model should know and may correct, such as a file that does not exist.
    pub fn problem(content: impl Into<Arc<str>>) -> Self {
        Self {
            content: content.into(),
            is_problem: true,
        }
    }

    /// What the model reads.
    pub fn content(&self) -> &str {
        &self.content
    }

    /// Whether it was made by [`ToolResult::problem`].
    pub fn is_problem(&self) -> bool {
        self.is_problem
    }
}
