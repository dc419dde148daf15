//! `spice modules`, and labels in diagrams.

use std::path::Path;

use expect_test::expect;
use serde_json::{Value, json};
use spicekit_cli::diagram;

use crate::project::Project;

/// Writes a package that depends on Spicekit, without its features, so that little is compiled.
pub(crate) fn write_package(project: &Project, folder: &str, name: &str, rest: &str) {
    let spicekit = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("spicekit");
    let manifest = format!(
        "[package]\nname = {name:?}\nversion = \"0.1.0\"\nedition = \"2024\"\n\n\
         [dependencies]\nspicekit = {{ path = {spicekit:?} }}\n{rest}"
    );
    project.write(format!("{folder}/Cargo.toml"), &manifest);
    project.write("Cargo.lock", include_str!("../../../../Cargo.lock"));
}

const SHOP: &str = r#"pub mod orders {
    //! Takes orders.
    //!
    //! And keeps them.
    spicekit::module! {
        allowed_dependencies = [crate::payments, crate::payments::spi, crate::audit, ledger]
    }
    pub use crate::payments::Receipt;
    mod checkout {
        pub use crate::payments::{Receipt, spi::Processor};
    }
}
pub mod payments {
    spicekit::module! { allowed_dependencies = [ledger] }
    pub struct Receipt(pub ledger::Entry);
    pub mod spi {
        spicekit::named_interface!("spi");
        pub trait Processor {}
    }
}
pub mod audit {
    spicekit::module! {}
}
pub mod reports {
    spicekit::module! { allowed_dependencies = [crate::orders] }
    pub use crate::orders::Receipt;
}
pub mod loose {}
"#;

fn shop() -> Project {
    let project = Project::vacant("shop");
    let rest = "ledger = { path = \"ledger\" }\n\n[workspace]\n";
    write_package(&project, ".", "shop", rest);
    project.write("src/lib.rs", SHOP);
    write_package(&project, "ledger", "ledger", "");
    project.write(
        "ledger/src/lib.rs",
        "spicekit::module! {}\npub struct Entry;\n",
    );
    project
}

fn json_of(project: &Project, arguments: &str) -> Value {
    let output = project.spice(arguments).output().unwrap();
    assert!(output.status.success(), "{}", project.transcript(&output));
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn the_graph_is_shown_as_text_and_as_diagrams() {
    let project = shop();
    expect![[""]].assert_eq(&project.session(&[
        "modules",
        "modules --format mermaid",
        "modules --format plantuml",
    ]));
}

#[test]
fn a_focus_keeps_only_what_is_really_used() {
    let project = shop();
    expect![[""]].assert_eq(&project.session(&[
        "modules --focus shop::orders",
        "modules --focus shop::orders --format mermaid",
        "modules --focus shop::payments --format plantuml",
    ]));
    let report = json_of(&project, "modules --focus shop::orders --format json");
    assert_eq!(report["focus"], "shop::orders");
    assert_eq!(
        report["order"],
        json!(["ledger", "shop::payments", "shop::orders"])
    );
    assert_eq!(report["unassigned"], json!([]));
}

/// Shortens each location to its line.
fn with_lines(value: &mut Value) {
    match value {
        Value::Object(fields) if fields.contains_key("uri") => {
            *value = fields["range"]["start"]["line"].clone();
        }
        Value::Object(fields) => fields.values_mut().for_each(with_lines),
        Value::Array(items) => items.iter_mut().for_each(with_lines),
        _ => {}
    }
}

#[test]
fn json_holds_every_edge_and_a_library_that_two_packages_reach_once() {
    let project = shop();
    let mut report = json_of(&project, "modules --format json");
    assert_eq!(
        report,
        json_of(&project, "modules --format json --workspace")
    );
    with_lines(&mut report);
    let api = |module, interface: Option<&str>| json!({"module": module, "interface": interface});
    let edge = |from, to, line| json!({"from": from, "to": to, "location": line});
    let (orders, checkout) = ("shop::orders", "shop::orders::checkout");
    let expected = json!({
        "id": orders,
        "package": "shop",
        "binary": null,
        "location": 5,
        "docs": "Takes orders.\n\nAnd keeps them.",
        "members": [orders, checkout],
        "default_api": orders,
        "named_interfaces": [],
        "allowed_dependencies": [
            api("ledger", None),
            api("shop::audit", None),
            api("shop::payments", None),
            api("shop::payments", Some("spi")),
        ],
        "observed_dependencies": [
            {
                "module": "shop::payments",
                "interface": null,
                "edges": [edge(orders, "shop::payments", 8), edge(checkout, "shop::payments", 10)],
            },
            {
                "module": "shop::payments",
                "interface": "spi",
                "edges": [edge(checkout, "shop::payments::spi", 10)],
            },
        ],
    });
    assert_eq!(report["modules"][2], expected);
    assert_eq!(
        report["modules"][3]["named_interfaces"],
        json!([{"name": "spi", "path": "shop::payments::spi", "location": 17}])
    );
    report.as_object_mut().unwrap().remove("modules");
    let rest =
        json!({"schema": "spice.modules/v1", "cycles": [], "unassigned": ["shop", "shop::loose"]});
    assert_eq!(report, rest);
}

#[test]
fn a_wrong_path_gets_a_hint() {
    expect![[""]].assert_eq(&shop().session(&[
        "modules --focus orders",
        "modules --focus crate::orders",
        "modules --focus shop::ordres",
        "modules --focus shop::payments::spi",
        "modules --focus nothing",
    ]));
}

#[test]
fn a_broken_boundary_blocks_every_format_and_the_tests() {
    let project = shop();
    project.replace("src/lib.rs", "[crate::orders]", "[]");
    let formats = ["text", "json", "mermaid", "plantuml"];
    let commands = formats.map(|format| format!("modules --format {format}"));
    let commands = commands.iter().map(String::as_str);
    for command in commands.chain(["test", "test --module ledger"]) {
        let output = project.spice(command).output().unwrap();
        let transcript = project.transcript(&output);
        assert!(
            transcript.starts_with("error[spice.modules.undeclared]"),
            "{transcript}"
        );
        assert_eq!(output.status.code(), Some(1));
    }
    assert!(!project.directory.join("target/debug").exists());
}

#[test]
fn a_package_without_modules_is_told_how_to_declare_one() {
    let project = Project::vacant("plain");
    write_package(&project, ".", "plain", "");
    project.write("src/lib.rs", "");
    expect![[""]].assert_eq(&project.session(&["modules", "test --module plain"]));
}

#[test]
fn labels_hold_no_markup() {
    let texts = [
        "shop::order_lines::größe",
        "shop::__bold__::r#type",
        "\"]; <b>&amp;\\n\n%date()",
        "direction TB",
        "",
    ];
    let labels = [diagram::mermaid, diagram::plantuml, diagram::dot]
        .map(|escape| texts.map(|text| format!("[{}]\n", escape(text))).concat());
    expect![[""]].assert_eq(&labels.join("\n"));
}
