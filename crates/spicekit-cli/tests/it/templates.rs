//! What `spice new` makes, and the scripts of `spice completions`. `cargo xtask install` compiles
//! and runs every template.

use expect_test::expect;

use crate::project::Project;

#[test]
fn a_new_agent_verifies_and_is_up_to_date() {
    let project = Project::vacant("my-agent");
    expect![[r#"
        $ spice new . --template agent --name serde-json
        error: `serde-json` cannot be the package's name: the package depends on a crate of that name
        help: choose another with `--name`
        [2]
        $ spice new . --template agent --offline
             Created package `my-agent` in this folder
           Generated my-agent in src/spicegen (N files written)
               Ready start it with `spice run` in this folder
        [0]
        $ spice verify
            Verified my-agent (10 beans, 0 routes, N settings)
        [0]
        $ spice generate --check
               Fresh my-agent
        [0]
    "#]].assert_eq(&project.session(&[
        "new . --template agent --name serde-json",
        "new . --template agent --offline",
        "verify",
        "generate --check",
    ]));
}

#[test]
fn every_template_is_formatted_and_states_the_minimum_rust() {
    // Imports are sorted, so a name on either side of `spicekit` could put them out of order.
    for (template, name) in [("service", "zoo"), ("agent", "abc"), ("agent", "zoo")] {
        let project = Project::vacant(name);
        let new = project.spice(&format!("new . --offline --template {template}"));
        for mut command in [new, project.command(env!("CARGO"), "fmt --check")] {
            let output = command.output().unwrap();
            assert!(output.status.success(), "{}", project.transcript(&output));
        }
        let line = format!("\nrust-version = \"{}\"\n", env!("CARGO_PKG_RUST_VERSION"));
        assert!(project.read("Cargo.toml").contains(&line));
    }
}

#[test]
#[cfg(unix)]
fn bash_completes_commands_and_values() {
    let project = Project::vacant("shell");
    let script = project.spice("completions bash").output().unwrap().stdout;
    project.write("spice.bash", &String::from_utf8(script).unwrap());
    let complete = r#"source spice.bash
        COMP_WORDS=(spice ge) COMP_CWORD=1; _spice spice ge spice; echo "${COMPREPLY[@]}"
        COMP_WORDS=(spice new --template '') COMP_CWORD=3; _spice spice '' --template; echo "${COMPREPLY[@]}""#;
    let output = project.command("bash", "-c").arg(complete).output();
    expect![[r#"
        > generate
        > service agent
        [0]
    "#]]
    .assert_eq(&project.transcript(&output.unwrap()));
}
