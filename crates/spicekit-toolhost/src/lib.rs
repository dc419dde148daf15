//! Builds and runs annotation tools for the compiler, which knows only the trait [`ToolHost`].
//!
//! This crate is a part of the `spice` command. Its Rust API is internal, and any release may
//! change it.
//!
//! ```no_run
//! use spicekit_compiler::{Request, Service};
//! use spicekit_toolhost::Host;
//!
//! let service = Service::with_tools(Host::new());
//! let analysis = service.analyze(&Request::default())?;
//! # Ok::<(), spicekit_compiler::CargoError>(())
//! ```

mod build;
mod freshness;
mod group;
mod session;

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, Mutex, PoisonError, TryLockError};
use std::time::Duration;

pub use session::{Limits, Session};
use spicekit_compiler::{ToolFailure, ToolFailureKind, ToolHost, ToolRequest};
use spicekit_sdk::tool::protocol::HandlerDescription;
use spicekit_sdk::tool::{Answer, Compiled, Forms, Usage};

use crate::freshness::Observation;

/// How often a wait looks at the cancellation flag.
const POLL: Duration = Duration::from_millis(10);

/// Keeps one process for each workspace and tool, and gives it one call at a time.
///
/// The process is replaced when the tool is rebuilt, and ended when the host is dropped.
#[derive(Default)]
pub struct Host {
    limits: Limits,
    may_fetch: bool,
    on_build: Option<Box<BuildObserver>>,
    /// By the workspace's folder and the id of the tool's package.
    slots: Mutex<HashMap<(PathBuf, String), Slot>>,
}

type BuildObserver = dyn Fn(&ToolRequest<'_>) + Send + Sync;
type Slot = Arc<Mutex<Option<Running>>>;

struct Running {
    executable: Observation,
    session: Session,
}

impl Host {
    /// A host with the default limits, which builds without the network.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the limits on every tool.
    #[must_use]
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Sets whether Cargo may download the sources that the lock file names.
    #[must_use]
    pub fn may_fetch(self, may_fetch: bool) -> Self {
        Self { may_fetch, ..self }
    }

    /// Sets what is called before Cargo is asked for a tool, which can take minutes.
    #[must_use]
    pub fn on_build(self, observer: impl Fn(&ToolRequest<'_>) + Send + Sync + 'static) -> Self {
        Self {
            on_build: Some(Box::new(observer)),
            ..self
        }
    }

    /// Waits for the tool's turn.
    fn with_slot<T>(
        &self,
        request: &ToolRequest<'_>,
        work: impl FnOnce(&mut Option<Running>) -> Result<T, ToolFailure>,
    ) -> Result<T, ToolFailure> {
        let key = (request.workspace_root.to_owned(), request.tool.id.clone());
        let mut slots = self.slots.lock().unwrap_or_else(PoisonError::into_inner);
        let slot = Arc::clone(slots.entry(key).or_default());
        drop(slots);
        loop {
            match slot.try_lock() {
                _ if request.cancellation.is_cancelled() => return Err(cancelled()),
                Ok(mut running) => return work(&mut running),
                Err(TryLockError::Poisoned(poisoned)) => return work(&mut poisoned.into_inner()),
                Err(TryLockError::WouldBlock) => std::thread::sleep(POLL),
            }
        }
    }

    /// The session of the tool as its source is now.
    fn refresh<'a>(
        &self,
        request: &ToolRequest<'_>,
        slot: &'a mut Option<Running>,
    ) -> Result<&'a mut Session, ToolFailure> {
        let executable = build::executable(request, self.may_fetch, || {
            self.on_build.iter().for_each(|observer| observer(request));
        })?;
        slot.take_if(|running| running.executable != executable || !running.session.is_ready());
        let running = match slot.take() {
            Some(running) => running,
            None => {
                let mut command = Command::new(build::runnable(request, &executable)?);
                // A stray file then lands among the build's output, not among the sources.
                command.current_dir(request.target_directory);
                let session = Session::start(command, self.limits, request.cancellation)?;
                Running {
                    executable,
                    session,
                }
            }
        };
        Ok(&mut slot.insert(running).session)
    }

    fn call<T>(
        &self,
        request: &ToolRequest<'_>,
        call: impl FnOnce(&mut Session) -> Result<T, ToolFailure>,
    ) -> Result<T, ToolFailure> {
        self.with_slot(request, |slot| match slot {
            Some(running) if !running.session.is_ended() => call(&mut running.session),
            // Another analysis's call ended it. This call has not been sent, so it is no replay.
            _ => call(self.refresh(request, slot)?),
        })
    }
}

impl ToolHost for Host {
    fn describe(&self, tool: &ToolRequest<'_>) -> Result<Vec<HandlerDescription>, ToolFailure> {
        self.with_slot(tool, |slot| {
            Ok(self.refresh(tool, slot)?.handlers().to_vec())
        })
    }

    fn analyze(
        &self,
        tool: &ToolRequest<'_>,
        handler: &str,
        usage: &Usage,
    ) -> Result<Answer, ToolFailure> {
        self.call(tool, |session| {
            session.analyze(handler, usage, tool.cancellation)
        })
    }

    fn compile(
        &self,
        tool: &ToolRequest<'_>,
        handler: &str,
        forms: &Forms,
    ) -> Result<Compiled, ToolFailure> {
        self.call(tool, |session| {
            session.compile(handler, forms, tool.cancellation)
        })
    }
}

fn cancelled() -> ToolFailure {
    ToolFailure::new(ToolFailureKind::Cancelled, "the analysis was cancelled")
}
