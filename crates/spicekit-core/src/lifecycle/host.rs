use std::{fmt, sync::Arc};

use tokio_util::sync::CancellationToken;

use super::Coordinator;

/// What a `#[runner]` method can ask of the application that runs it.
#[derive(Clone)]
pub struct Host {
    coordinator: Arc<Coordinator>,
    arguments: Arc<[String]>,
    cancellation: CancellationToken,
}

impl Host {
    pub(super) fn new(
        coordinator: Arc<Coordinator>,
        arguments: Vec<String>,
        cancellation: CancellationToken,
    ) -> Self {
        Self {
            coordinator,
            arguments: arguments.into(),
            cancellation,
        }
    }

    /// The command's arguments from the first positional one, or from after `--`.
    pub fn arguments(&self) -> &[String] {
        &self.arguments
    }

    /// Cancelled when the application is asked to shut down. The runner then has the shutdown
    /// timeout to return.
    pub fn cancellation(&self) -> CancellationToken {
        self.cancellation.clone()
    }

    /// Starts the listener, workers and jobs, and waits until the runner is cancelled.
    ///
    /// They are drained after the runner returns. If one of them fails, this returns, and the
    /// application ends with that failure whatever the runner returns.
    pub async fn serve(&self) {
        self.coordinator.serve().await;
        self.cancellation.cancelled().await;
    }
}

impl fmt::Debug for Host {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Host").finish_non_exhaustive()
    }
}
