//! The snapshot of tools, and the route of a call to each.

use std::collections::BTreeMap;
use std::{fmt, sync::Arc};

use futures_util::future::BoxFuture;

use super::attempt::attempt;
use super::decoration::Boundary;
use super::guard::check_guards;
use super::{Decorator, DispatchError, DispatcherError, Guard, Violation, contain_call};
use crate::{Definitions, Tool, ToolCall, ToolContext, ToolDefinition, ToolResult};

/// Runs calls. [`Dispatcher`] is the one that reaches tools, and decorators return others.
pub trait ToolDispatcher: Send + Sync + 'static {
    /// The tools that it can run.
    fn definitions(&self) -> Definitions;

    /// Runs a call to its end. To stop it, cancel the context's token and keep waiting.
    fn dispatch<'a>(
        &'a self,
        call: &'a ToolCall,
        context: &'a ToolContext,
    ) -> BoxFuture<'a, Result<ToolResult, DispatchError>>;
}

#[derive(Clone)]
enum Route {
    Tool(Arc<dyn Tool>),
    Guarded(Arc<[Arc<dyn Guard>]>, Dispatcher),
    Decorated(Arc<Boundary>),
}

/// A fixed set of tools, and the only way to run them. It is cheap to clone.
#[derive(Clone, Default)]
pub struct Dispatcher {
    definitions: Definitions,
    /// One for each definition, in the same order.
    routes: Arc<[Route]>,
}

impl Dispatcher {
    pub(crate) fn is_clone_of(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.routes, &other.routes)
    }

    /// Takes a snapshot of each tool's definition, whose name must be its key.
    pub fn new(tools: BTreeMap<String, Arc<dyn Tool>>) -> Result<Self, DispatcherError> {
        let mut entries = Vec::new();
        for (bean, tool) in tools {
            let definition = contain_call(|| tool.definition())
                .map_err(|_| DispatcherError::DefinitionPanicked(bean.clone()))??;
            if definition.name() != bean {
                let defined = definition.name().into();
                return Err(DispatcherError::NameMismatch { bean, defined });
            }
            entries.push((definition, Route::Tool(tool)));
        }
        Ok(Self::from_sorted(entries))
    }

    /// Joins several sets of tools. Each tool keeps the guards and decorators that it has.
    pub fn merge(sets: impl IntoIterator<Item = Dispatcher>) -> Result<Self, DispatcherError> {
        let mut merged = BTreeMap::new();
        for (set, dispatcher) in sets.into_iter().enumerate() {
            for entry in dispatcher.entries() {
                let (name, fingerprint) = (entry.0.name().to_owned(), entry.0.fingerprint());
                if let Some((earlier, (other, _))) = merged.insert(name.clone(), (set, entry)) {
                    return Err(DispatcherError::Collision {
                        name,
                        sets: [earlier, set],
                        fingerprints: Box::new([other.fingerprint(), fingerprint]),
                    });
                }
            }
        }
        let entries = merged.into_values().map(|(_, entry)| entry);
        Ok(Self::from_sorted(entries))
    }

    /// The tools that `keep` accepts. To the result, the others do not exist.
    #[must_use]
    pub fn only(&self, keep: impl Fn(&ToolDefinition) -> bool) -> Self {
        Self::from_sorted(self.entries().filter(|(definition, _)| keep(definition)))
    }

    /// Sends each call through the decorators, the first outermost, and then the guards.
    pub fn protect(
        &self,
        guards: &[Arc<dyn Guard>],
        decorators: &[Arc<dyn Decorator>],
    ) -> Result<Self, DispatcherError> {
        let guarded = self.rerouted(Route::Guarded(guards.into(), self.clone()));
        if decorators.is_empty() {
            return Ok(guarded);
        }
        let chain = Boundary::chain(Arc::new(guarded), decorators)?;
        Ok(self.rerouted(Route::Decorated(chain)))
    }

    pub(crate) fn snapshot(&self) -> &Definitions {
        &self.definitions
    }

    fn from_sorted(entries: impl IntoIterator<Item = (ToolDefinition, Route)>) -> Self {
        let (definitions, routes): (Vec<_>, Vec<_>) = entries.into_iter().unzip();
        Self {
            definitions: definitions.into_iter().collect(),
            routes: routes.into(),
        }
    }

    fn entries(&self) -> impl Iterator<Item = (ToolDefinition, Route)> {
        (self.definitions.iter().cloned()).zip(self.routes.iter().cloned())
    }

    fn rerouted(&self, route: Route) -> Self {
        Self {
            definitions: self.definitions.clone(),
            routes: vec![route; self.routes.len()].into(),
        }
    }
}

impl ToolDispatcher for Dispatcher {
    fn definitions(&self) -> Definitions {
        self.definitions.clone()
    }

    fn dispatch<'a>(
        &'a self,
        call: &'a ToolCall,
        context: &'a ToolContext,
    ) -> BoxFuture<'a, Result<ToolResult, DispatchError>> {
        Box::pin(async move {
            let mut current = self;
            loop {
                let index = locate(&current.definitions, call, context)?;
                let definition = &current.definitions[index];
                match &current.routes[index] {
                    Route::Guarded(guards, inside) => {
                        check_guards(guards, definition, call, context).await?;
                        current = inside;
                    }
                    Route::Tool(tool) => return attempt(&**tool, definition, call, context).await,
                    Route::Decorated(chain) => return chain.enter(definition, call, context).await,
                }
            }
        })
    }
}

impl fmt::Debug for Dispatcher {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = Vec::from_iter(self.definitions.iter().map(ToolDefinition::name));
        formatter.debug_tuple("Dispatcher").field(&names).finish()
    }
}

/// The index of the call's tool, if it is declared and the context is this call's.
pub(super) fn locate(
    definitions: &Definitions,
    call: &ToolCall,
    context: &ToolContext,
) -> Result<usize, DispatchError> {
    match definitions.position(&call.name) {
        None => Err(DispatchError::UnknownTool),
        Some(index) if context.is_for(call) => Ok(index),
        Some(_) => Err(DispatchError::Violation {
            rule: Violation::AlteredCall,
            uncertain: false,
        }),
    }
}
