//! Whether a run may go on with the Stack and the tools that the agent has now.

use std::{collections::BTreeSet, fmt, sync::Arc};

use spicekit_stack::{Identity, InstallationIdentity};

use crate::{
    AgentError, AgentParts, BoundTools, Failure, PlanError, PlanRecord, Record, RunError, RunState,
};

/// What becomes of a run whose Stack or tools changed before it resumed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Redeploy {
    /// It is refused, and stays as it is.
    #[default]
    Refuse,
    /// It goes on if each call without a result has the tool that it had. The change is recorded,
    /// and the guards check those calls again.
    ContinueIfToolsUnchanged,
}

/// A difference between what a run recorded and what the agent has now.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Change {
    /// The Stack differs, though none of its packages does.
    Stack,
    /// A package's installation differs.
    #[non_exhaustive]
    Package {
        /// The package's id.
        id: String,
        /// Its version then, if it was installed.
        before: Option<String>,
        /// Its version now, if it is installed.
        after: Option<String>,
    },
    /// The plan differs, though none of the bound tools' definitions does.
    Plan,
    /// This tool is new.
    ToolAdded(Arc<str>),
    /// This tool is gone.
    ToolRemoved(Arc<str>),
    /// This tool has another definition.
    ToolChanged(Arc<str>),
    /// The stored context is not of the agent's type.
    Context,
}

impl fmt::Display for Change {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Stack => write!(formatter, "the Stack changed"),
            Self::Package { id, before, after } => {
                write!(formatter, "the package `{id}` ")?;
                match (before, after) {
                    (None, _) => write!(formatter, "was installed"),
                    (_, None) => write!(formatter, "was removed"),
                    _ if before == after => write!(formatter, "is installed differently"),
                    (Some(before), Some(after)) => {
                        write!(formatter, "went from {before} to {after}")
                    }
                }
            }
            Self::Plan => write!(formatter, "the tool plan changed"),
            Self::ToolAdded(name) => write!(formatter, "the tool `{name}` was added"),
            Self::ToolRemoved(name) => write!(formatter, "the tool `{name}` was removed"),
            Self::ToolChanged(name) => write!(formatter, "the tool `{name}` changed"),
            Self::Context => write!(formatter, "the type of the context changed"),
        }
    }
}

impl AgentParts {
    /// Leases the run's own plan, or else the current one, and [admits](Self::admit) the run.
    pub(crate) async fn equip(
        &self,
        state: &RunState,
    ) -> Result<(BoundTools, Option<Record>), RunError> {
        let tools = match self.toolbox.lease(Some(&state.header().plan.id)).await {
            Err(AgentError::Plan(PlanError::Unavailable(_))) => self.toolbox.lease(None).await,
            leased => leased,
        };
        let tools = tools.map_err(|error| RunError::caused_by(Failure::Plan, error))?;
        let redeployed = self.admit(state, &tools)?;
        Ok((tools, redeployed))
    }

    /// Refuses the run, or gives the record of the change if there is one.
    pub(crate) fn admit(
        &self,
        state: &RunState,
        tools: &BoundTools,
    ) -> Result<Option<Record>, RunError> {
        let (header, plan) = (state.header(), tools.record());
        if header.stack == self.stack && header.plan == *plan {
            return Ok(None);
        }
        let changes = match self.redeploy {
            Redeploy::Refuse => [
                stack_changes(header.stack.as_deref(), self.stack.as_deref()),
                plan_changes(&header.plan, plan),
            ]
            .concat(),
            Redeploy::ContinueIfToolsUnchanged => {
                let pending = state.open_calls().map(|call| &call.call().name);
                tool_changes(pending, &header.plan, plan)
            }
        };
        if !changes.is_empty() {
            return Err(RunError::refused(header, changes));
        }
        Ok(Some(Record::Redeployed {
            stack: self.stack.clone(),
            plan: Arc::clone(plan),
        }))
    }
}

fn stack_changes(before: Option<&Identity>, after: Option<&Identity>) -> Vec<Change> {
    let stacks: [&[InstallationIdentity]; 2] =
        [before, after].map(|stack| stack.map_or(&[][..], |it| &it.installations[..]));
    let ids: BTreeSet<_> = stacks.iter().copied().flatten().map(|it| &it.id).collect();
    let changes = ids.into_iter().filter_map(|id| {
        let [before, after] = stacks.map(|stack| stack.iter().find(|it| it.id == *id));
        (before != after).then(|| Change::Package {
            id: id.clone(),
            before: before.map(|it| it.version.clone()),
            after: after.map(|it| it.version.clone()),
        })
    });
    let changes: Vec<_> = changes.collect();
    match changes.is_empty() && before != after {
        true => vec![Change::Stack],
        false => changes,
    }
}

fn plan_changes(before: &PlanRecord, after: &PlanRecord) -> Vec<Change> {
    let names = before.tools.iter().chain(&after.tools).map(|it| &it.name);
    let changes = tool_changes(names, before, after);
    match changes.is_empty() && before != after {
        true => vec![Change::Plan],
        false => changes,
    }
}

fn tool_changes<'a>(
    names: impl Iterator<Item = &'a Arc<str>>,
    before: &PlanRecord,
    after: &PlanRecord,
) -> Vec<Change> {
    let changes = BTreeSet::from_iter(names).into_iter().filter_map(|name| {
        let name = Arc::clone(name);
        match (before.tool(&name), after.tool(&name)) {
            (before, after) if before == after => None,
            (None, _) => Some(Change::ToolAdded(name)),
            (_, None) => Some(Change::ToolRemoved(name)),
            _ => Some(Change::ToolChanged(name)),
        }
    });
    changes.collect()
}
