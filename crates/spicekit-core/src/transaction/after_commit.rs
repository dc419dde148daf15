use std::{fmt, panic::AssertUnwindSafe, sync::Mutex, time::Duration};

use futures_util::{FutureExt, future::BoxFuture};
use tokio::{sync::oneshot, time::timeout};
use tokio_util::task::TaskTracker;

use super::{Transaction, TransactionError};
use crate::synchronization::{in_current_span, lock};

/// How long a commit waits for the held work. Quick work, such as invalidating a cache, is then
/// done before the caller goes on, and slow work cannot make a committed request time out.
const PATIENCE: Duration = Duration::from_secs(1);

/// Work that runs, in order, once a [`Transaction`] has committed, and never otherwise.
#[derive(Default)]
pub struct AfterCommit {
    // The lock is only there to let a transaction be `Sync`.
    work: Mutex<Vec<BoxFuture<'static, ()>>>,
    /// The shutdown waits for these, so each counts the commit from the moment that it begins.
    trackers: Vec<TaskTracker>,
}

impl AfterCommit {
    /// Holds nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Holds `work` until the commit. If it panics, the work after it still runs.
    pub fn push(&mut self, work: impl Future<Output = ()> + Send + 'static) {
        lock(&self.work).push(Box::pin(work));
    }

    pub(crate) fn count_in(&mut self, tracker: &TaskTracker) {
        if !(self.trackers.iter()).any(|known| TaskTracker::ptr_eq(known, tracker)) {
            self.trackers.push(tracker.clone());
        }
    }

    pub(super) async fn follow(
        self,
        transaction: impl Transaction,
    ) -> Result<(), TransactionError> {
        let work = std::mem::take(&mut *lock(&self.work));
        if work.is_empty() {
            return transaction.commit_changes().await;
        }
        let tracked: Vec<_> = self.trackers.iter().map(TaskTracker::token).collect();
        let (report, reported) = oneshot::channel();
        // The store may commit although its caller has gone, so a task has to see the answer.
        let following = async move {
            let result = transaction.commit_changes().await;
            let committed = result.is_ok();
            let _ = report.send(result);
            if committed {
                for work in work {
                    // The panic hook has already reported it.
                    let _ = AssertUnwindSafe(work).catch_unwind().await;
                }
            }
            drop(tracked);
        };
        let task = tokio::spawn(in_current_span(following));
        reported
            .await
            .map_err(|_| TransactionError::other("the commit ended without an answer"))??;
        let _ = timeout(PATIENCE, task).await;
        Ok(())
    }
}

impl fmt::Debug for AfterCommit {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("AfterCommit")
            .field("held", &lock(&self.work).len())
            .finish()
    }
}
