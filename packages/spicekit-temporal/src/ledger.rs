//! A run's records and their fold, as its workflow keeps them and a reader rebuilds them.

use std::{sync::Arc, time::SystemTime};

use spicekit::agent::{
    Failure, Finding, InvalidRecord, Record, Resolution, RunEvent, RunHeader, RunState,
};

use crate::wire::{PAYLOAD_BYTES, Page, Rejection, Reply, ReplyContent, size};

pub(crate) struct Ledger {
    pub(crate) records: Vec<Record>,
    pub(crate) state: RunState,
    /// What is behind the failure that the run has or is heading for.
    pub(crate) cause: Option<String>,
    /// The change for which a worker refused the run, while it is held for that.
    pub(crate) refusal: Option<String>,
}

impl Ledger {
    pub(crate) fn new(header: Arc<RunHeader>) -> Self {
        Self {
            records: Vec::new(),
            state: RunState::new(header, Vec::new()),
            cause: None,
            refusal: None,
        }
    }

    pub(crate) fn append(&mut self, record: Record) -> Result<(), InvalidRecord> {
        self.append_with(record, &mut drop)
    }

    pub(crate) fn append_with(
        &mut self,
        record: Record,
        sink: &mut dyn FnMut(RunEvent),
    ) -> Result<(), InvalidRecord> {
        self.state.apply(&record, sink)?;
        self.records.push(record);
        Ok(())
    }

    /// Ends the copy of a run whose workflow has closed, if that could not record an end.
    pub(crate) fn close(&mut self) {
        self.close_with(&mut drop);
    }

    pub(crate) fn close_with(&mut self, sink: &mut dyn FnMut(RunEvent)) {
        if (self.append_with(self.state.failed(Failure::Aborted), sink)).is_ok() {
            self.cause = Some("its workflow was terminated".to_owned());
        }
    }

    pub(crate) fn page(&self, after: usize) -> Page {
        let rest = self.records.get(after..).unwrap_or_default();
        let totals = rest.iter().scan(0usize, |total, record| {
            *total = total.saturating_add(size(record)).saturating_add(1);
            Some(*total)
        });
        let count = totals
            .take_while(|total| *total <= PAYLOAD_BYTES)
            .count()
            .max(1);
        Page {
            records: rest.iter().take(count).cloned().collect(),
            has_more: count < rest.len(),
            cause: self.cause.clone(),
            refusal: self.refusal.clone(),
        }
    }

    /// The record for what a person says, if it is theirs to say and still counts.
    pub(crate) fn record_of(&self, reply: Reply, at: SystemTime) -> Result<Record, Rejection> {
        let Reply { by, content } = reply;
        let wait = self
            .records
            .iter()
            .find_map(|record| match (record, &content) {
                (Record::ApprovalAsked(pending), ReplyContent::Decision(id, _))
                    if pending.id == *id =>
                {
                    let is_open = self.state.pending_approvals().any(|open| open.id == *id);
                    Some((pending.admits(&by), is_open && !pending.has_expired(at)))
                }
                (Record::CallInterrupted(call), ReplyContent::Outcome(id, _)) if call.id == *id => {
                    Some((
                        call.admits(&by),
                        self.state.uncertain_calls().any(|open| open.id == *id),
                    ))
                }
                _ => None,
            });
        match wait {
            Some((false, _)) if by.id == self.state.header().owner => Err(Rejection::Forbidden),
            Some((false, _)) | None => Err(Rejection::NotFound),
            Some((true, false)) => Err(Rejection::Closed),
            Some((true, true)) => Ok(match content {
                ReplyContent::Decision(approval, decision) => {
                    Record::approval_resolved(approval, Resolution::decided(decision, by, at))
                }
                ReplyContent::Outcome(uncertain, outcome) => {
                    Record::call_resolved(uncertain, Finding::new(outcome, by, at))
                }
            }),
        }
    }
}
