//! Does what the state machine says, in this process.
//!
//! Every record is stored before it is applied, so the state never runs ahead of the journal.
//! Whatever goes wrong in a step, even a panic, the driver then tries to store the run's end.

use std::{
    borrow::Cow,
    panic::AssertUnwindSafe,
    sync::Arc,
    time::{Duration, SystemTime},
};

use futures_util::FutureExt;
use serde::Serialize;
use spicekit_core::Cause;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use super::LiveRun;
use crate::{
    AgentParts, Answer, BoundTools, Caller, ConversationId, Ending, Failure, Journal, JournalError,
    ModelRequest, OutputSchema, Pipeline, Record, Resolution, RunContext, RunError, RunHeader,
    RunId, RunRequest, RunState, Signal, Stage, StageContext, Step, Update, lock, trim_history,
};

/// How long to wait before asking again for an inbox that could not be read.
const INBOX_RETRY: Duration = Duration::from_secs(1);

/// The type that an answer must have.
pub(crate) struct Expected {
    pub(crate) schema: OutputSchema,
    pub(crate) check: AnswerCheck,
}

type AnswerCheck = fn(&str) -> Result<(), String>;

pub(crate) struct Driver {
    pub(super) agent: Arc<AgentParts>,
    pub(super) state: RunState,
    pub(super) live: Arc<LiveRun>,
    pub(super) caller: Caller,
    pub(super) tools: BoundTools,
    /// The error behind the failure that the run is heading for.
    pub(super) cause: Option<Cause>,
    check: Option<AnswerCheck>,
    signals_read: usize,
}

