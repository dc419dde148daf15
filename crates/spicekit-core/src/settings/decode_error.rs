//! A decoding error that has no place for the value.
//!
//! Serde's stock messages quote what they were given, and a type's own message may quote it in any
//! form. So each constructor keeps only what was expected, and `custom` keeps nothing.

use std::fmt;

use serde::de::{self, Expected, Unexpected};

pub(super) type Result<T> = std::result::Result<T, DecodeError>;

#[derive(Debug, Default)]
pub(super) struct DecodeError {
    /// What is wrong, when anything is known that is safe to say.
    pub(super) complaint: Option<String>,
    /// The way from the setting to the bad part, such as `[2].timeout`.
    pub(super) path: String,
    /// The line of the bad part.
    pub(super) line: Option<usize>,
}

impl DecodeError {
    pub(super) fn new(complaint: String) -> Self {
        Self {
            complaint: Some(complaint),
            ..Self::default()
        }
    }

    pub(super) fn expected(what: impl fmt::Display) -> Self {
        Self::new(format!("expected {what}"))
    }

    /// Records that the error arose one step inside a collection.
    pub(super) fn inside(mut self, step: impl fmt::Display, line: Option<usize>) -> Self {
        self.path = format!("{step}{}", self.path);
        self.line = self.line.or(line);
        self
    }
}

fn quoted(names: &[&str]) -> String {
    let names: Vec<_> = names.iter().map(|name| format!("`{name}`")).collect();
    names.join(", ")
}

impl de::Error for DecodeError {
    fn custom<T: fmt::Display>(_message: T) -> Self {
        Self::default()
    }

    fn invalid_type(_found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        Self::expected(expected)
    }

    fn invalid_value(_found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        Self::expected(expected)
    }

    fn invalid_length(_length: usize, expected: &dyn Expected) -> Self {
        Self::expected(expected)
    }

    fn unknown_variant(_variant: &str, expected: &'static [&'static str]) -> Self {
        Self::expected(format_args!("one of {}", quoted(expected)))
    }

    fn unknown_field(_field: &str, expected: &'static [&'static str]) -> Self {
        Self::new(format!(
            "unknown field; the fields are {}",
            quoted(expected)
        ))
    }

    fn missing_field(field: &'static str) -> Self {
        Self::new(format!("the field `{field}` is missing"))
    }

    fn duplicate_field(field: &'static str) -> Self {
        Self::new(format!("the field `{field}` is given twice"))
    }
}

impl fmt::Display for DecodeError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.complaint.as_deref().unwrap_or("not a valid value"))
    }
}

impl std::error::Error for DecodeError {}
