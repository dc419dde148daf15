//! Following a run.
//!
//! A subscriber reads records from the journal at its own pace and folds them into events, so the
//! run holds nothing for it and it can miss none. Text and progress come through a bounded channel,
//! each stamped with the number of records before it. One is sent before the next record is
//! stored, so looking in the channel after reading a record, and before folding it, puts the two
//! in the order in which they happened.
//!
//! The driver of a new run also relays its events through the first subscriber's channel, from the
//! first on, until that subscriber falls behind. The journal is read only for what the channel has
//! not brought, and an event that comes both ways is given once.

use std::{
    collections::VecDeque,
    fmt,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, ready},
};

use futures_util::{Stream, StreamExt};

use super::{backlog::Stamped, live::Subscription};
use crate::{
    BoxFuture, EventKind, Journal, JournalError, Record, RetainedRecords, RunEvent, RunId, RunState,
};

/// What a subscriber learns of a run.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Update {
    /// A numbered event. None is ever missed.
    Event(RunEvent),
    /// More of the model's text.
    Text(Arc<str>),
    /// What a tool says of its work.
    Progress(Progress),
    /// The subscriber is too slow, and has lost some text or progress here.
    Lagged,
}

/// What a tool says of its work.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Progress {
    /// The call's position in the run.
    pub call: usize,
    /// The tool's words.
    pub text: Arc<str>,
}

/// The updates of one run. It ends after the run's last event, or sooner if the journal fails.
/// It follows a run that is parked to its next holder.
pub struct Updates(Following);

/// Most updates come from records that are read already, and so need no future.
enum Following {
    Folding(Box<Subscriber>),
    Reading(BoxFuture<'static, Option<Box<Subscriber>>>),
    Ended,
}

impl Following {
    fn begin_reading(&mut self) {
        if let Self::Folding(subscriber) = std::mem::replace(self, Self::Ended) {
            *self = Self::Reading(Box::pin(subscriber.refill()));
        }
    }
}

struct Subscriber {
    journal: Arc<dyn Journal>,
    run: RunId,
    /// The number of the last event that is given, is in `events`, or is not wanted.
    after: u64,
    /// The last record whose events came through the channel.
    relayed: u64,
    has_relayed_end: bool,
    state: Option<Box<RunState>>,
    unfolded: VecDeque<Record>,
    events: VecDeque<RunEvent>,
    channel: Option<Subscription>,
    retained: Option<RetainedRecords>,
    held: Option<Stamped>,
    /// The driver has gone, and no other is expected.
    has_stalled: bool,
}

impl Updates {
    pub(crate) fn new(
        journal: Arc<dyn Journal>,
        run: RunId,
        after: u64,
        channel: Option<Subscription>,
        retained: Option<RetainedRecords>,
    ) -> Self {
        Self(Following::Folding(Box::new(Subscriber {
            journal,
            run,
            after,
            relayed: 0,
            has_relayed_end: false,
            state: None,
            unfolded: VecDeque::new(),
            events: VecDeque::new(),
            channel,
            retained,
            held: None,
            has_stalled: false,
        })))
    }

    /// The next update. Dropping this future loses none.
    pub async fn next(&mut self) -> Option<Update> {
        StreamExt::next(self).await
    }
}

impl Subscriber {
    /// The next update that needs nothing more from the journal.
    fn ready(&mut self) -> Result<Option<Update>, JournalError> {
        loop {
            if let Some(event) = self.events.pop_front() {
                return Ok(Some(Update::Event(event)));
            }
            let popped = || self.channel.as_ref()?.backlog.pop();
            match self.held.take().or_else(popped) {
                Some((record, Update::Event(event))) => {
                    self.relayed = record;
                    if event.number > self.after {
                        self.after = event.number;
                        self.has_relayed_end = matches!(event.kind, EventKind::RunEnded { .. });
                        return Ok(Some(Update::Event(event)));
                    }
                    continue;
                }
                Some((records, update)) if records <= self.seen() => return Ok(Some(update)),
                early => self.held = early,
            }
            match self.unfolded.pop_front() {
                Some(record) => self.fold(&record)?,
                None => return Ok(None),
            }
        }
    }

