//! Starting the application that was just built.

use std::convert::Infallible;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{SystemTime, UNIX_EPOCH};
use std::{fs, io};

use anyhow::Context;

/// Gives an executable a second path, under `target/spice/run`, which no other build replaces.
///
/// The folder is named after this process. Those of processes that have ended are removed here,
/// because on Unix nothing of `spice` is left to do it once the application runs.
pub(crate) fn private_copy(executable: &Path, target_directory: &Path) -> anyhow::Result<PathBuf> {
    let runs = target_directory.join("spice").join("run");
    for entry in fs::read_dir(&runs).into_iter().flatten().flatten() {
        let name = entry.file_name();
        let owner = name
            .to_str()
            .and_then(|name| name.split('-').next()?.parse().ok());
        if owner.is_some_and(|owner| has_ended(owner, &entry)) {
            // What cannot be removed now is tried again by the next run.
            let _ = fs::remove_dir_all(entry.path());
        }
    }
    // Containers that share a target folder may have the same process ids.
    let now = SystemTime::now()
        .duration_since(UNIX_EPOCH)
        .unwrap_or_default();
    let directory = runs.join(format!("{}-{}", std::process::id(), now.as_nanos()));
    let copy = directory.join(executable.file_name().unwrap_or_default());
    fs::create_dir_all(&directory)
        .and_then(|()| {
            fs::hard_link(executable, &copy).or_else(|_| fs::copy(executable, &copy).map(drop))
        })
        .with_context(|| format!("could not copy the executable to `{}`", copy.display()))?;
    Ok(copy)
}

#[cfg(unix)]
fn has_ended(process: i32, _folder: &fs::DirEntry) -> bool {
    use rustix::process::{Pid, test_kill_process};
    Pid::from_raw(process).is_some_and(|id| test_kill_process(id) == Err(rustix::io::Errno::SRCH))
}

/// Windows does not remove a running executable, so only one that is about to start needs care.
#[cfg(not(unix))]
fn has_ended(_process: i32, folder: &fs::DirEntry) -> bool {
    let made = folder.metadata().and_then(|metadata| metadata.modified());
    made.is_ok_and(|made| made.elapsed().is_ok_and(|age| age.as_secs() > 60))
}

/// Replaces this process with the application, which so gets the terminal and each signal once.
#[cfg(unix)]
pub(crate) fn hand_over(mut command: Command) -> io::Result<Infallible> {
    use std::os::unix::process::CommandExt;
    Err(command.exec())
}

/// Runs the application, and exits as it does.
#[cfg(not(unix))]
pub(crate) fn hand_over(mut command: Command) -> io::Result<Infallible> {
    use std::sync::{Arc, atomic::AtomicBool};
    // The console sends Ctrl-C to the application too. This process only has to outlive its drain.
    signal_hook::flag::register(
        signal_hook::consts::SIGINT,
        Arc::new(AtomicBool::new(false)),
    )?;
    std::process::exit(command.status()?.code().unwrap_or(1))
}
