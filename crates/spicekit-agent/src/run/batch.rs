//! Dispatches calls together, and records each one's intent and result as they come.
//!
//! The calls never touch the journal. They send notes to one writer that runs beside them, so a
//! call that is dropped cannot tear an append, and an append cannot stall a call that holds what
//! it needs. After a failure the writer cancels the other calls, and still records what they
//! return. A call that only parking or the journal's failure stopped gets no record, so that it is
//! still to do when the run resumes.

use std::{pin::pin, sync::Arc, time::SystemTime};

use futures_util::{FutureExt, future::join_all};
use spicekit_core::Cause;
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

use super::{
    Driver, LiveRun,
    notes::{Note, Notes},
};
use crate::{
    BoxFuture, CallId, CallOutcome, CallState, DispatchError, Dispatcher, JournalError, Progress,
    Record, Reporter, ToolContext, ToolDispatcher, ToolResult, Update, interrupted, ready_ok,
};

/// Knows its call by position, because a model may give two calls one id.
struct CallReporter {
    call: usize,
    notes: Arc<Notes>,
    live: Arc<LiveRun>,
}

impl Reporter for CallReporter {
    fn starting<'a>(&'a self, _: &'a CallId) -> BoxFuture<'a, Result<(), Cause>> {
        Box::pin(async move {
            let (recorded, confirmation) = oneshot::channel();
            // A note that cannot be sent drops its sender, which is the refusal.
            self.notes.send(Note::Starting(self.call, recorded));
            let refusal = |_| "the call's intent was not recorded".into();
            confirmation.await.map_err(refusal)
        })
    }

    fn progress<'a>(&'a self, _: &'a CallId, text: &'a str) -> BoxFuture<'a, Result<(), Cause>> {
        self.live.publish(|| {
            Update::Progress(Progress {
                call: self.call,
                text: text.into(),
            })
        });
        ready_ok()
    }
}

async fn run_calls(tools: &Dispatcher, calls: &[(usize, ToolContext)], notes: &Notes) {
    match calls {
        [only] => run_call(tools, only, notes).await,
        _ => drop(join_all(calls.iter().map(|call| run_call(tools, call, notes))).await),
    }
}

async fn run_call(tools: &Dispatcher, (position, context): &(usize, ToolContext), notes: &Notes) {
    let returned = tools.dispatch(context.call(), context).await;
    notes.send(Note::Returned(*position, returned));
}

impl Driver {
    pub(super) async fn dispatch(&mut self, positions: Vec<usize>) -> Result<(), JournalError> {
        let cancellation = self.live.cancellation.child_token();
        let notes = Arc::<Notes>::default();
        let calls: Vec<_> = (positions.into_iter())
            .filter_map(|position| Some((position, self.context(position, &cancellation, &notes)?)))
            .collect();
        let tools = self.tools.dispatcher().clone();
        let running = pin!(run_calls(&tools, &calls, &notes).fuse());
        let writer = pin!(self.write_notes(&notes, calls.len(), &cancellation));
        notes.exchange(running, writer).await
    }

    fn context(
        &self,
        position: usize,
        cancellation: &CancellationToken,
        notes: &Arc<Notes>,
    ) -> Option<ToolContext> {
        let state = self.state.call(position)?;
        let reporter = CallReporter {
            call: position,
            notes: Arc::clone(notes),
            live: Arc::clone(&self.live),
        };
        Some(ToolContext::in_run(
            (self.state.header().id, position),
            state,
            self.caller.clone(),
            cancellation.clone(),
            Arc::new(reporter),
        ))
    }

    async fn write_notes(
        &mut self,
        notes: &Notes,
        mut running: usize,
        cancellation: &CancellationToken,
    ) -> Result<(), JournalError> {
        // A mutating call runs alone, so it can only be the first that is open.
        let is_replay = self
            .state
            .open_calls()
            .next()
            .is_some_and(CallState::may_have_had_effect);
        let mut outcome = Ok(());
        while running > 0 {
            let written = match notes.next().await {
                Note::Starting(..) if cancellation.is_cancelled() => Ok(()),
                Note::Starting(call, recorded) => self.record_intent(call, recorded).await,
                Note::Returned(call, returned) => {
                    running -= 1;
                    let was_stopped = returned.as_ref().is_err_and(|error| {
                        let is_refused = matches!(error, DispatchError::NotStarted(_));
                        (is_refused || cancellation.is_cancelled()) && !error.is_uncertain()
                    });
                    match was_stopped && (outcome.is_err() || self.live.is_parking()) {
                        true => Ok(()),
                        false => {
                            self.record_result(call, returned, is_replay, cancellation)
                                .await
                        }
                    }
                }
            };
            if written.is_err() {
                cancellation.cancel();
            }
            outcome = outcome.and(written);
        }
        self.live.end_mutation();
        outcome
    }

    async fn record_intent(
        &mut self,
        call: usize,
        recorded: oneshot::Sender<()>,
    ) -> Result<(), JournalError> {
        if self.state.call(call).is_some_and(CallState::is_mutating) && !self.live.begin_mutation()
        {
            return Ok(());
        }
        // The first attempt's record stands for the later ones.
        if self.state.call(call).is_some_and(CallState::needs_intent) {
            self.record(&Record::CallStarted { call }).await?;
        }
        recorded.send(()).ok();
        Ok(())
    }

    async fn record_result(
        &mut self,
        call: usize,
        returned: Result<ToolResult, DispatchError>,
        is_replay: bool,
        cancellation: &CancellationToken,
    ) -> Result<(), JournalError> {
        let cancelled = cancellation.is_cancelled();
        let mut record = (self.state).call_returned(call, &returned, cancelled, SystemTime::now);
        if is_replay
            && matches!(
                record,
                Record::CallEnded {
                    outcome: CallOutcome::Cancelled | CallOutcome::Failed,
                    ..
                }
            )
        {
            // This attempt had no effect, but nobody knows about the one before the crash.
            record = interrupted(call, CallOutcome::Uncertain);
        }
        if let Record::CallEnded { outcome, .. } = &record
            && matches!(outcome, CallOutcome::Failed | CallOutcome::Uncertain)
        {
            cancellation.cancel();
            self.cause = self.cause.take().or(returned.err().map(Cause::from));
        }
        self.record(&record).await
    }
}
