//! An agent's one dispatcher. Every tool, wherever it is from, is merged in before the guards and
//! decorators go around the whole, and nothing else here can reach a tool.

use std::{
    fmt,
    sync::{Arc, Mutex},
};

use super::binding::select;
use crate::{
    AgentError, Decorator, Definitions, DispatchError, Dispatcher, Guard, PlanId, PlanRecord,
    StaticToolPlanSource, ToolCall, ToolContext, ToolDefinition, ToolDispatcher, ToolPlanLease,
    ToolPlanSource, ToolResult, lease_plan, lock,
};

pub(crate) enum Toolbox {
    Fixed(Arc<Protected>),
    Leasing(Box<Leasing>),
}

pub(crate) struct Leasing {
    source: Arc<dyn ToolPlanSource>,
    patterns: Vec<String>,
    fixed: Dispatcher,
    protection: Protection,
    /// New runs lease the current plan, so only the latest is worth keeping. Beside it is the
    /// dispatcher that it was made from, since a source that reconnects has new tools for an old id.
    latest: Mutex<Option<(Dispatcher, Arc<Protected>)>>,
}

pub(super) struct Protection {
    pub(super) guards: Vec<Arc<dyn Guard>>,
    pub(super) decorators: Vec<Arc<dyn Decorator>>,
}

pub(crate) struct Protected {
    dispatcher: Dispatcher,
    definitions: Definitions,
    record: Arc<PlanRecord>,
}

/// The tools that an agent binds. A plan that they come from stays leased until this is dropped.
pub struct BoundTools {
    protected: Arc<Protected>,
    _lease: Option<ToolPlanLease>,
}

impl Protection {
    fn around(&self, tools: Dispatcher, id: PlanId) -> Result<Arc<Protected>, AgentError> {
        let dispatcher = tools.protect(&self.guards, &self.decorators)?;
        let definitions = dispatcher.definitions();
        Ok(Arc::new(Protected {
            record: Arc::new(PlanRecord::new(id, &definitions)),
            dispatcher,
            definitions,
        }))
    }
}

impl Toolbox {
    /// `patterns` name the tools of the source's plans that are bound.
    pub(super) fn new(
        fixed: Dispatcher,
        source: Option<Arc<dyn ToolPlanSource>>,
        patterns: Vec<String>,
        protection: Protection,
    ) -> Result<Self, AgentError> {
        // Done with a source too, so that a broken decorator fails at construction.
        let id = StaticToolPlanSource::new(fixed.clone()).id().clone();
        let protected = protection.around(fixed.clone(), id)?;
        Ok(match source {
            None => Self::Fixed(protected),
            Some(source) => Self::Leasing(Box::new(Leasing {
                source,
                patterns,
                fixed,
                protection,
                latest: Mutex::default(),
            })),
        })
    }

    /// `exact` is for the tool source. The agent's own tools are always those that it has now.
    pub(crate) async fn lease(&self, exact: Option<&PlanId>) -> Result<BoundTools, AgentError> {
        let (protected, lease) = match self {
            Self::Fixed(protected) => (Arc::clone(protected), None),
            Self::Leasing(leasing) => {
                let lease = Box::pin(lease_plan(&*leasing.source, exact)).await?;
                (leasing.protect(&lease)?, Some(lease))
            }
        };
        Ok(BoundTools {
            protected,
            _lease: lease,
        })
    }
}

impl Leasing {
    fn protect(&self, lease: &ToolPlanLease) -> Result<Arc<Protected>, AgentError> {
        let mut latest = lock(&self.latest);
        if let Some((source, protected)) = &*latest
            && protected.record.id == *lease.id()
            && source.is_clone_of(lease.dispatcher())
        {
            return Ok(Arc::clone(protected));
        }
        let leased = select(lease.dispatcher(), &self.patterns);
        let tools = Dispatcher::merge([self.fixed.clone(), leased])?;
        let protected = self.protection.around(tools, lease.id().clone())?;
        *latest = Some((lease.dispatcher().clone(), Arc::clone(&protected)));
        Ok(protected)
    }
}

impl BoundTools {
    /// The dispatcher, with the agent's decorators and guards.
    pub fn dispatcher(&self) -> &Dispatcher {
        &self.protected.dispatcher
    }

    /// Runs one call. An approval that a guard wants comes back as an error.
    pub async fn dispatch(
        &self,
        call: &ToolCall,
        context: &ToolContext,
    ) -> Result<ToolResult, DispatchError> {
        self.dispatcher().dispatch(call, context).await
    }

    /// What the model is shown.
    pub fn definitions(&self) -> &[ToolDefinition] {
        &self.protected.definitions
    }

    /// What a journal records of them.
    pub fn record(&self) -> &Arc<PlanRecord> {
        &self.protected.record
    }
}

impl fmt::Debug for BoundTools {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.record().fmt(formatter)
    }
}
