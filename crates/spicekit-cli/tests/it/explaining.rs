//! `spice explain`, and the reference page that has the same explanations.

use expect_test::{expect, expect_file};
use spicekit_compiler::codes;

use crate::project::Project;

const MAIL: &str = r#"use std::sync::Arc;
use spicekit::prelude::*;
pub trait Mailer: Send + Sync {}
#[component(implements(Mailer), primary)]
pub struct Smtp;
impl Mailer for Smtp {}
#[component(implements(Mailer), qualifier = "bulk", aliases = ["spool"])]
pub struct Queue;
impl Mailer for Queue {}
#[component(implements(Mailer), fallback, order = 9)]
pub struct Silent;
impl Mailer for Silent {}
#[service]
pub struct News {
    receipts: Arc<dyn Mailer>,
    #[qualifier("bulk")]
    letters: Arc<dyn Mailer>,
    all: Vec<Arc<dyn Mailer>>,
}
"#;

fn project() -> Project {
    let project = Project::new("shop");
    project.write("src/greetings.rs", MAIL);
    project
}

#[test]
fn beans_and_types_show_who_won_and_why() {
    expect![[r#"
        $ spice explain Mailer
        > type `dyn shop::greetings::Mailer`
        >   is provided by `queue` at src/greetings.rs:8:12: a singleton bean, qualifier "bulk", alias "spool"
        >   is provided by `smtp` at src/greetings.rs:5:12: a singleton bean, primary
        >   is provided by `silent` at src/greetings.rs:11:12: a singleton bean, fallback, order 9
        >   is needed by `news` as `receipts` at src/greetings.rs:15:15
        >     gets `smtp`: it is primary
        >     not `queue`: `smtp` is primary
        >     not `silent`: it is a fallback
        >   is needed by `news` as `letters` at src/greetings.rs:17:14
        >     gets `queue`: it is the only one left
        >     not `smtp`: it lacks the qualifier "bulk"
        >     not `silent`: it lacks the qualifier "bulk"
        >   is needed by `news` as `all` at src/greetings.rs:18:10
        >     gets `queue`, `smtp`: a collection takes every bean that fits
        >     not `silent`: it is a fallback
        [0]
        $ spice explain spool
        > bean `queue`
        >   declared by `shop::greetings::Queue` at src/greetings.rs:8:12
        >   is a singleton bean, qualifier "bulk", alias "spool"
        >   provides `shop::greetings::Queue`, as the component `queue`
        >   provides `dyn shop::greetings::Mailer`, as the component `queue_as_mailer`
        >   lost at `news` as `receipts` at src/greetings.rs:15:15: `smtp` is primary
        >   is used by `news` as `letters` at src/greetings.rs:17:14
        >   is used by `news` as `all` at src/greetings.rs:18:10
        [0]
        $ spice explain news
        > bean `news`
        >   declared by `shop::greetings::News` at src/greetings.rs:14:12
        >   is a singleton bean
        >   provides `shop::greetings::News`, as the component `news`
        >   needs `dyn shop::greetings::Mailer` as `receipts` at src/greetings.rs:15:15
        >     gets `smtp`: it is primary
        >     not `queue`: `smtp` is primary
        >     not `silent`: it is a fallback
        >   needs `dyn shop::greetings::Mailer` as `letters` at src/greetings.rs:17:14
        >     gets `queue`: it is the only one left
        >     not `smtp`: it lacks the qualifier "bulk"
        >     not `silent`: it lacks the qualifier "bulk"
        >   needs `dyn shop::greetings::Mailer` as `all` at src/greetings.rs:18:10
        >     gets `queue`, `smtp`: a collection takes every bean that fits
        >     not `silent`: it is a fallback
        >   is used by no other bean
        [0]
        $ spice explain smpt
        error: no application has a bean or a type named `smpt`
        help: did you mean `smtp`?
        [1]
    "#]].assert_eq(&project().session(&[
        "explain Mailer",
        "explain spool",
        "explain news",
        "explain smpt",
    ]));
}

