//! Writes an operation's parameters and its request body.

use serde_json::{Value, json};

use super::{
    replies::{ANY_MEDIA, FORM, JSON},
    requests::{Input, Source},
    schemas::{Schemas, add_description, for_elements, without_nulls},
    shape::Shape,
};

/// A route's path as OpenAPI writes it.
pub(super) struct Template {
    pub(super) path: String,
    /// Each parameter's name, and whether it takes the rest of the path.
    parameters: Vec<(String, bool)>,
}

impl Template {
    pub(super) fn new(route: &str) -> Self {
        let (mut path, mut parameters, mut rest) = (String::new(), Vec::new(), route);
        while let Some(start) = rest.find(['{', '}']) {
            path += &rest[..start];
            rest = &rest[start..];
            // A doubled brace stands for itself.
            if let Some((name, after)) = rest[1..]
                .split_once('}')
                .filter(|_| rest.starts_with('{') && !rest.starts_with("{{"))
            {
                let plain = name.trim_start_matches('*');
                path += &format!("{{{plain}}}");
                parameters.push((plain.to_owned(), plain != name));
                rest = after;
            } else {
                path += if rest.starts_with('{') { "%7B" } else { "%7D" };
                rest = rest.get(2..).unwrap_or_default();
            }
        }
        path += rest;
        Self { path, parameters }
    }
}

pub(super) fn parameters(
    schemas: &mut Schemas<'_>,
    template: &Template,
    inputs: &[Input],
) -> Vec<Value> {
    let of = |source| inputs.iter().filter(move |input| input.source == source);
    let mut parameters = Vec::new();
    for (place, (name, is_rest)) in template.parameters.iter().enumerate() {
        let typed = of(Source::Path).find_map(|input| path_schema(schemas, template, input, place));
        let schema = typed.unwrap_or_else(|| json!({ "type": "string" }));
        let mut parameter = parameter(name, "path", schema, true);
        if *is_rest {
            add_description(
                &mut parameter,
                "The rest of the path, which may hold slashes.",
            );
        }
        parameters.push(parameter);
    }
    for new in of(Source::Query).flat_map(|input| query(schemas, input)) {
        // Two extractors may read one parameter, which then has to suit both.
        match parameters
            .iter_mut()
            .find(|old| old["in"] == new["in"] && old["name"] == new["name"])
        {
            Some(old) => {
                if old["schema"] != new["schema"] {
                    old["schema"] = json!({ "allOf": [old["schema"], new["schema"]] });
                }
                old["required"] = (old["required"] == true || new["required"] == true).into();
            }
            None => parameters.push(new),
        }
    }
    parameters
}

fn path_schema(
    schemas: &mut Schemas<'_>,
    template: &Template,
    input: &Input,
    place: usize,
) -> Option<Value> {
    match schemas.unwrapped(&input.shape, input.rules()) {
        (Shape::Tuple(members), rules) => Some(schemas.member(members.get(place)?, rules)),
        (Shape::Array(element, _) | Shape::List(element), rules) => match &**element {
            Shape::Tuple(pair) => Some(schemas.member(pair.get(1)?, rules)),
            element => Some(schemas.schema(element, &for_elements(rules))),
        },
        (Shape::Struct(_) | Shape::Map(..), _) => {
            let (object, name) = (
                schemas.pairs(&input.shape, input.rules()),
                &template.parameters[place].0,
            );
            let own = object
                .properties
                .iter()
                .find(|property| property.names.contains(name));
            own.map(|property| &property.schema)
                .or(object.rest())
                .cloned()
        }
        (Shape::Unknown | Shape::Unit, _) => None,
        _ => (template.parameters.len() == 1).then(|| schemas.schema(&input.shape, input.rules())),
    }
}

fn query(schemas: &mut Schemas<'_>, input: &Input) -> Vec<Value> {
    let mut object = schemas.pairs(&input.shape, input.rules());
    let mut parameters = Vec::new();
    for property in std::mem::take(&mut object.properties) {
        let is_required = property.is_required && property.names.len() == 1 && !input.is_optional;
        let each = property.names.iter();
        parameters.extend(
            each.map(|name| parameter(name, "query", property.schema.clone(), is_required)),
        );
    }
    // The members of an exploded object are parameters of their own, and its name is never sent.
    if !object.has_only_properties() {
        let mut rest = parameter("*", "query", object.into_schema(), false);
        (rest["style"], rest["explode"]) = ("form".into(), true.into());
        parameters.push(rest);
    }
    parameters
}

fn parameter(name: &str, place: &str, mut schema: Value, is_required: bool) -> Value {
    let description = schema
        .as_object_mut()
        .and_then(|own| own.remove("description"));
    without_nulls(json!({
        "name": name,
        "in": place,
        "description": description,
        "required": is_required,
        "schema": schema,
    }))
}

pub(super) fn body(schemas: &mut Schemas<'_>, inputs: &[Input]) -> Option<Value> {
    inputs.iter().find_map(|input| {
        let (shape, rules) = (&input.shape, input.rules());
        let content = match input.source {
            Source::Path | Source::Query | Source::Principal => return None,
            Source::Json => json!({ JSON: { "schema": schemas.schema(shape, rules) } }),
            Source::Form => {
                json!({ FORM: { "schema": schemas.pairs(shape, rules).into_schema() } })
            }
            Source::Multipart => {
                json!({ "multipart/form-data": { "schema": { "type": "object" } } })
            }
            Source::Raw => json!({ ANY_MEDIA: {} }),
        };
        Some(json!({ "required": !input.is_optional, "content": content }))
    })
}
