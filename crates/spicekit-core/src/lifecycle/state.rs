use std::fmt;

use tokio::sync::watch;

/// Where an application is in its life. It only moves forwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum State {
    /// Its beans are built, and no hook has run.
    Constructed,
    /// Its hooks and services are starting.
    Starting,
    /// Everything has started.
    Running,
    /// It is draining, stopping and cleaning up.
    Stopping,
    /// It has stopped, and nothing failed.
    Stopped,
    /// It has stopped, and something failed.
    Failed,
}

impl fmt::Display for State {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Constructed => "constructed",
            Self::Starting => "starting",
            Self::Running => "running",
            Self::Stopping => "stopping",
            Self::Stopped => "stopped",
            Self::Failed => "stopped by a failure",
        })
    }
}

/// Watches whether an application should be sent traffic. It turns on when everything has
/// started, and off before anything is stopped.
#[derive(Clone)]
pub struct Readiness(pub(super) watch::Receiver<State>);

impl Readiness {
    /// The application's state now.
    pub fn state(&self) -> State {
        *self.0.borrow()
    }

    /// Whether the application is running.
    pub fn is_ready(&self) -> bool {
        self.state() == State::Running
    }

    /// Waits for start-up to be over, and says whether the application is then ready.
    pub async fn ready(&self) -> bool {
        self.reached(State::Running).await;
        self.is_ready()
    }

    /// Waits for the shutdown to begin.
    pub async fn stopping(&self) {
        self.reached(State::Stopping).await;
    }

    async fn reached(&self, state: State) {
        // An application that is gone will reach no further state, so there is nothing to wait for.
        let _ = self.0.clone().wait_for(|current| *current >= state).await;
    }
}

impl fmt::Debug for Readiness {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_tuple("Readiness")
            .field(&self.state())
            .finish()
    }
}
