//! Type-checks the VS Code extension against the editor's API and its language client.

use std::fs;
use std::process::Command;

use anyhow::Result;

use super::{execute, npm, repository};

pub(super) fn run() -> Result<()> {
    let sources = repository().join("editors/vscode");
    let folder = npm::pinned_packages("vscode", &sources)?;
    fs::create_dir_all(folder.join("src"))?;
    for name in ["tsconfig.json", "src/extension.ts"] {
        fs::copy(sources.join(name), folder.join(name))?;
    }
    let mut compiler = Command::new(folder.join("node_modules/.bin/tsc"));
    execute(compiler.arg("--noEmit").current_dir(&folder))
}
