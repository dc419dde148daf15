//! All that a run does outside its workflow.
//!
//! An error of the model or of a tool is an activity's result, as it would be a record in one
//! process. An activity fails only if it could not do its work, so Temporal repeats nothing else.

use std::{
    ops::ControlFlow,
    panic::AssertUnwindSafe,
    pin::pin,
    sync::Arc,
    time::{Duration, SystemTime},
};

use futures::FutureExt;
use spicekit::{
    Cause,
    agent::{
        AgentSteps, BoundTools, BoxFuture, CallId, DispatchError, Failure, Reporter, RunErrorKind,
        RunId, RunState, StageContext, Step, ToolContext, ToolDispatcher,
    },
};
use temporalio_macros::activities;
use temporalio_sdk::activities::{ActivityContext, ActivityError};
use tokio_util::sync::CancellationToken;

use crate::{
    TemporalError,
    queue::{Handle, Queue},
    wire::{Call, Intent, Returned, Stepped, fits, too_large},
    workflow::AgentWorkflow,
};

/// How long a worker that is stopping waits for a workflow's answer.
const PARTING_PATIENCE: Duration = Duration::from_secs(2);

pub(crate) struct Activities {
    pub(crate) steps: AgentSteps,
    pub(crate) queue: Queue,
    pub(crate) stop: CancellationToken,
}

/// A workflow answers only through a worker, and the one that is stopping may be the last.
async fn unless_stopped<T>(
    stop: &CancellationToken,
    question: impl Future<Output = T>,
) -> Result<T, TemporalError> {
    let parting = async {
        stop.cancelled().await;
        tokio::time::sleep(PARTING_PATIENCE).await;
    };
    tokio::select! {
        biased;
        answer = question => Ok(answer),
        () = parting => Err(TemporalError::service("the worker is stopping")),
    }
}

#[activities]
impl Activities {
    /// Asks the model. The history is read from the workflow, since as an input it would be stored
    /// again in every turn.
    #[activity(name = "spicekit.model")]
    pub(crate) async fn model(
        self: Arc<Self>,
        context: ActivityContext,
        run: RunId,
    ) -> Result<Stepped, ActivityError> {
        let token = CancellationToken::new();
        self.with_heartbeats(&context, &token, self.step(run, &token))
            .await
    }

    /// Passes the answer through the output stages.
    #[activity(name = "spicekit.answer")]
    pub(crate) async fn answer(
        self: Arc<Self>,
        context: ActivityContext,
        run: RunId,
    ) -> Result<Stepped, ActivityError> {
        let token = CancellationToken::new();
        self.with_heartbeats(&context, &token, self.step(run, &token))
            .await
    }

    /// Asks the agent's redeploy policy whether the run may go on here.
    #[activity(name = "spicekit.adopt")]
    pub(crate) async fn adopt(
        self: Arc<Self>,
        context: ActivityContext,
        run: RunId,
    ) -> Result<Stepped, ActivityError> {
        let adopting = async {
            let state = unless_stopped(&self.stop, self.queue.read(run))
                .await??
                .state;
            Ok(self
                .equip(&state)
                .await?
                .break_value()
                .unwrap_or(Stepped::Unchanged))
        };
        self.with_heartbeats(&context, &CancellationToken::new(), adopting)
            .await
    }

    /// Dispatches one call.
    #[activity(name = "spicekit.tool")]
    pub(crate) async fn tool(
        self: Arc<Self>,
        context: ActivityContext,
        call: Call,
    ) -> Result<Returned, ActivityError> {
        let token = CancellationToken::new();
        let dispatching = self.dispatch(call, context.info().attempt > 1, &token);
        self.with_heartbeats(&context, &token, dispatching).await
    }
}

impl Activities {
    /// Cancels the token when Temporal asks, and still lets the work say how it ended.
    async fn with_heartbeats<T>(
        &self,
        context: &ActivityContext,
        token: &CancellationToken,
        work: impl Future<Output = Result<T, TemporalError>>,
    ) -> Result<T, ActivityError> {
        let mut work = pin!(work);
        // The SDK holds heartbeats back to one a pulse, so one must be waiting each time.
        let mut pulse = tokio::time::interval(self.queue.temporal.patience.pulse() / 2);
        loop {
            tokio::select! {
                outcome = &mut work => return Ok(outcome?),
                () = context.cancelled(), if !token.is_cancelled() => token.cancel(),
                _ = pulse.tick() => context.record_heartbeat(()).await?,
            }
        }
    }

    /// The run's tools, or what the workflow must hear first.
    async fn equip(
        &self,
        state: &RunState,
    ) -> Result<ControlFlow<Stepped, BoundTools>, TemporalError> {
        Ok(ControlFlow::Break(match self.steps.equip(state).await {
            Ok((tools, None)) => return Ok(ControlFlow::Continue(tools)),
            Ok((_, Some(change))) => Stepped::Recorded(change, None),
            Err(error) if error.kind() == RunErrorKind::Refused => {
                Stepped::Refused(error.to_string())
            }
            Err(error) => return Err(error.into()),
        }))
    }

