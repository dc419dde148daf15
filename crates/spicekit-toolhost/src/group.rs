//! A child and everything that it starts, which end together.

use std::io::{self, Read};
use std::process::{ChildStdin, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use process_wrap::std::{ChildWrapper, CommandWrap};

/// How much of standard error a diagnostic shows.
const KEPT_BYTES: usize = 4096;
const KEPT_LINES: usize = 24;

/// How long to wait for the rest of standard error, which a process outside the group may hold.
const DRAIN: Duration = Duration::from_secs(2);

/// A process group, or a job object on Windows. Dropping it kills every process in it.
pub(crate) struct Group {
    child: Box<dyn ChildWrapper>,
    is_ended: bool,
    errors: Arc<Mutex<Errors>>,
    error_reader: JoinHandle<()>,
}

#[derive(Default)]
struct Errors {
    tail: Vec<u8>,
    total: usize,
}

impl Group {
    /// Standard error is read in the background, and only its end is kept.
    pub(crate) fn spawn(mut command: Command) -> io::Result<(Self, ChildStdin, ChildStdout)> {
        let (mut error_pipe, error_writer) = io::pipe()?;
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(error_writer);
        let errors = Arc::<Mutex<Errors>>::default();
        let shared = Arc::clone(&errors);
        let error_reader = thread::Builder::new().spawn(move || {
            let mut buffer = [0; 8192];
            while let Ok(length @ 1..) = error_pipe.read(&mut buffer) {
                let mut errors = lock(&shared);
                errors.total = errors.total.saturating_add(length);
                errors.tail.extend(&buffer[..length]);
                let excess = errors.tail.len().saturating_sub(KEPT_BYTES);
                errors.tail.drain(..excess);
            }
        })?;
        let mut command = CommandWrap::from(command);
        #[cfg(unix)]
        command.wrap(process_wrap::std::ProcessGroup::leader());
        #[cfg(windows)]
        command.wrap(process_wrap::std::JobObject);
        let mut group = Self {
            child: command.spawn()?,
            is_ended: false,
            errors,
            error_reader,
        };
        match (group.child.stdin().take(), group.child.stdout().take()) {
            (Some(input), Some(output)) => Ok((group, input, output)),
            _ => Err(io::Error::other("the process has no pipes")),
        }
    }

    /// How the first process ended, if it has. The others are then killed, while the group's id
    /// cannot yet have been given to another.
    pub(crate) fn status(&mut self) -> Option<ExitStatus> {
        let status = self.child.inner_mut().try_wait().ok().flatten()?;
        self.end();
        Some(status)
    }

    /// [`status`](Self::status), after waiting up to `patience` for it.
    pub(crate) fn status_within(&mut self, patience: Duration) -> Option<ExitStatus> {
        wait_for(patience, || self.status())
    }

    pub(crate) fn end(&mut self) {
        if !std::mem::replace(&mut self.is_ended, true) {
            // These fail only if no process is left.
            let _ = self.child.start_kill();
            // The first process may have moved to another group, and is waited for next.
            let _ = self.child.inner_mut().start_kill();
            let _ = self.child.wait();
        }
    }

    pub(crate) fn is_ended(&self) -> bool {
        self.is_ended
    }

    /// The bytes written to standard error since it was last forgotten.
    pub(crate) fn error_bytes(&self) -> usize {
        lock(&self.errors).total
    }

    pub(crate) fn forget_errors(&self) {
        *lock(&self.errors) = Errors::default();
    }

    /// Ends the group, and gives the last lines of its standard error.
    pub(crate) fn last_words(&mut self) -> String {
        self.end();
        wait_for(DRAIN, || self.error_reader.is_finished().then_some(()));
        let errors = lock(&self.errors);
        let text = String::from_utf8_lossy(&errors.tail);
        let lines: Vec<&str> = text.trim().lines().collect();
        lines[lines.len().saturating_sub(KEPT_LINES)..].join("\n")
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.end();
    }
}

fn lock(errors: &Mutex<Errors>) -> MutexGuard<'_, Errors> {
    errors.lock().unwrap_or_else(PoisonError::into_inner)
}

fn wait_for<T>(patience: Duration, mut attempt: impl FnMut() -> Option<T>) -> Option<T> {
    let start = Instant::now();
    loop {
        match attempt() {
            None if start.elapsed() < patience => thread::sleep(Duration::from_micros(500)),
            outcome => return outcome,
        }
    }
}
