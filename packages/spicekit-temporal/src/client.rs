//! Starting, following and answering runs, from any process.

use std::{fmt, sync::Arc, time::SystemTime};

use futures::{StreamExt, stream::BoxStream};
use serde::{Serialize, de::DeserializeOwned};
use spicekit::agent::{
    Agent, Answer, ApprovalId, ConversationId, Decider, Decision, Ending, Failure, Message,
    Outcome, Owner, PendingApproval, RunErrorKind, RunEvent, RunId, RunRequest, RunStatus,
    UncertainCall, UncertainId,
};
use temporalio_client::{
    WorkflowIdReusePolicy, WorkflowStartOptions,
    errors::{WorkflowInteractionError, WorkflowStartError, WorkflowUpdateError},
};
use temporalio_common::MemoValues;
use tokio_util::sync::CancellationToken;

use crate::{
    TemporalError,
    queue::{Follower, Handle, Queue, run_ids},
    wire::{CONVERSATION, OWNER, Reply, ReplyContent, Start, fits, too_large},
    worker,
    workflow::AgentWorkflow,
};

type Events = BoxStream<'static, Result<RunEvent, TemporalError>>;

/// An agent on its task queue. Its methods are those of [`Agent`], and what is another owner's is
/// not found.
pub struct TemporalAgent<C = ()> {
    agent: Agent<C>,
    queue: Queue,
}

/// A run on Temporal. Dropping this does not cancel it.
#[derive(Clone)]
pub struct TemporalRun {
    id: RunId,
    conversation: ConversationId,
    handle: Handle,
}

impl<C: Serialize + DeserializeOwned + Send + Sync + 'static> TemporalAgent<C> {
    pub(crate) fn new(agent: Agent<C>, queue: Queue) -> Self {
        Self { agent, queue }
    }

    /// Works on the task queue until the token is cancelled, and then lets its activities end.
    /// Call it from a `#[worker]`.
    pub async fn serve(&self, token: CancellationToken) -> Result<(), TemporalError> {
        worker::serve(self.agent.steps(), self.queue.clone(), token).await
    }

    /// Starts a run, and waits for its answer.
    pub async fn run(&self, request: RunRequest<C>) -> Result<Answer, TemporalError> {
        self.start(request).await?.wait().await
    }

    /// Runs the input stages here, and returns once Temporal has the run.
    pub async fn start(&self, request: RunRequest<C>) -> Result<TemporalRun, TemporalError> {
        let mut header = self.agent.header(request).await?;
        let conversation = header.conversation;
        if !header.begins_conversation() {
            let (last, is_open) = self.queue.last_run(&header.owner, conversation).await?;
            let next = run_ids(conversation).skip_while(|id| *id != last).nth(1);
            header.id = next.filter(|_| !is_open).ok_or(RunErrorKind::Busy)?;
        }
        serde_json::to_value(&header.context).map_err(TemporalError::service)?;
        if !fits(&header) {
            let cause = Some(too_large("the prompt with its context"));
            return Err(TemporalError::failed(&header, Failure::PayloadLimit, cause));
        }
        let (id, mut memo) = (header.id, MemoValues::new());
        memo.insert(OWNER, header.owner.clone());
        memo.insert(CONVERSATION, conversation);
        let options = WorkflowStartOptions::new(&*self.queue.name, self.queue.workflow_id(id))
            .id_reuse_policy(WorkflowIdReusePolicy::RejectDuplicate)
            .memo(memo);
        let steps = self.agent.steps();
        let resolvers = steps.resolvers(&steps.caller(&header)?);
        let start = Start {
            header: Arc::new(header),
            patience: self.queue.temporal.patience,
            resolvers,
        };
        let client = self.queue.temporal.client().await?;
        match client
            .start_workflow(AgentWorkflow::run, start, options.build())
            .await
        {
            Ok(_) => self.attach(id, conversation).await,
            Err(WorkflowStartError::AlreadyStarted { .. }) => Err(RunErrorKind::Busy.into()),
            Err(error) => Err(TemporalError::service(error)),
        }
    }

    /// Gives the handle of a run, and lets one that a worker refused try again.
    pub async fn resume(&self, owner: &Owner, run: &RunId) -> Result<TemporalRun, TemporalError> {
        self.queue.check_owner(owner, *run).await?;
        let ledger = self.queue.read(*run).await?;
        let run = self
            .attach(*run, ledger.state.header().conversation)
            .await?;
        if ledger.refusal.is_some() {
            let resumed = run
                .handle
                .execute_update(AgentWorkflow::resume, (), Default::default());
            resumed.await.map_err(update_error)?;
        }
        Ok(run)
    }

    /// Where a run stands, with its answer if it has one.
    pub async fn status(&self, owner: &Owner, run: &RunId) -> Result<RunStatus, TemporalError> {
        let is_open = self.queue.is_open(owner, *run).await?;
        let is_open = is_open.ok_or(RunErrorKind::NotFound)?;
        let mut ledger = self.queue.read(*run).await?;
        if !is_open {
            ledger.close();
        }
        Ok(ledger.state.status())
    }

    /// A run's events after the number `after`, to its end.
    pub async fn events(
        &self,
        owner: &Owner,
        run: &RunId,
        after: u64,
    ) -> Result<Events, TemporalError> {
        self.queue.check_owner(owner, *run).await?;
        Ok(Follower::new(self.queue.handle(*run).await?)
            .events(after)
            .boxed())
    }

    /// The messages of a conversation.
    pub async fn history(
        &self,
        owner: &Owner,
        conversation: &ConversationId,
    ) -> Result<Vec<Message>, TemporalError> {
        let (last, _) = self.queue.last_run(owner, *conversation).await?;
        Ok(self.queue.state(last).await?.settled_messages().to_vec())
    }

    /// Tells a run to stop, without waiting for that. A run that has ended stays as it is.
    pub async fn cancel(&self, owner: &Owner, run: &RunId) -> Result<(), TemporalError> {
        self.queue.check_owner(owner, *run).await?;
        cancel(&self.queue.handle(*run).await?).await
    }

    /// The calls that wait for a decision that this person may make, oldest first.
    pub async fn approvals(
        &self,
        decider: &Decider,
    ) -> Result<Vec<PendingApproval>, TemporalError> {
        let (runs, now) = (self.queue.waiting().await?, SystemTime::now());
        let mut approvals: Vec<_> = (runs.iter().flat_map(|run| run.pending_approvals()))
            .filter(|pending| pending.admits(decider) && !pending.has_expired(now))
            .map(|pending| (**pending).clone())
            .collect();
        approvals.sort_by_key(|pending| pending.asked_at);
        Ok(approvals)
    }

    /// Approves or denies a call. Of several decisions, only the first succeeds.
    pub async fn decide(
        &self,
        decider: &Decider,
        approval: &ApprovalId,
        decision: Decision,
    ) -> Result<(), TemporalError> {
        let content = ReplyContent::Decision(*approval, decision);
        self.reply(approval.run(), decider, content).await
    }

    /// The interrupted calls of which this person may say what happened.
    pub async fn uncertain(&self, decider: &Decider) -> Result<Vec<UncertainCall>, TemporalError> {
        let runs = self.queue.waiting().await?;
        Ok((runs.iter().flat_map(|run| run.uncertain_calls()))
            .filter(|call| call.admits(decider))
            .map(|call| (**call).clone())
            .collect())
    }

    /// Says what came of an interrupted call. Of several such words, only the first succeeds.
    pub async fn resolve(
        &self,
        decider: &Decider,
        call: &UncertainId,
        outcome: Outcome,
    ) -> Result<(), TemporalError> {
        let content = ReplyContent::Outcome(*call, outcome);
        self.reply(call.run(), decider, content).await
    }

    /// The workflow has the last word, but it is checked here too: a workflow takes only so many
    /// updates, which a stranger must not use up, and one that has closed takes none.
    async fn reply(
        &self,
        run: RunId,
        by: &Decider,
        content: ReplyContent,
    ) -> Result<(), TemporalError> {
        let words = match &content {
            ReplyContent::Decision(_, Decision::Deny(text))
            | ReplyContent::Outcome(_, Outcome::Happened(text)) => text.len(),
            _ => 0,
        };
        let reply = Reply {
            by: by.clone(),
            content,
        };
        let ledger = self.queue.read(run).await?;
        let record = ledger.record_of(reply.clone(), SystemTime::now())?;
        if words > ledger.state.header().limits.payload_bytes || !fits(&record) {
            return Err(RunErrorKind::Failed(Failure::PayloadLimit).into());
        }
        let handle = self.queue.handle(run).await?;
        let replied = handle.execute_update(AgentWorkflow::reply, reply, Default::default());
        let rejection = replied.await.map_err(update_error)?;
        rejection.map_or(Ok(()), |rejection| Err(rejection.into()))
    }

    async fn attach(
        &self,
        id: RunId,
        conversation: ConversationId,
    ) -> Result<TemporalRun, TemporalError> {
        let handle = self.queue.handle(id).await?;
        Ok(TemporalRun {
            id,
            conversation,
            handle,
        })
    }
}

