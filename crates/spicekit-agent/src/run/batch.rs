//! Dispatches calls together, and records each one's intent and result as they come.
//!
//! The calls never touch the journal. They send notes to one writer that runs beside them, so a
//! call that is dropped cannot tear an append, and an append cannot stall a call that holds what
//! it needs. After a failure the writer cancels the other calls, and still records what they
//! return. A call that only parking or the journal's failure stopped gets no record, so that it is
//! still to do when the run resumes.

use std::{sync::Arc, time::SystemTime};

use futures_util::future::{join, join_all};
use spicekit_core::Cause;
use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::CancellationToken;

use super::{Driver, LiveRun};
use crate::{
    BoxFuture, CallId, CallOutcome, CallState, DispatchError, JournalError, Progress, Record,
    Reporter, ToolCall, ToolContext, ToolDispatcher, ToolResult, Update, interrupted,
};

enum Note {
    /// The call starts if the sender is used, and not if it is dropped.
    Starting(usize, oneshot::Sender<()>),
    Returned(usize, Box<Result<ToolResult, DispatchError>>),
}

/// Knows its call by position, because a model may give two calls one id.
struct CallReporter {
    call: usize,
    notes: mpsc::UnboundedSender<Note>,
    live: Arc<LiveRun>,
}

impl Reporter for CallReporter {
    fn starting<'a>(&'a self, _: &'a CallId) -> BoxFuture<'a, Result<(), Cause>> {
        Box::pin(async move {
            let (recorded, confirmation) = oneshot::channel();
            // A note that cannot be sent drops its sender, which is the refusal.
            self.notes.send(Note::Starting(self.call, recorded)).ok();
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
        Box::pin(std::future::ready(Ok(())))
    }
}

impl Driver {
    pub(super) async fn dispatch(&mut self, positions: Vec<usize>) -> Result<(), JournalError> {
        let cancellation = self.live.cancellation.child_token();
        let (notes, inbox) = mpsc::unbounded_channel();
        let calls: Vec<_> = (positions.into_iter())
            .filter_map(|position| self.prepare(position, &cancellation, &notes))
            .collect();
        let dispatcher = self.tools.dispatcher().clone();
        let (notes, dispatcher) = (&notes, &dispatcher);
        let running = calls.iter().map(|(position, call, context)| async move {
            let returned = dispatcher.dispatch(call, context).await;
            // The writer listens until every call has returned.
            notes.send(Note::Returned(*position, returned.into())).ok();
        });
        let writer = self.write_notes(inbox, calls.len(), &cancellation);
        let (_, written) = join(join_all(running), writer).await;
        self.live.end_mutation();
        written
    }

    fn prepare(
        &self,
        position: usize,
        cancellation: &CancellationToken,
        notes: &mpsc::UnboundedSender<Note>,
    ) -> Option<(usize, ToolCall, ToolContext)> {
        let state = self.state.call(position)?;
        let reporter = CallReporter {
            call: position,
            notes: notes.clone(),
            live: Arc::clone(&self.live),
        };
        let context = ToolContext::new(state.call(), self.caller.clone())
            .with_cancellation(cancellation.clone())
            .with_reporter(Arc::new(reporter))
            .with_idempotency_key(self.state.header().id.idempotency_key(position));
        let approvals = state.approvals().iter().cloned();
        let context = approvals.fold(context, ToolContext::with_approval);
        Some((position, state.call().clone(), context))
    }

    async fn write_notes(
        &mut self,
        mut notes: mpsc::UnboundedReceiver<Note>,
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
        while running > 0
            && let Some(note) = notes.recv().await
        {
            let written = match note {
                Note::Starting(..) if cancellation.is_cancelled() => Ok(()),
                Note::Starting(call, recorded) => self.record_intent(call, recorded).await,
                Note::Returned(call, returned) => {
                    running -= 1;
                    let was_stopped = returned.as_ref().as_ref().is_err_and(|error| {
                        let is_refused = matches!(error, DispatchError::NotStarted(_));
                        (is_refused || cancellation.is_cancelled()) && !error.is_uncertain()
                    });
                    match was_stopped && (outcome.is_err() || self.live.is_parking()) {
                        true => Ok(()),
                        false => {
                            self.record_result(call, *returned, is_replay, cancellation)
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
            self.record(Record::CallStarted { call }).await?;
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
        self.record(record).await
    }
}
