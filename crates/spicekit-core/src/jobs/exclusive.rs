//! Runs a job under its lock.
//!
//! No trouble with the lock ends the application: the store will come back, and the job has a next
//! time. It only has to be certain that the job does not go on without the lock.

use std::{
    panic::AssertUnwindSafe,
    pin::pin,
    sync::{Arc, OnceLock},
    time::Duration,
};

use futures_util::FutureExt;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::{JobLock, looping::Method};
use crate::{
    Cause, Failure,
    error::{chain, panic_message},
    lifecycle::Bean,
    log::Level,
    wiring::Assembly,
};

/// How long a run has to return once its lock is lost. Another replica may be running by then.
const GRACE: Duration = Duration::from_secs(1);

/// How long taking or freeing a lock may take, so that a silent store cannot stall a job for good.
const LOCK_TIMEOUT: Duration = Duration::from_secs(60);

/// The application's lock, which is given after the jobs that want it.
#[derive(Clone, Default)]
pub(crate) struct LockSlot {
    lock: Arc<OnceLock<Arc<dyn JobLock>>>,
    first_user: Option<Bean>,
}

impl LockSlot {
    pub(super) fn wanted_by(&mut self, job: Bean) -> Self {
        self.first_user.get_or_insert(job);
        self.clone()
    }

    /// An exclusive job, if there is one and no lock.
    pub(crate) fn unserved(&self) -> Option<Bean> {
        self.first_user.filter(|_| self.lock.get().is_none())
    }
}

impl Assembly {
    /// Gives exclusive jobs their lock. Only the first call counts.
    pub fn job_lock(&mut self, lock: Arc<dyn JobLock>) {
        self.job_lock.lock.get_or_init(|| lock);
    }
}

pub(super) async fn run(
    slot: &LockSlot,
    method: &Method,
    token: &CancellationToken,
    work: impl Future<Output = Result<(), Failure>>,
    linger: impl Future<Output = ()>,
) -> Result<(), Failure> {
    let report = |message, cause: Cause| {
        let fields = [("bean", method.bean.name), ("cause", &chain(&*cause))];
        (method.supervisor.logger).write(Level::Error, message, &fields);
    };
    let acquiring = bounded(async {
        let lock = slot.lock.get().ok_or("the application has no job lock")?;
        lock.try_acquire(method.bean.name).await
    });
    let mut lease = match token.run_until_cancelled(acquiring).await {
        Some(Ok(Some(lease))) => lease,
        Some(Err(cause)) => {
            report("a job cannot take its lock, and skips this run", cause);
            return Ok(());
        }
        Some(Ok(None)) => {
            #[cfg(feature = "logging")]
            tracing::debug!(
                target: "spicekit::lifecycle",
                bean = method.bean.name,
                "another replica has a job's lock, so this one skips the run",
            );
            return Ok(());
        }
        None => return Ok(()),
    };
    let result = {
        let lost = AssertUnwindSafe(async { lease.lost().await }).catch_unwind();
        let mut lost = pin!(lost.map(|reason| reason.unwrap_or_else(panic_message)));
        let mut work = pin!(work);
        let result = tokio::select! {
            biased;
            cause = &mut lost => {
                report("a job lost its lock, and its run is cancelled", cause);
                token.cancel();
                return timeout(GRACE, work).await.unwrap_or(Ok(()));
            }
            result = &mut work => result,
        };
        if result.is_ok() {
            tokio::select! {
                biased;
                _ = lost => return Ok(()),
                _ = token.run_until_cancelled(linger) => {}
            }
        }
        result
    };
    if let Err(cause) = bounded(async move { lease.release().await }).await {
        report("a job cannot free its lock", cause);
    }
    result
}

async fn bounded<T>(call: impl Future<Output = Result<T, Cause>>) -> Result<T, Cause> {
    timeout(LOCK_TIMEOUT, AssertUnwindSafe(call).catch_unwind())
        .await
        .map_err(|_| format!("there was no answer in {LOCK_TIMEOUT:?}"))?
        .map_err(panic_message)?
}
