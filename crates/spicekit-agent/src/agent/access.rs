//! Reading, cancelling and approving runs. All of it goes through the journal, so any process that
//! shares one can do it. What is another's, or another agent's, is not found.

use std::{sync::Arc, time::SystemTime};

use crate::{
    Agent, ApprovalId, ConversationId, Decider, Decision, Failure, JournalError, Message, Owner,
    PendingApproval, Record, Resolution, RunError, RunErrorKind, RunId, RunState, RunStatus,
    RunSummary, Signal, Updates, cancel_unclaimed, finish_even_if_dropped, lock,
};

/// How many runs a list holds.
const LISTED_RUNS: usize = 1_000;

impl<C> Agent<C> {
    /// A run's events after the number `after`, and, if this process drives it, its text and
    /// progress from now on.
    pub async fn events(
        &self,
        owner: &Owner,
        run: &RunId,
        after: u64,
    ) -> Result<Updates, RunError> {
        self.check_run(owner, run).await?;
        let channel = lock(&self.parts.live).get(run).map(|live| live.subscribe());
        let journal = Arc::clone(&self.parts.journal);
        let retained = journal.retain(*run);
        Ok(Updates::new(journal, *run, after, channel, retained))
    }

    /// Where a run stands, with its answer if it has one.
    pub async fn status(&self, owner: &Owner, run: &RunId) -> Result<RunStatus, RunError> {
        self.check_run(owner, run).await?;
        let records = self.parts.journal.read(*run, 0).await?;
        Ok(RunStatus::of(&replay(&records)?))
    }

    /// The messages of a conversation.
    pub async fn history(
        &self,
        owner: &Owner,
        conversation: &ConversationId,
    ) -> Result<Vec<Message>, RunError> {
        let records = self.parts.journal.conversation(*conversation).await?;
        match records.first() {
            Some(Record::RunStarted(first)) => self.check(owner, &first.owner, &first.agent)?,
            _ => return Err(RunErrorKind::NotFound.into()),
        }
        Ok(replay(&records)?.settled_messages().to_vec())
    }

    /// An owner's latest thousand runs, newest first.
    pub async fn runs(&self, owner: &Owner) -> Result<Vec<RunSummary>, RunError> {
        let journal = &self.parts.journal;
        Ok(journal.runs(self.name(), owner, LISTED_RUNS).await?)
    }

    /// Tells a run to stop, without waiting for that. One with no holder is ended here, and one
    /// that has ended stays as it is.
    pub async fn cancel(&self, owner: &Owner, run: &RunId) -> Result<(), RunError> {
        self.check_run(owner, run).await?;
        if let Some(live) = lock(&self.parts.live).get(run) {
            live.cancel();
        }
        let (journal, run) = (Arc::clone(&self.parts.journal), *run);
        journal.send(run, Signal::Cancel).await?;
        Ok(finish_even_if_dropped(async move { cancel_unclaimed(&journal, run).await }).await?)
    }

    /// Deletes a conversation. While a run of it has not ended, it is [`RunErrorKind::Busy`].
    pub async fn delete_conversation(
        &self,
        owner: &Owner,
        conversation: &ConversationId,
    ) -> Result<(), RunError> {
        self.check_run(owner, &conversation.first_run()).await?;
        Ok(self
            .parts
            .journal
            .delete_conversation(*conversation)
            .await?)
    }

    /// Deletes all of an owner's conversations, and counts them. While one has a run that has not
    /// ended, it deletes none and is [`RunErrorKind::Busy`].
    pub async fn delete_conversations(&self, owner: &Owner) -> Result<u64, RunError> {
        Ok(self.parts.journal.delete_owner(self.name(), owner).await?)
    }

    /// The calls that wait for a decision that this person may make, oldest first.
    pub async fn approvals(&self, decider: &Decider) -> Result<Vec<PendingApproval>, RunError> {
        let mut approvals = self.parts.journal.approvals(self.name()).await?;
        let now = SystemTime::now();
        approvals.retain(|pending| pending.admits(decider) && !pending.has_expired(now));
        Ok(approvals.into_iter().map(Arc::unwrap_or_clone).collect())
    }

    /// Approves or denies a call. Of several decisions, only the first succeeds.
    pub async fn decide(
        &self,
        decider: &Decider,
        approval: &ApprovalId,
        decision: Decision,
    ) -> Result<(), RunError> {
        let run = approval.run();
        let Record::ApprovalAsked(pending) = self.wait_record(run, approval.number()).await? else {
            return Err(RunErrorKind::NotFound.into());
        };
        if !pending.admits(decider) {
            return Err(turn_away(decider, &pending.owner));
        }
        if matches!(&decision, Decision::Deny(reason) if reason.len() > self.parts.limits.payload_bytes)
        {
            return Err(Failure::PayloadLimit.into());
        }
        let (by, at) = (decider.clone(), SystemTime::now());
        if pending.has_expired(at) {
            return Err(RunErrorKind::Closed.into());
        }
        let (approval, resolution) = (*approval, Resolution::Decided { decision, by, at });
        self.answer(
            run,
            Signal::ResolveApproval {
                approval,
                resolution,
            },
        )
        .await
    }

    /// The record that the id of a wait points to.
    pub(super) async fn wait_record(&self, run: RunId, number: u64) -> Result<Record, RunError> {
        let journal = &self.parts.journal;
        if journal.summary(run).await?.agent != self.parts.name {
            return Err(RunErrorKind::NotFound.into());
        }
        let records = journal.read(run, number.saturating_sub(1)).await?;
        Ok(records.into_iter().next().ok_or(RunErrorKind::NotFound)?)
    }

    pub(super) async fn answer(&self, run: RunId, signal: Signal) -> Result<(), RunError> {
        match self.parts.journal.send(run, signal).await? {
            true => Ok(()),
            false => Err(RunErrorKind::Closed.into()),
        }
    }

    pub(super) async fn check_run(&self, caller: &Owner, run: &RunId) -> Result<(), RunError> {
        let summary = self.parts.journal.summary(*run).await?;
        self.check(caller, &summary.owner, &summary.agent)
    }

    fn check(&self, caller: &Owner, owner: &Owner, agent: &str) -> Result<(), RunError> {
        match caller == owner && agent == self.name() {
            true => Ok(()),
            false => Err(RunErrorKind::NotFound.into()),
        }
    }
}

/// Of those who may not decide, only the owner learns that there is something to decide.
pub(super) fn turn_away(decider: &Decider, owner: &Owner) -> RunError {
    match decider.id == *owner {
        true => RunErrorKind::Forbidden.into(),
        false => RunErrorKind::NotFound.into(),
    }
}

fn replay(records: &[Record]) -> Result<RunState, JournalError> {
    Ok(RunState::replay(records)?)
}