    /// A new run's driver is about to relay a record or to go, so the journal needs no watching
    /// yet. Says whether an update came in that way.
    fn poll_first_step(&mut self, context: &Context<'_>) -> Poll<bool> {
        let (1, None, Some(channel)) = (self.relayed, &self.held, &self.channel) else {
            return Poll::Ready(false);
        };
        self.held = ready!(channel.backlog.poll_next(context));
        Poll::Ready(self.held.is_some())
    }

    fn folded(&self) -> u64 {
        self.state.as_deref().map_or(0, RunState::records)
    }

    /// How many records have yielded their events, in either way.
    fn seen(&self) -> u64 {
        self.folded().max(self.relayed)
    }

    fn has_ended(&self) -> bool {
        self.has_relayed_end || self.state.as_deref().and_then(RunState::ending).is_some()
    }

    async fn refill(mut self: Box<Self>) -> Option<Box<Self>> {
        let goes_on = self.read_more(self.folded()).await;
        goes_on
            .inspect_err(|error| self.report(error))
            .ok()?
            .then_some(self)
    }

    fn report(&self, error: &JournalError) {
        tracing::warn!(run = %self.run, %error, "a run's events cannot be read");
    }

    fn fold(&mut self, record: &Record) -> Result<(), JournalError> {
        let state = match (&mut self.state, record) {
            (Some(state), _) => state,
            (state, Record::RunStarted(header)) => {
                state.insert(Box::new(RunState::new(Arc::clone(header), Vec::new())))
            }
            _ => return Err(crate::InvalidRecord::missing_start().into()),
        };
        Ok(state.apply(record, &mut |event| {
            if event.number > self.after {
                self.after = event.number;
                self.events.push_back(event);
            }
        })?)
    }

    /// Waits for a record or an update, and says whether there can be any more.
    async fn read_more(&mut self, folded: u64) -> Result<bool, JournalError> {
        let read = self.read_journal(folded).await;
        if read.is_err()
            && let Some(records) = self.retained.as_ref().and_then(|it| it.get())
        {
            self.unfolded
                .extend(records.iter().skip(folded as usize).cloned());
            return Ok(!self.unfolded.is_empty());
        }
        read
    }

    async fn read_journal(&mut self, folded: u64) -> Result<bool, JournalError> {
        let seen = self.seen();
        let stored = || self.journal.wait(self.run, seen);
        match &self.channel {
            // A run has a first record, and an update is held only for records that are stored.
            _ if seen == 0 || self.held.is_some() => {}
            Some(channel) => {
                let update = tokio::select! {
                    biased;
                    update = channel.backlog.next() => Some(update),
                    result = stored() => result.map(|()| None)?,
                };
                match update {
                    Some(Some(update)) => {
                        self.held = Some(update);
                        return Ok(true);
                    }
                    Some(None) => {
                        self.has_stalled = !channel.live.has_moved();
                        self.channel = None;
                    }
                    None => {}
                }
            }
            None if self.has_stalled => {}
            None => stored().await?,
        }
        self.unfolded = self.journal.read(self.run, folded).await?.into();
        Ok(!(self.has_stalled && self.unfolded.is_empty()))
    }
}

impl Stream for Updates {
    type Item = Update;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Update>> {
        loop {
            match &mut self.0 {
                Following::Folding(subscriber) => match subscriber.ready() {
                    Ok(Some(update)) => return Poll::Ready(Some(update)),
                    Ok(None) if subscriber.has_ended() => self.0 = Following::Ended,
                    Ok(None) => {
                        if !ready!(subscriber.poll_first_step(context)) {
                            self.0.begin_reading();
                        }
                    }
                    Err(error) => {
                        subscriber.report(&error);
                        self.0 = Following::Ended;
                    }
                },
                Following::Reading(reading) => {
                    let subscriber = ready!(reading.as_mut().poll(context));
                    self.0 = subscriber.map_or(Following::Ended, Following::Folding);
                }
                Following::Ended => return Poll::Ready(None),
            }
        }
    }
}

impl fmt::Debug for Updates {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Updates").finish_non_exhaustive()
    }
}
