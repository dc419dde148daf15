//! A child, together with all that it starts.

use std::io;
use std::process::{Child, Command, Stdio};

/// A child that the terminal's Ctrl-C misses. Dropping it leaves no process of its group.
pub(crate) struct ProcessGroup {
    pub(crate) leader: Child,
}

impl ProcessGroup {
    pub(crate) fn spawn(command: &mut Command) -> io::Result<Self> {
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(command, 0);
        // Outside the terminal's foreground group, reading from it would suspend the process.
        let leader = command.stdin(Stdio::null()).spawn()?;
        Ok(Self { leader })
    }

    /// Asks the leader to shut down. Windows has no such request, so there it is ended.
    pub(crate) fn ask_to_stop(&mut self) {
        // Either fails only if the leader has just ended.
        #[cfg(unix)]
        let _ = rustix::process::kill_process(self.id(), rustix::process::Signal::TERM);
        #[cfg(not(unix))]
        let _ = self.leader.kill();
    }

    #[cfg(unix)]
    fn id(&self) -> rustix::process::Pid {
        rustix::process::Pid::from_child(&self.leader)
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        // These fail only if nothing is left.
        #[cfg(unix)]
        let _ = rustix::process::kill_process_group(self.id(), rustix::process::Signal::KILL);
        let _ = self.leader.kill();
        let _ = self.leader.wait();
    }
}
