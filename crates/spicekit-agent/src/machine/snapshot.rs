//! A run's state between two turns, from which resuming need not read the earlier records.

use std::{fmt, sync::Arc};

use serde::{Deserialize, Serialize};

use super::state::Position;
use crate::{Message, Record, RunHeader, RunState, Step, Usage};

/// The fold of a run's first records. It can always be made again from them.
#[derive(Clone, Serialize, Deserialize)]
pub struct Snapshot {
    records: u64,
    events: u64,
    turns: usize,
    calls: usize,
    corrections: usize,
    usage: Usage,
    header: Arc<RunHeader>,
    messages: Vec<Message>,
}

impl Snapshot {
    /// How many records it stands for.
    pub fn records(&self) -> u64 {
        self.records
    }
}

impl RunState {
    /// A snapshot, if the next step begins a turn.
    pub fn snapshot(&self) -> Option<Snapshot> {
        matches!(self.next_step(), Step::Append(Record::TurnStarted)).then(|| Snapshot {
            records: self.records,
            events: self.events,
            turns: self.turns,
            calls: self.earlier_calls + self.calls.len(),
            corrections: self.corrections,
            usage: self.usage,
            header: Arc::clone(&self.header),
            messages: self.messages.clone(),
        })
    }
}

impl From<Snapshot> for RunState {
    fn from(snapshot: Snapshot) -> Self {
        Self {
            header: snapshot.header,
            messages: snapshot.messages,
            position: Position::BetweenTurns,
            records: snapshot.records,
            events: snapshot.events,
            turns: snapshot.turns,
            corrections: snapshot.corrections,
            usage: snapshot.usage,
            earlier_calls: snapshot.calls,
            calls: Vec::new(),
        }
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Snapshot")
            .field("run", &self.header.id)
            .field("records", &self.records)
            .finish_non_exhaustive()
    }
}
