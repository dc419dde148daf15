//! Does what the state machine says, in this process.
//!
//! Every record is stored before it is applied, so the state never runs ahead of the journal. A
//! step that the run's token interrupts gives no record, and the loop then either ends the run, if
//! it was cancelled, or leaves it as it is, if it was parked. A run whose journal fails is left as
//! it is too. A run that is left is released, so that any holder can resume it.

use std::{
    panic::AssertUnwindSafe,
    pin::pin,
    sync::{Arc, Weak, atomic::Ordering},
    time::SystemTime,
};

use futures_util::FutureExt;
use serde::Serialize;
use spicekit_core::Cause;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use super::{
    LiveRun, backlog::Backlog, opening::pass, storing::release, waiting::watch_for_cancellation,
};
use crate::{
    AgentParts, Answer, BoundTools, Caller, Ending, Failure, JournalError, OutputSchema, Record,
    RunError, RunErrorKind, RunHeader, RunRequest, RunState, Step, Update, lock, unless_cancelled,
};

/// A run with fewer records is as quick to replay as to load.
const FIRST_SNAPSHOT: u64 = 64;

/// The type that an answer must have.
pub(crate) struct Expected {
    pub(crate) schema: Arc<OutputSchema>,
    pub(crate) check: AnswerCheck,
}

type AnswerCheck = fn(&str) -> Result<(), String>;

pub(crate) struct Driver {
    pub(super) agent: Arc<AgentParts>,
    pub(super) state: RunState,
    pub(super) live: Arc<LiveRun>,
    pub(super) caller: Caller,
    pub(super) tools: BoundTools,
    /// The subscriber that is handed each event, for as long as it keeps up.
    pub(super) relay: Option<Weak<Backlog>>,
    /// The error behind the failure that the run is heading for.
    pub(super) cause: Option<Cause>,
    pub(super) signals_read: usize,
    pub(super) next_snapshot: u64,
    /// A resumed run has none, and has only its schema to go by.
    check: Option<AnswerCheck>,
    lacks_history: bool,
}

impl Driver {
    /// Takes up a run that the agent's journal has claimed. A driver is boxed, so that the futures
    /// that own it stay small.
    pub(super) fn new(
        agent: Arc<AgentParts>,
        state: RunState,
        caller: Caller,
        tools: BoundTools,
        cancellation: CancellationToken,
    ) -> Box<Self> {
        let live = Arc::new(LiveRun::new(cancellation));
        live.advance_to(state.records());
        lock(&agent.live).insert(state.header().id, Arc::clone(&live));
        // A request that is still draining may start a run, which the exit would cut off.
        if agent.is_closing.load(Ordering::Relaxed) {
            live.park();
        }
        Box::new(Self {
            agent,
            state,
            live,
            caller,
            tools,
            relay: None,
            cause: None,
            signals_read: 0,
            next_snapshot: FIRST_SNAPSHOT,
            check: None,
            lacks_history: false,
        })
    }

