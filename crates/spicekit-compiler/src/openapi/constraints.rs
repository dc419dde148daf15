//! Narrows a schema by validation rules. What no keyword can say becomes a sentence.

use serde_json::{Number, Value, json};

use super::{
    patterns,
    rules::{Rule, Unit},
    schemas::{add_description, add_keyword},
    shape::Shape,
};

const ASCII: &str = r"^[\x00-\x7F]*$";
const UNSTATED: &str = "The service checks more than this schema says.";

/// Adds the rules that are about the value itself, rather than about what it contains.
pub(super) fn apply(schema: &mut Value, shape: &Shape, rules: &[Rule]) {
    let is_ascii = rules.contains(&Rule::Ascii);
    let mut is_complete = true;
    for rule in rules {
        match (rule, shape) {
            (Rule::Dive | Rule::Required, _)
            | (
                Rule::Inner(_),
                Shape::List(_) | Shape::Set(..) | Shape::Array(..) | Shape::Map(..),
            ) => {}
            (&Rule::Length(unit, least, most), Shape::Text) => {
                text_length(schema, unit, least, most, is_ascii);
            }
            (&Rule::Length(_, least, most), Shape::List(_) | Shape::Array(..)) => {
                bound(schema, ["minItems", "maxItems"], least, most);
            }
            (&Rule::Length(_, least, most), Shape::Map(..)) => {
                bound(schema, ["minProperties", "maxProperties"], least, most);
            }
            // Repeated elements are dropped before they are counted.
            (&Rule::Length(_, least, most), Shape::Set(..)) => {
                bound(schema, ["minItems", "maxItems"], least, None);
                describe_length(schema, least, most, "different elements");
            }
            (Rule::Range(least, most), Shape::Integer { .. } | Shape::Number(_)) => {
                bound(schema, ["minimum", "maximum"], least.clone(), most.clone());
            }
            (_, Shape::Text) => is_complete &= text_rule(schema, rule, is_ascii),
            _ => is_complete = false,
        }
    }
    if !is_complete {
        add_description(schema, UNSTATED);
    }
}

/// Returns whether the schema now says all of the rule.
fn text_rule(schema: &mut Value, rule: &Rule, is_ascii: bool) -> bool {
    let mut matches = |pattern: &str| add_keyword(schema, "pattern", pattern.into());
    match rule {
        Rule::Ascii => matches(ASCII),
        Rule::Alphanumeric if is_ascii => matches("^[A-Za-z0-9]*$"),
        Rule::Alphanumeric => {
            matches(r"^[^\x00-\x2F\x3A-\x40\x5B-\x60\x7B-\x7F]*$");
            add_description(schema, "Only letters and digits, of any script.");
        }
        Rule::Prefix(text) => matches(&format!("^{}", patterns::literal(text))),
        Rule::Suffix(text) => matches(&format!("{}$", patterns::literal(text))),
        Rule::Contains(text) => matches(&patterns::literal(text)),
        Rule::Pattern(pattern) => match patterns::translate(pattern, is_ascii) {
            Some(translated) => matches(&translated),
            None => add_description(
                schema,
                &format!("Matches the Rust regular expression `{pattern}`."),
            ),
        },
        Rule::Format([only]) => add_keyword(schema, "format", (*only).into()),
        Rule::Format(formats) => {
            let each = formats.iter().map(|format| json!({ "format": format }));
            add_keyword(schema, "anyOf", each.collect());
        }
        _ => return false,
    }
    true
}

/// JSON Schema counts characters. Bounds in another unit become the tightest that every valid
/// string meets, and the least length holds in full for ASCII, where a character is one unit.
fn text_length(
    schema: &mut Value,
    unit: Unit,
    least: Option<u64>,
    most: Option<u64>,
    is_ascii: bool,
) {
    let keywords = ["minLength", "maxLength"];
    let (units_in_a_character, name) = match unit {
        Unit::Bytes if !is_ascii => (4, "bytes of UTF-8"),
        Unit::Utf16 if !is_ascii => (2, "UTF-16 code units"),
        Unit::Graphemes => {
            bound(schema, keywords, least, None);
            return describe_length(schema, least, most, "graphemes");
        }
        _ => return bound(schema, keywords, least, most),
    };
    let characters = least.map(|least| least.div_ceil(units_in_a_character));
    bound(schema, keywords, characters, most);
    if characters != least {
        let exact = json!({ "if": { "pattern": ASCII }, "then": { "minLength": least } });
        add_keyword(schema, "allOf", json!([exact]));
    }
    if characters != least || most.is_some() {
        describe_length(schema, least, most, name);
    }
}

fn describe_length(schema: &mut Value, least: Option<u64>, most: Option<u64>, unit: &str) {
    let sentence = match (least, most) {
        (Some(least), Some(most)) if least == most => format!("Exactly {least} {unit}."),
        (Some(least), Some(most)) => format!("From {least} to {most} {unit}."),
        (Some(least @ 2..), None) => format!("At least {least} {unit}."),
        (None, Some(most)) => format!("At most {most} {unit}."),
        _ => return,
    };
    add_description(schema, &sentence);
}

/// Sets a pair of bounds, unless the schema has tighter ones.
fn bound<T: Into<Number>>(
    schema: &mut Value,
    keywords: [&str; 2],
    least: Option<T>,
    most: Option<T>,
) {
    let sides = [(least, false), (most, true)];
    for (keyword, (new, is_upper)) in keywords.into_iter().zip(sides) {
        let Some(new) = new.map(Into::<Number>::into) else {
            continue;
        };
        let is_tighter = schema[keyword].as_number().is_none_or(|old| {
            is_upper
                == match new.as_i128().zip(old.as_i128()) {
                    Some((new, old)) => new < old,
                    None => new.as_f64() < old.as_f64(),
                }
        });
        if is_tighter {
            schema[keyword] = new.into();
        }
    }
}

/// Whether the `Default` of a shape is known to break one of the rules.
pub(super) fn refuse_default(shape: &Shape, rules: &[Rule]) -> bool {
    let value = |bound: &Option<Number>| bound.as_ref().and_then(Number::as_f64).unwrap_or(0.0);
    rules.iter().any(|rule| match (rule, shape) {
        (
            Rule::Length(_, Some(1..), _),
            Shape::Text | Shape::List(_) | Shape::Set(..) | Shape::Map(..),
        )
        | (Rule::Format(_), Shape::Text) => true,
        (Rule::Range(least, most), Shape::Integer { .. } | Shape::Number(_)) => {
            value(least) > 0.0 || value(most) < 0.0
        }
        _ => false,
    })
}
