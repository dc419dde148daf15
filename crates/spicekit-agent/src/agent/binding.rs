//! Which of the tools on offer an agent binds.

use std::{collections::BTreeMap, sync::Arc};

use spicekit_stack::{Ref, RefKind, Stack};

use super::extension::Extensions;
use crate::{AgentError, Dispatcher, Tool, ToolDispatcher};

/// What a builder was told of tools.
#[derive(Default)]
pub(super) struct Bindings {
    pub(super) offered: Vec<BTreeMap<String, Arc<dyn Tool>>>,
    pub(super) bound: Vec<Arc<dyn Tool>>,
    pub(super) patterns: Vec<String>,
    /// All that the application offers, which leaves out what extensions do.
    pub(super) binds_all: bool,
    pub(super) actions: Vec<String>,
    pub(super) references: Vec<Ref>,
}

/// Whether a tool has this name or, if the pattern ends in `*`, begins so.
pub(crate) fn matches_pattern(pattern: &str, name: &str) -> bool {
    match pattern.strip_suffix('*') {
        Some(prefix) => name.starts_with(prefix),
        None => pattern == name,
    }
}

/// The tools that one of the patterns names.
pub(super) fn select(tools: &Dispatcher, patterns: &[String]) -> Dispatcher {
    tools.only(|tool| patterns.iter().any(|it| matches_pattern(it, tool.name())))
}

impl Bindings {
    /// The bound tools that need no lease. With a tool source, a name that is none of theirs may
    /// yet be in a plan.
    pub(super) fn resolve(
        &self,
        stack: Option<&Stack<()>>,
        extensions: &Extensions,
        has_source: bool,
    ) -> Result<Dispatcher, AgentError> {
        let mut offered = Vec::new();
        let mut bound = Vec::new();
        for tools in &self.offered {
            let tools = Dispatcher::new(tools.clone())?;
            bound.push(match self.binds_all {
                true => tools.clone(),
                false => select(&tools, &self.patterns),
            });
            offered.push(tools);
        }
        for tool in extensions.all(|extension| extension.tools()) {
            let tool = alone(tool)?;
            bound.push(select(&tool, &self.patterns));
            offered.push(tool);
        }
        let mut named = self.bound.clone();
        for action in self.action_references(stack)? {
            named.push(extensions.action(action)?);
        }
        for tool in named {
            let tool = alone(tool)?;
            bound.push(tool.clone());
            offered.push(tool);
        }
        if !has_source {
            self.check_patterns(&offered)?;
        }
        Ok(Dispatcher::merge(bound)?)
    }

    fn action_references(&self, stack: Option<&Stack<()>>) -> Result<Vec<Ref>, AgentError> {
        let stack = |id: &String| stack.ok_or_else(|| AgentError::NoStack(id.clone()));
        let mut references = self.references.clone();
        for reference in &references {
            stack(&reference.id)?.definition().verify(reference)?;
        }
        for id in &self.actions {
            references.push(stack(id)?.resolve(RefKind::Action, id)?);
        }
        Ok(references)
    }

    fn check_patterns(&self, offered: &[Dispatcher]) -> Result<(), AgentError> {
        let definitions: Vec<_> = offered.iter().map(|tools| tools.definitions()).collect();
        let tools = definitions.iter().flat_map(|tools| tools.iter());
        let names: Vec<_> = tools.map(|tool| tool.name()).collect();
        let is_unknown = |it: &&String| !names.iter().any(|name| matches_pattern(it, name));
        match self.patterns.iter().find(is_unknown) {
            None => Ok(()),
            Some(pattern) => Err(AgentError::UnknownTool {
                name: pattern.clone(),
                offered: match names.is_empty() {
                    true => "none".to_owned(),
                    false => format!("only `{}`", names.join("`, `")),
                },
            }),
        }
    }
}

fn alone(tool: Arc<dyn Tool>) -> Result<Dispatcher, AgentError> {
    let definition = tool.definition();
    let definition = definition.map_err(|error| AgentError::Tools(error.into()))?;
    let name = definition.name().to_owned();
    Ok(Dispatcher::new(BTreeMap::from([(name, tool)]))?)
}