    /// Stores a new run. A prompt that is refused leaves no trace, and the journal never sees what
    /// an input stage takes out.
    pub(crate) async fn open<C: Serialize + Send + Sync + 'static>(
        agent: Arc<AgentParts>,
        request: RunRequest<C>,
        expected: Option<Expected>,
    ) -> Result<Box<Self>, RunError> {
        let cancellation = CancellationToken::new();
        let (schema, check) = expected.map(|it| (it.schema, it.check)).unzip();
        let (header, tools, caller) = agent.prepare(request, schema, &cancellation).await?;
        agent.journal.create(Arc::clone(&header)).await?;
        let state = RunState::new(Arc::clone(&header), Vec::with_capacity(4));
        let mut driver = Self::new(agent, state, caller, tools, cancellation);
        (driver.check, driver.lacks_history) = (check, !header.begins_conversation());
        driver.apply(&Record::RunStarted(header))?;
        Ok(driver)
    }

    pub(crate) async fn drive(mut self: Box<Self>) -> Result<Answer, RunError> {
        let RunHeader { id: run, agent, .. } = &**self.state.header();
        let span = tracing::info_span!("agent.run", agent = &**agent, %run);
        let run = *run;
        let (journal, live) = (Arc::clone(&self.agent.journal), Arc::clone(&self.live));
        let outcome = {
            // Pinned first, because each wrapper would copy so large a future.
            let steps = pin!(self.take_steps());
            tokio::select! {
                biased;
                outcome = AssertUnwindSafe(steps.instrument(span)).catch_unwind() => outcome.ok(),
                never = watch_for_cancellation(&*journal, run, &live) => match never {},
            }
        };
        let outcome = match outcome {
            Some(outcome) => outcome,
            None => Box::pin(self.record_failure(Failure::Aborted)).await,
        };
        if let Some(ending) = self.state.ending() {
            tracing::debug!(%run, phase = ?ending.phase(), "a run ended");
            return Answer::of(&self.state, ending, self.cause.take());
        }
        if matches!(outcome, Ok(()) | Err(JournalError::Conflict)) {
            live.mark_moved();
        }
        Box::pin(release(&journal, run)).await;
        let header = self.state.header();
        Err(match outcome {
            Ok(()) => RunError::of_run(header, RunErrorKind::Parked, None),
            Err(error) => {
                tracing::error!(%run, %error, "a run stopped because its journal failed");
                let kind = RunErrorKind::Failed(Failure::Journal);
                RunError::of_run(header, kind, Some(error.into()))
            }
        })
    }

    /// Goes on until the run has ended or is parked.
    async fn take_steps(&mut self) -> Result<(), JournalError> {
        if self.lacks_history {
            // Read only now that this run keeps any other out of the conversation.
            let conversation = self.state.header().conversation;
            let records = self.agent.journal.conversation(conversation).await?;
            self.state = RunState::replay(&records)?;
        }
        while self.state.ending().is_none() {
            let record = match self.state.next_step() {
                Step::Done(_) => break,
                Step::Append(record @ Record::RunEnded(_)) => Some(record),
                _ if self.live.is_parking() => return Ok(()),
                _ if self.live.cancellation.is_cancelled() => {
                    Some(self.state.failed(Failure::Cancelled))
                }
                Step::Append(record) => {
                    if self.state.records() >= self.next_snapshot {
                        Box::pin(self.save_snapshot()).await;
                    }
                    Some(record)
                }
                Step::CallModel => self.call_model().await,
                Step::Dispatch(calls) => {
                    // Boxed, so that a run that waits does not carry room for a batch.
                    Box::pin(self.dispatch(calls)).await?;
                    None
                }
                Step::Interrupted(call) => {
                    let resolvers = (self.agent.resolvers)(&self.caller);
                    Some((self.state).call_interrupted(call, resolvers, SystemTime::now()))
                }
                Step::AwaitDecision => Box::pin(self.await_decision()).await?,
                Step::Conclude(text) => self.conclude(text).await,
            };
            if let Some(record) = &record {
                self.record(record).await?;
            }
        }
        Ok(())
    }

    async fn record_failure(&mut self, failure: Failure) -> Result<(), JournalError> {
        self.record(&self.state.failed(failure)).await
    }

    fn failed(&mut self, failure: Failure, cause: impl Into<Cause>) -> Option<Record> {
        if self.live.cancellation.is_cancelled() {
            return None;
        }
        self.cause = Some(cause.into());
        Some(self.state.failed(failure))
    }

    async fn call_model(&mut self) -> Option<Record> {
        let (agent, live) = (&self.agent, &self.live);
        // Streamed text would get past the output stages.
        let deltas = |text: &str| {
            if agent.output.is_none() {
                live.publish(|| Update::Text(text.into()));
            }
        };
        let reply = agent.ask_model(&self.state, &self.tools, &live.cancellation, &deltas);
        let reply = unless_cancelled(pin!(reply), &live.cancellation, None).await?;
        match reply {
            Ok(response) => Some(self.state.model_replied(response)),
            Err(error) => self.failed(Failure::Model(error.kind()), error),
        }
    }

    async fn conclude(&mut self, mut text: Arc<str>) -> Option<Record> {
        if let Some(stages) = &self.agent.output {
            let cancellation = &self.live.cancellation;
            let staged = pass(stages, text.to_string(), &self.caller, cancellation);
            match Box::pin(cancellation.run_until_cancelled(staged)).await? {
                Ok(staged) => text = staged.into(),
                Err(error) => return self.failed(Failure::OutputStage, error),
            }
        }
        let checked = match self.check {
            Some(check) => check(&text),
            None => self.state.check_answer(&text),
        };
        if let Err(reason) = checked {
            return Some(self.state.answer_rejected(&reason));
        }
        if self.agent.output.is_some() {
            self.live.publish(|| Update::Text(Arc::clone(&text)));
        }
        Some(Record::RunEnded(Ending::Answer(text)))
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        let run = self.state.header().id;
        let mut runs = lock(&self.agent.live);
        // Once released, the run may already have a new driver here.
        if let Some(other) = runs.remove(&run).filter(|it| !Arc::ptr_eq(it, &self.live)) {
            runs.insert(run, other);
        }
        drop(runs);
        self.live.close();
    }
}
