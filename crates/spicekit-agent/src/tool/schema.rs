//! JSON schemas in the plain form that small models follow best.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::{Map, Value, json};

/// The schema of `T`, with nested types written in place. Only a recursive type needs a `$ref`.
///
/// It has no titles or number formats, an optional field is merely not required, and an enum
/// without data is a list of strings.
pub fn plain_schema<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft2020_12().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    let generator = settings
        .with_transform(RecursiveTransform(drop_null_from_optional_fields))
        .with_transform(RecursiveTransform(simplify))
        .into_generator();
    generator.into_root_schema_for::<T>().to_value()
}

fn simplify(schema: &mut Schema) {
    let Some(schema) = schema.as_object_mut() else {
        return;
    };
    schema.remove("title");
    match schema.get("type").and_then(Value::as_str) {
        Some("integer" | "number") => drop(schema.remove("format")),
        Some("object") if !schema.contains_key("oneOf") && !schema.contains_key("anyOf") => {
            schema.entry("properties").or_insert(json!({}));
        }
        _ => {}
    }
    list_documented_variants(schema);
}

fn drop_null_from_optional_fields(schema: &mut Schema) {
    let required = schema.get("required").and_then(Value::as_array);
    let required = required.cloned().unwrap_or_default();
    let Some(Value::Object(fields)) = schema.get_mut("properties") else {
        return;
    };
    for (name, field) in fields {
        if let Value::Object(field) = field
            && !required.iter().any(|each| each == name)
        {
            drop_null(field);
        }
    }
}

fn drop_null(field: &mut Map<String, Value>) {
    if let Some(Value::Array(types)) = field.get("type")
        && let [only, null] = types.as_slice()
        && null == "null"
    {
        field.insert("type".into(), only.clone());
    }
    if let Some(Value::Array(values)) = field.get_mut("enum") {
        values.retain(|value| !value.is_null());
    }
    if let Some(Value::Array(choices)) = field.get("anyOf")
        && let [Value::Object(only), null] = choices.as_slice()
        && null["type"] == "null"
    {
        let only = only.clone();
        field.remove("anyOf");
        for (key, value) in only {
            field.entry(key).or_insert(value);
        }
    }
    if field.get("default").is_some_and(Value::is_null) {
        field.remove("default");
    }
}

/// Turns a choice among fixed strings into one `enum`, and moves their notes to its description.
fn list_documented_variants(schema: &mut Map<String, Value>) {
    let Some(Value::Array(variants)) = schema.get("oneOf") else {
        return;
    };
    let mut values = Vec::new();
    let description = schema.get("description").and_then(Value::as_str);
    let mut lines = Vec::from_iter(description.map(String::from));
    for variant in variants {
        match (&variant["const"], &variant["enum"]) {
            (value @ Value::String(_), _) => {
                values.push(value.clone());
                let note = variant["description"].as_str();
                lines.extend(note.map(|note| format!("{value}: {note}")));
            }
            (_, Value::Array(several)) if variant["type"] == "string" => {
                values.extend_from_slice(several);
            }
            _ => return,
        }
    }
    schema.remove("oneOf");
    schema.insert("type".into(), "string".into());
    schema.insert("enum".into(), values.into());
    if !lines.is_empty() {
        schema.insert("description".into(), lines.join("\n").into());
    }
}
