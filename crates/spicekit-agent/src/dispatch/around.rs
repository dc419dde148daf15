//! What the decorators in this crate share.

use std::sync::Arc;

use futures_util::future::BoxFuture;

use super::{DispatchError, Outcome, ToolDispatcher};
use crate::{Definitions, ToolCall, ToolContext, ToolDefinition};

/// What a decorator does with a call of a declared tool.
pub(super) trait Around: Send + Sync + 'static {
    fn around(
        &self,
        next: &dyn ToolDispatcher,
        definition: &ToolDefinition,
        call: &ToolCall,
        context: &ToolContext,
    ) -> impl Future<Output = Outcome> + Send;
}

pub(super) struct Wrapped<A> {
    policy: A,
    definitions: Definitions,
    next: Arc<dyn ToolDispatcher>,
}

impl<A> Wrapped<A> {
    pub(super) fn new(policy: A, next: Arc<dyn ToolDispatcher>) -> Self {
        Self {
            policy,
            definitions: next.definitions(),
            next,
        }
    }
}

impl<A: Around> ToolDispatcher for Wrapped<A> {
    fn definitions(&self) -> Definitions {
        self.definitions.clone()
    }

    fn dispatch<'a>(
        &'a self,
        call: &'a ToolCall,
        context: &'a ToolContext,
    ) -> BoxFuture<'a, Outcome> {
        Box::pin(async move {
            let definition = self
                .definitions
                .get(&call.name)
                .ok_or(DispatchError::UnknownTool)?;
            self.policy
                .around(&*self.next, definition, call, context)
                .await
        })
    }
}
