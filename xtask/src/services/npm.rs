//! Pinned npm packages, installed under the target folder.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::{execute, storage};

/// The folder of the packages that `sources` pins. They are installed afresh when the pins change.
pub(super) fn pinned_packages(component: &str, sources: &Path) -> Result<PathBuf> {
    let folder = storage()?.join(component);
    let wanted = fs::read(sources.join("package-lock.json"))?;
    let installed = folder.join("installed.json");
    if fs::read(&installed).is_ok_and(|installed| installed == wanted) {
        return Ok(folder);
    }
    eprintln!("installing npm packages in {}", folder.display());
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
