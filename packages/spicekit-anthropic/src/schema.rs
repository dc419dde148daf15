//! Rewrites a JSON Schema into the subset that structured outputs enforce.
//!
//! References are inlined, `oneOf` becomes `anyOf`, and objects are closed. A constraint that the
//! API refuses moves into the description, where the model still reads it. A map, a tuple, a value of
//! any type or a recursive type has no faithful form in the subset.

use serde_json::{Map, Value};

const FORMATS: &[&str] = &[
    "date",
    "date-time",
    "duration",
    "email",
    "hostname",
    "ipv4",
    "ipv6",
    "time",
    "uri",
    "uuid",
];

/// The API refuses a schema with more properties than these, at all depths together.
const MOST_OPTIONAL: usize = 24;
const MOST_UNIONS: usize = 16;

/// The schema in the subset, if it has a form there.
pub(crate) fn enforceable(root: &Value) -> Option<Value> {
    let schema = Value::Object(rewrite(root, root, &[])?);
    let (mut optional, mut unions) = (0, 0);
    let mut pending = vec![&schema];
    while let Some(part) = pending.pop() {
        let required = part["required"].as_array().map_or(&[][..], Vec::as_slice);
        for (name, property) in part["properties"].as_object().into_iter().flatten() {
            optional += usize::from(required.iter().all(|other| other != name));
            unions += usize::from(property["type"].is_array() || property["anyOf"].is_array());
            pending.push(property);
        }
        pending.extend(part["anyOf"].as_array().into_iter().flatten());
        pending.extend(part.get("items"));
    }
    (optional <= MOST_OPTIONAL && unions <= MOST_UNIONS).then_some(schema)
}

/// `open` holds the references that are being inlined.
fn rewrite(schema: &Value, root: &Value, open: &[&str]) -> Option<Map<String, Value>> {
    let mut rewritten = match schema["$ref"].as_str() {
        Some(target) if open.contains(&target) => return None,
        Some(target) => {
            let definition = root.pointer(target.strip_prefix('#')?)?;
            rewrite(definition, root, &[open, &[target]].concat())?
        }
        None => Map::new(),
    };
    let inner = |schema| rewrite(schema, root, open).map(Value::Object);
    let mut constraints = Vec::new();
    for (keyword, value) in schema.as_object()? {
        let (keyword, value) = match keyword.as_str() {
            "$ref" | "$defs" | "definitions" | "$schema" | "$id" => continue,
            "additionalProperties" if value == false => continue,
            "additionalProperties" | "patternProperties" | "prefixItems" | "allOf" | "not" => {
                return None;
            }
            // These would have to be merged with the referenced schema's.
            "properties" | "required" if rewritten.contains_key(keyword) => return None,
            "properties" => {
                let properties = value.as_object()?.iter();
                let properties = properties.map(|(name, schema)| Some((name, inner(schema)?)));
                ("properties", properties.collect::<Option<Value>>()?)
            }
            "anyOf" | "oneOf" => {
                let choices = value.as_array()?.iter().map(inner);
                ("anyOf", choices.collect::<Option<Value>>()?)
            }
            "items" => ("items", inner(value)?),
            "format" if FORMATS.iter().any(|format| value == format) => ("format", value.clone()),
            kept @ ("type" | "enum" | "const" | "required" | "title" | "description") => {
                (kept, value.clone())
            }
            _ => {
                constraints.push(format!("{keyword}: {value}"));
                continue;
            }
        };
        rewritten.insert(keyword.into(), value);
    }

    let has = |keyword| rewritten.contains_key(keyword);
    let is_typed = has("type") || has("enum") || has("const");
    if is_typed == has("anyOf") {
        return None;
    }
    let types = &schema["type"];
    if types == "object"
        || types
            .as_array()
            .is_some_and(|all| all.contains(&"object".into()))
    {
        rewritten.insert("additionalProperties".into(), false.into());
    }
    if !constraints.is_empty() {
        let description = rewritten.get("description").and_then(Value::as_str);
        let description = format!("{} ({})", description.unwrap_or(""), constraints.join(", "));
        rewritten.insert("description".into(), description.trim_start().into());
    }
    Some(rewritten)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn too_many_optional_properties_or_unions_have_no_form() {
        let is_enforceable = |count: usize, types: Value| {
            let properties = (0..count).map(|at| (format!("p{at}"), json!({ "type": types })));
            let item = json!({ "type": "object", "properties": properties.collect::<Value>() });
            enforceable(&json!({ "type": "array", "items": item })).is_some()
        };
        let plain = [24, 25].map(|count| is_enforceable(count, json!("string")));
        let nullable = [16, 17].map(|count| is_enforceable(count, json!(["string", "null"])));
        assert_eq!([plain, nullable], [[true, false]; 2]);
    }
}
