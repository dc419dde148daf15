//! Keeps one resource running.
//!
//! Each run is a task of its own, so a panic ends only that. A run is over, and its future dropped,
//! before the next begins, so two never hold the same port or file. A first run that fails before
//! it is ready is not retried: that is nearly always a wrong setting, and should end start-up at
//! once.

use std::{error::Error, sync::Arc};

use spicekit_core::{CancellationToken, Cause, wiring::Backoff};
use tokio::{
    task::JoinError,
    time::{sleep, timeout},
};
use tokio_util::task::AbortOnDropHandle;

use super::{Event, Exit, Resource, ResourceContext, RuntimeError, Status, slot::Slot};

pub(super) type Observer = Arc<dyn Fn(&Event) + Send + Sync>;

enum Ending {
    /// It was asked to stop, and did so cleanly or not.
    Stopped(Option<Exit>),
    Failed(Exit),
}

/// Returns when the resource has failed for good or `stop` is cancelled, with how the stop went
/// wrong if it did.
pub(super) async fn supervise(
    resource: Arc<dyn Resource>,
    slot: Arc<Slot>,
    stop: CancellationToken,
    observer: Observer,
) -> Option<Exit> {
    let limits = slot.supervision;
    let backoff = Backoff {
        max_restarts: limits.max_restarts,
        first_delay: limits.first_delay,
        max_delay: limits.max_delay,
        stable_after: limits.stable_after,
    };
    let (mut in_a_row, mut is_first) = (0, true);
    loop {
        let exit = match run(&resource, &slot, &stop, (!is_first).then_some(&observer)).await {
            Ending::Stopped(exit) => return exit,
            Ending::Failed(exit) => exit,
        };
        match slot.ready_at() {
            None if is_first => {
                slot.end_run(Status::Failed, exit);
                return None;
            }
            Some(ready_at) if ready_at.elapsed() >= backoff.stable_after => in_a_row = 0,
            _ => {}
        }
        is_first = false;
        let resource = slot.id.clone();
        let Some(delay) = backoff.delay(in_a_row) else {
            slot.end_run(Status::Failed, exit.clone());
            observer(&Event::GaveUp(RuntimeError::Exhausted {
                resource,
                restarts: in_a_row,
                exit,
            }));
            return None;
        };
        in_a_row += 1;
        slot.end_run(Status::Restarting, exit.clone());
        observer(&Event::Restarting {
            resource,
            exit,
            delay,
        });
        stop.run_until_cancelled(sleep(delay)).await?;
    }
}

async fn run(
    resource: &Arc<dyn Resource>,
    slot: &Arc<Slot>,
    stop: &CancellationToken,
    on_recovery: Option<&Observer>,
) -> Ending {
    let kill = CancellationToken::new();
    let cancellation = kill.child_token();
    let _ends_spawned_tasks = cancellation.clone().drop_guard();
    slot.begin_run(kill.clone());
    let context = ResourceContext {
        slot: Arc::clone(slot),
        cancellation: cancellation.clone(),
    };
    let resource = Arc::clone(resource);
    let mut task = AbortOnDropHandle::new(tokio::spawn(async move { resource.run(context).await }));
    let never_ready = async {
        let ready = slot.left(&[Status::Starting, Status::Restarting]);
        if timeout(slot.supervision.start_timeout, ready).await.is_ok() {
            if let Some(observer) = on_recovery.filter(|_| slot.ready_at().is_some()) {
                observer(&Event::Recovered {
                    resource: slot.id.clone(),
                });
            }
            std::future::pending().await
        }
    };
    let ending = tokio::select! {
        biased;
        () = kill.cancelled() => Ending::Failed(Exit::Killed),
        () = stop.cancelled() => {
            cancellation.cancel();
            // A run that is still connecting has no users, and seldom watches its token.
            if slot.ready_at().is_none() {
                Ending::Stopped(None)
            } else {
                match timeout(slot.supervision.stop_timeout, &mut task).await {
                    Ok(result) => return Ending::Stopped(fault(result)),
                    Err(_) => Ending::Stopped(Some(Exit::Abandoned)),
                }
            }
        }
        result = &mut task => return Ending::Failed(fault(result).unwrap_or(Exit::Returned)),
        () = never_ready => Ending::Failed(Exit::NeverReady),
    };
    cancellation.cancel();
    task.abort();
    // How it ended is known, and only its end is waited for.
    let _ = task.await;
    ending
}

fn fault(result: Result<Result<(), Cause>, JoinError>) -> Option<Exit> {
    match result {
        Ok(Ok(())) => None,
        Ok(Err(cause)) => Some(Exit::Failed(messages(&*cause))),
        Err(error) if error.is_panic() => Some(Exit::Panicked),
        Err(_) => Some(Exit::Killed),
    }
}

/// The messages of an error and its sources, without those that the one before already printed.
fn messages(error: &dyn Error) -> String {
    let sources = std::iter::successors(error.source(), |error| (*error).source());
    sources
        .map(ToString::to_string)
        .fold(error.to_string(), |text, source| {
            if text.ends_with(&source) {
                text
            } else {
                format!("{text}: {source}")
            }
        })
}
