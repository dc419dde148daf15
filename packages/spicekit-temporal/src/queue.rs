//! Finding and reading the workflows of one agent.
//!
//! A workflow's id is its task queue and its run. The runs of a conversation have consecutive
//! ids, from the conversation's own on. So they can be found without an index, and of two that
//! would continue it at once Temporal lets only one start.

use std::sync::Arc;

use futures::{Stream, StreamExt, TryStreamExt, stream};
use spicekit::agent::{ConversationId, Owner, Record, RunErrorKind, RunEvent, RunId, RunState};
use temporalio_client::{
    Client, WorkflowExecutionStatus, WorkflowFetchHistoryOptions, WorkflowHandle,
    errors::{WorkflowInteractionError, WorkflowQueryError},
};
use uuid::Uuid;

use crate::{
    Temporal, TemporalError,
    ledger::Ledger,
    wire::{CONVERSATION, OWNER, WAITING},
    workflow::AgentWorkflow,
};

/// How many workflows are read at once.
const CONCURRENT_READS: usize = 8;

pub(crate) type Handle = Arc<WorkflowHandle<Client, AgentWorkflow>>;

#[derive(Clone)]
pub(crate) struct Queue {
    pub(crate) temporal: Temporal,
    pub(crate) name: Arc<str>,
}

/// The ids that a conversation's runs have, or will have.
pub(crate) fn run_ids(conversation: ConversationId) -> impl Iterator<Item = RunId> {
    let first = conversation
        .to_string()
        .parse()
        .as_ref()
        .map(Uuid::as_u128)
        .ok();
    let numbers = std::iter::successors(first, |number| Some(number.wrapping_add(1)));
    numbers.map_while(|number| Uuid::from_u128(number).to_string().parse().ok())
}

impl Queue {
    pub(crate) fn new(temporal: Temporal, name: String) -> Self {
        let name = name.into();
        Self { temporal, name }
    }

    pub(crate) fn workflow_id(&self, run: RunId) -> String {
        format!("{}/{run}", self.name)
    }

    pub(crate) async fn handle(&self, run: RunId) -> Result<Handle, TemporalError> {
        let client = self.temporal.client().await?;
        Ok(Arc::new(client.get_workflow_handle(self.workflow_id(run))))
    }

    /// Whether the run is open, if there is one of this owner. It needs no worker.
    pub(crate) async fn is_open(
        &self,
        owner: &Owner,
        run: RunId,
    ) -> Result<Option<bool>, TemporalError> {
        Ok(self.describe(owner, run).await?.map(|(_, is_open)| is_open))
    }

    /// The conversation of an owner's run, and whether the run is open.
    async fn describe(
        &self,
        owner: &Owner,
        run: RunId,
    ) -> Result<Option<(ConversationId, bool)>, TemporalError> {
        let described = match self.handle(run).await?.describe(Default::default()).await {
            Err(WorkflowInteractionError::NotFound(_)) => return Ok(None),
            described => described.map_err(TemporalError::service)?,
        };
        let recorded: Option<Owner> = described
            .memo()
            .get(OWNER)
            .map_err(TemporalError::service)?;
        let is_open = described.status() == WorkflowExecutionStatus::Running;
        let conversation: Option<ConversationId> =
            (described.memo().get(CONVERSATION)).map_err(TemporalError::service)?;
        Ok(conversation.zip((recorded.as_ref() == Some(owner)).then_some(is_open)))
    }

    pub(crate) async fn check_owner(&self, owner: &Owner, run: RunId) -> Result<(), TemporalError> {
        let found = self.is_open(owner, run).await?;
        found.map(drop).ok_or(RunErrorKind::NotFound.into())
    }

    /// The last run of an owner's conversation, and whether it is open.
    pub(crate) async fn last_run(
        &self,
        owner: &Owner,
        conversation: ConversationId,
    ) -> Result<(RunId, bool), TemporalError> {
        let mut last = None;
        for run in run_ids(conversation) {
            match self.describe(owner, run).await? {
                // The id of a later run has the same form, and is no conversation's.
                Some((own, is_open)) if own == conversation => last = Some((run, is_open)),
                _ => break,
            }
        }
        last.ok_or(RunErrorKind::NotFound.into())
    }

    pub(crate) async fn read(&self, run: RunId) -> Result<Ledger, TemporalError> {
        catch_up(&self.handle(run).await?, None, &mut Vec::new()).await
    }

    /// A run's state, with the history of its conversation.
    pub(crate) async fn state(&self, run: RunId) -> Result<RunState, TemporalError> {
        let own = self.read(run).await?;
        let header = own.state.header();
        if header.begins_conversation() {
            return Ok(own.state);
        }
        let earlier = run_ids(header.conversation).take_while(move |id| *id != run);
        let mut earlier = stream::iter(earlier)
            .map(|id| self.read(id))
            .buffered(CONCURRENT_READS)
            .boxed();
        let mut records: Vec<Record> = Vec::new();
        while let Some(read) = earlier.next().await {
            let mut ledger = match read {
                // The namespace's retention has removed it, which must not stop a run that is open.
                Err(error) if error.kind() == Some(RunErrorKind::NotFound) => continue,
                read => read?,
            };
            ledger.close();
            records.extend(ledger.records);
        }
        records.extend(own.records);
        RunState::replay(&records).map_err(TemporalError::service)
    }

