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
    expect![[r#"
        $ spice modules
        > ledger
        >   declared      ledger/src/lib.rs:1
        >   owns          ledger
        > 
        > shop::audit
        >   declared      src/lib.rs:22
        >   owns          shop::audit
        > 
        > shop::orders
        >   about         Takes orders.
        >   declared      src/lib.rs:5
        >   owns          shop::orders
        >                 shop::orders::checkout
        >   uses          shop::payments (src/lib.rs:8 and 1 more)
        >                 shop::payments::spi (src/lib.rs:10)
        >   may also use  ledger
        >                 shop::audit
        > 
        > shop::payments
        >   declared      src/lib.rs:14
        >   owns          shop::payments
        >                 shop::payments::spi
        >   exposes       spi (shop::payments::spi)
        >   uses          ledger (src/lib.rs:15)
        > 
        > shop::reports
        >   declared      src/lib.rs:25
        >   owns          shop::reports
        >   uses          shop::orders (src/lib.rs:26)
        > 
        > In no module
        >   shop
        >   shop::loose
        [0]
        $ spice modules --format mermaid
        > flowchart LR
        >   m0["ledger"]
        >   m1["shop::audit"]
        >   m2["shop::orders"]
        >   m3["shop::payments"]
        >   m4["shop::reports"]
        >   m2 -->|"root API, spi"| m3
        >   m3 -->|"root API"| m0
        >   m4 -->|"root API"| m2
        [0]
        $ spice modules --format plantuml
        > @startuml
        > component "ledger" as m0
        > component "shop::audit" as m1
        > component "shop::orders" as m2
        > component "shop::payments" as m3
        > component "shop::reports" as m4
        > m2 --> m3 : root API, spi
        > m3 --> m0 : root API
        > m4 --> m2 : root API
        > @enduml
        [0]
    "#]]
    .assert_eq(&project.session(&[
        "modules",
        "modules --format mermaid",
        "modules --format plantuml",
    ]));
}

#[test]
fn a_focus_keeps_only_what_is_really_used() {
    let project = shop();
    expect![[r#"
        $ spice modules --focus shop::orders
        > ledger
        >   declared      ledger/src/lib.rs:1
        >   owns          ledger
        > 
        > shop::orders
        >   about         Takes orders.
        >   declared      src/lib.rs:5
        >   owns          shop::orders
        >                 shop::orders::checkout
        >   uses          shop::payments (src/lib.rs:8 and 1 more)
        >                 shop::payments::spi (src/lib.rs:10)
        > 
        > shop::payments
        >   declared      src/lib.rs:14
        >   owns          shop::payments
        >                 shop::payments::spi
        >   exposes       spi (shop::payments::spi)
        >   uses          ledger (src/lib.rs:15)
        > 
        > Dependencies first
        >   ledger
        >   shop::payments
        >   shop::orders
        [0]
        $ spice modules --focus shop::orders --format mermaid
        > flowchart LR
        >   m0["ledger"]
        >   m1["shop::orders"]
        >   m2["shop::payments"]
        >   m1 -->|"root API, spi"| m2
        >   m2 -->|"root API"| m0
        >   classDef focus fill:#ffe9a8,color:#000,stroke-width:3px
        >   class m1 focus
        [0]
        $ spice modules --focus shop::payments --format plantuml
        > @startuml
        > component "ledger" as m0
        > component "shop::payments" as m1 #ffe9a8
        > m1 --> m0 : root API
        > @enduml
        [0]
    "#]]
    .assert_eq(&project.session(&[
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
    expect![[r#"
        $ spice modules --focus orders
        error: no module has the path `orders`
        help: did you mean `shop::orders`?
        [2]
        $ spice modules --focus crate::orders
        error: no module has the path `crate::orders`
        help: did you mean `shop::orders`?
        [2]
        $ spice modules --focus shop::ordres
        error: no module has the path `shop::ordres`
        help: did you mean `shop::orders`?
        [2]
        $ spice modules --focus shop::payments::spi
        error: no module has the path `shop::payments::spi`
        help: it is a part of the module `shop::payments`
        [2]
        $ spice modules --focus nothing
        error: no module has the path `nothing`
        help: `spice modules` lists them
        [2]
    "#]]
    .assert_eq(&shop().session(&[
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
    expect![[r#"
        $ spice modules
        warning: no selected package declares a module
        help: write `spicekit::module! {}` in a Rust module to make it the root of one
        [0]
        $ spice test --module plain
        error: no module has the path `plain`
        help: no selected package declares a module: write `spicekit::module! {}` in a Rust module to make it the root of one
        [2]
    "#]].assert_eq(&project.session(&["modules", "test --module plain"]));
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
    expect![[r#"
        [shop::order_lines::größe]
        [shop#58;#58;#95;#95;bold#95;#95;#58;#58;r#35;type]
        [#34;#93;#59; #60;b#62;#38;amp#59;#92;n #37;date#40;#41;]
        [direction#32;TB]
        [#32;]

        [shop::order_lines::größe]
        [shop<U+003A><U+003A><U+005F><U+005F>bold<U+005F><U+005F><U+003A><U+003A>r<U+0023>type]
        [<U+0022><U+005D><U+003B> <U+003C>b<U+003E><U+0026>amp<U+003B><U+005C>n <U+0025>date<U+0028><U+0029>]
        [direction<U+0020>TB]
        [<U+0020>]

        [shop::order_lines::größe]
        [shop::__bold__::r#type]
        [\"]; <b>&amp;amp;\\n %date()]
        [direction TB]
        []
    "#]].assert_eq(&labels.join("\n"));
}
