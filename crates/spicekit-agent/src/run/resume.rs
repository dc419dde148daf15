//! Taking up a run that has no holder.
//!
//! All that can refuse comes before the claim, so a process that cannot continue a run never keeps
//! it from one that can. What other holders stored in the meantime is read after the claim, and
//! checked again.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use tokio_util::sync::CancellationToken;

use super::{Driver, storing::release};
use crate::{
    AgentParts, BoundTools, Caller, Change, Failure, Journal, JournalError, RunError, RunErrorKind,
    RunHandle, RunId, RunState, Signal, lock,
};

/// A run that this agent could continue. Dropping it undoes nothing, as nothing is claimed.
pub(crate) struct Resumption {
    agent: Arc<AgentParts>,
    state: RunState,
    /// `None` if the run has ended, or is only to be ended.
    equipment: Option<(Caller, BoundTools)>,
}

impl Resumption {
    pub(crate) async fn prepare<C: DeserializeOwned + Send + Sync + 'static>(
        agent: Arc<AgentParts>,
        run: RunId,
    ) -> Result<Self, RunError> {
        if lock(&agent.live).contains_key(&run) {
            return Err(RunErrorKind::Held.into());
        }
        let state = load(&*agent.journal, run).await?;
        let mut equipment = None;
        if state.ending().is_none() && !agent.journal.inbox(run).await?.contains(&Signal::Cancel) {
            let header = state.header();
            let context = header.context.get::<C>();
            let context = context.map_err(|_| RunError::refused(header, vec![Change::Context]))?;
            let (tools, _) = agent.equip(&state).await?;
            equipment = Some((Caller::from_arc(header.owner.clone(), context), tools));
        }
        Ok(Self {
            agent,
            state,
            equipment,
        })
    }

    /// Must not be dropped part-way, which would leave the run claimed and not driven.
    pub(crate) async fn start(self) -> Result<RunHandle, RunError> {
        let Self {
            agent,
            mut state,
            equipment,
        } = self;
        let (journal, run) = (Arc::clone(&agent.journal), state.header().id);
        let equipment = match equipment {
            Some(equipment) => journal.claim(run).await?.then_some(equipment),
            None => {
                cancel_unclaimed(&journal, run).await?;
                None
            }
        };
        let Some((caller, tools)) = equipment else {
            catch_up(&*journal, &mut state).await?;
            let held = || RunError::of_run(state.header(), RunErrorKind::Held, None);
            return RunHandle::of_ended(&state, journal).ok_or_else(held);
        };
        let mut driver = Driver::new(agent, state, caller, tools, CancellationToken::new());
        match driver.take_over().await {
            Ok(()) => Ok(RunHandle::spawn(driver)),
            Err(error) => {
                driver.live.mark_moved();
                release(&journal, run).await;
                Err(error)
            }
        }
    }
}

impl Driver {
    async fn take_over(&mut self) -> Result<(), RunError> {
        let run = self.state.header().id;
        catch_up(&*self.agent.journal, &mut self.state).await?;
        self.live.advance_to(self.state.records());
        if self
            .agent
            .journal
            .inbox(run)
            .await?
            .contains(&Signal::Cancel)
        {
            self.live.cancel();
        } else if let Some(redeployed) = self.agent.admit(&self.state, &self.tools)? {
            self.record(&redeployed).await?;
        }
        Ok(())
    }
}

/// Ends a run that has no holder. That takes no tools, so it works for one that is refused.
pub(crate) async fn cancel_unclaimed(
    journal: &Arc<dyn Journal>,
    run: RunId,
) -> Result<(), JournalError> {
    if !journal.claim(run).await? {
        return Ok(());
    }
    let ending = async {
        let state = load(&**journal, run).await?;
        let end = state.failed(Failure::Cancelled);
        journal.append(run, state.records() + 1, end).await
    };
    let ended = ending.await;
    if ended.is_err() {
        release(journal, run).await;
    }
    ended
}

/// The state of a run, with the history of its conversation unless it has ended.
async fn load(journal: &dyn Journal, run: RunId) -> Result<RunState, JournalError> {
    match journal.snapshot(run).await {
        Ok(Some(snapshot)) => {
            let mut state = RunState::from(snapshot);
            catch_up(journal, &mut state).await?;
            return Ok(state);
        }
        Ok(None) => {}
        Err(error) => tracing::warn!(%run, %error, "a run's snapshot cannot be read"),
    }
    let alone = RunState::replay(&journal.read(run, 0).await?)?;
    if alone.ending().is_some() || alone.header().begins_conversation() {
        return Ok(alone);
    }
    let latest = RunState::replay(&journal.conversation(alone.header().conversation).await?)?;
    // If another run has followed since, this one has ended, and cannot be claimed.
    Ok(if latest.header().id == run {
        latest
    } else {
        alone
    })
}

async fn catch_up(journal: &dyn Journal, state: &mut RunState) -> Result<(), JournalError> {
    for record in journal.read(state.header().id, state.records()).await? {
        state.apply(&record, &mut drop)?;
    }
    Ok(())
}
