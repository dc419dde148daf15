//! Reads the `garde` attributes of a field.

use serde_json::Number;
use spicekit_source::{
    ItemId, Program,
    syntax::{Expr, ExprKind, Field, ItemKind},
};

/// How many constants one value may pass through.
const CONSTANT_LIMIT: usize = 16;

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Rule {
    /// The value's own rules apply.
    Dive,
    Required,
    /// Rules for each element.
    Inner(Vec<Rule>),
    /// The least and the greatest length.
    Length(Unit, Option<u64>, Option<u64>),
    /// The least and the greatest value.
    Range(Option<Number>, Option<Number>),
    Ascii,
    Alphanumeric,
    /// It has one of these formats.
    Format(&'static [&'static str]),
    /// It matches an expression of the `regex` crate.
    Pattern(String),
    Prefix(String),
    Suffix(String),
    Contains(String),
    /// A check that the source does not spell out.
    Opaque,
}

/// What the length of a string counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Unit {
    Bytes,
    Characters,
    Utf16,
    Graphemes,
}

pub(super) fn read(program: &Program, item: ItemId, field: &Field) -> Vec<Rule> {
    let attributes = field.attributes.iter();
    let written = attributes
        .filter(|attribute| attribute.path.as_ident() == Some("garde"))
        .flat_map(|attribute| &attribute.arguments);
    // An adapter gives every rule another meaning.
    if written.clone().any(|rule| call(rule).0 == "adapt") {
        return vec![Rule::Opaque];
    }
    let reader = Reader { program, item };
    written.flat_map(|rule| reader.rules(rule)).collect()
}

/// The name and the arguments of `name` or `name(..)`.
fn call(rule: &Expr) -> (&str, &[Expr]) {
    match &rule.kind {
        ExprKind::Path(path) => (path.last_name(), &[]),
        ExprKind::Call { path, arguments } => (path.last_name(), arguments),
        _ => ("", &[]),
    }
}

struct Reader<'a> {
    program: &'a Program,
    item: ItemId,
}

impl<'a> Reader<'a> {
    fn rules(&self, rule: &'a Expr) -> Vec<Rule> {
        let (name, arguments) = call(rule);
        let text = |make: fn(String) -> Rule| match arguments.first().map(|text| self.value(text)) {
            Some(ExprKind::Text(text)) => make(text.clone()),
            _ => Rule::Opaque,
        };
        vec![match name {
            "skip" | "rename" => return Vec::new(),
            "length" | "range" => return self.bounded(name, arguments),
            "dive" => Rule::Dive,
            "required" => Rule::Required,
            "inner" => Rule::Inner(arguments.iter().flat_map(|rule| self.rules(rule)).collect()),
            "ascii" => Rule::Ascii,
            "alphanumeric" => Rule::Alphanumeric,
            "email" => Rule::Format(&["email"]),
            "url" => Rule::Format(&["uri"]),
            "ip" => Rule::Format(&["ipv4", "ipv6"]),
            "ipv4" => Rule::Format(&["ipv4"]),
            "ipv6" => Rule::Format(&["ipv6"]),
            "pattern" => text(Rule::Pattern),
            "prefix" => text(Rule::Prefix),
            "suffix" => text(Rule::Suffix),
            "contains" => text(Rule::Contains),
            _ => Rule::Opaque,
        }]
    }

    /// A `length` or a `range`, with the bounds that are known.
    fn bounded(&self, rule: &str, arguments: &'a [Expr]) -> Vec<Rule> {
        let (mut unit, mut least, mut most, mut rules) = (Unit::Bytes, None, None, Vec::new());
        for argument in arguments {
            let ExprKind::Assign { name, value } = &argument.kind else {
                unit = match call(argument).0 {
                    "chars" => Unit::Characters,
                    "utf16" => Unit::Utf16,
                    "graphemes" => Unit::Graphemes,
                    _ => Unit::Bytes,
                };
                continue;
            };
            let bound = match self.value(value) {
                ExprKind::Integer(number) => Number::from_i128(*number),
                ExprKind::Float(number) => number.parse().ok().and_then(Number::from_f64),
                _ => None,
            };
            match name.text.as_str() {
                _ if bound.is_none() => rules.push(Rule::Opaque),
                "min" => least = bound,
                "max" => most = bound,
                _ => (least, most) = (bound.clone(), bound),
            }
        }
        let count = |bound: Option<Number>| bound?.as_u64();
        let known = match rule {
            "length" => Rule::Length(unit, count(least), count(most)),
            _ => Rule::Range(least, most),
        };
        rules.insert(0, known);
        rules
    }

    /// An expression, with constants followed to their values.
    fn value(&self, expression: &'a Expr) -> &'a ExprKind {
        let (program, mut item, mut kind) = (self.program, self.item, &expression.kind);
        for _ in 0..CONSTANT_LIMIT {
            if let ExprKind::Path(path) = kind
                && let Some(constant) = program.resolve_value(program.module_of(item), path)
                && let ItemKind::Const { value, .. } = &program.item(constant).kind
            {
                (item, kind) = (constant, &value.kind);
            } else {
                break;
            }
        }
        kind
    }
}
