//! The process that a command runs in: its runtime and its signals.
//!
//! Signals are watched on a thread of their own, so they are heard even while the application's
//! code blocks the runtime. The first asks for a shutdown, the second ends the drain, and the third
//! ends the process.

use std::{io, num::NonZeroUsize, thread, time::Duration};

use tokio::runtime::{Builder, Handle, Runtime};
use tokio_util::sync::CancellationToken;

pub(super) struct Process {
    runtime: Runtime,
    pub(super) shutdown: CancellationToken,
    pub(super) force: CancellationToken,
}

impl Process {
    /// Makes the runtime and installs the signal handlers.
    pub(super) fn prepare() -> io::Result<Self> {
        let mut builder = Builder::new_multi_thread();
        // With one worker, a synchronous runner would keep every timer and hook from running.
        if std::env::var_os("TOKIO_WORKER_THREADS").is_none() {
            let cores = thread::available_parallelism().map_or(1, NonZeroUsize::get);
            builder.worker_threads(cores.max(2));
        }
        let runtime = builder.enable_all().build()?;
        let (shutdown, force) = (CancellationToken::new(), CancellationToken::new());

        let watcher = Builder::new_current_thread().enable_all().build()?;
        let signals = watcher.block_on(async { Signals::install() })?;
        let watch = escalate(
            signals,
            shutdown.clone(),
            force.clone(),
            runtime.handle().clone(),
        );
        thread::Builder::new()
            .name("spicekit-signals".into())
            .spawn(move || watcher.block_on(watch))?;
        Ok(Self {
            runtime,
            shutdown,
            force,
        })
    }

    pub(super) fn run<T>(self, command: impl Future<Output = T>) -> T {
        let output = self.runtime.block_on(command);
        // Dropping the runtime would wait for ever on a thread that an abandoned step still blocks.
        self.runtime.shutdown_timeout(Duration::from_millis(250));
        output
    }
}

async fn escalate(
    mut signals: Signals,
    shutdown: CancellationToken,
    force: CancellationToken,
    application: Handle,
) {
    signals.next().await;
    shutdown.cancel();
    // A worker that blocks can leave tokio's timers with nobody to drive them, and the shutdown's
    // deadline is one. A new task wakes another worker, which takes them over.
    tokio::spawn(async move {
        loop {
            application.spawn(async {});
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    });
    signals.next().await;
    force.cancel();
    signals.next().await;
    std::process::exit(1);
}

#[cfg(unix)]
struct Signals([tokio::signal::unix::Signal; 2]);

#[cfg(unix)]
impl Signals {
    fn install() -> io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        Ok(Self([
            signal(SignalKind::interrupt())?,
            signal(SignalKind::terminate())?,
        ]))
    }

    async fn next(&mut self) {
        let [interrupt, terminate] = &mut self.0;
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    }
}

#[cfg(windows)]
use tokio::signal::windows;

#[cfg(windows)]
struct Signals(
    windows::CtrlC,
    windows::CtrlBreak,
    windows::CtrlClose,
    windows::CtrlShutdown,
);

#[cfg(windows)]
impl Signals {
    fn install() -> io::Result<Self> {
        Ok(Self(
            windows::ctrl_c()?,
            windows::ctrl_break()?,
            windows::ctrl_close()?,
            windows::ctrl_shutdown()?,
        ))
    }

    async fn next(&mut self) {
        tokio::select! {
            _ = self.0.recv() => {}
            _ = self.1.recv() => {}
            _ = self.2.recv() => {}
            _ = self.3.recv() => {}
        }
    }
}
