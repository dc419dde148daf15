//! Schemas as words, for where a server would refuse or ignore them.

use serde_json::{Value, json};
use spicekit::agent::{ModelRequest, ToolDefinition};

/// The request's instructions, with the answer's schema unless the server `is_told` otherwise.
pub fn instructions(request: &ModelRequest<'_>, is_told: bool) -> String {
    let own = request.instructions.unwrap_or_default();
    match request.output.filter(|_| !is_told) {
        Some(output) => format!(
            "{own}\n\nYour final answer is bare JSON that fits this JSON Schema:\n{}",
            output.schema
        ),
        None => own.to_owned(),
    }
}

/// A tool's schema without a choice at its root, such as an enum's. OpenAI and Anthropic refuse the
/// whole request for one, so it moves into the description.
pub fn without_root_choice(tool: &ToolDefinition) -> Value {
    let mut schema = json!(tool.schema());
    for keyword in ["allOf", "anyOf", "oneOf"] {
        let Some(members) = schema.as_object_mut() else {
            break;
        };
        if let Some(choices) = members.remove(keyword) {
            // The choices' own members would count as additional.
            members.remove("additionalProperties");
            members.remove("unevaluatedProperties");
            let before = schema["description"].as_str().unwrap_or_default();
            let description = format!("{before} ({keyword}: {choices})");
            schema["description"] = description.trim_start().into();
        }
    }
    schema
}

#[cfg(test)]
mod tests {
    use spicekit::agent::{Effect, ReplaySafety};

    use super::*;

    #[test]
    fn only_a_choice_at_the_root_becomes_words() {
        let properties = json!({ "size": { "oneOf": [{ "const": 1 }] } });
        let schema = json!({ "oneOf": [{ "required": ["size"] }], "properties": properties });
        let (effect, replay) = (Effect::ReadOnly, ReplaySafety::Safe);
        let tool = ToolDefinition::new("look", "Looks.", schema, effect, replay, []).unwrap();
        let expected = json!({
            "type": "object",
            "description": r#"(oneOf: [{"required":["size"]}])"#,
            "properties": properties,
        });
        assert_eq!(without_root_choice(&tool), expected);
    }
}
