//! Compositions of stages, tools and models that `spice` or rustc must refuse.

use expect_test::expect;

use crate::project::{Project, building};

const MAIN: &str = "mod spicegen;
mod wired;

#[spicekit::application]
fn main() -> std::process::ExitCode {
    spicegen::main()
}
";

const IMPORTS: &str = "use std::sync::Arc;

use spicekit::agent::*;
use spicekit::prelude::*;
";

/// An application with the feature `agent`, and these items in `src/wired.rs`.
fn application(name: &str, items: &str) -> Project {
    let project = Project::new(name);
    let manifest = format!(
        "[package]\nname = '{name}'\nedition = '2024'\nautotests = false\nautolib = false\n\
         [workspace]\n[dependencies]\nspicekit = {{ path = {:?}, features = ['agent'] }}\n",
        concat!(env!("CARGO_MANIFEST_DIR"), "/../spicekit"),
    );
    project.write("Cargo.toml", &manifest);
    project.write("Cargo.lock", include_str!("../../../../Cargo.lock"));
    project.write("src/main.rs", MAIN);
    project.write("src/wired.rs", &format!("{IMPORTS}{items}"));
    let fetched = project
        .command(env!("CARGO"), "update --workspace")
        .output();
    assert!(fetched.unwrap().status.success());
    project
}

