//! What an agent does for a driver that keeps the [`RunState`] somewhere else than in a journal.

use std::{fmt, sync::Arc};

use serde::{Serialize, de::DeserializeOwned};
use tokio_util::sync::CancellationToken;

use crate::{
    Agent, AgentParts, Answer, Approvers, BoundTools, Caller, Change, Ending, ModelError, Record,
    RunError, RunHeader, RunRequest, RunState, RunStatus, Stage, StageContext, StageError,
};

/// The parts of an agent's [steps](crate::Step) that have effects. It knows no journal.
#[derive(Clone)]
pub struct AgentSteps {
    parts: Arc<AgentParts>,
    caller: fn(&RunHeader) -> Option<Caller>,
}

impl<C: Serialize + DeserializeOwned + Send + Sync + 'static> Agent<C> {
    /// Its steps, for a driver of one's own.
    pub fn steps(&self) -> AgentSteps {
        AgentSteps {
            parts: Arc::clone(&self.parts),
            caller: |header| {
                let context = header.context.get::<C>().ok()?;
                Some(Caller::from_arc(header.owner.clone(), context))
            },
        }
    }

    /// Runs the input stages, and gives the first record of a run for a driver of one's own. That
    /// driver must check that a conversation to be continued is the owner's.
    pub async fn header(&self, request: RunRequest<C>) -> Result<RunHeader, RunError> {
        let cancellation = CancellationToken::new();
        let (header, ..) = self.parts.prepare(request, None, &cancellation).await?;
        Ok(Arc::unwrap_or_clone(header))
    }
}

impl AgentSteps {
    /// The run's caller. A context of another type than the agent's is refused.
    pub fn caller(&self, header: &RunHeader) -> Result<Caller, RunError> {
        (self.caller)(header).ok_or_else(|| RunError::refused(header, vec![Change::Context]))
    }

    /// Who may say what came of this caller's interrupted calls.
    pub fn resolvers(&self, caller: &Caller) -> Approvers {
        (self.parts.resolvers)(caller)
    }

    /// Leases the run's tools, or refuses the run as the redeploy policy says. A record is that of
    /// a change which the policy allows, and must be applied before the run goes on.
    pub async fn equip(&self, state: &RunState) -> Result<(BoundTools, Option<Record>), RunError> {
        self.caller(state.header())?;
        self.parts.equip(state).await
    }

    /// The run's tools and caller, if nothing has changed. Otherwise [`equip`](Self::equip) says
    /// what has.
    pub async fn unchanged(&self, header: &RunHeader) -> Option<(BoundTools, Caller)> {
        let tools = self.parts.toolbox.lease(Some(&header.plan.id)).await.ok()?;
        let is_same = header.stack == self.parts.stack && header.plan == *tools.record();
        is_same.then_some(tools).zip((self.caller)(header))
    }

    /// Does [`Step::CallModel`](crate::Step::CallModel).
    pub async fn call_model(
        &self,
        state: &RunState,
        tools: &BoundTools,
        cancellation: &CancellationToken,
    ) -> Result<Record, ModelError> {
        let response = self.parts.ask_model(state, tools, cancellation, &|_| {});
        Ok(state.model_replied(response.await?))
    }

    /// Does [`Step::Conclude`](crate::Step::Conclude).
    pub async fn conclude(
        &self,
        mut text: Arc<str>,
        context: &StageContext,
    ) -> Result<Record, StageError> {
        if let Some(stages) = &self.parts.output {
            text = stages.process(text.to_string(), context).await?.into();
        }
        Ok(Record::RunEnded(Ending::Answer(text)))
    }
}

impl RunState {
    /// The run's answer, if it has completed.
    pub fn answer(&self) -> Option<Answer> {
        Answer::of(self, self.ending()?, None).ok()
    }

    /// The run, as its owner sees it.
    pub fn status(&self) -> RunStatus {
        RunStatus::of(self)
    }
}

impl fmt::Debug for AgentSteps {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = &self.parts.name;
        formatter.debug_tuple("AgentSteps").field(name).finish()
    }
}