    async fn step(&self, run: RunId, token: &CancellationToken) -> Result<Stepped, TemporalError> {
        // Being stopped may mean a timeout. The workflow knows whether the run was cancelled.
        let stepped = token.run_until_cancelled(self.take_step(run, token)).await;
        let stepped = stepped.filter(|_| !token.is_cancelled());
        stepped.ok_or_else(|| TemporalError::service("the activity was stopped"))?
    }

    async fn take_step(
        &self,
        run: RunId,
        token: &CancellationToken,
    ) -> Result<Stepped, TemporalError> {
        let state = unless_stopped(&self.stop, self.queue.state(run)).await??;
        let tools = match self.equip(&state).await? {
            ControlFlow::Continue(tools) => tools,
            ControlFlow::Break(stepped) => return Ok(stepped),
        };
        let step = state.next_step();
        if !matches!(step, Step::CallModel | Step::Conclude(_)) {
            return Err(TemporalError::service(
                "the run has gone on without this activity",
            ));
        }
        let context = StageContext::new(self.steps.caller(state.header())?, token.clone());
        let working = async {
            match step {
                Step::Conclude(text) => (self.steps.conclude(text, &context).await)
                    .map_err(|error| (Failure::OutputStage, Some(error.to_string()))),
                _ => (self.steps.call_model(&state, &tools, token).await)
                    .map_err(|error| (Failure::Model(error.kind()), Some(error.to_string()))),
            }
        };
        // Temporal would store a panic's text, and try again.
        let (failure, cause) = match AssertUnwindSafe(working).catch_unwind().await {
            Ok(Ok(record)) if fits(&record) => return Ok(Stepped::Recorded(record, None)),
            Ok(Ok(_)) => (Failure::PayloadLimit, Some(too_large("the reply"))),
            Ok(Err(failure)) => failure,
            Err(_) => (Failure::Aborted, None),
        };
        Ok(Stepped::Recorded(state.failed(failure), cause))
    }

    async fn dispatch(
        &self,
        input: Call,
        is_repeat: bool,
        token: &CancellationToken,
    ) -> Result<Returned, TemporalError> {
        let Call {
            header,
            call,
            approvals,
            intent,
            needs_intent,
            may_have_had_effect,
        } = input;
        let Some((tools, caller)) = self.steps.unchanged(&header).await else {
            return Ok(Returned::Changed);
        };
        let mut context = ToolContext::new(&call, caller)
            .with_cancellation(token.clone())
            .with_idempotency_key(header.id.idempotency_key(intent.position));
        if needs_intent {
            let handle = self.queue.handle(header.id).await?;
            context = context.with_reporter(Arc::new(IntentReporter {
                handle,
                intent,
                stop: self.stop.clone(),
            }));
        }
        let context = approvals
            .into_iter()
            .fold(context, ToolContext::with_approval);
        let returned = match tools.dispatcher().dispatch(&call, &context).await {
            result @ Ok(_) => {
                let state = RunState::new(header, Vec::new());
                Returned::Result(state.call_returned(
                    intent.position,
                    &result,
                    false,
                    SystemTime::now,
                ))
            }
            Err(DispatchError::UnknownTool) => Returned::UnknownTool,
            Err(DispatchError::Denied(reason)) => Returned::Denied(reason),
            Err(DispatchError::ApprovalRequired(ask)) => Returned::ApprovalRequired(ask),
            Err(DispatchError::NotStarted(cause)) => return Err(TemporalError::Service(cause)),
            Err(error) => Returned::Failed {
                cause: error.to_string(),
                // A lost attempt may have had the effect that this one has not.
                uncertain: error.is_uncertain()
                    || may_have_had_effect
                    || (is_repeat && needs_intent),
            },
        };
        Ok(if fits(&returned) {
            returned
        } else {
            Returned::TooLarge
        })
    }
}

/// Has the workflow record a call's intent, after the guards and before the tool.
struct IntentReporter {
    handle: Handle,
    intent: Intent,
    stop: CancellationToken,
}

impl Reporter for IntentReporter {
    fn starting<'a>(&'a self, _: &'a CallId) -> BoxFuture<'a, Result<(), Cause>> {
        Box::pin(async move {
            let asked = (self.handle).execute_update(
                AgentWorkflow::intend,
                self.intent,
                Default::default(),
            );
            match unless_stopped(&self.stop, asked).await?? {
                true => Ok(()),
                false => Err("the workflow has given this activity up".into()),
            }
        })
    }

    fn progress<'a>(&'a self, _: &'a CallId, _: &'a str) -> BoxFuture<'a, Result<(), Cause>> {
        Box::pin(std::future::ready(Ok(())))
    }
}
