//! What a tool says about its effects, and the rules that those claims must meet.
//!
//! The rules are constant functions, so that `#[tool]` applies them at compile time and
//! [`ToolDefinition::new`] applies the same ones at construction.

use std::fmt;

use serde::{Deserialize, Serialize};

#[cfg(doc)]
use super::ToolDefinition;

/// Whether a tool changes anything.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    /// It only looks.
    ReadOnly,
    /// It may change something.
    Mutating,
}

/// Whether a call may run a second time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ReplaySafety {
    /// It changes nothing. This is for read-only tools, and all of them.
    Safe,
    /// A second run with the same idempotency key changes nothing more.
    Idempotent,
    /// A second run would repeat the change.
    Unsafe,
}

/// Something that a tool touches. It informs guards; it is not a sandbox.
// The variants stand in the lexical order of their names, which `Ord` then follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Capability {
    /// Reads environment variables.
    #[serde(rename = "environment.read")]
    EnvironmentRead,
    /// Sets environment variables.
    #[serde(rename = "environment.write")]
    EnvironmentWrite,
    /// Reads files.
    #[serde(rename = "filesystem.read")]
    FilesystemRead,
    /// Creates, changes or removes files.
    #[serde(rename = "filesystem.write")]
    FilesystemWrite,
    /// Makes requests that may change something.
    #[serde(rename = "network.access")]
    NetworkAccess,
    /// Makes requests that only read.
    #[serde(rename = "network.read")]
    NetworkRead,
    /// Starts programs.
    #[serde(rename = "process.execute")]
    ProcessExecute,
    /// Reads credentials.
    #[serde(rename = "secrets.read")]
    SecretsRead,
}

impl Capability {
    /// Its name, such as `filesystem.read`.
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::EnvironmentRead => "environment.read",
            Self::EnvironmentWrite => "environment.write",
            Self::FilesystemRead => "filesystem.read",
            Self::FilesystemWrite => "filesystem.write",
            Self::NetworkAccess => "network.access",
            Self::NetworkRead => "network.read",
            Self::ProcessExecute => "process.execute",
            Self::SecretsRead => "secrets.read",
        }
    }

    /// Whether only a mutating tool may declare it.
    pub const fn is_mutating(self) -> bool {
        matches!(
            self,
            Self::EnvironmentWrite
                | Self::FilesystemWrite
                | Self::NetworkAccess
                | Self::ProcessExecute
        )
    }
}

impl fmt::Display for Capability {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.as_str())
    }
}

/// The longest name that the model APIs accept.
const NAME_LIMIT: usize = 64;

/// The constant part of a definition, which `#[tool]` writes.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct ToolDeclaration<'a> {
    pub name: &'a str,
    pub description: &'a str,
    pub effect: Effect,
    pub replay_safety: ReplaySafety,
    pub capabilities: &'a [Capability],
}

impl ToolDeclaration<'_> {
    /// Fails the build, when it is evaluated in a constant, with the first rule that it breaks.
    #[track_caller]
    pub const fn check(&self) {
        if let Some(rule) = self.fault() {
            panic!("{}", rule);
        }
    }

    /// The first rule that it breaks.
    pub(super) const fn fault(&self) -> Option<&'static str> {
        if !is_valid_name(self.name) {
            return Some("a tool's name is 1 to 64 ASCII letters, digits, `_` and `-`");
        }
        if self.description.trim_ascii().is_empty() {
            return Some("a tool needs a description for the model, such as its doc comment");
        }
        match (self.effect, self.replay_safety) {
            (Effect::Mutating, ReplaySafety::Safe) => {
                Some("a mutating tool's replay is `idempotent` or `unsafe`, never `safe`")
            }
            (Effect::Mutating, _) => None,
            (Effect::ReadOnly, ReplaySafety::Safe) if any_is_mutating(self.capabilities) => Some(
                "a read-only tool cannot declare `environment.write`, `filesystem.write`, \
                 `network.access` or `process.execute`",
            ),
            (Effect::ReadOnly, ReplaySafety::Safe) => None,
            (Effect::ReadOnly, _) => Some("a read-only tool's replay is `safe`"),
        }
    }
}

const fn is_valid_name(name: &str) -> bool {
    let mut rest = name.as_bytes();
    while let [
        b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'-',
        tail @ ..,
    ] = rest
    {
        rest = tail;
    }
    rest.is_empty() && !name.is_empty() && name.len() <= NAME_LIMIT
}

const fn any_is_mutating(mut capabilities: &[Capability]) -> bool {
    while let [first, rest @ ..] = capabilities {
        if first.is_mutating() {
            return true;
        }
        capabilities = rest;
    }
    false
}
