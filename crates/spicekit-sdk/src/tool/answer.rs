//! What a handler answers. `spice` refuses an answer with a member that it does not know.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Value;
use crate::Kind;

/// What an annotation's handler makes of one use. With an error, nothing is contributed.
///
/// A handler returns anything that converts to this: a contribution or a diagnostic, a `Vec` of
/// either, `()`, or a `Result` of those.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Answer {
    /// What the use adds to the application.
    pub contributions: Vec<Contribution>,
    /// What is wrong with it.
    pub diagnostics: Vec<Diagnostic>,
}

/// What a compile handler makes of an installation's forms. With an error, the result is unused.
///
/// A handler returns anything that converts to this: a JSON value, a diagnostic, a `Vec` of
/// diagnostics, or a `Result` of those.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Compiled {
    /// The data that the installation carries.
    pub result: serde_json::Value,
    /// What is wrong with the forms.
    pub diagnostics: Vec<Diagnostic>,
}

/// One thing that an annotation adds.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Contribution {
    /// What is added.
    pub kind: Kind,
    /// Values for [`Kind::fields`]. A single value is a list of one.
    pub fields: BTreeMap<String, Vec<Value>>,
}

impl Contribution {
    /// A contribution with no field filled.
    pub fn new(kind: Kind) -> Self {
        Self {
            kind,
            fields: BTreeMap::new(),
        }
    }

    /// Adds a value to a field.
    #[must_use]
    pub fn with(mut self, field: &str, value: impl Into<Value>) -> Self {
        self.fields
            .entry(field.to_owned())
            .or_default()
            .push(value.into());
        self
    }
}

/// A finding, which is shown at the annotation or the installation.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Diagnostic {
    /// Whether it stops generation.
    pub severity: Severity,
    /// What is wrong, in one line.
    pub message: String,
    /// What to do next.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
    /// The annotation's argument to point at, if it is written.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub argument: Option<String>,
    /// The target's parameter or field to point at.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub member: Option<String>,
}

/// How serious a [`Diagnostic`] is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Severity {
    /// Nothing is generated.
    Error,
    /// The application works, but probably not as meant.
    Warning,
}

impl Diagnostic {
    /// A finding that stops generation.
    pub fn error(message: impl Into<String>) -> Self {
        Self {
            severity: Severity::Error,
            message: message.into(),
            help: None,
            argument: None,
            member: None,
        }
    }

    /// A finding that does not stop generation.
    pub fn warning(message: impl Into<String>) -> Self {
        Self {
            severity: Severity::Warning,
            ..Self::error(message)
        }
    }

    /// Says what to do next.
    #[must_use]
    pub fn help(self, help: impl Into<String>) -> Self {
        Self {
            help: Some(help.into()),
            ..self
        }
    }

    /// Points at an argument of the annotation.
    #[must_use]
    pub fn at_argument(self, name: impl Into<String>) -> Self {
        Self {
            argument: Some(name.into()),
            ..self
        }
    }

    /// Points at a parameter or a field of the target.
    #[must_use]
    pub fn at_member(self, name: impl Into<String>) -> Self {
        Self {
            member: Some(name.into()),
            ..self
        }
    }
}

impl From<()> for Answer {
    fn from((): ()) -> Self {
        Self::default()
    }
}

impl From<Contribution> for Answer {
    fn from(contribution: Contribution) -> Self {
        vec![contribution].into()
    }
}

impl From<Vec<Contribution>> for Answer {
    fn from(contributions: Vec<Contribution>) -> Self {
        Self {
            contributions,
            ..Self::default()
        }
    }
}

impl From<serde_json::Value> for Compiled {
    fn from(result: serde_json::Value) -> Self {
        Self {
            result,
            ..Self::default()
        }
    }
}

macro_rules! from_diagnostics {
    ($($answer:ty),*) => {$(
        impl From<Diagnostic> for $answer {
            fn from(diagnostic: Diagnostic) -> Self {
                vec![diagnostic].into()
            }
        }

        impl From<Vec<Diagnostic>> for $answer {
            fn from(diagnostics: Vec<Diagnostic>) -> Self {
                Self { diagnostics, ..Self::default() }
            }
        }

        impl<T: Into<Self>, E: Into<Self>> From<Result<T, E>> for $answer {
            fn from(outcome: Result<T, E>) -> Self {
                outcome.map_or_else(Into::into, Into::into)
            }
        }
    )*};
}

from_diagnostics!(Answer, Compiled);
