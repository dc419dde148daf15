//! The workflow, which does what the agent's state machine says.
//!
//! It keeps the run's records in memory, where a replay of its history rebuilds them, and gives
//! them out through a query. It needs no agent, so it replays on any worker, whatever has been
//! deployed since. A change to the order of its commands breaks the replay of open runs, and must
//! go behind `patched`.

mod calls;
mod driver;

use spicekit::agent::{Approvers, Ending, Failure, Record};
use temporalio_macros::{workflow, workflow_methods};
use temporalio_sdk::{
    ApplicationFailure, SyncWorkflowContext, WorkflowContext, WorkflowContextView, WorkflowResult,
    WorkflowTermination,
};

use crate::{
    ledger::Ledger,
    wire::{Intent, Page, Patience, Rejection, Reply, Start},
};

#[workflow]
pub(crate) struct AgentWorkflow {
    ledger: Ledger,
    patience: Patience,
    resolvers: Approvers,
    /// The activities that may still start their tool.
    intents: Vec<Intent>,
    tickets: u64,
    /// What the memo says.
    is_listed_as_waiting: bool,
}

#[workflow_methods]
impl AgentWorkflow {
    #[init]
    fn new(_context: &WorkflowContextView, start: Start) -> Self {
        Self {
            ledger: Ledger::new(start.header),
            patience: start.patience,
            resolvers: start.resolvers,
            intents: Vec::new(),
            tickets: 0,
            is_listed_as_waiting: false,
        }
    }

    #[run(name = "spicekit.run")]
    pub(crate) async fn run(context: &mut WorkflowContext<Self>) -> WorkflowResult<()> {
        match driver::Driver(context).drive().await? {
            Ending::Answer(_) => Ok(()),
            Ending::Failure(Failure::Cancelled) if context.cancellation_token().is_cancelled() => {
                Err(WorkflowTermination::cancelled())
            }
            Ending::Failure(failure) => Err(ApplicationFailure::non_retryable(failure).into()),
        }
    }

    /// The records after this many.
    #[query]
    pub(crate) fn records(&self, _context: &WorkflowContextView, after: usize) -> Page {
        self.ledger.page(after)
    }

    /// Records that a tool starts, unless its activity has been given up. So a call that is lost
    /// without this record has certainly had no effect, and will have none.
    #[update]
    pub(crate) fn intend(
        &mut self,
        _context: &mut SyncWorkflowContext<Self>,
        intent: Intent,
    ) -> bool {
        let call = intent.position;
        let is_first = (self.ledger.state.call(call)).is_some_and(|call| call.needs_intent());
        self.intents.contains(&intent)
            && (!is_first || self.ledger.append(Record::call_started(call)).is_ok())
    }

    /// Takes a decision on an approval, or the outcome of an uncertain call.
    #[update]
    pub(crate) fn reply(
        &mut self,
        context: &mut SyncWorkflowContext<Self>,
        reply: Reply,
    ) -> Option<Rejection> {
        let now = context
            .workflow_time()
            .unwrap_or(self.ledger.state.header().started_at);
        let record = self.ledger.record_of(reply, now);
        record
            .and_then(|record| self.ledger.append(record).map_err(|_| Rejection::Closed))
            .err()
    }

    /// Lets a run that a worker refused try again.
    #[update]
    pub(crate) fn resume(&mut self, _context: &mut SyncWorkflowContext<Self>, _input: ()) {
        self.ledger.refusal = None;
    }
}
