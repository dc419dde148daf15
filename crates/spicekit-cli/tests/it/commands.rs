//! What the commands print, and how they exit. Nothing here compiles a package.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use expect_test::expect;
use spicekit_cli::writing::Lock;

use crate::generated_folder::read_tree;
use crate::project::Project;

#[test]
fn a_new_package_verifies_and_is_up_to_date() {
    let project = Project::vacant("my-shop");
    expect![[r#"
        $ spice new . --offline
             Created package `my-shop` in this folder
           Generated my-shop in src/spicegen (N files written)
               Ready start it with `spice run` in this folder
        [0]
        $ spice verify
            Verified my-shop (3 beans, 2 routes, N settings)
        [0]
        $ spice verify --quiet
        [0]
        $ spice verify --format=json
        > {
        >   "schema": "spice.diagnostics/v1",
        >   "success": true,
        >   "summary": "verified my-shop (3 beans, 2 routes, N settings)",
        >   "diagnostics": []
        > }
        [0]
        $ spice generate --check
               Fresh my-shop
        [0]
        $ spice generate
               Fresh my-shop
        [0]
    "#]]
    .assert_eq(&project.session(&[
        "new . --offline",
        "verify",
        "verify --quiet",
        "verify --format=json",
        "generate --check",
        "generate",
    ]));
}

#[test]
fn new_refuses_bad_names_and_places_and_writes_nothing() {
    let project = Project::vacant("here");
    project.write("taken/notes.txt", "mine");
    let before = read_tree(&project.directory);
    expect![[r#"
        $ spice new taken
        error: `taken` is not empty
        help: give a folder that is empty, or that does not exist yet
        [1]
        $ spice new 1st
        error: `1st` cannot be the package's name: it must start with a letter or `_`
        help: choose another with `--name`
        [2]
        $ spice new a.b
        error: `a.b` cannot be the package's name: it may have only ASCII letters, digits, `-` and `_`
        help: choose another with `--name`
        [2]
        $ spice new match
        error: `match` cannot be the package's name: it is a Rust keyword
        help: choose another with `--name`
        [2]
        $ spice new test
        error: `test` cannot be the package's name: it is the name of a library that comes with Rust
        help: choose another with `--name`
        [2]
        $ spice new spicekit
        error: `spicekit` cannot be the package's name: the package depends on a crate of that name
        help: choose another with `--name`
        [2]
        $ spice new shop --name nul
        error: `nul` cannot be the package's name: it names a device on Windows
        help: choose another with `--name`
        [2]
        $ spice new shop --spicekit-path taken
        error: `taken` is not a checkout of Spicekit
        help: give the folder that holds `crates/spicekit`, or the unpacked packages such as `spicekit-0.1.0`, by a path that is UTF-8
        [2]
    "#]].assert_eq(&project.session(&[
        "new taken",
        "new 1st",
        "new a.b",
        "new match",
        "new test",
        "new spicekit",
        "new shop --name nul",
        "new shop --spicekit-path taken",
    ]));
    assert_eq!(read_tree(&project.directory), before);
}

#[test]
fn new_works_under_a_workspace_whether_or_not_that_lists_it() {
    let project = Project::vacant("workspace");
    let manifest = "[workspace]\nresolver = \"3\"\nmembers = [\"apps/*\"]\n";
    project.write("Cargo.toml", manifest);
    project.write("Cargo.lock", include_str!("../../../../Cargo.lock"));
    expect![[r#"
        $ spice new apps/one --offline -q
        [0]
        $ spice new apps/two --offline -q
        [0]
        $ spice new apart --offline -q
        [0]
        $ spice verify
            Verified one (3 beans, 2 routes, N settings)
            Verified two (3 beans, 2 routes, N settings)
        [0]
        $ spice verify --manifest-path apart/Cargo.toml
            Verified apart (3 beans, 2 routes, N settings)
        [0]
        $ spice verify -p onr
        error: the workspace has no package `onr`; did you mean `one`?
        [2]
        $ spice run
        error: there are several applications to run
        help: set `default-run` in Cargo.toml, or choose one:
            spice run -p one --bin one
            spice run -p two --bin two
        [2]
    "#]]
    .assert_eq(&project.session(&[
        "new apps/one --offline -q",
        "new apps/two --offline -q",
        "new apart --offline -q",
        "verify",
        "verify --manifest-path apart/Cargo.toml",
        "verify -p onr",
        "run",
    ]));
    assert_eq!(project.read("Cargo.toml"), manifest);
}

#[test]
fn a_fault_in_the_source_is_shown_and_nothing_is_written() {
    let project = Project::new("shop");
    project.replace("src/greetings.rs", "#[service]\n", "");
    let before = read_tree(&project.directory.join("src"));
    expect![[r#"
        $ spice verify
        error[spice.graph.missing-dependency]: no bean provides `shop::greetings::Greeter`
          --> src/greetings.rs:25:14
           |
        25 |     greeter: Arc<Greeter>,
           |              ^^^^^^^^^^^^ needed for `greeter` of `greetings`
           |
           = help: annotate the type, as with `#[component]`, or write a `#[bean]` function that returns it

        error: found 1 error
        help: for more about an error, run `spice explain spice.graph.missing-dependency`
        [1]
        $ spice generate --quiet
        error[spice.graph.missing-dependency]: no bean provides `shop::greetings::Greeter`
          --> src/greetings.rs:25:14
           |
        25 |     greeter: Arc<Greeter>,
           |              ^^^^^^^^^^^^ needed for `greeter` of `greetings`
           |
           = help: annotate the type, as with `#[component]`, or write a `#[bean]` function that returns it

        error: found 1 error
        help: for more about an error, run `spice explain spice.graph.missing-dependency`
        [1]
    "#]].assert_eq(&project.session(&["verify", "generate --quiet"]));
    assert_eq!(read_tree(&project.directory.join("src")), before);
}

#[test]
fn a_failure_of_cargo_is_a_report_too() {
    let project = Project::vacant("shop");
    let output = project
        .spice("verify --format json --manifest-path lost/Cargo.toml")
        .output();
    expect![[r#"
        > {
        >   "schema": "spice.diagnostics/v1",
        >   "success": false,
        >   "summary": "found 1 error",
        >   "diagnostics": [
        >     {
        >       "location": {
        >         "uri": "file://[ROOT]/shop/lost/Cargo.toml",
        >         "path": "[ROOT]/shop/lost/Cargo.toml",
        >         "range": {
        >           "start": {
        >             "line": 1,
        >             "column": 1,
        >             "offset": 0
        >           },
        >           "end": {
        >             "line": 1,
        >             "column": 1,
        >             "offset": 0
        >           }
        >         }
        >       },
        >       "code": "spice.source.cargo",
        >       "severity": "error",
        >       "message": "manifest path `[ROOT]/shop/lost/Cargo.toml` does not exist",
        >       "related": [],
        >       "notes": [],
        >       "help": [],
        >       "fixes": []
        >     }
        >   ]
        > }
        [1]
    "#]]
    .assert_eq(&project.transcript(&output.unwrap()));
}

#[test]
#[cfg(unix)]
fn only_commands_that_write_let_cargo_fetch() {
    let remote = Project::vacant("remote");
    remote.write(
        "Cargo.toml",
        "[package]\nname = 'remote'\nedition = '2024'\n[workspace]\n",
    );
    remote.write("src/lib.rs", "");
    for arguments in [
        "init",
        "add .",
        "-c user.name=t -c user.email=t@example.com commit -m t",
    ] {
        let mut git = remote.command("git", arguments);
        assert!(
            git.env("GIT_CONFIG_GLOBAL", "/dev/null")
                .output()
                .unwrap()
                .status
                .success()
        );
    }
    let project = Project::vacant("shop");
    let dependency = format!("remote.git = 'file://{}'", remote.directory.display());
    let manifest = "[package]\nname = 'shop'\nedition = '2024'\n[workspace]\n[dependencies]\n";
    project.write("Cargo.toml", &format!("{manifest}{dependency}"));
    project.write("src/lib.rs", "");

    let last_words = ["verify", "generate --offline", "generate", "verify"].map(|arguments| {
        let mut command = project.spice(arguments);
        command
            .env_remove("CARGO_NET_OFFLINE")
            .env("CARGO_HOME", project.directory.join("home"));
        let transcript = project.transcript(&command.output().unwrap());
        let lines: Vec<&str> = transcript.lines().collect();
        format!("{arguments}: {}\n", lines[lines.len() - 2..].join(" "))
    });
    expect![[r#"
        verify: help: run `cargo fetch` to download the dependencies, then try again [1]
        generate --offline: help: run `cargo fetch` to download the dependencies, then try again [1]
        generate: warning: nothing to generate: no selected package has a `#[spicekit::application]` [0]
        verify: warning: no selected package depends on `spicekit` [0]
    "#]].assert_eq(&last_words.concat());
}

#[test]
fn with_no_application_run_says_what_to_add() {
    let project = Project::new("shop");
    fs::remove_file(project.directory.join("src/main.rs")).unwrap();
    project.write("src/lib.rs", "pub mod greetings;\n");
    expect![[r#"
        $ spice verify
            Verified shop (no application)
        [0]
        $ spice generate
        warning: nothing to generate: no selected package has a `#[spicekit::application]`
        [0]
        $ spice run
        error: no selected package has an application to run
        help: depend on `spicekit`, and put this in `src/main.rs`:

            mod spicegen;

            #[spicekit::application]
            fn main() -> std::process::ExitCode {
                spicegen::main()
            }
        [1]
    "#]]
    .assert_eq(&project.session(&["verify", "generate", "run"]));
}

#[test]
fn check_and_diff_only_read() {
    let project = Project::new("shop");
    project.replace("src/spicegen/mod.rs", "\n", "\n// mine\n");
    fs::remove_file(project.directory.join("src/spicegen/components.rs")).unwrap();
    let before = read_tree(&project.directory.join("src"));
    expect![[r#"
        $ spice generate --check
        > missing: src/spicegen/components.rs
        > modified: src/spicegen/mod.rs
        error: `src/spicegen/mod.rs` was changed after it was generated
        help: move anything of yours into your own source, and delete the file
        note: nothing was written
        help: `spice generate --force` generates all the same, and keeps a backup of what it replaces
        [1]
        $ spice generate
        error: `src/spicegen/mod.rs` was changed after it was generated
        help: move anything of yours into your own source, and delete the file
        note: nothing was written
        help: `spice generate --force` generates all the same, and keeps a backup of what it replaces
        [1]
        $ spice build
        error: `src/spicegen/mod.rs` was changed after it was generated
        help: move anything of yours into your own source, and delete the file
        note: nothing was written
        help: `spice generate --force` generates all the same, and keeps a backup of what it replaces
        [1]
    "#]].assert_eq(&project.session(&["generate --check", "generate", "build"]));
    assert_eq!(read_tree(&project.directory.join("src")), before);

    expect![[r#"
        $ spice generate --force
        warning: `--force` is replacing files; their backup is in `target/spice/backups/shop/1`
           Generated shop in src/spicegen (N files written)
        [0]
    "#]]
    .assert_eq(&project.session(&["generate --force"]));
    assert_eq!(
        project.read("target/spice/backups/shop/1/mod.rs"),
        before["spicegen/mod.rs"]
    );

    project.replace(
        "src/spicegen/manifest.json",
        "\"schema\": 1",
        "\"schema\":  1",
    );
    let diff = project.session(&["generate --diff"]);
    // The lines of context hold digests, which change with the generator.
    let changed = diff.lines().filter(|line| !line.starts_with(">  "));
    expect![[r#"
        $ spice generate --diff
        > stale: src/spicegen/manifest.json
        > --- a/src/spicegen/manifest.json
        > +++ b/src/spicegen/manifest.json
        > @@ -1,5 +1,5 @@
        > -  "schema":  1,
        > +  "schema": 1,
        error: the generated code is out of date (1 difference)
        help: run `spice generate`
        [1]"#]]
    .assert_eq(&changed.collect::<Vec<_>>().join("\n"));
}

#[test]
fn formatting_changes_no_generated_file() {
    let project = Project::new("shop");
    project.write("rustfmt.toml", "hard_tabs = true\nmax_width = 60\n");
    let folder = project.directory.join("src/spicegen");
    let before = read_tree(&folder);
    let files = before.keys().filter(|path| path.ends_with(".rs"));

    let mut rustfmt = project.command("rustfmt", "--edition 2024");
    assert!(
        rustfmt
            .args(files.map(|path| folder.join(path)))
            .status()
            .unwrap()
            .success()
    );
    assert!(
        project
            .command(env!("CARGO"), "fmt")
            .status()
            .unwrap()
            .success()
    );

    assert_eq!(read_tree(&folder), before);
    assert_eq!(
        project.session(&["generate --check -q"]),
        "$ spice generate --check -q\n[0]\n"
    );
}

#[test]
fn a_renamed_package_is_relocated() {
    let project = Project::new("shop");
    project.replace("Cargo.toml", "\"shop\"", "\"store\"");
    project.replace("src/main.rs", "shop::", "store::");
    expect![[r#"
        $ spice generate
        error: `src/spicegen/manifest.json` belongs to the package `shop`
        help: if this package had that name, run `spice generate --relocate-module-from shop`
        note: nothing was written
        help: `spice generate --force` generates all the same, and keeps a backup of what it replaces
        [1]
        $ spice generate --relocate-module-from store
        error: `store` is the package's present name
        help: give `--relocate-module-from` the name that it had before
        [2]
        $ spice generate --relocate-module-from ../shop
        error: invalid value '../shop' for '--relocate-module-from <PACKAGE>': a package's name has only letters, digits, `-` and `_`

        For more information, try '--help'.
        [2]
        $ spice generate --relocate-module-from shop --check
        error: the argument '--relocate-module-from <PACKAGE>' cannot be used with '--check'

        Usage: spice generate --relocate-module-from <PACKAGE>

        For more information, try '--help'.
        [2]
        $ spice generate --relocate-module-from shop --quiet
        [0]
        $ spice generate --check
               Fresh store
        [0]
    "#]].assert_eq(&project.session(&[
        "generate",
        "generate --relocate-module-from store",
        "generate --relocate-module-from ../shop",
        "generate --relocate-module-from shop --check",
        "generate --relocate-module-from shop --quiet",
        "generate --check",
    ]));
}

#[test]
fn two_processes_wait_their_turn_and_say_so() {
    let project = Project::new("shop");
    let folder = project.directory.join("src/spicegen");
    let expected = read_tree(&folder);
    fs::remove_dir_all(&folder).unwrap();
    let target = project.directory.join("target");
    let lock = Lock::acquire(&project.directory, &target, &mut || {}).unwrap();

    let waiting = [(); 2].map(|()| {
        let mut child = project
            .spice("generate")
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
        let first = lines.next().unwrap().unwrap();
        assert_eq!(
            first,
            "    Blocking waiting for another `spice` to finish with `shop`"
        );
        (child, lines)
    });
    drop(lock);

    let mut verbs = waiting.map(|(mut child, mut lines)| {
        assert!(child.wait().unwrap().success());
        lines.next().unwrap().unwrap()[..12].trim().to_owned()
    });
    verbs.sort();
    assert_eq!(verbs, ["Fresh", "Generated"]);
    assert_eq!(read_tree(&folder), expected);
}

#[test]
fn colour_follows_the_option_and_then_the_environment() {
    let project = Project::vacant("shop");
    let is_coloured = |options: &str, variables: &[&str]| {
        let mut command = project.spice(&format!("new 1st {options}"));
        let output = command
            .envs(variables.iter().map(|name| (name, "1")))
            .output();
        output.unwrap().stderr.contains(&0x1b)
    };
    let found = [
        is_coloured("", &[]),
        is_coloured("", &["CLICOLOR_FORCE"]),
        is_coloured("", &["CLICOLOR_FORCE", "NO_COLOR"]),
        is_coloured("--color always", &["NO_COLOR"]),
        is_coloured("--color never", &["CLICOLOR_FORCE"]),
    ];
    assert_eq!(found, [false, true, false, true, false]);
}

#[test]
fn a_closed_pipe_does_not_change_the_exit_code() {
    let project = Project::new("shop");
    for arguments in ["verify", "verify --format=json"] {
        let (_, writer) = std::io::pipe().unwrap();
        let mut command = project.spice(arguments);
        let status = command
            .stdout(writer.try_clone().unwrap())
            .stderr(writer)
            .status();
        assert_eq!(status.unwrap().code(), Some(0));
    }
}
