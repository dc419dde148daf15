//! Names the logic behind an annotation or a package's forms.

use serde::{Deserialize, Serialize};

/// A function of a tool, which is a program that `spice` builds and asks during analysis.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Handler {
    /// The Cargo package whose binary is the tool. An application must list it under
    /// `[package.metadata.spice] tools`.
    pub tool: &'static str,
    /// The name under which the tool registers the function.
    pub name: &'static str,
}

/// The owned form of [`Handler`].
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct HandlerId {
    /// The tool's Cargo package.
    pub tool: String,
    /// The name under which the tool registers the function.
    pub name: String,
}

impl From<Handler> for HandlerId {
    fn from(handler: Handler) -> Self {
        Self {
            tool: handler.tool.to_owned(),
            name: handler.name.to_owned(),
        }
    }
}
