//! Goes on with a run that an earlier process left, perhaps after answering what it waits for.

use anyhow::{Context, bail};
use spicekit::agent::{Decider, Decision, Outcome, RunErrorKind, RunId};

use super::{OWNER, Session, Stop, archive::only};

impl Session {
    pub(crate) async fn resume(&mut self, run: RunId) -> anyhow::Result<Stop> {
        match self.take_up(run).await? {
            Stop::Elsewhere => bail!("another process is at work on the run {run}"),
            stop => Ok(stop),
        }
    }

    pub(crate) async fn approve(&mut self, id: &str, decision: Decision) -> anyhow::Result<Stop> {
        let decider = Decider::new(OWNER);
        let calls = self.agent.approvals(&decider).await?;
        let id = only("call to approve", id, calls.iter().map(|call| call.id))?;
        self.agent.decide(&decider, &id, decision).await?;
        self.take_up_after_answer(id.run()).await
    }

    pub(crate) async fn resolve(&mut self, id: &str, outcome: Outcome) -> anyhow::Result<Stop> {
        let decider = Decider::new(OWNER);
        let calls = self.agent.uncertain(&decider).await?;
        let id = only("call to resolve", id, calls.iter().map(|call| call.id))
            .context("`assistant resume` finds a run's interrupted call")?;
        self.agent.resolve(&decider, &id, outcome).await?;
        self.take_up_after_answer(id.run()).await
    }

    async fn take_up_after_answer(&mut self, run: RunId) -> anyhow::Result<Stop> {
        let stop = self
            .take_up(run)
            .await
            .context("your answer is recorded, but the run did not finish")?;
        if matches!(stop, Stop::Elsewhere) {
            self.screen.note("The run goes on in another process.");
        }
        Ok(stop)
    }

    async fn take_up(&mut self, run: RunId) -> anyhow::Result<Stop> {
        let owner = OWNER.into();
        let status = self.agent.status(&owner, &run).await?;
        if status.phase.has_ended() {
            self.screen
                .note(&format!("The run {run} has already ended."));
        }
        match self.agent.resume(&owner, &run).await {
            Ok(handle) => self.attend(handle, Some(status.last_event)).await,
            Err(error) if error.kind() == RunErrorKind::Held => Ok(Stop::Elsewhere),
            Err(error) => Err(error.into()),
        }
    }
}
