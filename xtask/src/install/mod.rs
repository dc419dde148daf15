//! Installs `spice` as a user would, and runs what it makes outside the checkout.
//!
//! Everything is built unoptimised, in the target folder of the tests that compile new packages.

mod packages;
mod templates;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Install only in this way.
    way: Option<Way>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Way {
    /// From what `cargo package` makes of the working tree.
    Packages,
    /// With `cargo install --git`, from the commit at HEAD.
    Git,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let wants = |way| options.way.is_none_or(|only| only == way);
    if wants(Way::Packages) {
        eprintln!("--> from packages");
        Scratch::with(packages::check)?;
    }
    if wants(Way::Git) {
        eprintln!("--> from git");
        Scratch::with(check_git)?;
    }
    Ok(())
}

fn check_git(scratch: &Scratch) -> Result<()> {
    let head = output(command("git", repository()).args(["rev-parse", "HEAD"]))?;
    let revision = head.trim();
    let path = repository().to_string_lossy().replace('\\', "/");
    let url = format!("file:///{}", path.trim_start_matches('/'));
    output(
        scratch
            .install()
            .args(["--git", &url, "--rev", revision, "spicekit-cli"]),
    )?;
    for template in templates::ALL {
        let project = template.create(scratch, &scratch.path)?;
        templates::expect_origin(&project, &format!("?rev={revision}#"))?;
        template.run(scratch, &project)?;
    }
    Ok(())
}

/// A folder outside the checkout, with a `spice` of its own.
struct Scratch {
    path: PathBuf,
}

impl Scratch {
    /// Runs a check in a new folder, which stays if the check fails.
    fn with(check: fn(&Self) -> Result<()>) -> Result<()> {
        let folder = tempfile::Builder::new().prefix("spice-install").tempdir()?;
        let path = folder.keep();
        let scratch = Self { path };
        check(&scratch).with_context(|| format!("failed in {}", scratch.path.display()))?;
        Ok(fs::remove_dir_all(&scratch.path)?)
    }

    /// `cargo install`, which still needs a source.
    fn install(&self) -> Command {
        let mut install = cargo(&self.path);
        install.args(["install", "--debug", "--locked", "--root"]);
        install.arg(&self.path);
        install
    }

    fn spice(&self, folder: &Path) -> Command {
        command(self.path.join("bin").join("spice"), folder)
    }
}

fn repository() -> &'static Path {
    let xtask = Path::new(env!("CARGO_MANIFEST_DIR"));
    xtask.parent().unwrap_or(xtask)
}

fn target_directory() -> PathBuf {
    repository().join("target/tmp/fixtures")
}

fn cargo(folder: &Path) -> Command {
    command(crate::cargo_program(), folder)
}

fn command(program: impl AsRef<std::ffi::OsStr>, folder: &Path) -> Command {
    let mut command = Command::new(program);
    // Settings could aim the agent at a real model, and `cargo run` set the rest for this program.
    for (name, _) in env::vars_os() {
        let has = |prefix| name.to_string_lossy().starts_with(prefix);
        if ["SPICE_", "CARGO_PKG_", "CARGO_MANIFEST_"]
            .into_iter()
            .any(has)
        {
            command.env_remove(name);
        }
    }
    command
        .current_dir(folder)
        .stdin(Stdio::null())
        .env("CARGO_TARGET_DIR", target_directory())
        .env("CARGO_PROFILE_DEV_DEBUG", "false")
        .env("CARGO_INCREMENTAL", "0");
    command
}

/// Runs a command with its errors on this terminal, and returns what it printed.
fn output(command: &mut Command) -> Result<String> {
    let words = [command.get_program()]
        .into_iter()
        .chain(command.get_args());
    let line = Vec::from_iter(words.map(|word| word.to_string_lossy())).join(" ");
    let output = command.stderr(Stdio::inherit()).output();
    let output = output.with_context(|| format!("cannot run `{line}`"))?;
    let printed = String::from_utf8_lossy(&output.stdout).into_owned();
    let status = output.status;
    ensure!(status.success(), "`{line}` ended with {status}\n{printed}");
    Ok(printed)
}

fn write(path: &Path, text: &str) -> Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))
        .and_then(|()| fs::write(path, text))
        .with_context(|| format!("cannot write {}", path.display()))
}