impl Driver {
    /// Stores a new run. A prompt that is refused leaves no trace, and the journal never sees what
    /// an input stage takes out.
    pub(crate) async fn open<C: Serialize + Send + Sync + 'static>(
        agent: Arc<AgentParts>,
        request: RunRequest<C>,
        expected: Option<Expected>,
    ) -> Result<Self, RunError> {
        let caller = Caller::from_arc(request.owner.clone(), request.context.clone());
        let cancellation = CancellationToken::new();
        let fits = |prompt: String| match prompt.len() <= agent.limits.payload_bytes {
            true => Ok(prompt),
            false => Err(Failure::PayloadLimit),
        };
        let mut prompt = fits(request.prompt)?;
        if let Some(stages) = &agent.input {
            let staged = pass(stages, prompt, &caller, &cancellation).await;
            prompt =
                fits(staged.map_err(|error| RunError::caused_by(Failure::InputStage, error))?)?;
        }
        let tools = agent.toolbox.lease().await;
        let tools = tools.map_err(|error| RunError::caused_by(Failure::Plan, error))?;
        let id = RunId::random();
        let check = expected.as_ref().map(|expected| expected.check);
        let header = Arc::new(RunHeader {
            id,
            agent: Arc::clone(&agent.name),
            owner: request.owner,
            conversation: (request.conversation).unwrap_or(ConversationId::begun_by(id)),
            context: RunContext::new(request.context),
            stack: agent.stack.clone(),
            plan: Arc::clone(tools.record()),
            limits: agent.limits,
            prompt: prompt.into(),
            output: expected.map(|expected| Arc::new(expected.schema)),
            started_at: SystemTime::now(),
        });
        agent.journal.create(Arc::clone(&header)).await?;
        let live = Arc::new(LiveRun::new(cancellation));
        lock(&agent.live).insert(id, Arc::clone(&live));
        let mut driver = Self {
            agent,
            state: RunState::new(Arc::clone(&header), Vec::new()),
            live,
            caller,
            tools,
            cause: None,
            check,
            signals_read: 0,
        };
        driver.apply(&Record::RunStarted(header))?;
        Ok(driver)
    }

    pub(crate) async fn drive(mut self) -> Result<Answer, RunError> {
        let header = Arc::clone(self.state.header());
        let (journal, live) = (Arc::clone(&self.agent.journal), Arc::clone(&self.live));
        let span = tracing::info_span!("agent.run", agent = &*header.agent, run = %header.id);
        let steps = AssertUnwindSafe(self.take_steps().instrument(span)).catch_unwind();
        let outcome = tokio::select! {
            biased;
            outcome = steps => outcome,
            never = watch_for_cancellation(&*journal, header.id, &live) => match never {},
        };
        let ending = match outcome {
            Ok(Ok(ending)) => ending,
            Ok(Err(error)) => {
                tracing::error!(run = %header.id, %error, "a run stopped because its journal failed");
                let is_ours = !matches!(error, JournalError::Conflict);
                self.cause = Some(error.into());
                self.give_up(Failure::Journal, is_ours).await
            }
            Err(_) => self.give_up(Failure::Aborted, true).await,
        };
        tracing::debug!(run = %header.id, phase = ?ending.phase(), "a run ended");
        match ending {
            Ending::Answer(text) => Ok(Answer::new(&self.state, text)),
            Ending::Failure(failure) => Err(RunError::of_run(&header, failure, self.cause.take())),
        }
    }

    /// Ends a run whose steps broke off, in the journal too if that can be done.
    async fn give_up(&mut self, failure: Failure, store: bool) -> Ending {
        let record = self.state.failed(failure);
        if !store || self.record(record.clone()).await.is_err() {
            self.apply(&record).ok();
        }
        let ending = self.state.ending().cloned();
        ending.unwrap_or(Ending::Failure(failure))
    }

    async fn take_steps(&mut self) -> Result<Ending, JournalError> {
        if !self.state.header().begins_conversation() {
            // Read only now that this run keeps any other out of the conversation.
            let conversation = self.state.header().conversation;
            let records = self.agent.journal.conversation(conversation).await?;
            self.state = RunState::replay(&records)?;
        }
        loop {
            let record = match self.state.next_step() {
                Step::Done(ending) => return Ok(ending),
                Step::Append(record @ Record::RunEnded(_)) => record,
                _ if self.live.cancellation.is_cancelled() => self.cancelled(),
                Step::Append(record) => record,
                Step::CallModel => self.call_model().await,
                Step::Dispatch(calls) => {
                    // Boxed, so that a run that waits does not carry room for a batch.
                    Box::pin(self.dispatch(calls)).await?;
                    continue;
                }
                Step::AwaitDecision => Box::pin(self.await_decision()).await?,
                Step::Conclude(text) => self.conclude(text).await,
            };
            self.record(record).await?;
        }
    }

    pub(super) async fn record(&mut self, record: Record) -> Result<(), JournalError> {
        let (run, number) = (self.state.header().id, self.state.records() + 1);
        (self.agent.journal.append(run, number, record.clone())).await?;
        self.apply(&record)
    }

    fn apply(&mut self, record: &Record) -> Result<(), JournalError> {
        self.state.apply(record, &mut drop)?;
        self.live.advance_to(self.state.records());
        Ok(())
    }

    fn cancelled(&self) -> Record {
        self.state.failed(Failure::Cancelled)
    }

    fn failed(&mut self, failure: Failure, cause: impl Into<Cause>) -> Record {
        if self.live.cancellation.is_cancelled() {
            return self.cancelled();
        }
        self.cause = Some(cause.into());
        self.state.failed(failure)
    }

    async fn call_model(&mut self) -> Record {
        let (agent, live, header) = (&self.agent, &self.live, self.state.header());
        let history = self.state.messages();
        let messages = match &agent.trim {
            Some(trim) => trim_history(history, trim.keep_from(history)),
            None => Cow::Borrowed(history),
        };
        let mut request = ModelRequest::new(&messages, &live.cancellation);
        request.instructions = agent.instructions.as_deref();
        request.tools = self.tools.definitions();
        request.output = header.output.as_deref();
        request.max_output_tokens = header.limits.output_tokens;
        // Streamed text would get past the output stages.
        let deltas = |text: &str| {
            if agent.output.is_none() {
                live.publish(|| Update::Text(text.into()));
            }
        };
        let reply = agent.model.complete(request, &deltas);
        let reply = live.cancellation.run_until_cancelled(reply).await;
        match reply {
            Some(Ok(response)) => self.state.model_replied(response),
            Some(Err(error)) => self.failed(Failure::Model(error.kind()), error),
            None => self.cancelled(),
        }
    }

    async fn conclude(&mut self, mut text: Arc<str>) -> Record {
        if let Some(stages) = &self.agent.output {
            let cancellation = &self.live.cancellation;
            let staged = pass(stages, text.to_string(), &self.caller, cancellation);
            match cancellation.run_until_cancelled(staged).await {
                Some(Ok(staged)) => text = staged.into(),
                Some(Err(error)) => return self.failed(Failure::OutputStage, error),
                None => return self.cancelled(),
            }
        }
        if let Some(Err(reason)) = self.check.map(|check| check(&text)) {
            return self.state.answer_rejected(&reason);
        }
        if self.agent.output.is_some() {
            self.live.publish(|| Update::Text(Arc::clone(&text)));
        }
        Record::RunEnded(Ending::Answer(text))
    }

    /// An expiry goes through the inbox as a decision does, so that only one of them counts.
    async fn await_decision(&mut self) -> Result<Record, JournalError> {
        let (journal, run) = (&self.agent.journal, self.state.header().id);
        let mut first_to_expire = (self.state.pending_approvals())
            .filter_map(|pending| Some((pending.expires_at?, pending.id)))
            .min();
        loop {
            let expiry = async move {
                let (at, approval) = first_to_expire?;
                tokio::time::sleep(at.duration_since(SystemTime::now()).unwrap_or_default()).await;
                Some(approval)
            };
            let signals = tokio::select! {
                biased;
                () = self.live.cancellation.cancelled() => return Ok(self.cancelled()),
                signals = journal.receive(run, self.signals_read) => signals?,
                Some(approval) = expiry => {
                    let resolution = Resolution::Expired;
                    journal.send(run, Signal::ResolveApproval { approval, resolution }).await?;
                    first_to_expire = None;
                    continue;
                }
            };
            if signals.contains(&Signal::Cancel) {
                return Ok(self.cancelled());
            }
            for signal in signals {
                self.signals_read += 1;
                if let Signal::ResolveApproval {
                    approval,
                    resolution,
                } = signal
                    && (self.state.pending_approvals()).any(|pending| pending.id == approval)
                {
                    return Ok(Record::ApprovalResolved {
                        approval,
                        resolution,
                    });
                }
            }
        }
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        lock(&self.agent.live).remove(&self.state.header().id);
        self.live.close();
    }
}

async fn pass(
    stages: &Pipeline<String>,
    text: String,
    caller: &Caller,
    cancellation: &CancellationToken,
) -> Result<String, crate::StageError> {
    let context = StageContext::new(caller.clone(), cancellation.clone());
    stages.process(text, &context).await
}

/// Cancels the run's token when another process asks through the inbox.
async fn watch_for_cancellation(
    journal: &dyn Journal,
    run: RunId,
    live: &LiveRun,
) -> std::convert::Infallible {
    let mut read = 0;
    loop {
        match journal.receive(run, read).await {
            Ok(signals) if signals.contains(&Signal::Cancel) => break,
            Ok(signals) => read += signals.len(),
            Err(error) => {
                tracing::warn!(%run, %error, "a run's inbox cannot be read");
                tokio::time::sleep(INBOX_RETRY).await;
            }
        }
    }
    live.cancellation.cancel();
    std::future::pending().await
}
