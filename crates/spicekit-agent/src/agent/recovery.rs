//! Runs that outlive the process that began them.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, atomic::Ordering},
    time::{Duration, SystemTime},
};

use futures_util::{StreamExt, future::join_all, stream};
use serde::de::DeserializeOwned;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use crate::{
    Agent, Decider, Finding, JournalError, Outcome, Owner, Record, Resumption, RunError,
    RunErrorKind, RunHandle, RunId, Signal, UncertainCall, UncertainId, finish_even_if_dropped,
    lock,
};

/// How often [`Agent::serve`] looks for runs.
const ADOPTION_INTERVAL: Duration = Duration::from_millis(500);

/// The longest that it leaves a run alone which it could not continue.
const LONGEST_PAUSE: Duration = Duration::from_secs(300);

/// How many runs it takes up together.
const CONCURRENT_ADOPTIONS: usize = 8;

/// When a run that has been tried may be tried again.
struct Backoff {
    until: Instant,
    pause: Duration,
}

impl<C: DeserializeOwned + Send + Sync + 'static> Agent<C> {
    /// Continues a run from its journal, in a task of its own. For a run that has ended, the
    /// handle gives that ending.
    ///
    /// It fails with [`RunErrorKind::Held`] while a live process has the run, and with
    /// [`RunErrorKind::Refused`] if the agent has changed too much.
    pub async fn resume(&self, owner: &Owner, run: &RunId) -> Result<RunHandle, RunError> {
        self.check_run(owner, run).await?;
        let resumption = Resumption::prepare::<C>(Arc::clone(&self.parts), *run).await?;
        finish_even_if_dropped(resumption.start()).await
    }

    /// Adopts this agent's runs that have no live holder until `shutdown`, and then
    /// [shuts down](Self::shut_down).
    pub async fn serve(&self, shutdown: CancellationToken) {
        self.parts.is_closing.store(false, Ordering::Relaxed);
        let mut tried = HashMap::new();
        while let Some(due) = shutdown
            .run_until_cancelled(self.due_runs(&mut tried))
            .await
        {
            match due {
                Ok(runs) => {
                    let adopt = |run| self.adopt(run, &shutdown);
                    stream::iter(runs)
                        .for_each_concurrent(CONCURRENT_ADOPTIONS, adopt)
                        .await;
                }
                Err(error) => tracing::warn!(%error, "runs to adopt cannot be listed"),
            }
            let pause = tokio::time::sleep(ADOPTION_INTERVAL);
            if shutdown.run_until_cancelled(pause).await.is_none() {
                break;
            }
        }
        self.shut_down().await;
    }

    /// Every try doubles a run's pause, because one that is adopted may fail and come back too.
    async fn due_runs(
        &self,
        tried: &mut HashMap<RunId, Backoff>,
    ) -> Result<Vec<RunId>, JournalError> {
        let mut runs = self.parts.journal.unclaimed(self.name()).await?;
        let (now, listed) = (Instant::now(), HashSet::<RunId>::from_iter(runs.clone()));
        let live = lock(&self.parts.live);
        tried.retain(|run, it| listed.contains(run) || live.contains_key(run) || now < it.until);
        // One that still has a driver here cannot be tried yet, so its pause must not grow.
        runs.retain(|run| !live.contains_key(run));
        runs.retain(|run| {
            let backoff = tried.entry(*run).or_insert(Backoff {
                until: now,
                pause: ADOPTION_INTERVAL,
            });
            let is_due = backoff.until <= now;
            if is_due {
                backoff.pause = (backoff.pause * 2).min(LONGEST_PAUSE);
                backoff.until = now + backoff.pause;
            }
            is_due
        });
        Ok(runs)
    }

    async fn adopt(&self, run: RunId, shutdown: &CancellationToken) {
        let preparing = Resumption::prepare::<C>(Arc::clone(&self.parts), run);
        let started = match shutdown.run_until_cancelled(preparing).await {
            Some(Ok(resumption)) => finish_even_if_dropped(resumption.start()).await,
            Some(Err(error)) => Err(error),
            None => return,
        };
        match started {
            Ok(_) => tracing::info!(%run, "a run was adopted"),
            Err(error) if error.kind() == RunErrorKind::Held => {}
            Err(error) => tracing::warn!(%run, %error, "a run cannot be adopted"),
        }
    }
}

impl<C> Agent<C> {
    /// Stops the runs that this process drives, without ending them, and releases them. A mutating
    /// call that has begun is finished and recorded first. Their handles give
    /// [`RunErrorKind::Parked`].
    pub async fn park(&self) {
        let runs: Vec<_> = lock(&self.parts.live).values().cloned().collect();
        runs.iter().for_each(|run| run.park());
        join_all(runs.iter().map(|run| run.closed())).await;
    }

    /// [Parks](Self::park) the runs. Until the next [`serve`](Self::serve), a run that starts or
    /// resumes here is stored, and parked at once.
    pub async fn shut_down(&self) {
        self.parts.is_closing.store(true, Ordering::Relaxed);
        self.park().await;
    }

    /// The interrupted calls of which this person may say what happened, oldest first.
    pub async fn uncertain(&self, decider: &Decider) -> Result<Vec<UncertainCall>, RunError> {
        let mut calls = self.parts.journal.uncertain(self.name()).await?;
        calls.retain(|call| call.admits(decider));
        Ok(calls.into_iter().map(Arc::unwrap_or_clone).collect())
    }

    /// Says what became of an interrupted call. Of several answers, only the first succeeds.
    pub async fn resolve(
        &self,
        decider: &Decider,
        id: &UncertainId,
        outcome: Outcome,
    ) -> Result<(), RunError> {
        let Record::CallInterrupted(call) = self.wait_record(id.run(), id.number()).await? else {
            return Err(RunErrorKind::NotFound.into());
        };
        if !call.admits(decider) {
            return Err(super::access::turn_away(decider, &call.owner));
        }
        if matches!(&outcome, Outcome::Happened(text) if text.len() > self.parts.limits.payload_bytes)
        {
            return Err(crate::Failure::PayloadLimit.into());
        }
        let finding = Finding {
            outcome,
            by: decider.clone(),
            at: SystemTime::now(),
        };
        self.answer(
            id.run(),
            Signal::ResolveCall {
                uncertain: *id,
                finding,
            },
        )
        .await
    }
}
