//! Writes shapes as JSON Schema.

use rustc_hash::FxHashMap;
use serde_json::{Map, Number, Value, json};

use super::{
    constraints,
    rules::Rule,
    shape::{Direction, Member, NamedType, Presence, Shape},
};

/// How many wrappers are looked through. Only types that wrap each other have more.
const WRAPPER_LIMIT: usize = 64;

/// A named type as a request or a response meets it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Form {
    /// A place in the list of named types.
    pub(super) named: usize,
    pub(super) is_validated: bool,
}

pub(super) struct Schemas<'a> {
    pub(super) types: &'a [NamedType],
    /// What has been referred to. Until the forms have names, a `$ref` is a place in this list.
    pub(super) forms: Vec<Form>,
    places: FxHashMap<Form, usize>,
    /// The named types whose members are being written into another object.
    pub(super) embedding: Vec<usize>,
}

impl<'a> Schemas<'a> {
    pub(super) fn new(types: &'a [NamedType]) -> Self {
        Self {
            types,
            forms: Vec::new(),
            places: FxHashMap::default(),
            embedding: Vec::new(),
        }
    }

    /// The schema, always an object, of the values of a shape that pass the rules.
    pub(super) fn schema(&mut self, shape: &Shape, rules: &[Rule]) -> Value {
        let mut schema = match shape {
            Shape::Option(inner) => {
                let schema = self.schema(inner, &inside_option(rules));
                return match rules.contains(&Rule::Required) {
                    true => schema,
                    false => or_null(schema),
                };
            }
            Shape::Unknown => json!({}),
            Shape::Unit => json!({ "type": "null" }),
            Shape::Text => json!({ "type": "string" }),
            Shape::Number(format) => json!({ "type": "number", "format": format }),
            Shape::Integer {
                minimum,
                maximum,
                format,
                excludes_zero,
            } => without_nulls(json!({
                "type": "integer",
                "format": format,
                "minimum": minimum.and_then(Number::from_i128),
                "maximum": maximum.and_then(Number::from_i128),
                "not": excludes_zero.then(|| json!({ "const": 0 })),
            })),
            Shape::Fixed(text) => serde_json::from_str(text).expect("our own schemas are JSON"),
            Shape::Described(like, keywords) => {
                let mut schema = self.schema(like, &[]);
                for (keyword, value) in keywords {
                    schema[keyword] = value.clone();
                }
                schema
            }
            Shape::List(element) | Shape::Set(element, _) | Shape::Array(element, _) => {
                let length = match shape {
                    Shape::Array(_, length) => *length,
                    _ => None,
                };
                without_nulls(json!({
                    "type": "array",
                    "items": self.schema(element, &for_elements(rules)),
                    "uniqueItems": matches!(shape, Shape::Set(_, Direction::Output)).then_some(true),
                    "minItems": length,
                    "maxItems": length,
                }))
            }
            Shape::Map(key, value) => without_nulls(json!({
                "type": "object",
                "propertyNames": self.key(key),
                "additionalProperties": self.schema(value, &for_elements(rules)),
            })),
            Shape::Tuple(members) => self.tuple(members, rules),
            Shape::Wrapper { member, .. } => self.member(member, rules),
            Shape::Struct(_) => self.object(shape, rules).into_schema(),
            Shape::Enum(own) => self.enumeration(own, rules, false),
            &Shape::Named(named) => {
                let is_validated = rules.contains(&Rule::Dive);
                let form = Form {
                    named,
                    is_validated,
                };
                let place = *self.places.entry(form).or_insert_with(|| {
                    self.forms.push(form);
                    self.forms.len() - 1
                });
                json!({ "$ref": place })
            }
        };
        constraints::apply(&mut schema, shape, rules);
        schema
    }

    /// The schema of a member, with its doc comment. `owner` are the rules of what holds it.
    pub(super) fn member(&mut self, member: &Member, owner: &[Rule]) -> Value {
        documented(
            self.schema(&member.shape, member.rules_under(owner)),
            &member.docs,
        )
    }

    fn tuple(&mut self, members: &[Member], rules: &[Rule]) -> Value {
        let is_needed =
            |member: &Member| matches!(member.presence, Presence::Required | Presence::ByType);
        let elements = Vec::from_iter(members.iter().map(|member| self.member(member, rules)));
        without_nulls(json!({
            "type": "array",
            "prefixItems": (!elements.is_empty()).then_some(elements),
            "minItems": members.iter().rposition(is_needed).map(|last| last + 1),
            "maxItems": members.len(),
        }))
    }

