use std::path::Path;

use super::*;

#[test]
#[ignore = "needs Neovim; run `cargo xtask services neovim`"]
fn the_documented_set_up_shows_errors_across_buffers_and_applies_a_fix() {
    let neovim = std::env::var("SPICEKIT_TEST_NEOVIM").expect("SPICEKIT_TEST_NEOVIM is not set");
    let page = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/editors.md");
    let page = std::fs::read_to_string(page).unwrap();
    let (_, set_up) = page.split_once("```lua").unwrap();
    let project = shop();
    project.write("../init.lua", set_up.split_once("```").unwrap().0);
    project.write("../steps.lua", include_str!("neovim.lua"));

    let spice = Path::new(env!("CARGO_BIN_EXE_spice")).parent().unwrap();
    let path = std::env::var_os("PATH").unwrap();
    let path = std::iter::once(spice.to_owned()).chain(std::env::split_paths(&path));
    let arguments = "--headless -n -i NONE -u ../init.lua -l ../steps.lua";
    let mut command = project.command(&neovim, arguments);
    command.env("PATH", std::env::join_paths(path).unwrap());
    for kind in ["CONFIG", "DATA", "STATE", "CACHE"] {
        command.env(
            format!("XDG_{kind}_HOME"),
            project.directory.with_file_name("home"),
        );
    }
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", project.transcript(&output));
    expect_test::expect![[r#"
        without a provider: spice.graph.missing-dependency at Arc<crate::clock::Clock>
        with two: spice.graph.ambiguous-dependency at Arc<crate::clock::Clock>
        mended: /* 🦀 */ #[bean(primary)]
    "#]]
    .assert_eq(&String::from_utf8_lossy(&output.stdout));
    assert_eq!(project.read(PROVIDER), ONE_CLOCK);
}
