//! Running cargo.

pub(crate) mod cancellable;
mod proof;
mod supervision;
mod test_targets;
pub(crate) mod testing;
mod time_limit;

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, ExitStatus, Stdio};

use anyhow::Context;
use cargo_metadata::{Message, Metadata};
use spicekit_compiler::Selection;

use self::proof::ProofFailures;
use crate::arguments::NetworkArguments;
use crate::failure::{Failure, Outcome};
use crate::shell::Shell;

/// Downloads the workspace's dependencies.
pub(crate) fn fetch(
    shell: &mut Shell,
    selection: &Selection,
    network: NetworkArguments,
) -> Outcome {
    run(
        workspace_command("fetch", shell, selection, network),
        |_| {},
    )
}

/// Compiles, and calls `on_executable` with the name and path of each binary as soon as it is ready.
pub(crate) fn build(
    shell: &mut Shell,
    selection: &Selection,
    network: NetworkArguments,
    on_executable: &mut dyn FnMut(&str, &Path),
) -> Outcome {
    run(build_command(shell, selection, network), |child| {
        relay_build(shell, child.stdout.take(), on_executable);
    })
}

fn build_command(shell: &Shell, selection: &Selection, network: NetworkArguments) -> Command {
    let mut command = workspace_command("build", shell, selection, network);
    command
        .args(selection_options(selection))
        .arg("--message-format=json-diagnostic-rendered-ansi")
        .stdout(Stdio::piped());
    command
}

/// Prints what a build says, until it ends.
fn relay_build(
    shell: &mut Shell,
    output: Option<ChildStdout>,
    on_executable: &mut dyn FnMut(&str, &Path),
) {
    let Some(output) = output else {
        return;
    };
    let mut proof_failures = ProofFailures::default();
    for line in BufReader::new(output).split(b'\n').map_while(Result::ok) {
        match serde_json::from_slice(&line) {
            Ok(Message::CompilerArtifact(artifact)) => {
                if let Some(executable) = &artifact.executable {
                    on_executable(&artifact.target.name, executable.as_std_path());
                }
            }
            Ok(Message::CompilerMessage(found)) => {
                if !proof_failures.absorb(&found.message) {
                    shell.compiler_output(&found.message.rendered.unwrap_or_default());
                }
            }
            Ok(_) => {}
            // A procedural macro printed it.
            Err(_) => shell.compiler_output(&format!("{}\n", String::from_utf8_lossy(&line))),
        }
    }
    for explanation in proof_failures.explanations() {
        shell.error(explanation);
        shell.help(proof::WAY_OUT);
    }
}

/// The root of the workspace that a package is in, or `None` if Cargo cannot place it.
pub(crate) fn workspace_root(package_directory: &Path) -> Option<PathBuf> {
    let metadata = members(package_directory, None)?;
    Some(metadata.workspace_root.into())
}

/// The selected packages by id where they were named, since a dependency may have the same name.
fn package_specifications(selection: &Selection) -> Vec<String> {
    if selection.packages.is_empty() {
        return Vec::new();
    }
    let metadata = members(&selection.directory, selection.manifest_path.as_deref());
    let members = metadata.map(|found| found.packages).unwrap_or_default();
    let specify = |name: &String| {
        let member = members.iter().find(|member| member.name.as_str() == name);
        member.map_or(name, |member| &member.id.repr).clone()
    };
    selection.packages.iter().map(specify).collect()
}

pub(crate) fn members(directory: &Path, manifest_path: Option<&Path>) -> Option<Metadata> {
    let mut command = command("metadata");
    command.args(["--no-deps", "--offline", "--format-version=1"]);
    if let Some(path) = manifest_path {
        command.arg("--manifest-path").arg(path);
    }
    let output = command.current_dir(directory).output().ok()?;
    serde_json::from_slice(&output.stdout).ok()
}

fn command(subcommand: &str) -> Command {
    let mut command = Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    command.arg(subcommand);
    // Under `cargo run` these describe `spice` itself, and would rerun build scripts that watch them.
    for (name, _) in std::env::vars_os() {
        let text = name.to_string_lossy();
        if text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_") {
            command.env_remove(name);
        }
    }
    command
}

fn workspace_command(
    subcommand: &str,
    shell: &Shell,
    selection: &Selection,
    network: NetworkArguments,
) -> Command {
    let mut command = command(subcommand);
    command
        .current_dir(&selection.directory)
        .args(shell.cargo_options())
        .args(network.is_locked().then_some("--locked"))
        .args(network.is_offline().then_some("--offline"));
    if let Some(path) = &selection.manifest_path {
        command.arg("--manifest-path").arg(path);
    }
    command
}

fn selection_options(selection: &Selection) -> Vec<String> {
    let packages = package_specifications(selection);
    let valued = [
        ("--package", &packages[..]),
        ("--bin", &selection.bins[..]),
        ("--features", &selection.features[..]),
        ("--target", selection.target.as_slice()),
    ];
    let switches = [
        ("--workspace", selection.workspace),
        ("--all-features", selection.all_features),
        ("--no-default-features", selection.no_default_features),
        ("--release", selection.release),
    ];
    let switches = switches.into_iter().filter(|(_, is_on)| *is_on);
    valued
        .into_iter()
        .flat_map(|(option, values)| values.iter().map(move |value| format!("{option}={value}")))
        .chain(switches.map(|(option, _)| option.to_owned()))
        .collect()
}

fn run(mut command: Command, attend: impl FnOnce(&mut Child)) -> Outcome {
    let status = supervision::supervise(&mut command, attend).context("could not run `cargo`")?;
    judge(status)
}

fn judge(status: ExitStatus) -> Outcome {
    match status.code() {
        Some(0) => Ok(()),
        Some(_) => Err(Failure::already_reported()),
        None => Err(Failure::new(format!("cargo was stopped ({status})"))),
    }
}
