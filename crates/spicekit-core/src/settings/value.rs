//! Values as their sources wrote them, before any type is known.
//!
//! Nothing here implements `Debug`, because any value may turn out to be a secret.

use std::fmt;

use toml::{
    Spanned,
    de::{DeTable, DeValue},
};

#[derive(Clone)]
pub(super) struct Value {
    pub(super) shape: Shape,
    /// The one-based line, if the value stands in a file.
    pub(super) line: Option<usize>,
}

#[derive(Clone)]
pub(super) enum Shape {
    Scalar(Scalar),
    List(Vec<Value>),
    Table(Vec<(String, Value)>),
}

#[derive(Clone)]
pub(super) struct Scalar {
    /// A string's content, or any other scalar as written, so that `1.10` stays `1.10`.
    pub(super) text: String,
    pub(super) kind: ScalarKind,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum ScalarKind {
    /// From a variable, `--set` or a default, where nothing marks a type.
    Untyped,
    String,
    /// `None` beyond the range of `i128`.
    Integer(Option<i128>),
    Float,
    Boolean(bool),
}

/// Where and why a file is not TOML. It holds no text of the file.
#[derive(Clone)]
pub(super) struct SyntaxError {
    pub(super) line: usize,
    pub(super) message: String,
}

impl Value {
    pub(super) fn untyped(text: impl Into<String>) -> Self {
        Self::scalar(text.into(), ScalarKind::Untyped)
    }

    pub(super) fn scalar(text: String, kind: ScalarKind) -> Self {
        Self {
            shape: Shape::Scalar(Scalar { text, kind }),
            line: None,
        }
    }

    /// Reads text such as `[1, 2]` or `{ a = 1 }` as one TOML value.
    pub(super) fn parse_inline(text: &str) -> Option<Self> {
        let text = text.trim();
        let value = DeValue::parse(text).ok()?;
        Some(lower(&value, text, &|_| None))
    }
}

/// Reads a TOML file into its top-level entries, in the order of their lines.
pub(super) fn parse_document(text: &str) -> Result<Vec<(String, Value)>, SyntaxError> {
    // The parser would keep a carriage return inside a multi-line string.
    let text = &text.replace("\r\n", "\n");
    let newlines: Vec<usize> = text.match_indices('\n').map(|(at, _)| at).collect();
    let line_of = |offset: usize| newlines.partition_point(|&at| at < offset) + 1;
    match DeTable::parse(text) {
        Ok(table) => Ok(lower_table(table.get_ref(), text, &|offset| {
            Some(line_of(offset))
        })),
        // The error's `Display` would quote the line; its message alone does not.
        Err(error) => Err(SyntaxError {
            line: line_of(error.span().map_or(0, |span| span.start)),
            message: error.message().to_owned(),
        }),
    }
}

type LineOf<'a> = &'a dyn Fn(usize) -> Option<usize>;

fn lower_table(table: &DeTable<'_>, source: &str, line_of: LineOf<'_>) -> Vec<(String, Value)> {
    let mut entries: Vec<_> = table.iter().collect();
    entries.sort_by_key(|(key, _)| key.span().start);
    entries
        .into_iter()
        .map(|(key, value)| {
            let mut value = lower(value, source, line_of);
            value.line = line_of(key.span().start);
            (key.get_ref().to_string(), value)
        })
        .collect()
}

// The parser refuses deep nesting, which bounds this recursion.
fn lower(value: &Spanned<DeValue<'_>>, source: &str, line_of: LineOf<'_>) -> Value {
    let written = |kind| {
        let text = source.get(value.span()).unwrap_or_default().to_owned();
        Shape::Scalar(Scalar { text, kind })
    };
    let shape = match value.get_ref() {
        DeValue::String(text) => Shape::Scalar(Scalar {
            text: text.to_string(),
            kind: ScalarKind::String,
        }),
        DeValue::Integer(integer) => written(ScalarKind::Integer(
            i128::from_str_radix(integer.as_str(), integer.radix()).ok(),
        )),
        DeValue::Float(_) => written(ScalarKind::Float),
        DeValue::Boolean(boolean) => written(ScalarKind::Boolean(*boolean)),
        DeValue::Datetime(_) => written(ScalarKind::String),
        DeValue::Array(items) => Shape::List(
            items
                .iter()
                .map(|item| lower(item, source, line_of))
                .collect(),
        ),
        DeValue::Table(table) => Shape::Table(lower_table(table, source, line_of)),
    };
    Value {
        shape,
        line: line_of(value.span().start),
    }
}

/// The form shown in reports: a scalar's bare text, or a collection on one line.
impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.shape {
            Shape::Scalar(scalar) => formatter.write_str(&scalar.text),
            Shape::List(_) | Shape::Table(_) => formatter.write_str(&inline(self)),
        }
    }
}

fn inline(value: &Value) -> String {
    match &value.shape {
        Shape::Scalar(Scalar { text, kind }) => match kind {
            ScalarKind::String | ScalarKind::Untyped => format!("{text:?}"),
            _ => text.clone(),
        },
        Shape::List(items) => {
            let items: Vec<_> = items.iter().map(inline).collect();
            format!("[{}]", items.join(", "))
        }
        Shape::Table(entries) => {
            let entries: Vec<_> = entries
                .iter()
                .map(|(key, value)| format!("{key:?} = {}", inline(value)))
                .collect();
            format!("{{{}}}", entries.join(", "))
        }
    }
}
