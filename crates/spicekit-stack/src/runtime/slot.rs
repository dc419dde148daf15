//! The state of one resource, from one start of its runtime to the stop.

use std::{
    any::{Any, type_name},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use spicekit_core::CancellationToken;
use tokio::{sync::watch, time::Instant};

use super::{Exit, ResourceError, ResourceStatus, Status, Supervision};

pub(super) struct Slot {
    pub(super) id: String,
    pub(super) supervision: Supervision,
    state: watch::Sender<State>,
}

struct State {
    status: Status,
    restarts: u32,
    last_exit: Option<Exit>,
    published: Option<Published>,
    /// Ends the current run.
    kill: Option<CancellationToken>,
    /// When the current run first published.
    ready_at: Option<Instant>,
}

struct Published {
    handle: Arc<dyn Any + Send + Sync>,
    type_name: &'static str,
    is_current: Arc<AtomicBool>,
}

/// A handle, and the flag that tells a cache when it has been withdrawn.
pub(super) type Resolved<T> = (Arc<T>, Arc<AtomicBool>);

impl Slot {
    pub(super) fn new(id: String, supervision: Supervision) -> Self {
        let state = watch::Sender::new(State {
            status: Status::Starting,
            restarts: 0,
            last_exit: None,
            published: None,
            kill: None,
            ready_at: None,
        });
        Self {
            id,
            supervision,
            state,
        }
    }

    /// Withdraws the handle and applies `change`, unless the slot's life is over or `applies`
    /// says no. Says whether it did.
    fn change(
        &self,
        applies: impl FnOnce(&State) -> bool,
        change: impl FnOnce(&mut State),
    ) -> bool {
        // Dropping a handle runs a package's code, which must not find the state locked.
        let mut withdrawn = None;
        self.state.send_if_modified(|state| {
            if matches!(state.status, Status::Failed | Status::Stopped) || !applies(state) {
                return false;
            }
            withdrawn = state.published.take();
            if let Some(published) = &withdrawn {
                published.is_current.store(false, Ordering::Release);
            }
            change(state);
            true
        })
    }

    pub(super) fn begin_run(&self, kill: CancellationToken) {
        self.change(
            |_| true,
            |state| {
                state.restarts = state
                    .restarts
                    .saturating_add((state.status == Status::Restarting).into());
                state.kill = Some(kill);
                state.ready_at = None;
            },
        );
    }

    pub(super) fn publish<T: Send + Sync + 'static>(
        &self,
        handle: Arc<T>,
        run: &CancellationToken,
    ) {
        self.change(
            |_| !run.is_cancelled(),
            |state| {
                state.status = Status::Ready;
                state.ready_at.get_or_insert_with(Instant::now);
                state.published = Some(Published {
                    handle: handle.clone(),
                    type_name: type_name::<T>(),
                    is_current: Arc::new(AtomicBool::new(true)),
                });
            },
        );
    }

    pub(super) fn end_run(&self, status: Status, exit: Exit) {
        self.change(
            |_| true,
            |state| {
                state.status = status;
                state.last_exit = Some(exit);
            },
        );
    }

    pub(super) fn stop(&self) {
        self.change(|_| true, |state| state.status = Status::Stopped);
    }

    /// The handle is gone before this returns, so that the caller's next look finds the new one.
    pub(super) fn kill(&self) -> Result<(), ResourceError> {
        let killed = self.change(
            |state| state.status == Status::Ready,
            |state| {
                state.status = Status::Restarting;
                state.kill.iter().for_each(CancellationToken::cancel);
            },
        );
        killed
            .then_some(())
            .ok_or_else(|| self.unavailable(self.state.borrow().status))
    }

    pub(super) fn ready_at(&self) -> Option<Instant> {
        self.state.borrow().ready_at
    }

    pub(super) fn status(&self) -> ResourceStatus {
        let state = self.state.borrow();
        ResourceStatus {
            resource: self.id.clone(),
            status: state.status,
            restarts: state.restarts,
            last_exit: state.last_exit.clone(),
        }
    }

    /// Waits until the status is none of these.
    pub(super) async fn left(&self, statuses: &[Status]) {
        let mut state = self.state.subscribe();
        // The sender is this slot's own, so it outlives the wait.
        let _ = state
            .wait_for(|state| !statuses.contains(&state.status))
            .await;
    }

    pub(super) fn current<T: Send + Sync + 'static>(&self) -> Result<Resolved<T>, ResourceError> {
        let state = self.state.borrow();
        let published = state
            .published
            .as_ref()
            .ok_or_else(|| self.unavailable(state.status))?;
        match Arc::clone(&published.handle).downcast() {
            Ok(handle) => Ok((handle, Arc::clone(&published.is_current))),
            Err(_) => Err(ResourceError::WrongType {
                resource: self.id.clone(),
                published: published.type_name,
                requested: type_name::<T>(),
            }),
        }
    }

    /// The handle, as soon as a start or restart that is under way has published it.
    pub(super) async fn next<T: Send + Sync + 'static>(
        &self,
    ) -> Result<Resolved<T>, ResourceError> {
        let wait = async {
            loop {
                self.left(&[Status::Starting, Status::Restarting]).await;
                match self.current() {
                    Err(ResourceError::Unavailable {
                        status: Status::Restarting,
                        ..
                    }) => {}
                    result => return result,
                }
            }
        };
        let waited = tokio::time::timeout(self.supervision.resolve_timeout, wait).await;
        waited.unwrap_or_else(|_| self.current())
    }

    fn unavailable(&self, status: Status) -> ResourceError {
        ResourceError::Unavailable {
            resource: self.id.clone(),
            status,
        }
    }
}