#[test]
fn a_type_is_found_as_a_dependency_writes_it() {
    let project = project();
    let aliased = "pub type Post = Smtp;\n#[service]\npub struct Office(Arc<Post>);\n";
    project.write("src/greetings.rs", &format!("{MAIL}{aliased}"));
    expect![[r#"
        $ spice explain Post
        > type `shop::greetings::Smtp`
        >   is provided by `smtp` at src/greetings.rs:5:12: a singleton bean, primary
        >   is needed by `office` at src/greetings.rs:22:19
        >     gets `smtp`: it is the only candidate
        [0]
        $ spice explain Arc<Post>
        > type `shop::greetings::Smtp`
        >   is provided by `smtp` at src/greetings.rs:5:12: a singleton bean, primary
        >   is needed by `office` at src/greetings.rs:22:19
        >     gets `smtp`: it is the only candidate
        [0]
    "#]]
    .assert_eq(&project.session(&["explain Post", "explain Arc<Post>"]));
}

#[test]
fn a_generated_line_leads_to_its_source_even_when_that_is_broken() {
    let project = project();
    project.session(&["generate"]);
    let manifest = "src/spicegen/manifest.json";
    project.write(manifest, &format!("\u{feff}{}", project.read(manifest)));
    let explain = |file: &str, text: &str| {
        let path = format!("src/spicegen/{file}");
        let line = project
            .read(&path)
            .lines()
            .position(|line| line.contains(text))
            .unwrap()
            + 1;
        let session = project.session(&[&format!(
            "explain {path}:{line}:5 --manifest-path Cargo.toml"
        )]);
        session
            .lines()
            .nth(1)
            .unwrap()
            .replace(&format!(".rs:{line} "), ".rs:N ")
            + "\n"
    };
    let mut answers = [
        explain("sources/shop/greetings.rs", "let letters"),
        explain("assembly.rs", "::queue("),
        explain("components.rs", "pub smtp:"),
        explain("proof.rs", "Silent"),
        explain("guard.rs", "version"),
    ]
    .concat();
    project.write("src/greetings.rs", "struct");
    answers += &explain("sources/shop/greetings.rs", "let letters");
    expect![[r#"
        > src/spicegen/sources/shop/greetings.rs:N comes from `shop::greetings::News` at src/greetings.rs:14:12
        > src/spicegen/assembly.rs:N comes from `shop::greetings::Queue` at src/greetings.rs:8:12
        > src/spicegen/components.rs:N comes from `shop::greetings::Smtp` at src/greetings.rs:5:12
        > src/spicegen/proof.rs:N comes from `shop::greetings::Silent` at src/greetings.rs:11:12
        > src/spicegen/guard.rs:N belongs to the whole application, in its guard file
        > src/spicegen/sources/shop/greetings.rs:N came from `spice:symbol:v1|type|15:shop::greetings|0:|4:News` in shop/src/greetings.rs, when it was generated
    "#]].assert_eq(&answers);
    expect![[r#"
        $ spice explain src/main.rs:1
        error: `src/main.rs` was not generated by `spice`
        [1]
        $ spice explain src/spicegen/mod.rs:999
        error: `src/spicegen/mod.rs` has no line 999
        [1]
    "#]]
    .assert_eq(&project.session(&["explain src/main.rs:1", "explain src/spicegen/mod.rs:999"]));
}

#[test]
fn a_code_is_explained_outside_any_package() {
    expect![[r#"
        $ spice explain spice.graph.cycle
        > spice.graph.cycle
        > Some beans need each other, so none can be built first. `Lazy` and `Provider` do
        > not break a cycle. Move what both sides need into a third bean, or pass one side
        > as an argument of the method that uses it.
        [0]
        $ spice explain spice.graph.cicle
        error: there is no diagnostic code `spice.graph.cicle`
        help: did you mean `spice.graph.cycle`?
        [1]
    "#]]
    .assert_eq(
        &Project::vacant("here")
            .session(&["explain spice.graph.cycle", "explain spice.graph.cicle"]),
    );
}

#[test]
fn the_reference_page_has_every_code() {
    let mut page = "# Diagnostics\n\n`spice explain <code>` prints the same text. The page is written from the compiler's \
        catalog, by `UPDATE_EXPECT=1 cargo test -p spicekit-cli reference_page`.\n"
        .to_owned();
    for code in codes::all() {
        page += &format!("\n## `{}`\n\n{}\n", code.id, code.explanation);
    }
    expect_file!["../../../../docs/diagnostics.md"].assert_eq(&page);
}

const INSTALLED: &str = r#"use std::sync::Arc;
use spicekit::prelude::*;
spicekit::stack! { pub Main { install crate::greetings::mail; } }
#[component(implements(mail::Mailer))]
pub struct Outbox(Arc<mail::Templates>);
impl mail::Mailer for Outbox {}
pub mod mail {
    use spicekit::{prelude::*, stack::Package};
    pub const PACKAGE: Package = Package { id: "mail", version: "1.2.0", ..Package::DEFAULT };
    pub trait Mailer: Send + Sync {}
    pub struct Credentials;
    #[component]
    pub struct Templates;
    #[component(implements(Mailer))]
    pub struct Smtp;
    impl Mailer for Smtp {}
    #[component]
    pub struct Inbox(std::sync::Arc<Credentials>);
}
"#;

#[test]
fn defaults_show_where_they_come_from_and_why_they_are_left_out() {
    let project = Project::new("shop");
    project.write("src/greetings.rs", INSTALLED);
    project.replace(
        "src/main.rs",
        "application]",
        "application(stack = shop::greetings::Main)]",
    );
    expect![[r#"
        $ spice explain templates
        > bean `templates`
        >   declared by `shop::greetings::mail::Templates` at src/greetings.rs:13:16
        >   is a singleton bean
        >   provides `shop::greetings::mail::Templates`, as the component `templates`
        >   comes from `mail` 1.2.0 in the Stack `Main`, installed at src/greetings.rs:3:39
        >   is used by `outbox` at src/greetings.rs:5:19
        [0]
        $ spice explain outbox
        > bean `outbox`
        >   declared by `shop::greetings::Outbox` at src/greetings.rs:5:12
        >   is a singleton bean
        >   provides `shop::greetings::Outbox`, as the component `outbox`
        >   provides `dyn shop::greetings::mail::Mailer`, as the component `mailer`
        >   stands in for `smtp` of `mail` 1.2.0 in the Stack `Main`, as `dyn shop::greetings::mail::Mailer`
        >   needs `shop::greetings::mail::Templates` at src/greetings.rs:5:19
        >     gets `templates`: it is the only candidate
        >   is used by no other bean
        [0]
        $ spice explain smtp
        > default `smtp`, left out
        >   declared by `shop::greetings::mail::Smtp` at src/greetings.rs:15:16
        >   comes from `mail` 1.2.0 in the Stack `Main`, installed at src/greetings.rs:3:39
        >   is not offered as `dyn shop::greetings::mail::Mailer`: it backed off for the application's `outbox` at src/greetings.rs:5:12
        >   is not offered as `shop::greetings::mail::Smtp`: it is not built, because nothing needs it
        [0]
        $ spice explain inbox
        > default `inbox`, left out
        >   declared by `shop::greetings::mail::Inbox` at src/greetings.rs:18:16
        >   comes from `mail` 1.2.0 in the Stack `Main`, installed at src/greetings.rs:3:39
        >   is not offered as `shop::greetings::mail::Inbox`: it was dropped, because no bean provides `shop::greetings::mail::Credentials`, which it needs at src/greetings.rs:18:22
        [0]
        $ spice explain Mailer
        > type `dyn shop::greetings::mail::Mailer`
        >   is provided by `outbox` at src/greetings.rs:5:12: a singleton bean
        >   is not provided by `smtp` of `mail` 1.2.0 in the Stack `Main`: it backed off for the application's `outbox` at src/greetings.rs:5:12
        >   is needed by no bean
        [0]
    "#]].assert_eq(&project.session(&[
        "explain templates",
        "explain outbox",
        "explain smtp",
        "explain inbox",
        "explain Mailer",
    ]));
}
