//! `spice annotations`.

use expect_test::expect;

use crate::project::Project;

fn project() -> Project {
    let project = Project::new("shop");
    project.replace("src/main.rs", "mod spicegen;", "mod pages;\nmod spicegen;");
    project.write(
        "src/pages.rs",
        r#"use spicekit::sdk::{Argument, Definition, Handler, Target};

pub use spicekit::inert as page;
/// Serves a function.
///
/// Its name is the path.
pub const PAGE: Definition = Definition {
    targets: &[Target::Function, Target::Method],
    arguments: &[Argument { name: "theme", about: "How it looks.", allowed: &["dark", "light"], ..Argument::DEFAULT }],
    handler: Some(Handler { tool: "acme-pages", name: "page" }),
    ..Definition::DEFAULT
};
"#,
    );
    project
}

#[test]
fn one_annotation_is_shown_in_full_and_a_typo_gets_a_hint() {
    let lines = [
        "annotations page",
        "annotations spicekit::application",
        "annotations servise",
    ];
    expect![[""]].assert_eq(&project().session(&lines));
}

#[test]
fn the_list_is_printed_in_spite_of_errors() {
    let project = project();
    project.replace(
        "src/pages.rs",
        "\n};\n",
        "\n};\n\n#[page]\npub async fn home() {}\n",
    );
    expect![[""]]
        .assert_eq(&project.session(&["annotations page", "annotations page --format=json"]));
}
