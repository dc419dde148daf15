//! Gives the output of `spice graph` and `spice modules` to Mermaid, Graphviz and Chromium.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use super::{cargo_test, execute, npm, repository};

/// Selects the ignored tests that need this component.
pub(super) const TESTS: &str = "real_viewers::";

pub(super) fn run() -> Result<()> {
    let sources = repository().join("xtask/src/services/pictures");
    let page = repository().join("crates/spicekit-cli/src/commands/graph/page");
    let folder = npm::pinned_packages("pictures", &sources)?;
    for name in ["dagre.min.js", "dagre.min.js.LEGAL.txt"] {
        let published = folder.join("node_modules/@dagrejs/dagre/dist").join(name);
        ensure!(
            fs::read(page.join("vendor").join(name))? == fs::read(published)?,
            "the vendored {name} is not the pinned package's"
        );
    }

    // Imports are looked up from the importing file, so these go beside the packages.
    let mut scripts = scripts_in(&page)?;
    for script in scripts_in(&sources)? {
        let copy = folder.join(script.strip_prefix(&sources)?);
        fs::copy(&script, &copy)?;
        scripts.push(copy);
    }
    let mut compiler = Command::new(folder.join("node_modules/.bin/tsc"));
    compiler
        .args([
            "--allowJs",
            "--checkJs",
            "--noEmit",
            "--strict",
            "--skipLibCheck",
        ])
        .args([
            "--module", "preserve", "--target", "es2024", "--types", "node",
        ]);
    execute(compiler.args(scripts).current_dir(&folder))?;

    let mut tests = cargo_test();
    tests.args(["--", "--ignored", TESTS]);
    execute(tests.env("SPICEKIT_TEST_PICTURES_FOLDER", folder))
}

fn scripts_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut scripts = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path
            .extension()
            .is_some_and(|end| end == "js" || end == "ts")
        {
            scripts.push(path);
        }
    }
    Ok(scripts)
}
