//! Tests against real components, which `cargo test` does without. Each has a module and a row.

mod commerce;
#[cfg(unix)]
mod conda;
#[cfg(unix)]
mod databases;
#[cfg(unix)]
mod mcp;
#[cfg(unix)]
mod model;
#[cfg(unix)]
mod neovim;
#[cfg(unix)]
mod npm;
mod openapi_validator;
#[cfg(unix)]
mod pictures;
mod python;
mod schemathesis;
#[cfg(unix)]
mod server;
#[cfg(unix)]
mod temporal;
#[cfg(unix)]
mod vscode;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};

type Component = (&'static str, fn() -> Result<()>);

const COMPONENTS: &[Component] = &[
    #[cfg(unix)]
    ("databases", databases::run),
    #[cfg(unix)]
    ("mcp", mcp::run),
    #[cfg(unix)]
    ("model", model::run),
    #[cfg(unix)]
    ("neovim", neovim::run),
    ("openapi-validator", openapi_validator::run),
    #[cfg(unix)]
    ("pictures", pictures::run),
    ("schemathesis", schemathesis::run),
    #[cfg(unix)]
    ("temporal", temporal::run),
    #[cfg(unix)]
    ("vscode", vscode::run),
];

/// The filters of the ignored tests that other components run. `databases` runs the rest.
#[cfg(unix)]
const CLAIMED_TESTS: &[&str] = &[mcp::TESTS, model::TESTS, neovim::TESTS, pictures::TESTS];

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Test only the components whose name contains one of these.
    filters: Vec<String>,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let mut failed = Vec::new();
    for (name, test) in select(&options.filters)? {
        eprintln!("--> {name}");
        let began = Instant::now();
        match test() {
            Ok(()) => eprintln!("--> {name} passed in {} s", began.elapsed().as_secs()),
            Err(error) => {
                eprintln!("{name} failed: {error:#}");
                failed.push(name);
            }
        }
    }
    ensure!(failed.is_empty(), "failed: {}", failed.join(", "));
    Ok(())
}

fn select(filters: &[String]) -> Result<Vec<Component>> {
    let names: Vec<&str> = COMPONENTS.iter().map(|(name, _)| *name).collect();
    for filter in filters {
        ensure!(
            names.iter().any(|name| name.contains(filter)),
            "no component matches `{filter}`; there are {}",
            names.join(", ")
        );
    }
    let is_wanted = |(name, _): &Component| {
        filters.is_empty() || filters.iter().any(|filter| name.contains(filter))
    };
    Ok(COMPONENTS.iter().copied().filter(is_wanted).collect())
}

fn repository() -> &'static Path {
    let xtask = Path::new(env!("CARGO_MANIFEST_DIR"));
    xtask.parent().unwrap_or(xtask)
}

/// Where the components keep what they install and download, and their logs.
fn storage() -> Result<PathBuf> {
    let folder = repository().join("target/services");
    fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
    Ok(folder)
}

/// Selects what a plain `cargo test` does, so that its build serves.
fn cargo_test() -> Command {
    let mut command = Command::new(crate::cargo_program());
    command.args(["test", "--workspace", "--tests"]);
    command.current_dir(repository());
    // `cargo run` set these for this program, and a build script that watches one would run again.
    for (name, _) in std::env::vars_os() {
        let is_ours = |prefix| name.to_string_lossy().starts_with(prefix);
        if ["CARGO_PKG_", "CARGO_MANIFEST_"].into_iter().any(is_ours) {
            command.env_remove(name);
        }
    }
    command
}

/// Runs a command on this terminal, and fails if it does.
fn execute(command: &mut Command) -> Result<()> {
    let program = command.get_program().display().to_string();
    let status = (command.status()).with_context(|| format!("cannot run {program}"))?;
    ensure!(status.success(), "{program} ended with {status}");
    Ok(())
}

#[cfg(all(test, unix))]
mod tests {
    #[test]
    fn a_filter_selects_by_name_and_must_match() {
        let names = |filter: &str| {
            let selected = super::select(&[filter.to_owned()]).map_err(|error| error.to_string());
            selected.map(|rows| rows.iter().map(|(name, _)| *name).collect::<Vec<_>>())
        };
        assert_eq!(names("thesis"), Ok(vec!["schemathesis"]));
        assert_eq!(
            names("mysql").unwrap_err(),
            "no component matches `mysql`; there are databases, mcp, model, neovim, openapi-validator, pictures, schemathesis, temporal, vscode"
        );
    }
}