    /// The schema of a map's keys, which JSON writes as strings, if not every string is one.
    pub(super) fn key(&mut self, key: &Shape) -> Option<Value> {
        match self.unwrapped(key, &[]).0 {
            Shape::Integer {
                minimum: Some(0..), ..
            } => Some(json!({ "pattern": "^(0|[1-9][0-9]*)$" })),
            Shape::Integer { .. } => Some(json!({ "pattern": "^(0|-?[1-9][0-9]*)$" })),
            Shape::Enum(own) if own.variants.iter().all(|variant| variant.content.is_none()) => {
                Some(self.schema(key, &[]))
            }
            fixed @ Shape::Fixed(_) => {
                let schema = self.schema(fixed, &[]);
                match schema["type"].as_str()? {
                    "boolean" => Some(json!({ "enum": ["true", "false"] })),
                    "string" => Some(schema),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    /// What a shape is without its names and wrappers, and the rules that apply to that.
    pub(super) fn unwrapped<'s>(
        &self,
        mut shape: &'s Shape,
        mut rules: &'s [Rule],
    ) -> (&'s Shape, &'s [Rule])
    where
        'a: 's,
    {
        for _ in 0..WRAPPER_LIMIT {
            (shape, rules) = match shape {
                Shape::Named(named) => (&self.types[*named].shape, rules),
                Shape::Wrapper { member, .. } => (&member.shape, member.rules_under(rules)),
                Shape::Described(like, _) => (&**like, &[][..]),
                _ => return (shape, rules),
            };
        }
        (&Shape::Unknown, &[])
    }

    /// Whether serde reads a missing value of this shape as `None`, and the rules allow that.
    pub(super) fn may_be_missing<'s>(&self, mut shape: &'s Shape, mut rules: &'s [Rule]) -> bool
    where
        'a: 's,
    {
        for _ in 0..WRAPPER_LIMIT {
            (shape, rules) = match shape {
                Shape::Named(named) => (&self.types[*named].shape, rules),
                Shape::Wrapper {
                    member,
                    is_transparent: true,
                } => (&member.shape, member.rules_under(rules)),
                Shape::Described(like, _) => (&**like, &[][..]),
                Shape::Option(_) | Shape::Unknown => return !rules.contains(&Rule::Required),
                _ => return false,
            };
        }
        true
    }
}

/// The rules for what an `Option` holds: garde applies both its own and its `inner` ones to that.
pub(super) fn inside_option(rules: &[Rule]) -> Vec<Rule> {
    let each = rules.iter().flat_map(|rule| match rule {
        Rule::Required => &[],
        Rule::Inner(inner) => inner.as_slice(),
        _ => std::slice::from_ref(rule),
    });
    each.cloned().collect()
}

pub(super) fn for_elements(rules: &[Rule]) -> Vec<Rule> {
    let each = rules.iter().flat_map(|rule| match rule {
        Rule::Dive => std::slice::from_ref(rule),
        Rule::Inner(inner) => inner,
        _ => &[],
    });
    each.cloned().collect()
}

fn or_null(mut schema: Value) -> Value {
    let has = |keyword: &str| schema.get(keyword).is_some();
    let could_refuse_null = [
        "$ref", "const", "enum", "oneOf", "anyOf", "allOf", "not", "if",
    ]
    .into_iter()
    .any(has);
    let mut types = match &schema["type"] {
        _ if could_refuse_null => {
            let description = schema
                .as_object_mut()
                .and_then(|own| own.remove("description"));
            return without_nulls(
                json!({ "anyOf": [schema, { "type": "null" }], "description": description }),
            );
        }
        Value::Null => return schema,
        Value::Array(types) => types.clone(),
        only => vec![only.clone()],
    };
    if !types.contains(&"null".into()) {
        types.push("null".into());
        schema["type"] = types.into();
    }
    schema
}

/// An object without the members that have no value.
pub(super) fn without_nulls(mut object: Value) -> Value {
    if let Value::Object(members) = &mut object {
        members.retain(|_, value| !value.is_null());
    }
    object
}

/// A schema whose description starts with a doc comment.
pub(super) fn documented(mut schema: Value, docs: &str) -> Value {
    let own = schema
        .as_object_mut()
        .and_then(|own| own.remove("description"));
    add_description(&mut schema, docs);
    add_description(
        &mut schema,
        own.as_ref().and_then(Value::as_str).unwrap_or_default(),
    );
    schema
}

/// Adds a paragraph to an object's description.
pub(super) fn add_description(object: &mut Value, paragraph: &str) {
    let paragraph = paragraph.trim();
    if !paragraph.is_empty() {
        object["description"] = match object["description"].as_str() {
            Some(before) => format!("{before}\n\n{paragraph}").into(),
            None => paragraph.into(),
        };
    }
}

/// Adds a keyword that must hold beside any that the schema has under the same name.
pub(super) fn add_keyword(schema: &mut Value, keyword: &str, value: Value) {
    let further = match value {
        value if schema.get(keyword).is_none() => return schema[keyword] = value,
        Value::Array(conditions) if keyword == "allOf" => conditions,
        value => vec![Map::from_iter([(keyword.to_owned(), value)]).into()],
    };
    match &mut schema["allOf"] {
        Value::Array(conditions) => conditions.extend(further),
        none => *none = further.into(),
    }
}
