//! What steadies the load where the platform has it: a core for each process, and short slices.

use std::io;
use std::process::{Child, Command};

use anyhow::{Context, Result};

#[derive(Clone, Copy)]
pub(super) enum Core {
    Server,
    Client,
}

/// On Linux, the process stays on the last or the first of the cores that this one may use.
pub(super) fn spawn_on(core: Core, command: &mut Command) -> Result<Child> {
    // A child inherits the affinity of the thread that spawns it, so that thread is a new one.
    let spawn = || pin_thread(core).and_then(|()| command.spawn());
    let spawned = std::thread::scope(|scope| scope.spawn(spawn).join());
    let spawned = spawned.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
    spawned.with_context(|| format!("could not run {command:?}"))
}

#[cfg(target_os = "linux")]
fn pin_thread(core: Core) -> io::Result<()> {
    use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};

    let allowed = sched_getaffinity(None)?;
    let mut cores = (0..CpuSet::MAX_CPU).filter(|core| allowed.is_set(*core));
    let chosen = match core {
        Core::Server => cores.next_back(),
        Core::Client => cores.next(),
    };
    let mut only = CpuSet::new();
    only.set(chosen.unwrap_or_default());
    Ok(sched_setaffinity(None, &only)?)
}

#[cfg(not(target_os = "linux"))]
fn pin_thread(_: Core) -> io::Result<()> {
    Ok(())
}

#[cfg(unix)]
pub(super) fn interrupt(child: &Child) -> io::Result<()> {
    use rustix::process::{Pid, Signal, kill_process};

    Ok(kill_process(Pid::from_child(child), Signal::INT)?)
}

#[cfg(not(unix))]
pub(super) fn interrupt(_: &Child) -> io::Result<()> {
    Ok(())
}
