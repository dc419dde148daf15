//! A server's process, and whatever it starts.
//!
//! Launchers such as `npx` run the real server as a grandchild, so the process leads a group, or on
//! Windows a job, and the whole of that is ended.

use std::{pin::pin, process::Stdio, time::Duration};

use process_wrap::tokio::{ChildWrapper, CommandWrap, KillOnDrop};
use spicekit::{CancellationToken, Cause};
use tokio::process::{ChildStdin, ChildStdout, Command};
use tokio::time::timeout;

use crate::config::Program;

/// All that a server gets of our environment: what it takes to find and run a program.
#[cfg(not(windows))]
const INHERITED: &[&str] = &["HOME", "PATH"];
#[cfg(windows)]
const INHERITED: &[&str] = &[
    "APPDATA",
    "LOCALAPPDATA",
    "PATH",
    "PATHEXT",
    "SYSTEMROOT",
    "TEMP",
    "USERPROFILE",
];

const PATIENCE: Duration = Duration::from_secs(1);

pub(super) struct Child(Box<dyn ChildWrapper>);

impl Child {
    pub(super) fn spawn(program: &Program) -> Result<(Self, (ChildStdout, ChildStdin)), Cause> {
        let inherited = INHERITED
            .iter()
            .filter_map(|name| Some((name, std::env::var_os(name)?)));
        let mut command = Command::new(&program.command);
        command
            .args(&program.arguments)
            .env_clear()
            .envs(inherited)
            .envs(&program.environment);
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        // A server may print its credentials or a call's arguments.
        command.stderr(if program.shows_errors {
            Stdio::inherit()
        } else {
            Stdio::null()
        });
        if let Some(folder) = &program.folder {
            if !std::path::Path::new(folder).is_dir() {
                return Err("has a `cwd` that is not a folder".into());
            }
            command.current_dir(folder);
        }
        let mut command = CommandWrap::from(command);
        command.wrap(KillOnDrop);
        #[cfg(unix)]
        command.wrap(process_wrap::tokio::ProcessGroup::leader());
        #[cfg(windows)]
        command.wrap(process_wrap::tokio::JobObject);
        // What follows the first word is an argument in the wrong place, and perhaps a secret.
        let label = match program.label.split_once(' ') {
            Some((first, _)) => format!("{first:?}.. (arguments belong in `args`)"),
            None => format!("{:?}", program.label),
        };
        let spawned = command
            .spawn()
            .map_err(|error| format!("cannot run {label}: {error}"));
        let mut child = Self(spawned?);
        let pipes = child.0.stdout().take().zip(child.0.stdin().take());
        Ok((child, pipes.ok_or("has no standard input or output")?))
    }

    /// Runs the conversation with the server, and then sees the process out.
    pub(super) async fn outlive(
        &mut self,
        talking: impl Future<Output = Result<(), Cause>>,
        stop: &CancellationToken,
    ) -> Result<(), Cause> {
        let mut talking = pin!(talking);
        let ending = tokio::select! {
            biased;
            ending = &mut talking => ending,
            // Its last answer may be unread, and a grandchild may hold the pipe open for ever.
            _ = self.0.inner_mut().wait() => match timeout(PATIENCE, talking).await {
                Ok(ending) => ending,
                Err(_) => Err("ended".into()),
            },
        };
        let exit = timeout(PATIENCE, self.0.inner_mut().wait()).await;
        if exit.is_err() {
            self.terminate().await;
        }
        match (ending, exit) {
            _ if stop.is_cancelled() => Ok(()),
            (Err(fault), Ok(Ok(status))) if !status.success() => {
                Err(format!("{fault} ({status}); set `showStderr` to see what it printed").into())
            }
            (ending, _) => ending,
        }
    }

    /// Errors mean that the process is already gone.
    async fn terminate(&mut self) {
        #[cfg(unix)]
        {
            const SIGTERM: i32 = 15;
            let _ = self.0.signal(SIGTERM);
            if timeout(PATIENCE, self.0.inner_mut().wait()).await.is_ok() {
                return;
            }
        }
        let _ = self.0.start_kill();
        let _ = timeout(PATIENCE, self.0.inner_mut().wait()).await;
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        // This reaches the whole group, where tokio would kill only its leader.
        let _ = self.0.start_kill();
    }
}
