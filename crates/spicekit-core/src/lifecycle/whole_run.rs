//! A constructed application's run, from its start to its stop. `serve` starts the services too.

use std::{pin::pin, process::ExitCode, sync::Arc};

use super::{Coordinator, State};
use crate::Error;

impl Coordinator {
    pub(crate) async fn run_until(
        self: &Arc<Self>,
        serve: bool,
        shutdown: impl Future<Output = ()>,
    ) -> Result<(), Error> {
        let until_stopped = async {
            self.shutdown.cancelled().await;
            Error::unless_empty(self.stop().await)
        };
        match self.start_and(serve, until_stopped, shutdown).await {
            Err(Error::Interrupted) => Ok(()),
            result => result,
        }
    }

    pub(crate) async fn execute(
        self: &Arc<Self>,
        serve: bool,
        arguments: Vec<String>,
        shutdown: impl Future<Output = ()>,
    ) -> Result<ExitCode, Error> {
        self.start_and(serve, self.run_runner(arguments), shutdown)
            .await
    }

    async fn start_and<T>(
        self: &Arc<Self>,
        serve: bool,
        then: impl Future<Output = Result<T, Error>>,
        shutdown: impl Future<Output = ()>,
    ) -> Result<T, Error> {
        self.require_constructed()?;
        let mut work = pin!(async {
            match self.start(serve).await {
                Ok(()) => then.await,
                Err(Error::State(state)) if state >= State::Stopping => {
                    Err(self.roll_back(None).await)
                }
                Err(error) => Err(error),
            }
        });
        tokio::select! {
            biased;
            () = shutdown => {
                self.begin_stop();
                work.await
            }
            result = &mut work => result,
        }
    }

    pub(crate) fn require_constructed(&self) -> Result<(), Error> {
        match self.state() {
            State::Constructed => Ok(()),
            state => Err(Error::State(state)),
        }
    }
}
