//! The ids of runs, conversations and approvals.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};
use uuid::Uuid;

/// Text that is not an id.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("this is not the id of {0}")]
pub struct InvalidId(&'static str);

/// Names a run. It is written as a UUID, and is no credential.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct RunId(Uuid);

/// Names a conversation. It is written as the id of its first run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct ConversationId(Uuid);

// These two stand outside the macro, so that `spice` can read their shapes for OpenAPI.

/// Names one request for approval. It is written `RUN.NUMBER`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct ApprovalId {
    run: RunId,
    number: u64,
}

/// Names one interrupted call. It is written `RUN.NUMBER`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct UncertainId {
    run: RunId,
    number: u64,
}

macro_rules! names_a_wait {
    ($id:ident, $what:literal) => {
        impl $id {
            pub(super) fn new(run: RunId, number: u64) -> Self {
                Self { run, number }
            }

            /// The run that waits.
            pub fn run(self) -> RunId {
                self.run
            }

            /// The number of the record that began the wait.
            pub fn number(self) -> u64 {
                self.number
            }
        }

        impl fmt::Display for $id {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(formatter, "{}.{}", self.run, self.number)
            }
        }

        impl FromStr for $id {
            type Err = InvalidId;

            fn from_str(text: &str) -> Result<Self, InvalidId> {
                let parts = text.split_once('.');
                parts
                    .and_then(|(run, at)| Some(Self::new(run.parse().ok()?, at.parse().ok()?)))
                    .ok_or(InvalidId($what))
            }
        }
    };
}

names_a_wait!(ApprovalId, "an approval");
names_a_wait!(UncertainId, "an uncertain call");

impl RunId {
    /// A new id.
    pub fn random() -> Self {
        Self(Uuid::new_v4())
    }

    /// The idempotency key of the call at this position of the run, the same on every attempt.
    pub fn idempotency_key(self, call: usize) -> String {
        format!("{self}-{call}")
    }
}

impl ConversationId {
    /// The conversation that this run begins.
    pub fn begun_by(run: RunId) -> Self {
        Self(run.0)
    }

    /// The run that began it.
    pub fn first_run(self) -> RunId {
        RunId(self.0)
    }
}

impl fmt::Display for RunId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl fmt::Display for ConversationId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl FromStr for RunId {
    type Err = InvalidId;

    fn from_str(text: &str) -> Result<Self, InvalidId> {
        text.parse().map(Self).map_err(|_| InvalidId("a run"))
    }
}

impl FromStr for ConversationId {
    type Err = InvalidId;

    fn from_str(text: &str) -> Result<Self, InvalidId> {
        let id = text.parse().map_err(|_| InvalidId("a conversation"))?;
        Ok(Self(id))
    }
}

macro_rules! travels_as_text {
    ($($id:ident),*) => {$(
        impl From<$id> for String {
            fn from(id: $id) -> Self {
                id.to_string()
            }
        }

        impl TryFrom<String> for $id {
            type Error = InvalidId;

            fn try_from(text: String) -> Result<Self, InvalidId> {
                text.parse()
            }
        }

        impl schemars::JsonSchema for $id {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($id).into()
            }

            fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
                String::json_schema(generator)
            }
        }
    )*};
}

travels_as_text!(RunId, ConversationId, ApprovalId, UncertainId);
