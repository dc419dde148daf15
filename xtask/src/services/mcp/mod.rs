//! Runs our client against the official MCP servers, and the official client against our server.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::{cargo_test, execute, repository, storage};

/// Selects the ignored tests that need this component.
pub(super) const TESTS: &str = "official_mcp::";

pub(super) fn run() -> Result<()> {
    let sources = repository().join("xtask/src/services/mcp");
    let folder = packages(&sources)?;
    fs::copy(sources.join("client.ts"), folder.join("client.ts"))?;
    let mut compiler = Command::new(folder.join("node_modules/.bin/tsc"));
    compiler
        .args(["--strict", "--skipLibCheck", "--types", "node"])
        .args(["--module", "nodenext", "--target", "es2022", "client.ts"]);
    execute(compiler.current_dir(&folder))?;

    let mut tests = cargo_test();
    tests.args(["--", "--ignored", TESTS]);
    execute(tests.env("SPICEKIT_TEST_MCP_FOLDER", folder))
}

/// The folder of the pinned packages, which are installed afresh whenever the pins have changed.
fn packages(sources: &Path) -> Result<PathBuf> {
    let folder = storage()?.join("mcp");
    let wanted = fs::read(sources.join("package-lock.json"))?;
    let installed = folder.join("installed.json");
    if fs::read(&installed).is_ok_and(|installed| installed == wanted) {
        return Ok(folder);
    }
    eprintln!("installing the MCP packages in {}", folder.display());
    fs::create_dir_all(&folder)?;
    for name in ["package.json", "package-lock.json"] {
        fs::copy(sources.join(name), folder.join(name))?;
    }
    let mut npm = Command::new("npm");
    npm.args(["ci", "--ignore-scripts", "--no-audit", "--no-fund"]);
    execute(npm.current_dir(&folder)).context("this needs Node.js 20 or later, with npm")?;
    // This comes last, so that an interrupted installation is made again.
    fs::write(installed, wanted)?;
    Ok(folder)
}
