//! Pinned Python tools, in virtual environments under `target/`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::{execute, repository, storage};

const PROGRAMS: &str = if cfg!(windows) { "Scripts" } else { "bin" };

/// A command for one of the tools that check OpenAPI documents.
pub(super) fn tool(name: &str) -> Result<Command> {
    let pins = repository().join("xtask/services/requirements.txt");
    pinned_tool("python", &pins, name)
}

/// A command for a tool in the environment `folder`, which is made afresh whenever the pins have
/// changed.
pub(super) fn pinned_tool(folder: &str, pins: &Path, name: &str) -> Result<Command> {
    let mut command = Command::new(environment(folder, pins)?.join(PROGRAMS).join(name));
    command.env("PYTHONDONTWRITEBYTECODE", "1");
    Ok(command)
}

fn environment(folder: &str, pins: &Path) -> Result<PathBuf> {
    let folder = storage()?.join(folder);
    let (wanted, installed) = (fs::read(pins)?, folder.join("requirements.txt"));
    if fs::read(&installed).is_ok_and(|installed| installed == wanted) {
        return Ok(folder);
    }
    eprintln!("installing the Python tools in {}", folder.display());
    execute(
        Command::new("python3")
            .args(["-m", "venv", "--clear"])
            .arg(&folder),
    )
    .context("install Python 3.11 or later with `venv`; on Debian that is python3-venv")?;
    let mut pip = Command::new(folder.join(PROGRAMS).join("pip"));
    pip.args([
        "install",
        "--quiet",
        "--disable-pip-version-check",
        "--requirement",
    ]);
    execute(pip.arg(pins))?;
    // This comes last, so that an interrupted installation is made again.
    fs::write(installed, wanted)?;
    Ok(folder)
}
