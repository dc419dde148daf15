//! What a package gives to every agent on its Stack.

use std::sync::Arc;

use spicekit_stack::{Extension, Ref, RefKind, Stack};

use crate::{AgentError, Decorator, Guard, Journal, Model, Stage, Tool, ToolPlanSource};

/// What the beans in a package's `agent_extensions` provide. An agent takes them up from its Stack
/// without being told to, but can call their tools only if it binds them.
pub trait AgentExtension: Send + Sync + 'static {
    /// Guards for every call.
    fn guards(&self) -> Vec<Arc<dyn Guard>> {
        Vec::new()
    }

    /// Decorators, which go outside the agent's own.
    fn decorators(&self) -> Vec<Arc<dyn Decorator>> {
        Vec::new()
    }

    /// Stages for the prompt, which run before the agent's own.
    fn input(&self) -> Vec<Arc<dyn Stage<String, String>>> {
        Vec::new()
    }

    /// Stages for the answer, which run after the agent's own.
    fn output(&self) -> Vec<Arc<dyn Stage<String, String>>> {
        Vec::new()
    }

    /// Tools that an agent may bind by name.
    fn tools(&self) -> Vec<Arc<dyn Tool>> {
        Vec::new()
    }

    /// The tool that performs one of this package's actions.
    fn action(&self, _id: &str) -> Option<Arc<dyn Tool>> {
        None
    }

    /// A source of tools that an agent may bind by name, for an agent that has no source.
    fn tool_source(&self) -> Option<Arc<dyn ToolPlanSource>> {
        None
    }

    /// A journal, for an agent that has none.
    fn journal(&self) -> Option<Arc<dyn Journal>> {
        None
    }

    /// A model, for an agent that has none.
    fn model(&self) -> Option<Arc<dyn Model>> {
        None
    }
}

/// A Stack's extensions, in its order.
#[derive(Default)]
pub(super) struct Extensions(Vec<Extension<dyn AgentExtension>>);

impl Extensions {
    /// Refuses an extension of another type: a guard that guards nothing is worse than an error.
    pub(super) fn of(stack: &Stack<()>) -> Result<Self, AgentError> {
        let found = stack.extensions::<dyn AgentExtension>();
        for installation in &stack.definition().installations {
            for name in &installation.agent_extensions {
                let is_it = |it: &Extension<_>| it.package == installation.id && it.name == name;
                if !found.iter().any(is_it) {
                    return Err(AgentError::UnusableExtension {
                        package: installation.id.clone(),
                        name: name.clone(),
                    });
                }
            }
        }
        Ok(Self(found))
    }

    pub(super) fn all<T>(&self, get: impl Fn(&dyn AgentExtension) -> Vec<T>) -> Vec<T> {
        let extensions = self.0.iter();
        extensions.flat_map(|it| get(&*it.bean)).collect()
    }

    /// The agent's own, or else that of the only extension that has one.
    pub(super) fn default_for<T>(
        &self,
        own: Option<T>,
        what: &'static str,
        get: impl Fn(&dyn AgentExtension) -> Option<T>,
    ) -> Result<Option<T>, AgentError> {
        if own.is_some() {
            return Ok(own);
        }
        let mut offers = (self.0.iter()).filter_map(|it| Some((it.name, get(&*it.bean)?)));
        match (offers.next(), offers.next()) {
            (Some((first, _)), Some((second, _))) => Err(AgentError::Ambiguous {
                what,
                first,
                second,
            }),
            (only, _) => Ok(only.map(|(_, offer)| offer)),
        }
    }

    /// Only the package that owns an action is asked for its tool.
    pub(super) fn action(&self, action: Ref) -> Result<Arc<dyn Tool>, AgentError> {
        let tool = (self.0.iter())
            .filter(|it| action.kind == RefKind::Action && it.package == action.package)
            .find_map(|it| it.bean.action(&action.id));
        tool.ok_or(AgentError::NoActionTool {
            package: action.package,
            id: action.id,
        })
    }
}
