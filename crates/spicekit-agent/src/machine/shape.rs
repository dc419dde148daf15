//! Checks an answer against its recorded schema, for a driver that does not have the Rust type.
//!
//! It knows the keywords that give a derived schema its structure. Any other, such as `pattern` or
//! `format`, passes.

use serde_json::Value;

use crate::RunState;

/// Ends a schema that refers to itself without going deeper into the answer.
const MAX_DEPTH: usize = 256;

impl RunState {
    /// Says why this is no answer of the shape that the run wants, if it wants one.
    pub fn check_answer(&self, text: &str) -> Result<(), String> {
        let Some(output) = &self.header.output else {
            return Ok(());
        };
        let value = serde_json::from_str(text).map_err(|error| error.to_string())?;
        check(&output.schema, &output.schema, &value, "$", 0)
    }
}

fn check(
    root: &Value,
    schema: &Value,
    value: &Value,
    path: &str,
    depth: usize,
) -> Result<(), String> {
    let require = |holds: bool, what: &str| match holds {
        true => Ok(()),
        false => Err(format!("`{path}` {what}")),
    };
    require(
        *schema != Value::Bool(false) && depth < MAX_DEPTH,
        "is not allowed",
    )?;
    let inner =
        |schema: &Value, value: &Value, path: &str| check(root, schema, value, path, depth + 1);
    let list = |keyword: &str| schema[keyword].as_array().map_or(&[][..], Vec::as_slice);

    let referred = schema["$ref"]
        .as_str()
        .and_then(|it| root.pointer(it.strip_prefix('#')?));
    for part in list("allOf").iter().chain(referred) {
        inner(part, value, path)?;
    }
    for forms in [list("anyOf"), list("oneOf")] {
        let fits = forms.iter().any(|form| inner(form, value, path).is_ok());
        require(fits || forms.is_empty(), "has none of the allowed forms")?;
    }
    require(has_type(value, &schema["type"]), "has the wrong type")?;
    let is_listed = list("enum").is_empty() || list("enum").contains(value);
    let is_constant = schema.get("const").is_none_or(|it| it == value);
    require(is_listed && is_constant, "is none of the allowed values")?;
    let is_within = |size: f64, least: &str, most: &str| {
        schema[least].as_f64().is_none_or(|it| size >= it)
            && schema[most].as_f64().is_none_or(|it| size <= it)
    };
    match value {
        Value::Number(number) => {
            let fits = number
                .as_f64()
                .is_none_or(|it| is_within(it, "minimum", "maximum"));
            require(fits, "is out of range")
        }
        Value::Array(items) => {
            require(
                is_within(items.len() as f64, "minItems", "maxItems"),
                "has the wrong length",
            )?;
            items.iter().enumerate().try_for_each(|(index, item)| {
                let schema = list("prefixItems").get(index).unwrap_or(&schema["items"]);
                inner(schema, item, &format!("{path}[{index}]"))
            })
        }
        Value::Object(fields) => {
            for name in list("required").iter().filter_map(Value::as_str) {
                require(fields.contains_key(name), &format!("lacks `{name}`"))?;
            }
            fields.iter().try_for_each(|(name, field)| {
                let other = match schema.get("patternProperties") {
                    Some(_) => &Value::Null,
                    None => &schema["additionalProperties"],
                };
                inner(
                    schema["properties"].get(name).unwrap_or(other),
                    field,
                    &format!("{path}.{name}"),
                )
            })
        }
        _ => Ok(()),
    }
}

fn has_type(value: &Value, wanted: &Value) -> bool {
    match (wanted, wanted.as_str()) {
        (Value::Array(any), _) => any.iter().any(|wanted| has_type(value, wanted)),
        (_, Some("null")) => value.is_null(),
        (_, Some("boolean")) => value.is_boolean(),
        (_, Some("integer")) => value.is_i64() || value.is_u64(),
        (_, Some("number")) => value.is_number(),
        (_, Some("string")) => value.is_string(),
        (_, Some("array")) => value.is_array(),
        (_, Some("object")) => value.is_object(),
        _ => true,
    }
}