#[test]
fn an_ambiguous_or_missing_stage_is_reported_where_it_is_needed() {
    let items = "
#[stage]
pub fn second() -> Arc<dyn Stage<String, usize>> { todo!() }

#[stage]
pub fn first() -> Arc<dyn Stage<String, usize>> { todo!() }

#[component]
pub struct Reader {
    count: Arc<dyn Stage<String, usize>>,
    reversed: Arc<dyn Stage<usize, String>>,
}
";
    expect![[r#"
        $ spice verify
        error[spice.graph.ambiguous-dependency]: 2 beans provide `dyn spicekit::agent::Stage<String, usize>`
          --> src/wired.rs:14:12
           |
         7 | pub fn second() -> Arc<dyn Stage<String, usize>> { todo!() }
           |        ------ `second` fits
        ...
        10 | pub fn first() -> Arc<dyn Stage<String, usize>> { todo!() }
           |        ----- `first` fits
        ...
        14 |     count: Arc<dyn Stage<String, usize>>,
           |            ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^ `count` of `reader` takes one
           |
           = help: mark one bean `primary`, ask for a qualifier, or name the parameter after a bean
        help: make `first` primary
           |
         9 | #[stage(primary)]
           |        +++++++++
        help: make `second` primary
           |
         6 | #[stage(primary)]
           |        +++++++++

        error[spice.graph.missing-dependency]: no bean provides `dyn spicekit::agent::Stage<usize, String>`
          --> src/wired.rs:15:15
           |
         7 | pub fn second() -> Arc<dyn Stage<String, usize>> { todo!() }
           |        ------ this provides `dyn spicekit::agent::Stage<String, usize>`
        ...
        10 | pub fn first() -> Arc<dyn Stage<String, usize>> { todo!() }
           |        ----- this provides `dyn spicekit::agent::Stage<String, usize>`
        ...
        15 |     reversed: Arc<dyn Stage<usize, String>>,
           |               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^ needed for `reversed` of `reader`
           |
           = help: add `implements(Stage)` to the annotation of a bean that implements it

        error: found 2 errors
        help: for more about an error, run `spice explain spice.graph.ambiguous-dependency`
        [1]
    "#]].assert_eq(&application("stages", items).session(&["verify"]));
}

#[test]
fn two_primary_models_and_two_tools_of_one_name_are_refused() {
    let items = r#"
#[model_provider(primary)]
pub fn large() -> Arc<dyn Model> { todo!() }

#[model_provider(primary)]
pub fn small() -> Arc<dyn Model> { todo!() }

#[tool]
pub fn search() -> Arc<dyn Tool> { todo!() }

#[tool(name = "search")]
pub fn find() -> Arc<dyn Tool> { todo!() }

#[component]
pub struct Reader {
    model: Arc<dyn Model>,
    tools: std::collections::BTreeMap<String, Arc<dyn Tool>>,
}
"#;
    expect![[r#"
        $ spice verify
        error[spice.graph.ambiguous-dependency]: 2 beans provide `dyn spicekit::agent::Model`
          --> src/wired.rs:20:12
           |
         7 | pub fn large() -> Arc<dyn Model> { todo!() }
           |        ----- `large` fits, and is primary
        ...
        10 | pub fn small() -> Arc<dyn Model> { todo!() }
           |        ----- `small` fits, and is primary
        ...
        20 |     model: Arc<dyn Model>,
           |            ^^^^^^^^^^^^^^ `model` of `reader` takes one
           |
           = help: leave `primary` on one bean, ask for a qualifier, or name the parameter after a bean

        error[spice.graph.duplicate-name]: two beans in this map are named `search`
          --> src/wired.rs:21:12
           |
        13 | pub fn search() -> Arc<dyn Tool> { todo!() }
           |        ------ this is the other
        ...
        16 | pub fn find() -> Arc<dyn Tool> { todo!() }
           |        ---- this is one
        ...
        21 |     tools: std::collections::BTreeMap<String, Arc<dyn Tool>>,
           |            ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
           |
           = help: give one of them another `name = "…"`

        error: found 2 errors
        help: for more about an error, run `spice explain spice.graph.ambiguous-dependency`
        [1]
    "#]].assert_eq(&application("rivals", items).session(&["verify"]));
}

#[test]
fn misspelled_metadata_gets_a_correction() {
    let items = r#"
/// Reads.
#[tool(effect = readonly, replay = safe, capabilities = ["filesystem.raed"])]
pub struct Read;
"#;
    expect![[r#"
        $ spice verify
        error[spice.annotation.invalid-argument]: `readonly` is not a value of `effect`
         --> src/wired.rs:7:17
          |
        7 | #[tool(effect = readonly, replay = safe, capabilities = ["filesystem.raed"])]
          |                 ^^^^^^^^
          |
          = help: use `read_only` or `mutating`
        help: did you mean `read_only`?
          |
        7 | #[tool(effect = read_only, replay = safe, capabilities = ["filesystem.raed"])]
          |                     +

        error[spice.annotation.invalid-argument]: `filesystem.raed` is not a value of `capabilities`
         --> src/wired.rs:7:58
          |
        7 | #[tool(effect = readonly, replay = safe, capabilities = ["filesystem.raed"])]
          |                                                          ^^^^^^^^^^^^^^^^^
          |
          = help: use `environment.read`, `environment.write`, `filesystem.read`, `filesystem.write`, `network.access`, `network.read`, `process.execute` or `secrets.read`
        help: did you mean `filesystem.read`?
          |
        7 - #[tool(effect = readonly, replay = safe, capabilities = ["filesystem.raed"])]
        7 + #[tool(effect = readonly, replay = safe, capabilities = ["filesystem.read"])]
          |

        error: found 2 errors
        help: for more about an error, run `spice explain spice.annotation.invalid-argument`
        [1]
    "#]].assert_eq(&application("spelling", items).session(&["verify"]));
}

fn check(project: &Project) -> String {
    let command = project.command(env!("CARGO"), "check --quiet --message-format=short");
    project.transcript(&building(command).output().unwrap())
}

#[test]
fn a_renamed_dependency_works_and_bad_metadata_fails_the_build() {
    let sound = "
/// Waits.
#[tool(effect = mutating, replay = idempotent)]
pub struct Wait;

impl TypedTool for Wait {
    type Arguments = NoArguments;

    async fn call(&self, _: NoArguments, _: &ToolContext) -> Result<ToolResult, ExecutionError> {
        Ok(ToolResult::text(\"done\"))
    }
}

#[component]
pub struct Toolbox {
    _tools: Arc<dyn Tool>,
}
";
    let project = application("renamed", sound);
    project.replace(
        "Cargo.toml",
        "spicekit = {",
        "kit = { package = 'spicekit',",
    );
    project.write(
        "src/main.rs",
        &format!("extern crate kit as spicekit;\n{MAIN}"),
    );
    std::fs::remove_dir_all(project.directory.join("src/spicegen")).unwrap();
    let generated = project.spice("generate").output().unwrap();
    assert!(
        generated.status.success(),
        "{}",
        project.transcript(&generated)
    );
    assert_eq!(check(&project), "[0]\n");

    let unsound = r#"use spicekit::tool;

/// Has no effect.
#[tool(replay = safe)]
pub struct NoEffect;

/// Has no replay safety.
#[tool(effect = mutating)]
pub struct NoReplay;

#[tool(effect = read_only, replay = safe)]
pub struct Undescribed;

/// Reads, and writes.
#[tool(effect = read_only, replay = safe, capabilities = ["filesystem.write"])]
pub struct WritingReader;

/// Reads unsafely.
#[tool(effect = read_only, replay = unsafe)]
pub struct UnsafeReader;

/// Writes safely.
#[tool(effect = mutating, replay = safe)]
pub struct SafeWriter;

/// Has a name that models cannot call.
#[tool(name = "two words", effect = read_only, replay = safe)]
pub struct Misnamed;

#[tool(effect = read_only)]
pub fn factory() {}
"#;
    project.write(
        "src/main.rs",
        "extern crate kit as spicekit;\npub mod wired;\nfn main() {}",
    );
    project.write("src/wired.rs", unsound);
    expect![[r#"
        src/wired.rs:4:1: error: a tool needs `effect = read_only` or `effect = mutating`
        src/wired.rs:8:1: error: a tool needs `replay = safe` if it is read-only, and otherwise `replay = idempotent` or `replay = unsafe`
        src/wired.rs:30:1: error: a factory's tool brings its own definition, so `effect`, `replay` and `capabilities` would be ignored here; remove them
        src/wired.rs:11:1: error[E0080]: evaluation panicked: a tool needs a description for the model, such as its doc comment: evaluation of `wired::_` failed here
        src/wired.rs:15:1: error[E0080]: evaluation panicked: a read-only tool cannot declare `environment.write`, `filesystem.write`, `network.access` or `process.execute`: evaluation of `wired::_` failed here
        src/wired.rs:19:1: error[E0080]: evaluation panicked: a read-only tool's replay is `safe`: evaluation of `wired::_` failed here
        src/wired.rs:23:1: error[E0080]: evaluation panicked: a mutating tool's replay is `idempotent` or `unsafe`, never `safe`: evaluation of `wired::_` failed here
        src/wired.rs:27:1: error[E0080]: evaluation panicked: a tool's name is 1 to 64 ASCII letters, digits, `_` and `-`: evaluation of `wired::_` failed here
        error: could not compile `renamed` (bin "renamed") due to 8 previous errors
        [101]
    "#]].assert_eq(&check(&project));
}
