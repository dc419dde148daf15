//! Completion, hover and signatures in attributes.

use spicekit_compiler::editor::{Answer, QueryKind};

use super::Editor;

#[test]
fn an_annotation_that_is_not_in_scope_is_imported() {
    let editor = Editor::new();
    assert_eq!(
        editor.accept(
            "//! 🦀\r\n#![allow(unused)]\r\n/// Docs.\r\n#[comp§\r\npub struct A;",
            "component"
        ),
        "//! 🦀\r\n#![allow(unused)]\r\nuse spicekit::component;\r\n\r\n/// Docs.\r\n#[component\r\npub struct A;"
    );
    assert_eq!(
        editor.accept("mod inner {\n    use std::fmt;\n    #[§]\n}", "offer"),
        "mod inner {\n    use audit::offer;\n    use std::fmt;\n    #[offer]\n}"
    );
}

#[test]
fn an_annotation_in_scope_goes_by_its_name_there() {
    let editor = Editor::new();
    let aliased = "use spicekit::service as logic;\n#[lo§";
    assert_eq!(
        editor.accept(aliased, "logic"),
        "use spicekit::service as logic;\n#[logic"
    );
    assert!(!editor.labels(aliased).contains(&"service".to_owned()));
    assert_eq!(
        editor.accept("use spicekit::prelude::*;\n#[b§e]", "bean"),
        "use spicekit::prelude::*;\n#[bean]"
    );
    assert_eq!(editor.labels("#[audit::§"), ["offer"]);
    assert!(
        !editor
            .labels("#[spicekit::§")
            .contains(&"module".to_owned())
    );
}

#[test]
fn a_name_that_is_taken_is_written_in_full() {
    assert_eq!(
        Editor::new().accept("use spicekit::bean as offer;\n#[§", "offer"),
        "use spicekit::bean as offer;\n#[offer"
    );
    assert_eq!(
        Editor::new().accept("struct Mailer;\n#[audit::offer(as = §", "Mailer"),
        "struct Mailer;\n#[audit::offer(as = crate::mail::Mailer"
    );
}

#[test]
fn arguments_and_their_values_are_completed() {
    let editor = Editor::new();
    assert_eq!(editor.labels("#[audit::offer(§"), ["as", "level"]);
    assert_eq!(
        editor.labels("#[audit::offer(as = Store<A, B>, §)]"),
        ["level"]
    );
    assert_eq!(
        editor.labels("#[cfg_attr(unix, audit::offer(l§"),
        ["as", "level"]
    );
    assert_eq!(
        editor.labels("#[spicekit::bean(scope = §)]"),
        ["singleton", "prototype", "request", "session"]
    );
    for typed in ["§", "\"h§", "\"h§x\""] {
        assert_eq!(
            editor.accept(&format!("#[audit::offer(level = {typed})]"), "high"),
            "#[audit::offer(level = \"high\")]"
        );
    }
    assert_eq!(
        editor.labels("struct A { #[setting(§"),
        ["default", "env", "key"]
    );
}

#[test]
fn an_argument_that_takes_a_trait_gets_traits_with_their_imports() {
    let editor = Editor::new();
    assert_eq!(
        editor.accept(
            "#[spicekit::component(implements(Ma§\npub struct A;",
            "Mailer"
        ),
        "use crate::mail::Mailer;\n\n#[spicekit::component(implements(Mailer\npub struct A;"
    );
    let aliased = editor.labels("use crate::mail::Store as Shelf;\n#[audit::offer(as = §");
    assert_eq!(aliased[..2], ["Shelf", "Mailer"]);
    let offered =
        ["HealthCheck", "Wiring", "HasRules"].map(|name| aliased.iter().any(|label| label == name));
    assert_eq!(offered, [true, false, false]);
    assert_eq!(
        editor.labels("#[audit::offer(as = crate::mail::§"),
        ["Mailer", "Store"]
    );
}

#[test]
fn a_dependency_is_offered_the_qualifiers_of_its_type() {
    let editor = Editor::new();
    let field =
        |rest: &str| format!("#[spicekit::component]\npub struct A {{\n    #[qualifier(\"§{rest}");
    let typed = "\n    mailer: std::sync::Arc<dyn crate::mail::Mailer>,\n}";
    assert_eq!(editor.labels(&field(typed)), ["fast", "slow"]);
    assert_eq!(
        editor.labels(&field(&format!("\")]{typed}"))),
        ["fast", "slow"]
    );
    assert_eq!(editor.labels(&field("")), ["fast", "slow", "utc"]);
    assert_eq!(
        editor.labels("#[spicekit::bean(qualifier = §"),
        ["fast", "slow", "utc"]
    );
}

#[test]
fn hover_and_signature_come_from_the_descriptor() {
    let editor = Editor::new();
    expect_test::expect![[r#"
        **shown**

        Offers a bean to the auditors.

        For a struct. From `audit` 0.1.0. Its handler is `offer` of the tool `audit`.

        - `as = Trait`
        - `level = "…"`: How much. It takes `low` or `high`."#]]
    .assert_eq(&editor.hover("use audit::offer as shown;\n#[sh§own]\nstruct A;"));
    assert_eq!(
        editor.hover("#[audit::offer(le§vel = \"low\")]"),
        "`level = \"…\"`: How much. It takes `low` or `high`."
    );
    assert_eq!(
        editor.signature("#[audit::offer(as = A, level = \"§"),
        (
            "audit::offer(as = Trait, level = \"…\")".into(),
            Some("level = \"…\"".into())
        )
    );
    assert_eq!(editor.signature("#[spicekit::get(§").1.unwrap(), "\"path\"");
}

#[test]
fn other_code_gets_nothing() {
    let editor = Editor::new();
    let texts = [
        "#[derive(De§bug)]",
        "// #[§",
        "/// #[§",
        "fn f() { vec![§] }",
        "fn f() { g(§) }",
    ];
    for text in texts {
        for kind in [
            QueryKind::Completion,
            QueryKind::Hover,
            QueryKind::Signature,
            QueryKind::Definition,
        ] {
            assert_eq!(editor.ask(kind, text), Answer::Nothing, "{text}");
        }
    }
}
