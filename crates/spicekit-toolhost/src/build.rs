//! Has Cargo build a tool.
//!
//! Cargo is asked, in the application's workspace, for the application and the tool's package but
//! for the tool's binary alone. So the lock file, `[patch]` and the application's features apply,
//! the application is not compiled, and the libraries are shared with its own build.

use std::io::{self, BufReader};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::SystemTime;
use std::{env, fs, thread};

use cargo_metadata::{Artifact, Message};
use spicekit_compiler::{ToolFailure, ToolFailureKind, ToolRequest};

use crate::freshness::{self, Observation, Stamp};
use crate::group::Group;
use crate::{POLL, cancelled};

/// The tool's executable. Cargo is asked, after `announce`, unless nothing has changed.
pub(crate) fn executable(
    request: &ToolRequest<'_>,
    may_fetch: bool,
    announce: impl FnOnce(),
) -> Result<Observation, ToolFailure> {
    let stamp = Stamp::of(request);
    if let Some(executable) = stamp.executable() {
        return Ok(executable);
    }
    announce();
    let start = SystemTime::now();
    let artifacts = run(command(request, may_fetch), request)?;
    let mut built = artifacts
        .iter()
        .filter(|artifact| artifact.package_id.repr == request.tool.id);
    let Some(path) = built.find_map(|artifact| artifact.executable.as_ref()) else {
        return Err(failure(format!(
            "it has no binary named `{}`",
            binary(request)
        )));
    };
    let executable = Observation::of(path.into());
    stamp.record(request, &executable, &artifacts, start);
    Ok(executable)
}

/// Windows cannot replace a running program, so there a copy runs and Cargo's stays free.
pub(crate) fn runnable(
    request: &ToolRequest<'_>,
    executable: &Observation,
) -> Result<PathBuf, ToolFailure> {
    if !cfg!(windows) {
        return Ok(executable.path.clone());
    }
    let folder = freshness::folder(request);
    let copy = folder.join(format!(
        "{}-{}.exe",
        binary(request),
        freshness::digest(executable)
    ));
    if !copy.exists() {
        let partial = copy.with_extension(std::process::id().to_string());
        fs::create_dir_all(&folder)
            .and_then(|()| fs::copy(&executable.path, &partial))
            .and_then(|_| fs::rename(&partial, &copy))
            .map_err(|error| failure(format!("could not write `{}`: {error}", copy.display())))?;
    }
    Ok(copy)
}

fn binary<'a>(request: &ToolRequest<'a>) -> &'a str {
    request
        .tool
        .default_run
        .as_ref()
        .unwrap_or(&request.tool.name)
}

fn command(request: &ToolRequest<'_>, may_fetch: bool) -> Command {
    let application = request.application;
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo
        .current_dir(&application.directory)
        .args([
            "build",
            "--locked",
            "--quiet",
            "--color=never",
            "--no-default-features",
        ])
        .arg("--message-format=json-render-diagnostics")
        .arg(format!("--package={}", application.id))
        .arg(format!("--package={}", request.tool.id))
        .arg(format!("--bin={}", binary(request)))
        .args(
            request
                .features
                .iter()
                .map(|feature| format!("--features={}/{feature}", application.name)),
        )
        .args((!may_fetch).then_some("--offline"))
        // Naming the host otherwise would move the build to a folder of its own.
        .args(builds_for_another_platform(&application.directory).then_some("--target=host-tuple"))
        .arg("--target-dir")
        .arg(request.target_directory);
    cargo
}

/// Whether Cargo's configuration sets `build.target`. The tool has to run here all the same.
fn builds_for_another_platform(directory: &Path) -> bool {
    let sets_target = |path| {
        let table = fs::read_to_string(path).ok()?.parse::<toml::Table>().ok()?;
        table.get("build")?.get("target").map(drop)
    };
    env::var_os("CARGO_BUILD_TARGET").is_some()
        || freshness::cargo_configuration(directory)
            .into_iter()
            .find_map(sets_target)
            .is_some()
}

fn run(cargo: Command, request: &ToolRequest<'_>) -> Result<Vec<Artifact>, ToolFailure> {
    let could_not_run = |error: io::Error| failure(format!("could not run Cargo: {error}"));
    let (mut group, _, output) = Group::spawn(cargo).map_err(could_not_run)?;
    let (sender, receiver) = mpsc::channel();
    let read = move || {
        for message in Message::parse_stream(BufReader::new(output)).flatten() {
            if let Message::CompilerArtifact(artifact) = message
                && sender.send(artifact).is_err()
            {
                break;
            }
        }
    };
    thread::Builder::new().spawn(read).map_err(could_not_run)?;
    let mut artifacts = Vec::new();
    let status = loop {
        if request.cancellation.is_cancelled() {
            return Err(cancelled());
        }
        match receiver.recv_timeout(POLL) {
            Ok(artifact) => artifacts.push(artifact),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => {
                if let Some(status) = group.status_within(POLL) {
                    break status;
                }
            }
        }
    };
    match status.success() {
        true => Ok(artifacts),
        false => Err(ToolFailure {
            output: group.last_words(),
            ..failure("Cargo failed".to_owned())
        }),
    }
}

fn failure(cause: String) -> ToolFailure {
    ToolFailure::new(ToolFailureKind::Build, cause)
}
