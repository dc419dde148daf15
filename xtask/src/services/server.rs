//! A server that is a child of this process, and so gets the terminal's Ctrl-C too.

use std::fs::{self, File};
use std::net::TcpListener;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use rustix::process::{Pid, Signal, kill_process};

const PATIENCE: Duration = Duration::from_secs(60);

/// The process, which is stopped and awaited when this is dropped.
pub(super) struct Server(Child);

impl Server {
    /// Starts the command, and waits until its log has the words `ready`.
    pub(super) fn start(command: &mut Command, log: &Path, ready: &str) -> Result<Self> {
        let program = command.get_program().display().to_string();
        let file = File::create(log)?;
        command.stdin(Stdio::null()).stdout(file.try_clone()?);
        let child = command.stderr(file).spawn();
        let mut server = Self(child.with_context(|| format!("cannot run {program}"))?);
        let deadline = Instant::now() + PATIENCE;
        loop {
            let is_running = server.0.try_wait()?.is_none();
            let text = fs::read_to_string(log)?;
            ensure!(
                is_running && Instant::now() < deadline,
                "{program} did not start:\n{text}"
            );
            if text.contains(ready) {
                return Ok(server);
            }
            sleep(Duration::from_millis(20));
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // Once a child has been awaited, its id may be another process's.
        if let Ok(None) = self.0.try_wait() {
            // Unlike SIGTERM, this does not have PostgreSQL wait for its clients.
            let _ = kill_process(Pid::from_child(&self.0), Signal::INT);
            let _ = self.0.wait();
        }
    }
}

pub(super) fn free_port() -> Result<String> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    Ok(listener.local_addr()?.port().to_string())
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::Server;

    fn start(script: &str) -> anyhow::Result<Server> {
        let log = tempfile::NamedTempFile::new()?;
        Server::start(Command::new("sh").args(["-c", script]), log.path(), "ready")
    }

    #[test]
    fn a_server_that_ends_early_is_reported_with_its_log() {
        let error = start("echo no such port >&2").err().unwrap();
        assert_eq!(error.to_string(), "sh did not start:\nno such port\n");
    }
}