impl TemporalRun {
    /// The run.
    pub fn id(&self) -> RunId {
        self.id
    }

    /// Its conversation.
    pub fn conversation(&self) -> ConversationId {
        self.conversation
    }

    /// All its events.
    pub fn events(&self) -> Events {
        Follower::new(self.handle.clone()).events(0).boxed()
    }

    /// Tells the run to stop. [`wait`](Self::wait) says how it ended.
    pub async fn cancel(&self) -> Result<(), TemporalError> {
        cancel(&self.handle).await
    }

    /// Waits until the run ends, or a worker refuses it.
    pub async fn wait(&self) -> Result<Answer, TemporalError> {
        let mut follower = Follower::new(self.handle.clone());
        while follower.advance().await?.is_some() {
            if let Some(refusal) = follower.ledger.as_mut().and_then(|it| it.refusal.take()) {
                return Err(TemporalError::Refused(refusal));
            }
        }
        let ledger = follower.ledger.ok_or(RunErrorKind::NotFound)?;
        let failure = match ledger.state.ending() {
            Some(Ending::Failure(failure)) => *failure,
            _ => Failure::Aborted,
        };
        let failed = || TemporalError::failed(ledger.state.header(), failure, ledger.cause.clone());
        ledger.state.answer().ok_or_else(failed)
    }
}

async fn cancel(handle: &Handle) -> Result<(), TemporalError> {
    match handle.cancel(Default::default()).await {
        Ok(()) | Err(WorkflowInteractionError::NotFound(_)) => Ok(()),
        Err(error) => Err(TemporalError::service(error)),
    }
}

fn update_error(error: WorkflowUpdateError) -> TemporalError {
    match error {
        WorkflowUpdateError::NotFound(_) => RunErrorKind::Closed.into(),
        error => TemporalError::service(error),
    }
}

impl<C> Clone for TemporalAgent<C> {
    fn clone(&self) -> Self {
        Self {
            agent: self.agent.clone(),
            queue: self.queue.clone(),
        }
    }
}

impl<C> fmt::Debug for TemporalAgent<C> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_tuple("TemporalAgent")
            .field(&self.queue.name)
            .finish()
    }
}

impl fmt::Debug for TemporalRun {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_tuple("TemporalRun")
            .field(&self.id)
            .finish()
    }
}
