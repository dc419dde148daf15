//! Running a child that must not outlive `spice`.

use std::io;
use std::process::{Child, Command, ExitStatus};

/// Runs a command to its end, with `attend` to read its output.
///
/// A `SIGINT` or `SIGTERM` meanwhile is passed to the child. Once that has ended, this process ends
/// by the same signal, so a request to stop never leads to a started application.
#[cfg(unix)]
pub(super) fn supervise(
    command: &mut Command,
    attend: impl FnOnce(&mut Child),
) -> io::Result<ExitStatus> {
    use rustix::process::{Pid, Signal, kill_process};

    let postponement = crate::signals::Postponement::begin()?;
    let mut child = command.spawn()?;
    let id = Pid::from_child(&child);
    let pass_on = |signal| {
        if let Some(signal) = Signal::from_named_raw(signal) {
            // It fails only if the child has just ended.
            let _ = kill_process(id, signal);
        }
    };
    postponement.during(pass_on, || {
        attend(&mut child);
        child.wait()
    })
}

/// Runs a command to its end, with `attend` to read its output. The console sends it Ctrl-C.
#[cfg(not(unix))]
pub(super) fn supervise(
    command: &mut Command,
    attend: impl FnOnce(&mut Child),
) -> io::Result<ExitStatus> {
    let mut child = command.spawn()?;
    attend(&mut child);
    child.wait()
}
