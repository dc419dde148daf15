//! Reading, cancelling and approving runs. All of it goes through the journal, so any process that
//! shares one can do it. What is another's, or another agent's, is not found.

use std::{sync::Arc, time::SystemTime};

use crate::{
    Agent, ApprovalId, ConversationId, Decider, Decision, JournalError, Message, Owner,
    PendingApproval, Record, Resolution, RunError, RunErrorKind, RunId, RunState, RunStatus,
    RunSummary, Signal, Updates, lock,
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
        Ok(Updates::new(journal, *run, after, channel))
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
        Ok(replay(&records)?.messages().to_vec())
    }

    /// An owner's latest thousand runs, newest first.
    pub async fn runs(&self, owner: &Owner) -> Result<Vec<RunSummary>, RunError> {
        let journal = &self.parts.journal;
        Ok(journal.runs(self.name(), owner, LISTED_RUNS).await?)
    }

    /// Tells a run to stop, without waiting for that. A run that has ended stays as it is.
    pub async fn cancel(&self, owner: &Owner, run: &RunId) -> Result<(), RunError> {
        self.check_run(owner, run).await?;
        if let Some(live) = lock(&self.parts.live).get(run) {
            live.cancellation.cancel();
        }
        self.parts.journal.send(*run, Signal::Cancel).await?;
        Ok(())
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
        let (journal, run) = (&self.parts.journal, approval.run());
        let summary = journal.summary(run).await?;
        let records = journal.read(run, 0).await?;
        let pending = records.iter().find_map(|record| match record {
            Record::ApprovalAsked(pending) if pending.id == *approval => Some(pending),
            _ => None,
        });
        let pending = pending.filter(|_| summary.agent == self.parts.name);
        let pending = pending.ok_or(RunErrorKind::NotFound)?;
        if !pending.admits(decider) {
            self.check(&decider.id, &summary.owner, &summary.agent)?;
            return Err(RunErrorKind::Forbidden.into());
        }
        let (by, at) = (decider.clone(), SystemTime::now());
        let signal = Signal::ResolveApproval {
            approval: *approval,
            resolution: Resolution::Decided { decision, by, at },
        };
        if pending.has_expired(at) || !journal.send(run, signal).await? {
            return Err(RunErrorKind::Closed.into());
        }
        Ok(())
    }

    async fn check_run(&self, caller: &Owner, run: &RunId) -> Result<(), RunError> {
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

fn replay(records: &[Record]) -> Result<RunState, JournalError> {
    Ok(RunState::replay(records)?)
}
