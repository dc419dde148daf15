//! Runs our client against the official MCP servers, and the official client against our server.

use std::fs;
use std::process::Command;

use anyhow::Result;

use super::{cargo_test, execute, npm, repository};

/// Selects the ignored tests that need this component.
pub(super) const TESTS: &str = "official_mcp::";

pub(super) fn run() -> Result<()> {
    let sources = repository().join("xtask/src/services/mcp");
    let folder = npm::pinned_packages("mcp", &sources)?;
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
