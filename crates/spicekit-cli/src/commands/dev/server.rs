//! The running application, and the earlier versions to go back to.
//!
//! Two versions cannot hold one port or one database lock, so the old one stops before the new one
//! starts. No probe can tell that every kind of application has started, and a start hook may take
//! minutes to fail. So a version counts as good if it was still running when its successor came.
//! When the running one fails, the newest good one is started again, with the settings that it had.
//! If that fails as well, it was only slow to fail, and the one before it has its turn.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant, SystemTime};
use std::{fs, thread};

use anyhow::Context;

use super::POLLING_INTERVAL;
use super::rounds::Built;
use super::settings::{self, Invocation, Settings};
use super::stopping::StopRequests;
use crate::commands::run::CONFIGURATION_VARIABLE;
use crate::launch;
use crate::process_group::ProcessGroup;
use crate::shell::Shell;

const MOST_EARLIER_VERSIONS: usize = 3;
/// Well over the application's own shutdown timeout, so this ends only one that hangs.
const LONGEST_SHUTDOWN: Duration = Duration::from_secs(30);

/// An executable that no build replaces, with the settings that it first ran with.
struct Version {
    name: String,
    executable: PathBuf,
    linked: Option<SystemTime>,
    settings: Settings,
}

impl Drop for Version {
    fn drop(&mut self) {
        if let Some(folder) = self.executable.parent() {
            // What cannot be removed now is removed by a later run.
            let _ = fs::remove_dir_all(folder);
        }
    }
}

pub(super) struct Server {
    invocation: Invocation,
    running: Option<(ProcessGroup, Version)>,
    earlier: VecDeque<Version>,
}

impl Server {
    pub(super) fn new(invocation: Invocation) -> Self {
        Self {
            invocation,
            running: None,
            earlier: VecDeque::new(),
        }
    }

    pub(super) fn is_running(&self) -> bool {
        self.running.is_some()
    }

    /// Runs what was built in place of what runs, unless they are the same. Says whether it did.
    pub(super) fn replace(
        &mut self,
        shell: &mut Shell,
        built: &Built,
        stop_requests: &mut StopRequests,
    ) -> anyhow::Result<bool> {
        let named = self.invocation.directory.clone();
        let directory = named.unwrap_or_else(|| built.package_directory.clone());
        let settings = settings::read(&directory)
            .with_context(|| format!("could not read the settings in `{}`", directory.display()))?;
        let linked = built.linked;
        if let Some((_, running)) = &self.running
            && linked.is_some()
            && (running.linked, &running.settings) == (linked, &settings)
        {
            shell.status("Unchanged", format!("{} ({})", built.name, built.phases));
            return Ok(false);
        }
        let version = Version {
            name: built.name.clone(),
            executable: launch::private_copy(&built.executable, &built.target_directory)?,
            linked,
            settings,
        };
        self.stop(shell, stop_requests);
        if stop_requests.count() > 0 {
            return Ok(false);
        }
        self.start(version, &directory)
            .inspect_err(|_| self.go_back(shell))?;
        Ok(true)
    }

    /// Deals with an application that has ended by itself, and says whether one had.
    pub(super) fn attend(&mut self, shell: &mut Shell) -> bool {
        let process = self.running.as_mut().map(|(process, _)| process);
        let Some(Ok(Some(status))) = process.map(|it| it.leader.try_wait()) else {
            return false;
        };
        let name = self.running.take().map(|(_, version)| version.name.clone());
        let name = name.unwrap_or_default();
        if status.success() {
            shell.status("Exited", name);
            self.earlier.clear();
        } else {
            shell.error(format!("`{name}` failed ({status})"));
            self.go_back(shell);
        }
        true
    }

    /// Shuts the application down, and keeps its version to go back to.
    pub(super) fn stop(&mut self, shell: &mut Shell, stop_requests: &mut StopRequests) {
        let Some((mut process, version)) = self.running.take() else {
            return;
        };
        if !matches!(process.leader.try_wait(), Ok(None)) {
            return;
        }
        process.ask_to_stop();
        let began = Instant::now();
        while matches!(process.leader.try_wait(), Ok(None)) {
            if began.elapsed() > LONGEST_SHUTDOWN || stop_requests.is_urgent() {
                shell.warning(format!("`{}` has not stopped; killing it", version.name));
                break;
            }
            thread::sleep(POLLING_INTERVAL);
        }
        drop(process);
        self.earlier.push_front(version);
        self.earlier.truncate(MOST_EARLIER_VERSIONS);
    }

    fn go_back(&mut self, shell: &mut Shell) {
        while let Some(version) = self.earlier.pop_front() {
            let name = version.name.clone();
            let copy = version.executable.with_file_name(".settings");
            let started = settings::write(&version.settings, &copy)
                .context("could not restore the earlier settings")
                .and_then(|()| self.start(version, &copy));
            match started {
                Ok(()) => {
                    return shell.warning(format!(
                        "running the last good version of `{name}` again, with the settings that it had"
                    ));
                }
                Err(error) => shell.error(format!("{error:#}")),
            }
        }
    }

    fn start(&mut self, version: Version, settings_directory: &Path) -> anyhow::Result<()> {
        let mut command = Command::new(&version.executable);
        command
            .args(&self.invocation.arguments)
            .env(CONFIGURATION_VARIABLE, settings_directory);
        let process = ProcessGroup::spawn(&mut command)
            .with_context(|| format!("could not run `{}`", version.name))?;
        self.running = Some((process, version));
        Ok(())
    }
}
