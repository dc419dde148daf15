//! Runs a program so that nothing of it is left afterwards, and keeps a bounded part of its output.

use std::{
    collections::VecDeque,
    io,
    pin::pin,
    process::{ExitStatus, Stdio},
    time::Duration,
};

use futures_util::future::maybe_done;
use process_wrap::tokio::{ChildWrapper, CommandWrap};
use spicekit::CancellationToken;
use tokio::{
    io::{AsyncRead, AsyncReadExt},
    process::Command,
    time::sleep,
};

use crate::workspace::OUTPUT_LIMIT;

/// How much is kept of the start, and of the end, of each of the two streams.
const KEPT: usize = OUTPUT_LIMIT / 4;
/// A daemon that left the group can hold the pipes open for ever.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(2);

pub(super) enum Ending {
    Exited(ExitStatus),
    TimedOut,
    Cancelled,
}

/// A program and all that it starts. Dropping this kills them.
pub(super) struct ProcessGroup {
    leader: Box<dyn ChildWrapper>,
    is_killed: bool,
}

impl ProcessGroup {
    pub(super) fn spawn(mut command: Command) -> io::Result<Self> {
        command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut command = CommandWrap::from(command);
        // A session is a group without our terminal, so the program cannot prompt or draw there.
        #[cfg(unix)]
        command.wrap(process_wrap::tokio::ProcessSession);
        #[cfg(windows)]
        command.wrap(process_wrap::tokio::JobObject);
        let leader = command.spawn()?;
        Ok(Self {
            leader,
            is_killed: false,
        })
    }

    /// Waits for the program, kills what remains, and gives what they wrote.
    pub(super) async fn finish(
        mut self,
        timeout: Duration,
        cancellation: &CancellationToken,
    ) -> io::Result<(Ending, String)> {
        let pipes = (self.leader.stdout().take(), self.leader.stderr().take());
        let (mut stdout, mut stderr) = (Capture::default(), Capture::default());
        let ending = {
            let reading = async {
                tokio::join!(stdout.fill(pipes.0), stderr.fill(pipes.1));
            };
            let mut reading = pin!(maybe_done(reading));
            let mut waiting = pin!(self.wait(timeout, cancellation));
            let ending = tokio::select! {
                ending = &mut waiting => ending,
                () = &mut reading => waiting.await,
            };
            let _ = tokio::time::timeout(DRAIN_TIMEOUT, reading).await;
            ending?
        };
        Ok((ending, stdout.render("stdout") + &stderr.render("stderr")))
    }

    async fn wait(
        &mut self,
        timeout: Duration,
        cancellation: &CancellationToken,
    ) -> io::Result<Ending> {
        // The wrapper's own `wait` may wait for the whole group.
        let ending = tokio::select! {
            status = self.leader.inner_mut().wait() => Ending::Exited(status?),
            () = sleep(timeout) => Ending::TimedOut,
            () = cancellation.cancelled() => Ending::Cancelled,
        };
        self.kill();
        self.leader.wait().await?;
        Ok(ending)
    }

    /// Acts once, since the id of a group that has ended can become another's.
    fn kill(&mut self) {
        if !std::mem::replace(&mut self.is_killed, true) {
            // This fails if the group is already empty.
            let _ = self.leader.start_kill();
        }
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        self.kill();
    }
}

/// The start and the end of a stream: a build's first error, and a test run's summary.
#[derive(Default)]
struct Capture {
    start: Vec<u8>,
    end: VecDeque<u8>,
    omitted: usize,
}

impl Capture {
    async fn fill(&mut self, pipe: Option<impl AsyncRead + Unpin>) {
        let Some(mut pipe) = pipe else { return };
        let mut buffer = vec![0; KEPT];
        while let Ok(length @ 1..) = pipe.read(&mut buffer).await {
            let (first, rest) = buffer[..length].split_at(length.min(KEPT - self.start.len()));
            self.start.extend(first);
            self.end.extend(rest);
            let excess = self.end.len().saturating_sub(KEPT);
            self.end.drain(..excess);
            self.omitted += excess;
        }
    }

    fn render(mut self, name: &str) -> String {
        if self.start.is_empty() {
            return String::new();
        }
        if self.omitted > 0 {
            self.start
                .extend(format!("\n[{} bytes are not shown]\n", self.omitted).bytes());
        }
        self.start.extend(self.end);
        format!(
            "{name}:\n{}\n",
            String::from_utf8_lossy(&self.start).trim_end()
        )
    }
}
