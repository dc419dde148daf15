//! Prints a [`Definition`] as the constant that rebuilds it.

use std::collections::BTreeMap;

use crate::{Definition, Digest, FormValues, Installation, Value};

/// The Rust expression of a definition's [`StackLiteral`](super::StackLiteral), for a place where
/// this module is in scope as `wiring`. Its lines after the first are indented from column zero.
pub fn source(definition: &Definition) -> String {
    let installations = definition.installations.iter().map(installation);
    structure(
        "StackLiteral",
        vec![
            format!("id: {:?},", definition.id),
            format!("owner: {:?},", definition.owner),
            format!("digest: {},", digest(definition.digest)),
            format!("installations: {},", slice(installations)),
        ],
    )
}

fn installation(installation: &Installation) -> String {
    let texts = |texts: &[String]| slice(texts.iter().map(|text| format!("{text:?}")));
    let contracts = installation
        .contracts
        .iter()
        .map(|contract| format!("{contract:?}"));
    let fields = [
        ("id", format!("{:?}", installation.id)),
        ("version", format!("{:?}", installation.version)),
        ("legacy", installation.legacy.to_string()),
        ("package_digest", digest(installation.package_digest)),
        ("digest", digest(installation.digest)),
        ("depends_on", texts(&installation.depends_on)),
        ("contracts", slice(contracts)),
        ("services", texts(&installation.services)),
        ("operations", texts(&installation.operations)),
        ("actions", texts(&installation.actions)),
        ("resources", texts(&installation.resources)),
        ("agent_extensions", texts(&installation.agent_extensions)),
        ("metadata", members(&installation.metadata)),
        ("forms", slice(installation.forms.iter().map(form))),
        ("compiled", members(&installation.compiled)),
    ];
    let given = fields
        .into_iter()
        .filter(|(_, value)| value != "&[]" && value != "false");
    let lines = given.map(|(name, value)| format!("{name}: {value},"));
    structure("InstallationLiteral", lines.collect())
}

fn form(values: &FormValues) -> String {
    structure(
        "FormLiteral",
        vec![
            format!("form: {:?},", values.form),
            format!("name: {:?},", values.name),
            format!("arguments: {},", members(&values.arguments)),
        ],
    )
}

fn members(members: &BTreeMap<String, Value>) -> String {
    slice(
        members
            .iter()
            .map(|(name, value)| format!("({name:?}, {})", literal(value))),
    )
}

fn literal(value: &Value) -> String {
    let variant = match value {
        Value::Null => "Null".into(),
        Value::Flag(flag) => format!("Flag({flag})"),
        Value::Integer(number) => format!("Integer({number})"),
        Value::Text(text) => format!("Text({text:?})"),
        Value::List(elements) => format!("List({})", slice(elements.iter().map(literal))),
        Value::Map(map) => format!("Map({})", members(map)),
    };
    format!("wiring::Literal::{variant}")
}

fn digest(digest: Digest) -> String {
    format!("wiring::Digest::literal(\n    \"{digest}\",\n)")
}

fn structure(name: &str, mut fields: Vec<String>) -> String {
    fields.push(format!("..wiring::{name}::DEFAULT"));
    format!("wiring::{name} {{\n{}}}", indented(fields))
}

/// On one line if that is short, around a lone struct, and otherwise an element a line.
fn slice(elements: impl Iterator<Item = String>) -> String {
    let elements: Vec<_> = elements.collect();
    let line = elements.join(", ");
    let is_lone_struct = elements.len() == 1 && line.ends_with('}');
    if is_lone_struct || (line.len() <= 60 && !line.contains('\n')) {
        return format!("&[{line}]");
    }
    format!(
        "&[\n{}]",
        indented(elements.into_iter().map(|element| element + ","))
    )
}

fn indented(entries: impl IntoIterator<Item = String>) -> String {
    let indent = |entry: String| format!("    {}\n", entry.replace('\n', "\n    "));
    entries.into_iter().map(indent).collect()
}
