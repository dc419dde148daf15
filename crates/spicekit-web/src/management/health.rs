//! Runs the health checks on behalf of probes.
//!
//! Anyone may probe, so the number of probes must not decide the load on what is checked. There is
//! at most one run at a time, and a probe that arrives during it waits for its results. The run is
//! a task of its own, so hanging up does not make room for another. Each check is a further task,
//! which contains its panic and lets the run walk away from one that blocks its thread.

use std::{
    collections::BTreeMap,
    error::Error,
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use futures_util::future::join_all;
use spicekit_core::{HealthCheck, State, wiring::ServiceContext};
use tokio::{
    sync::watch,
    time::{Instant, timeout},
};
use tokio_util::task::AbortOnDropHandle;

use super::redaction;

/// A reason may differ every time, by a port or a duration, and must not flood the log.
const PAUSE_BETWEEN_REASONS: Duration = Duration::from_secs(60);

/// Each check's name, with the reason if it failed.
type Results = Arc<BTreeMap<String, Result<(), String>>>;

pub(super) struct Health {
    checks: Vec<Check>,
    timeout: Duration,
    context: ServiceContext,
    last_run: Mutex<Option<watch::Receiver<Option<Results>>>>,
}

struct Check {
    name: String,
    /// Locked by the check's task, which keeps it if it blocks and so cannot be aborted.
    bean: Arc<tokio::sync::Mutex<Arc<dyn HealthCheck>>>,
    logged_failure: Mutex<Option<(String, Instant)>>,
}

impl Health {
    pub(super) fn new(
        checks: &BTreeMap<String, Arc<dyn HealthCheck>>,
        timeout: Duration,
        context: ServiceContext,
    ) -> Arc<Self> {
        let checks = checks.iter().map(|(name, bean)| Check {
            name: name.clone(),
            bean: Arc::new(Arc::clone(bean).into()),
            logged_failure: Mutex::default(),
        });
        Arc::new(Self {
            checks: checks.collect(),
            timeout,
            context,
            last_run: Mutex::default(),
        })
    }

    /// Checks everything, or gives the state of an application that is not running.
    pub(super) async fn results(self: &Arc<Self>) -> Result<Results, State> {
        let readiness = self.context.readiness();
        let results = match readiness.state() {
            State::Running => {
                let mut run = self.join_or_begin_run();
                let results = run.wait_for(Option::is_some).await;
                results.ok().and_then(|results| results.clone())
            }
            state => return Err(state),
        };
        // A shutdown may have begun meanwhile.
        let state = readiness.state();
        results.filter(|_| state == State::Running).ok_or(state)
    }

    fn join_or_begin_run(self: &Arc<Self>) -> watch::Receiver<Option<Results>> {
        let mut last_run = self.last_run.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(run) = &*last_run
            && run.has_changed().is_ok()
            && run.borrow().is_none()
        {
            return run.clone();
        }
        let (publish, run) = watch::channel(None);
        let this = Arc::clone(self);
        tokio::spawn(async move {
            let readiness = this.context.readiness();
            let checking = join_all(this.checks.iter().map(async |check| {
                let result = check.run(this.timeout).await;
                check.log_change(&result, &this.context);
                (check.name.clone(), result)
            }));
            tokio::select! {
                biased;
                // No check may go on using beans that are about to stop.
                () = readiness.stopping() => {}
                results = checking => {
                    publish.send_replace(Some(Arc::new(results.into_iter().collect())));
                }
            }
        });
        last_run.insert(run).clone()
    }
}

impl Check {
    async fn run(&self, limit: Duration) -> Result<(), String> {
        let bean = Arc::clone(&self.bean);
        let task = AbortOnDropHandle::new(tokio::spawn(async move {
            let bean = bean.lock().await;
            bean.check().await.map_err(|cause| reason(&*cause))
        }));
        match timeout(limit, task).await {
            Ok(Ok(result)) => result,
            Ok(Err(_)) => Err("the check panicked".to_owned()),
            Err(_) => Err(format!("the check did not finish within {limit:?}")),
        }
    }

    fn log_change(&self, result: &Result<(), String>, context: &ServiceContext) {
        let name = &self.name;
        let mut logged = (self.logged_failure.lock()).unwrap_or_else(PoisonError::into_inner);
        match (result, &*logged) {
            (Ok(()), None) => {}
            (Ok(()), Some(_)) => {
                context.report(format_args!("the health check `{name}` passes again"));
                *logged = None;
            }
            (Err(reason), Some((last, when)))
                if reason == last || when.elapsed() < PAUSE_BETWEEN_REASONS => {}
            (Err(reason), _) => {
                context.report_error(format_args!("the health check `{name}` fails: {reason}"));
                *logged = Some((reason.clone(), Instant::now()));
            }
        }
    }
}

/// The error with its causes. A driver's error often quotes the URL that it could not reach.
fn reason(error: &(dyn Error + 'static)) -> String {
    let mut text = error.to_string();
    for source in std::iter::successors(error.source(), |error| (*error).source()) {
        let message = source.to_string();
        // Many errors print their source and also return it.
        if !text.ends_with(&message) {
            text = format!("{text}: {message}");
        }
    }
    redaction::prose(&text)
}