    /// The runs that wait for a person, as far as Temporal's visibility store knows.
    pub(crate) async fn waiting(&self) -> Result<Vec<RunState>, TemporalError> {
        let query = format!(
            "TaskQueue = '{}' AND ExecutionStatus = 'Running'",
            self.name
        );
        let client = self.temporal.client().await?;
        let mut listed = client.list_workflows(query, Default::default());
        let mut runs: Vec<RunId> = Vec::new();
        while let Some(workflow) = listed.try_next().await.map_err(TemporalError::service)? {
            if let Ok(Some(true)) = workflow.memo().get(WAITING) {
                runs.extend(
                    workflow
                        .id()
                        .rsplit('/')
                        .next()
                        .and_then(|id| id.parse::<RunId>().ok()),
                );
            }
        }
        let mut reads = stream::iter(runs)
            .map(|run| async move { (run, self.read(run).await) })
            .buffered(CONCURRENT_READS)
            .boxed();
        let (mut states, mut failure) = (Vec::new(), None);
        while let Some((run, read)) = reads.next().await {
            match read {
                Ok(ledger) => states.push(ledger.state),
                Err(error) => {
                    tracing::warn!(%run, %error, "a waiting run cannot be read");
                    failure = Some(error);
                }
            }
        }
        // One bad run must not hide the others, and an outage must not look like an empty list.
        match failure {
            Some(error) if states.is_empty() => Err(error),
            _ => Ok(states),
        }
    }
}

/// Reads the records that `known` lacks, and adds their events to `events`.
async fn catch_up(
    handle: &Handle,
    mut known: Option<Ledger>,
    events: &mut Vec<RunEvent>,
) -> Result<Ledger, TemporalError> {
    loop {
        let after = known.as_ref().map_or(0, |ledger| ledger.records.len());
        let page = match handle
            .query(AgentWorkflow::records, after, Default::default())
            .await
        {
            Err(WorkflowQueryError::NotFound(_)) => return Err(RunErrorKind::NotFound.into()),
            page => page.map_err(TemporalError::service)?,
        };
        let mut ledger = match (known, page.records.first()) {
            (Some(ledger), _) => ledger,
            (None, Some(Record::RunStarted(header))) => Ledger::new(Arc::clone(header)),
            _ => return Err(TemporalError::service("the workflow has no first record")),
        };
        for record in page.records {
            let appended = ledger.append_with(record, &mut |event| events.push(event));
            appended.map_err(TemporalError::service)?;
        }
        (ledger.cause, ledger.refusal) = (page.cause, page.refusal);
        if !page.has_more {
            return Ok(ledger);
        }
        known = Some(ledger);
    }
}

/// Reads a run again whenever its workflow's history has grown.
pub(crate) struct Follower {
    handle: Handle,
    changes: stream::BoxStream<'static, Result<(), WorkflowInteractionError>>,
    pub(crate) ledger: Option<Ledger>,
}

impl Follower {
    pub(crate) fn new(handle: Handle) -> Self {
        let options = WorkflowFetchHistoryOptions::builder().wait_new_event(true);
        let history = handle.fetch_history(options.build()).map_ok(drop);
        Self {
            changes: history.ready_chunks(1024).map(Result::from_iter).boxed(),
            handle,
            ledger: None,
        }
    }

    /// Waits for a change and gives its events, or `None` once the run has ended.
    pub(crate) async fn advance(&mut self) -> Result<Option<Vec<RunEvent>>, TemporalError> {
        let has_ended = (self.ledger.as_ref()).is_some_and(|it| it.state.ending().is_some());
        if has_ended {
            return Ok(None);
        }
        let mut events = Vec::new();
        let change = self.changes.try_next().await;
        if change.map_err(TemporalError::service)?.is_none() {
            if let Some(ledger) = &mut self.ledger {
                ledger.close_with(&mut |event| events.push(event));
            }
            return Ok((!events.is_empty()).then_some(events));
        }
        self.ledger = Some(catch_up(&self.handle, self.ledger.take(), &mut events).await?);
        Ok(Some(events))
    }

    pub(crate) fn events(self, after: u64) -> impl Stream<Item = Result<RunEvent, TemporalError>> {
        let batches = stream::try_unfold(self, move |mut follower| async move {
            let events = follower.advance().await?.map(|mut events| {
                events.retain(|event| event.number > after);
                stream::iter(events).map(Ok)
            });
            Ok::<_, TemporalError>(events.map(|events| (events, follower)))
        });
        batches.try_flatten()
    }
}
