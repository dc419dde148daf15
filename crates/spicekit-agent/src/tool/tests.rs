use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Capability::*;
use super::Effect::{Mutating, ReadOnly};
use super::ReplaySafety::{Idempotent, Safe, Unsafe};
use super::*;

const ALL: [Capability; 8] = [
    SecretsRead,
    ProcessExecute,
    NetworkRead,
    NetworkAccess,
    FilesystemWrite,
    FilesystemRead,
    EnvironmentWrite,
    EnvironmentRead,
];

fn define(
    effect: Effect,
    replay: ReplaySafety,
    capabilities: &[Capability],
) -> Result<ToolDefinition, DefinitionError> {
    ToolDefinition::new(
        "work",
        "Works.",
        json!({}),
        effect,
        replay,
        capabilities.to_vec(),
    )
}

fn reader(name: &str, description: &str, schema: Value) -> Result<ToolDefinition, DefinitionError> {
    ToolDefinition::new(name, description, schema, ReadOnly, Safe, [])
}

#[test]
fn effect_replay_and_capabilities_must_agree() {
    let accepted =
        |effect| [Safe, Idempotent, Unsafe].map(|replay| define(effect, replay, &[]).is_ok());
    assert_eq!(accepted(ReadOnly), [true, false, false]);
    assert_eq!(accepted(Mutating), [false, true, true]);
    for capability in ALL {
        let only_reads = capability.as_str().ends_with(".read");
        assert_eq!(define(ReadOnly, Safe, &[capability]).is_ok(), only_reads);
        assert_eq!(json!(capability), capability.as_str());
    }
}

#[test]
fn a_definition_needs_a_callable_name_a_description_and_an_object() {
    assert!(reader(&"a".repeat(64), "Reads.", json!({})).is_ok());
    for name in ["", "two words", "a.b", "é", &"a".repeat(65)] {
        assert!(reader(name, "Reads.", json!({})).is_err(), "{name}");
    }
    assert!(reader("read", " \n", json!({})).is_err());
    for schema in [json!(true), plain_schema::<String>(), plain_schema::<()>()] {
        assert!(reader("read", "Reads.", schema).is_err());
    }
}

#[test]
fn capabilities_are_a_set_in_lexical_order() {
    let repeated = define(Mutating, Unsafe, &ALL.repeat(2)).unwrap();
    let mut sorted = ALL;
    sorted.sort_by_key(|capability| capability.as_str());
    assert_eq!(repeated.capabilities(), sorted);
    assert_eq!(
        repeated.fingerprint(),
        define(Mutating, Unsafe, &sorted).unwrap().fingerprint()
    );
}

#[test]
fn a_fingerprint_covers_every_part() {
    let definitions = [
        define(ReadOnly, Safe, &[]),
        define(ReadOnly, Safe, &[NetworkRead]),
        define(Mutating, Idempotent, &[]),
        define(Mutating, Unsafe, &[]),
        reader("other", "Works.", json!({})),
        reader("work", "Other.", json!({})),
        reader("work", "Works.", json!({"required": ["path"]})),
    ];
    let fingerprints = definitions.map(|definition| definition.unwrap().fingerprint());
    assert_eq!(std::collections::BTreeSet::from(fingerprints).len(), 7);
    // Stored approvals and plans depend on this staying the same.
    assert_eq!(
        fingerprints[0].to_string(),
        "d25fd72a32885d64b82780ce28c4098d8d82d20f6e12c100690d1e50d10457e3"
    );
}

#[test]
fn a_stored_definition_is_checked_when_it_is_read() {
    let definition = define(Mutating, Unsafe, &[ProcessExecute]).unwrap();
    let mut stored = json!(definition);
    assert_eq!(ToolDefinition::deserialize(&stored).unwrap(), definition);
    stored["effect"] = "read_only".into();
    assert!(ToolDefinition::deserialize(&stored).is_err());
}

#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Speed {
    /// By tomorrow.
    Fast,
    Slow,
}

#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
struct Line {
    count: u32,
}

#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
struct Order {
    /// What to send.
    lines: Vec<Line>,
    note: Option<String>,
    speed: Option<Speed>,
}

#[test]
fn a_schema_is_plain_and_self_contained() {
    let line = json!({
        "type": "object",
        "properties": {"count": {"type": "integer", "minimum": 0}},
        "required": ["count"],
    });
    assert_eq!(
        plain_schema::<Order>(),
        json!({
            "type": "object",
            "properties": {
                "lines": {"type": "array", "description": "What to send.", "items": line},
                "note": {"type": "string"},
                "speed": {"type": "string", "enum": ["slow", "fast"], "description": "\"fast\": By tomorrow."},
            },
            "required": ["lines"],
        })
    );
    assert_eq!(
        plain_schema::<NoArguments>(),
        json!({"type": "object", "properties": {}})
    );
}

#[test]
fn arguments_that_do_not_fit_are_a_problem_that_names_the_field() {
    let deep = format!(r#"{{"lines": [], "note": {}"#, "[".repeat(10_000));
    for (arguments, expected) in [
        (
            r#"{"lines": [{"count": "two"}]}"#,
            "the arguments do not fit the tool's schema at `lines[0].count`: invalid type",
        ),
        (
            r#"{"lines": [], "speed": "warp"}"#,
            "the arguments do not fit the tool's schema at `speed`: unknown variant",
        ),
        (
            r#"{"lines": [], "lines": []}"#,
            "the arguments do not fit the tool's schema: duplicate field `lines`",
        ),
        (
            "",
            "the arguments do not fit the tool's schema: missing field `lines`",
        ),
        (
            &deep,
            "the arguments do not fit the tool's schema at `note`",
        ),
        (
            r#"{"note": "cut"#,
            "the arguments are not valid JSON at `note`: EOF",
        ),
        (
            r#"{"lines": []} {}"#,
            "the arguments are not valid JSON: trailing characters",
        ),
        ("[[], null, null]", "the arguments must be a JSON object"),
    ] {
        let problem = parse_arguments::<Order>(&ToolCall::new("1", "work", arguments)).unwrap_err();
        assert!(
            problem.is_problem() && problem.content().starts_with(expected),
            "{problem:?}"
        );
    }
}

#[test]
fn a_context_gives_the_caller_by_type_and_bounds_a_message() {
    let call = ToolCall::new("1", "work", "swordfish");
    let context = ToolContext::new(&call, Caller::new("ann".into(), 7_u32));
    assert_eq!(context.caller::<u32>().unwrap(), &7);
    assert_eq!(
        context.caller::<u8>().unwrap_err().to_string(),
        "the run's context is not a `u8`"
    );
    assert_eq!(context.failure("€".repeat(1000)).message().len(), 1023);
    assert!(!format!("{context:?}").contains("swordfish"));
}
