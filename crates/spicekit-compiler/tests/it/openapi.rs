//! Compares the OpenAPI document of each fixture of `tests/openapi` with the snapshot beside it.

use std::path::Path;

use expect_test::expect_file;
use serde_json::Value;
use spicekit_compiler::{Request, manifest, plan::Plan};

use crate::{
    harness::{findings::headlines, project::Project},
    ui,
};

const PATH: &str = "artifacts/openapi.json";

fn plan(project: &Project) -> Plan {
    project.analyze().applications.remove(0).plan.unwrap()
}

fn document(plan: &Plan) -> Option<&str> {
    let file = plan.files.iter().find(|file| file.path == PATH)?;
    Some(&file.content)
}

/// JSON in which a part that is short has one line.
fn compact(value: &Value, indent: &str) -> String {
    let (line, deeper) = (value.to_string(), format!("{indent}  "));
    let (brackets, lines): (_, Vec<_>) = match value {
        _ if line.len() <= 130 => return line,
        Value::Array(elements) => {
            let lines = elements.iter().map(|element| compact(element, &deeper));
            (['[', ']'], lines.collect())
        }
        Value::Object(members) => {
            let lines = members.iter().map(|(name, member)| {
                format!("{}: {}", Value::from(&**name), compact(member, &deeper))
            });
            (['{', '}'], lines.collect())
        }
        _ => return line,
    };
    let lines = lines.join(&format!(",\n{deeper}"));
    format!("{}\n{deeper}{lines}\n{indent}{}", brackets[0], brackets[1])
}

fn check(name: &str, warnings: &[&str]) {
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/openapi/{name}.txt"));
    let mut analysis = ui::load(&fixture).analyze();
    assert_eq!(headlines(&analysis), warnings);
    let plan = analysis.applications.remove(0).plan.unwrap();
    let mut value: Value = serde_json::from_str(document(&plan).unwrap()).unwrap();
    value.sort_all_objects();
    expect_file![fixture.with_extension("json")].assert_eq(&(compact(&value, "") + "\n"));
}

#[test]
fn operations_follow_their_signatures() {
    check("operations", &[]);
}

#[test]
fn schemas_follow_serde() {
    check("serde", &[]);
}

#[test]
fn schemas_follow_the_rules_that_are_checked() {
    check("validation", &[]);
}

#[test]
fn annotations_and_well_known_types_need_no_derive() {
    check(
        "described",
        &["spice.openapi.undescribed: the OpenAPI document cannot describe `Mystery`"],
    );
}

fn shop(source: &str) -> Project {
    Project::new(&format!(
        "--- src/pets.rs\nuse spicekit::prelude::*;\n{source}\n"
    ))
}

#[test]
fn the_manifest_owns_the_document() {
    let plan = plan(&shop("#[get(\"/\")] pub async fn home() {}"));
    let files = plan.files.iter();
    let written = files.map(|file| (&file.path, manifest::digest(&file.content)));
    let owned = plan.manifest.files.iter();
    let owned = Vec::from_iter(owned.map(|file| (&file.path, file.sha256.clone())));
    assert_eq!(Vec::from_iter(written), owned);
    assert!(owned.is_sorted() && document(&plan).is_some());
}

#[test]
fn an_application_without_routes_has_no_document() {
    assert_eq!(document(&plan(&shop("#[service] pub struct Vet;"))), None);
}

#[test]
fn verifying_gives_the_warnings_of_generating() {
    for fixture in [
        "ui/openapi/what_the_source_does_not_show_gets_a_warning.txt",
        "openapi/described.txt",
        "openapi/serde.txt",
    ] {
        let project = ui::load(
            &Path::new(env!("CARGO_MANIFEST_DIR"))
                .join("tests")
                .join(fixture),
        );
        let verified = project.answer(&project.fixture.selections[0], &Request::default());
        assert_eq!(verified.unwrap().diagnostics, project.analyze().diagnostics);
    }
}

#[test]
fn a_long_chain_of_types_is_described_to_its_end() {
    let links = (0..2000).map(|n| format!("#[derive(Serialize)] pub struct T{n}(T{});\n", n + 1));
    let plan = plan(&shop(&format!(
        "{}pub type T2000 = bool;\n#[get(\"/\")] pub async fn first() -> Json<T0> {{}}",
        String::from_iter(links)
    )));
    let value: Value = serde_json::from_str(document(&plan).unwrap()).unwrap();
    assert_eq!(
        value["components"]["schemas"]["T1999"],
        serde_json::json!({ "type": "boolean" })
    );
}
