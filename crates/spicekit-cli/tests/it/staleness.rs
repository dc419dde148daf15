//! What a plain `cargo check` makes of committed wiring after the source has changed.

use std::fs;
use std::sync::atomic::{AtomicUsize, Ordering};

use cargo_metadata::{Message, diagnostic::DiagnosticLevel};
use expect_test::expect;

use crate::project::{Project, building};

const MAIN: &str = "
mod spicegen;
mod wired;

#[spicekit::application]
fn main() -> std::process::ExitCode {
    spicegen::main()
}
";

const LIBRARY: &str = "
pub struct Stock(pub u32);

#[spicekit::bean]
pub fn stock() -> Stock {
    Stock(1)
}
";

/// An application with these items in `src/wired.rs`, and a library of its workspace.
fn workspace(items: &str) -> Project {
    // Cargo tells packages apart by their paths within the workspace, so in the shared target folder
    // it would take one test's build for another's if their versions were equal too.
    static VERSIONS: AtomicUsize = AtomicUsize::new(1);
    let version = VERSIONS.fetch_add(1, Ordering::Relaxed);
    let project = Project::vacant("shop");
    let facade = concat!(env!("CARGO_MANIFEST_DIR"), "/../spicekit");
    let package = |name: &str| {
        format!(
            "[package]\nname = {name:?}\nversion = \"0.{version}.0\"\nedition = \"2024\"\n\
             [lints.rust]\ndead_code = \"allow\"\n\
             [dependencies]\nspicekit.path = {facade:?}\n"
        )
    };
    let rest = "stock.path = \"stock\"\n[features]\npg = []\n[workspace]\n";
    project.write("Cargo.toml", &(package("shop") + rest));
    project.write("Cargo.lock", include_str!("../../../../Cargo.lock"));
    project.write("src/main.rs", MAIN);
    project.write("src/wired.rs", items);
    project.write("stock/Cargo.toml", &package("stock"));
    project.write("stock/src/lib.rs", LIBRARY);
    project
}

#[track_caller]
fn spice(project: &Project, arguments: &str) {
    let output = project.spice(arguments).output().unwrap();
    assert!(output.status.success(), "{}", project.transcript(&output));
}

/// The distinct errors and warnings of `cargo check`, each with its file.
fn check(project: &Project, flags: &str) -> String {
    let arguments = format!("check --message-format=json {flags}");
    let output = building(project.command(env!("CARGO"), &arguments))
        .output()
        .unwrap();
    let mut lines = Vec::new();
    for message in Message::parse_stream(output.stdout.as_slice()) {
        if let Message::CompilerMessage(found) = message.unwrap()
            && matches!(
                found.message.level,
                DiagnosticLevel::Error | DiagnosticLevel::Warning
            )
        {
            let file = found
                .message
                .spans
                .first()
                .map_or("", |span| &span.file_name);
            lines.push(format!(
                "{}: {}\n",
                file.replace('\\', "/"),
                found.message.message
            ));
        }
    }
    assert_eq!(
        output.status.success(),
        lines.is_empty(),
        "{lines:?}\n{}",
        project.transcript(&output)
    );
    lines.sort();
    lines.dedup();
    lines.concat()
}

