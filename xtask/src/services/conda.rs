//! Programs from conda-forge, each package in an environment of its own under `target/`.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

use super::storage;

/// A command for a program of the package that `specification` pins, such as `llama.cpp=9222`.
/// The package is installed afresh whenever the pin has changed.
pub(super) fn program(specification: &str, name: &str) -> Result<Command> {
    let root = storage()?.join("conda");
    let package = specification.split('=').next().unwrap_or(specification);
    let folder = root.join("envs").join(package);
    let installed = folder.join("specification.txt");
    if !fs::read_to_string(&installed).is_ok_and(|installed| installed == specification) {
        install(Command::new("micromamba"), specification, &root, &folder)?;
        // This comes last, so that an interrupted installation is made again.
        fs::write(installed, specification)?;
    }
    Ok(Command::new(folder.join("bin").join(name)))
}

fn install(mut micromamba: Command, specification: &str, root: &Path, folder: &Path) -> Result<()> {
    eprintln!("installing {specification} in {}", folder.display());
    if folder.exists() {
        fs::remove_dir_all(folder)
            .with_context(|| format!("cannot remove {}", folder.display()))?;
    }
    micromamba
        .args(["create", "--yes", "--quiet", specification])
        .args(["--override-channels", "--channel", "conda-forge"])
        .arg("--prefix")
        .arg(folder)
        .env("MAMBA_ROOT_PREFIX", root)
        .env("CONDA_PKGS_DIRS", root.join("pkgs"));
    let status = match micromamba.status() {
        Err(error) if error.kind() == ErrorKind::NotFound => bail!(
            "micromamba is needed to install {specification}, and is not on the PATH; see \
             https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html"
        ),
        status => status.context("cannot run micromamba")?,
    };
    ensure!(status.success(), "micromamba ended with {status}");
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    #[test]
    fn a_missing_micromamba_is_named_with_where_to_get_it() {
        let root = tempfile::tempdir().unwrap();
        let missing = Command::new(root.path().join("micromamba"));
        let error = super::install(missing, "jq=1", root.path(), &root.path().join("jq"));
        expect_test::expect!["micromamba is needed to install jq=1, and is not on the PATH; see https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html"]
            .assert_eq(&error.unwrap_err().to_string());
    }
}
