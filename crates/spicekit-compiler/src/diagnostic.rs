//! Findings as tools and people receive them: the `spice.diagnostics/v1` format.

use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Serialize, Serializer};

/// One fault or warning, at a place in the source.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Diagnostic {
    /// Where it is. This comes first, so that diagnostics sort by position.
    pub location: Location,
    /// A stable name, `spice.<stage>.<fault>`.
    pub code: &'static str,
    /// Whether it stops generation.
    pub severity: Severity,
    /// What is wrong, in one line.
    pub message: String,
    /// A few words to show under the location.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// Other places that take part.
    pub related: Vec<Related>,
    /// Facts that help to understand it.
    pub notes: Vec<String>,
    /// What to do next.
    pub help: Vec<String>,
    /// Edits that mend it. Where there are several, they are alternatives.
    pub fixes: Vec<Fix>,
}

/// How serious a diagnostic is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Nothing is generated.
    Error,
    /// The application works, but probably not as meant.
    Warning,
}

/// A half-open range of a file.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Location {
    /// The file's absolute path.
    pub path: PathBuf,
    /// The range in it.
    pub range: Range,
}

/// From `start` up to, and not including, `end`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Range {
    /// The first position.
    pub start: Position,
    /// The position after the last.
    pub end: Position,
}

/// A place in a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Position {
    /// The line, from 1.
    pub line: usize,
    /// The character in the line, from 1. A byte-order mark does not count.
    pub column: usize,
    /// The number of bytes before it in the file as saved.
    pub offset: usize,
}

/// Another place that explains a diagnostic.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Related {
    /// Where it is.
    pub location: Location,
    /// What it has to do with the diagnostic.
    pub message: String,
}

/// Edits to apply together.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Fix {
    /// What the edits do.
    pub title: String,
    /// Whether it can be applied without asking, because it makes no choice for the user.
    pub safe: bool,
    /// The edits, which do not overlap.
    pub edits: Vec<Edit>,
}

/// A replacement of some text.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Edit {
    /// The text to replace. An empty range inserts.
    pub location: Location,
    /// What to put there.
    pub text: String,
}

/// What `--format=json` prints.
#[derive(Debug, Serialize)]
pub struct Report<'a> {
    schema: &'static str,
    success: bool,
    summary: String,
    diagnostics: &'a [Diagnostic],
}

impl<'a> Report<'a> {
    /// Makes a report, which is a success if no diagnostic is an error.
    pub fn new(diagnostics: &'a [Diagnostic], summary: impl Into<String>) -> Self {
        Self {
            schema: "spice.diagnostics/v1",
            success: !diagnostics.iter().any(Diagnostic::is_error),
            summary: summary.into(),
            diagnostics,
        }
    }
}

impl Diagnostic {
    /// Makes an error with nothing but a message.
    pub fn error(code: &'static str, message: impl Into<String>, location: Location) -> Self {
        Self {
            location,
            code,
            severity: Severity::Error,
            message: message.into(),
            label: None,
            related: Vec::new(),
            notes: Vec::new(),
            help: Vec::new(),
            fixes: Vec::new(),
        }
    }

    /// Whether it stops generation.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

impl Location {
    /// The start of a file, for a fault that has no closer position.
    pub fn start_of(path: &Path) -> Self {
        Lines::new("").locate(path, 0..0)
    }
}

impl Serialize for Location {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Wire<'a> {
            uri: String,
            path: &'a str,
            range: Range,
        }
        Wire {
            uri: file_uri(&self.path),
            path: &self.path.to_string_lossy(),
            range: self.range,
        }
        .serialize(serializer)
    }
}

/// The `file:` URI of an absolute path.
pub fn file_uri(path: &Path) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC
        .remove(b'/')
        .remove(b':')
        .remove(b'.')
        .remove(b'-')
        .remove(b'_');
    let path = path
        .to_string_lossy()
        .replace(std::path::MAIN_SEPARATOR, "/");
    format!(
        "file:///{}",
        utf8_percent_encode(path.trim_start_matches('/'), RESERVED)
    )
}

/// Turns byte offsets of one text into positions.
#[derive(Debug)]
pub struct Lines<Text> {
    text: Text,
    starts: Vec<usize>,
}

impl<Text: AsRef<str>> Lines<Text> {
    /// Indexes the lines of a text.
    pub fn new(text: Text) -> Self {
        let breaks = text.as_ref().match_indices('\n').map(|(at, _)| at + 1);
        Self {
            starts: std::iter::once(0).chain(breaks).collect(),
            text,
        }
    }

    /// The location of a range of bytes.
    pub fn locate(&self, path: &Path, bytes: std::ops::Range<usize>) -> Location {
        let range = Range {
            start: self.position(bytes.start),
            end: self.position(bytes.end),
        };
        Location {
            path: path.to_owned(),
            range,
        }
    }

    fn position(&self, offset: usize) -> Position {
        let text = self.text.as_ref();
        let offset = text.floor_char_boundary(offset);
        let line = self.starts.partition_point(|&start| start <= offset);
        let before = &text[self.starts[line - 1]..offset];
        let before = if line == 1 {
            before.trim_start_matches('\u{feff}')
        } else {
            before
        };
        Position {
            line,
            column: before.chars().count() + 1,
            offset,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_count_characters_and_skip_the_byte_order_mark() {
        let lines = Lines::new("\u{feff}é x\r\n🦀y");
        let at = |offset| {
            let position = lines.position(offset);
            (position.line, position.column, position.offset)
        };
        assert_eq!(
            [at(3), at(6), at(13), at(99)],
            [(1, 1, 3), (1, 3, 6), (2, 2, 13), (2, 3, 14)]
        );
    }
}
