//! Work that outlives its caller and that the shutdown waits for: background tasks, and events
//! that were held until a commit.
//!
//! The two share one drain because each can cause the other. Once it begins, only work that it is
//! already waiting for may add more, so it ends, and yet a task's follow-up is not lost.

use std::{sync::Arc, time::Duration};

use tokio::time::timeout;
use tokio_util::{
    sync::CancellationToken,
    task::{TaskTracker, task_tracker::TaskTrackerToken},
};

use crate::{Cause, lifecycle::Bean, wiring::Assembly};

/// How long work has to return at the deadline. It is less than the drain itself then has, so that
/// the work has been dropped before any stop hook runs.
const GRACE: Duration = Duration::from_millis(500);

tokio::task_local! {
    /// The drain that waits for the current task.
    static AWAITED_BY: Arc<Drain>;
}

#[derive(Default)]
pub(crate) struct Drain {
    pub(crate) tracker: TaskTracker,
    /// Cancelled when the drain is over, or out of time.
    pub(super) closed: CancellationToken,
    abandoned: CancellationToken,
}

impl Assembly {
    pub(crate) fn drain(&mut self) -> Arc<Drain> {
        let drain = self.drain.get_or_insert_with(|| {
            let drain = Arc::<Drain>::default();
            let waiting = Arc::clone(&drain);
            self.plan.drain = Some((
                Bean::named("background"),
                Box::new(move |deadline| Box::pin(waiting.wait(deadline))),
            ));
            drain
        });
        Arc::clone(drain)
    }
}

impl Drain {
    /// Counts new work until the token is dropped, unless it comes too late.
    pub(super) fn admit(self: &Arc<Self>) -> Option<TaskTrackerToken> {
        // Counting first leaves no moment at which the drain could miss admitted work.
        let counted = self.tracker.token();
        let is_follow_up = || AWAITED_BY.try_with(|drain| Arc::ptr_eq(drain, self)) == Ok(true);
        let is_open = !self.tracker.is_closed() || is_follow_up();
        (is_open && !self.closed.is_cancelled()).then_some(counted)
    }

    /// Runs work that is already counted. Gives `None` if the drain had to abandon it.
    pub(crate) async fn enclose<F: Future>(self: &Arc<Self>, work: F) -> Option<F::Output> {
        let work = AWAITED_BY.scope(Arc::clone(self), work);
        self.abandoned.run_until_cancelled(work).await
    }

    async fn wait(self: Arc<Self>, deadline: CancellationToken) -> Result<(), Cause> {
        self.tracker.close();
        let unfinished = tokio::select! {
            biased;
            () = self.tracker.wait() => 0,
            () = deadline.cancelled() => self.tracker.len(),
        };
        self.closed.cancel();
        if unfinished == 0 {
            return Ok(());
        }
        if timeout(GRACE, self.tracker.wait()).await.is_err() {
            self.abandoned.cancel();
            self.tracker.wait().await;
        }
        Err(format!("{unfinished} of its tasks had not finished").into())
    }
}
