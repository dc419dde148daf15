//! Running children for a limited time, and ending all that they started.

use std::process::{Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::{Duration, Instant};
use std::{fmt, io, thread};

use process_wrap::std::CommandWrap;

use crate::signals::Postponement;

const POLLING_INTERVAL: Duration = Duration::from_millis(10);

/// A time that several commands share. It displays as its whole length.
pub(crate) struct TimeLimit {
    length: Duration,
    first_start: Option<Instant>,
}

impl TimeLimit {
    pub(crate) fn new(length: Duration) -> Self {
        Self {
            length,
            first_start: None,
        }
    }

    /// Runs a command in a process group of its own, or a job object on Windows, of which nothing
    /// is left afterwards. Returns `None` if the time ran out.
    pub(super) fn run(&mut self, mut command: Command) -> io::Result<Option<ExitStatus>> {
        let start = *self.first_start.get_or_insert_with(Instant::now);
        // Outside the terminal's foreground group, reading from it would suspend the process.
        command.stdin(Stdio::null());
        let mut command = CommandWrap::from(command);
        #[cfg(unix)]
        command.wrap(process_wrap::std::ProcessGroup::leader());
        #[cfg(windows)]
        command.wrap(process_wrap::std::JobObject);

        // The terminal's signals miss the group too.
        let postponement = Postponement::begin_for_process_group()?;
        let is_interrupted = AtomicBool::new(false);
        let mut child = command.spawn()?;
        let wait = || {
            let outcome = loop {
                match child.inner_mut().try_wait() {
                    Ok(None) if start.elapsed() < self.length && !is_interrupted.load(SeqCst) => {
                        thread::sleep(POLLING_INTERVAL);
                    }
                    outcome => break outcome,
                }
            };
            // It fails only if the group is empty already.
            let _ = child.start_kill();
            child.inner_mut().wait()?;
            outcome
        };
        postponement.during(|_| is_interrupted.store(true, SeqCst), wait)
    }
}

impl fmt::Display for TimeLimit {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}", humantime::format_duration(self.length))
    }
}
