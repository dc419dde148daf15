//! Running cargo until its result is no longer wanted.

use std::io;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};
use std::thread;
use std::time::Duration;

use anyhow::Context;
use spicekit_compiler::{Cancellation, Selection};

use super::{build_command, judge, relay_build, workspace_command};
use crate::arguments::NetworkArguments;
use crate::failure::{Failure, Outcome};
use crate::process_group::ProcessGroup;
use crate::shell::Shell;

const POLLING_INTERVAL: Duration = Duration::from_millis(10);

/// Downloads the workspace's dependencies.
pub(crate) fn fetch(
    shell: &Shell,
    selection: &Selection,
    network: NetworkArguments,
    cancellation: &Cancellation,
) -> Outcome {
    let cargo = spawn(workspace_command("fetch", shell, selection, network))?;
    conclude(wait(cargo, cancellation))
}

/// Compiles the one selected binary, and returns its path.
pub(crate) fn build(
    shell: &mut Shell,
    selection: &Selection,
    network: NetworkArguments,
    cancellation: &Cancellation,
) -> Outcome<PathBuf> {
    let mut cargo = spawn(build_command(shell, selection, network))?;
    let output = cargo.leader.stdout.take();
    let mut built = None;
    let status = thread::scope(|scope| {
        scope.spawn(|| {
            relay_build(shell, output, &mut |binary, executable| {
                if selection.bins == [binary] {
                    built = Some(executable.to_owned());
                }
            });
        });
        wait(cargo, cancellation)
    });
    conclude(status)?;
    Ok(built.context("cargo built no executable")?)
}

fn spawn(mut command: Command) -> anyhow::Result<ProcessGroup> {
    ProcessGroup::spawn(&mut command).context("could not run `cargo`")
}

/// Gives `None` if it was cancelled. Either way no compiler is left running.
fn wait(mut cargo: ProcessGroup, cancellation: &Cancellation) -> io::Result<Option<ExitStatus>> {
    loop {
        match cargo.leader.try_wait()? {
            None if !cancellation.is_cancelled() => thread::sleep(POLLING_INTERVAL),
            status => return Ok(status),
        }
    }
}

fn conclude(status: io::Result<Option<ExitStatus>>) -> Outcome {
    let status = status.context("could not wait for `cargo`")?;
    judge(status.ok_or_else(Failure::already_reported)?)
}