#[test]
fn only_a_change_to_annotated_items_needs_generating() {
    let project =
        workspace("#[spicekit::bean]\npub fn count(stock: &stock::Stock) -> u32 { stock.0 }\n");
    spice(&project, "generate");
    project.replace("src/wired.rs", "{ stock.0 }", "{ double(stock.0) }");
    project.replace(
        "src/wired.rs",
        "#[spicekit::bean]",
        "use std::ops::Mul;
        fn double(count: u32) -> u32 { count.mul(2) }
        #[test]
        fn doubles() { assert_eq!(double(1), 2); }
        #[cfg(test)]
        mod fakes { #[spicekit::bean] fn fake() -> u32 { 0 } }
        /// Counts.
        #[spicekit::bean]",
    );
    project.replace("stock/src/lib.rs", "Stock(1)", "Stock(2)");
    assert_eq!(check(&project, "--all-targets"), "");
    spice(&project, "generate --check");

    // Each edit leaves the old wiring well typed, so only the guard can notice it.
    let mut errors = String::new();
    for (path, old, new) in [
        (
            "src/wired.rs",
            "use std",
            "#[spicekit::component] pub struct Added;\nuse std",
        ),
        (
            "src/wired.rs",
            "/// Counts.\n        #[spicekit::bean]",
            "#[spicekit::bean(primary)]",
        ),
        (
            "stock/src/lib.rs",
            "pub struct",
            "#[spicekit::component] pub struct Added;\npub struct",
        ),
    ] {
        project.replace(path, old, new);
        errors += &check(&project, "");
        spice(&project, "generate");
        assert_eq!(check(&project, ""), "");
    }
    expect![[r#"
        src/spicegen/guard.rs: the generated wiring is out of date: `src/wired.rs` changed; run `spice generate`
        src/spicegen/guard.rs: the generated wiring is out of date: `src/wired.rs` changed; run `spice generate`
        src/spicegen/guard.rs: the generated wiring is out of date: `stock/src/lib.rs` changed; run `spice generate`
    "#]].assert_eq(&errors);
}

#[test]
fn a_dependency_with_stable_wiring_may_grow_under_an_application() {
    let project =
        workspace("#[spicekit::bean]\npub fn count(stock: &stock::Stock) -> u32 { stock.0 }\n");
    for manifest in ["Cargo.toml", "stock/Cargo.toml"] {
        project.replace(
            manifest,
            "[lints",
            "metadata.spice.stable-wiring = true\n[lints",
        );
    }
    spice(&project, "generate");
    let added = "#[spicekit::component] pub struct Added;\npub ";

    project.replace("stock/src/lib.rs", "pub ", added);
    assert_eq!(check(&project, ""), "");
    let outdated = project.spice("generate --check").output().unwrap();
    assert_eq!(outdated.status.code(), Some(1));

    // The application's own package is read whatever it promises.
    project.replace(
        "src/wired.rs",
        "#[",
        "#[spicekit::component] pub struct Own;\n#[",
    );
    expect![[r#"
        src/spicegen/guard.rs: the generated wiring is out of date: `src/wired.rs` changed; run `spice generate`
    "#]].assert_eq(&check(&project, ""));
}

#[test]
fn an_import_that_now_means_another_type_is_a_type_error() {
    let project = workspace(
        "use old::Price;
        pub mod old { #[spicekit::component] pub struct Price; }
        pub mod new { #[spicekit::component] pub struct Price; }
        #[spicekit::component]
        pub struct Till(std::sync::Arc<Price>, Vec<std::sync::Arc<Price>>);",
    );
    spice(&project, "generate");
    project.replace("src/wired.rs", "use old", "use new");
    expect![[r#"
        src/spicegen/sources/shop/wired.rs: arguments to this function are incorrect
    "#]]
    .assert_eq(&check(&project, ""));
    spice(&project, "generate");
    assert_eq!(check(&project, ""), "");
}

#[test]
fn wiring_is_for_one_selection_of_features() {
    let project = workspace(
        r#"#[cfg(feature = "pg")]
        #[spicekit::bean]
        pub fn store() -> String { "postgres".into() }
        #[cfg(not(feature = "pg"))]
        #[spicekit::bean]
        pub fn store() -> String { "memory".into() }"#,
    );
    let mut errors = String::new();
    for (chosen, other) in [("", "--features pg"), ("--features pg", "")] {
        spice(&project, &format!("generate {chosen}"));
        assert_eq!(check(&project, chosen), "");
        errors += &check(&project, other);
    }
    expect![[r#"
        src/spicegen/guard.rs: the wiring was generated without `feature = "pg"`: run `spice generate` with this build's flags
        src/spicegen/guard.rs: the wiring was generated with `feature = "pg"`: run `spice generate` with this build's flags
    "#]].assert_eq(&errors);
}

#[test]
fn a_moved_bean_is_regenerated_and_its_old_unit_goes() {
    let project = workspace("#[spicekit::component]\npub struct Till;\n");
    spice(&project, "generate");
    let source = project.directory.join("src");
    fs::rename(source.join("wired.rs"), source.join("moved.rs")).unwrap();
    project.replace("src/main.rs", "mod wired", "mod moved");
    expect![[r#"
        src/spicegen/components.rs: cannot find `wired` in `crate`
        src/spicegen/guard.rs: the generated wiring is out of date: `src/moved.rs`, `src/wired.rs` changed; run `spice generate`
        src/spicegen/proof.rs: cannot find `wired` in `crate`
        src/spicegen/sources/shop/wired.rs: cannot find `wired` in `crate`
    "#]].assert_eq(&check(&project, ""));
    spice(&project, "generate");
    assert_eq!(check(&project, ""), "");
    let units = fs::read_dir(source.join("spicegen/sources/shop")).unwrap();
    let units: Vec<_> = units.map(|entry| entry.unwrap().file_name()).collect();
    assert_eq!(units, ["moved.rs"]);
}

#[test]
fn a_missed_alias_fails_the_proof_rather_than_leaving_a_list_empty() {
    let project = workspace(
        "pub trait Names { type Stock; }
        impl Names for () { type Stock = stock::Stock; }
        #[spicekit::component]
        pub struct Shelves(Vec<std::sync::Arc<<() as Names>::Stock>>);",
    );
    spice(&project, "generate");
    expect![[r#"
        src/spicegen/proof.rs: type annotations needed
    "#]]
    .assert_eq(&check(&project, ""));
}

#[test]
fn a_hook_whose_alias_becomes_a_result_does_not_lose_its_error() {
    let project = workspace(
        "pub type Outcome = ();
        #[spicekit::component]
        pub struct Till;
        impl Till { #[spicekit::on_start] pub fn open(&self) -> Outcome { panic!() } }",
    );
    spice(&project, "generate");
    project.replace("src/wired.rs", "= ()", "= std::io::Result<()>");
    expect![[r#"
        src/spicegen/sources/shop/wired.rs: mismatched types
    "#]]
    .assert_eq(&check(&project, ""));
}

/// Beans of which each holds the one before.
fn chain(length: usize) -> String {
    let links = (1..length).map(|link| {
        format!(
            "#[spicekit::component]\npub struct Link{link}(std::sync::Arc<Link{}>);\n",
            link - 1
        )
    });
    "#[spicekit::component]\npub struct Link0;\n".to_owned() + &links.collect::<String>()
}

#[test]
fn a_long_chain_warns_and_compiles_with_the_suggested_limit() {
    let project = workspace(&chain(80));
    expect![[r#"
        $ spice generate
        warning[spice.graph.deep]: `link79` ends a chain of 80 beans, which may be too deep for rustc
           --> src/wired.rs:160:12
            |
        160 | pub struct Link79(std::sync::Arc<Link78>);
            |            ^^^^^^
            |
            = help: put `#![recursion_limit = "256"]` at the top of `src/main.rs`

           Generated shop in src/spicegen (N files written)
        [0]
    "#]].assert_eq(&project.session(&["generate"]));
    project.write(
        "src/main.rs",
        &format!("#![recursion_limit = \"256\"]{MAIN}"),
    );
    expect![[r#"
        $ spice generate
               Fresh shop
        [0]
    "#]]
    .assert_eq(&project.session(&["generate"]));
    assert_eq!(check(&project, ""), "");
}

#[test]
fn the_longest_chain_that_gets_no_warning_compiles_with_every_form_of_runner() {
    let project = workspace("");
    for output in ["", "-> std::io::Result<()>", "-> std::process::ExitCode"] {
        let runner = format!(
            "impl Link59 {{ #[spicekit::runner] pub fn run(&self) {output} {{ todo!() }} }}"
        );
        project.write("src/wired.rs", &(chain(60) + &runner));
        assert_eq!(
            project.session(&["generate --quiet"]),
            "$ spice generate --quiet\n[0]\n"
        );
        assert_eq!(check(&project, ""), "");
    }
}
