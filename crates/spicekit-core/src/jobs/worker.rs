use std::sync::Arc;

use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use super::looping::Method;
use crate::{
    Cause, Failure, Operation, Outcome,
    error::chain,
    log::Level,
    settings::Setting,
    wiring::{Assembly, Backoff},
};

impl Assembly {
    /// Registers a worker: a method that is to run until its token is cancelled. Workers start
    /// after the services and before the jobs.
    pub fn worker<T, F>(
        &mut self,
        name: &'static str,
        enabled: &'static Setting,
        bean: Arc<T>,
        method: impl Fn(Arc<T>, CancellationToken) -> F + Send + Sync + 'static,
    ) where
        T: ?Sized + Send + Sync + 'static,
        F: Future<Output = Result<(), Cause>> + Send + 'static,
    {
        if let Some(method) = self.method(name, enabled, bean, method) {
            let hooks = self.looping(method.bean, |shutdown| keep_running(method, shutdown));
            self.plan.workers.waiting.push_back(hooks);
        }
    }
}

async fn keep_running(method: Method, shutdown: CancellationToken) -> Result<(), Failure> {
    let backoff = Backoff::DEFAULT;
    let logger = &method.supervisor.logger;
    let mut restarts = 0;
    while !shutdown.is_cancelled() {
        let began = Instant::now();
        let Err(failure) = run(&method, &shutdown).await else {
            break;
        };
        if shutdown.is_cancelled() {
            if failure.outcome != Outcome::Cancelled {
                return Err(failure);
            }
            logger.failure(&failure);
            break;
        }
        if began.elapsed() >= backoff.stable_after {
            restarts = 0;
        }
        let cause = failure.cause().map(|cause| chain(cause));
        let cause = cause.unwrap_or_else(|| failure.outcome.to_string());
        let Some(delay) = backoff.delay(restarts) else {
            let cause = format!("it has used up its {restarts} restarts: {cause}");
            let (bean, outcome) = (method.bean, failure.outcome);
            return Err(Failure::new(
                bean,
                Operation::Run,
                outcome,
                Some(cause.into()),
            ));
        };
        restarts += 1;
        let pause = humantime::format_duration(delay);
        logger.write(
            Level::Error,
            &format!("a worker {}, and restarts in {pause}", failure.outcome),
            &[("bean", method.bean.name), ("cause", &cause)],
        );
        shutdown.run_until_cancelled(sleep(delay)).await;
    }
    Ok(())
}

async fn run(method: &Method, shutdown: &CancellationToken) -> Result<(), Failure> {
    // Tasks that a run has spawned can watch its token, and so do not outlive it.
    let token = shutdown.child_token();
    let _ended = token.drop_guard_ref();
    let work = async {
        (method.call)(token.clone()).await?;
        match shutdown.is_cancelled() {
            true => Ok(()),
            false => Err("it returned before it was cancelled".into()),
        }
    };
    let step = (method.bean, Operation::Run);
    method.supervisor.attempt(step, shutdown, work).await
}
