//! A run that goes on in a task of its own.

use std::{
    fmt,
    sync::{Arc, Mutex},
};

use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use super::{Driver, LiveRun, live::Subscription};
use crate::{
    Answer, ConversationId, Failure, Journal, RetainedRecords, RunError, RunErrorKind, RunHeader,
    RunId, RunState, Updates, lock,
};

/// A run that has started. Dropping this does not cancel it.
pub struct RunHandle {
    header: Arc<RunHeader>,
    journal: Arc<dyn Journal>,
    retained: Option<RetainedRecords>,
    live: Arc<LiveRun>,
    /// Subscribed before the run's first step, so that it has all the text.
    first_channel: Mutex<Option<Subscription>>,
    task: JoinHandle<Result<Answer, RunError>>,
}

impl RunHandle {
    pub(crate) fn spawn(mut driver: Box<Driver>) -> Self {
        Self {
            header: Arc::clone(driver.state.header()),
            journal: Arc::clone(&driver.agent.journal),
            retained: driver.agent.journal.retain(driver.state.header().id),
            live: Arc::clone(&driver.live),
            first_channel: Mutex::new(Some(driver.subscribe_first())),
            // Boxed, because spawning would copy so large a future several times.
            task: tokio::spawn(Box::pin(driver.drive())),
        }
    }

    /// The handle of a run, if it has ended.
    pub(super) fn of_ended(state: &RunState, journal: Arc<dyn Journal>) -> Option<Self> {
        let answer = Answer::of(state, state.ending()?, None);
        let live = Arc::new(LiveRun::new(CancellationToken::new()));
        live.close();
        Some(Self {
            header: Arc::clone(state.header()),
            retained: journal.retain(state.header().id),
            journal,
            live,
            first_channel: Mutex::default(),
            task: tokio::spawn(std::future::ready(answer)),
        })
    }

    /// The run.
    pub fn id(&self) -> RunId {
        self.header.id
    }

    /// Its conversation.
    pub fn conversation(&self) -> ConversationId {
        self.header.conversation
    }

    /// All its events. The first stream also has its text and progress from the start; a later
    /// one has them from now on.
    pub fn events(&self) -> Updates {
        let first = lock(&self.first_channel).take();
        let channel = first.unwrap_or_else(|| self.live.subscribe());
        Updates::new(
            Arc::clone(&self.journal),
            self.id(),
            0,
            Some(channel),
            self.retained.clone(),
        )
    }

    /// Tells the run to stop. [`wait`](Self::wait) says how it ended.
    pub fn cancel(&self) {
        self.live.cancel();
    }

    /// Waits for the run to end, or to leave this process.
    pub async fn wait(self) -> Result<Answer, RunError> {
        drop(self.first_channel);
        let kind = RunErrorKind::Failed(Failure::Aborted);
        let aborted = |_| Err(RunError::of_run(&self.header, kind, None));
        self.task.await.unwrap_or_else(aborted)
    }
}

impl fmt::Debug for RunHandle {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_tuple("RunHandle")
            .field(&self.id())
            .finish()
    }
}
