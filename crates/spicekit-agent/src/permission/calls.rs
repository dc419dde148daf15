//! Which calls a rule is about.

use std::{fmt, sync::Arc};

use serde::de::DeserializeOwned;

use crate::{
    Capability, Effect, Owner, ToolCall, ToolContext, ToolDefinition, matches_pattern,
    parse_arguments,
};

/// `None` says that the condition could not be evaluated.
type Condition = dyn Fn(&ToolDefinition, &ToolCall, &ToolContext) -> Option<bool> + Send + Sync;

/// The calls that meet every one of some conditions.
///
/// If the arguments or the caller are not of a condition's type, a rule that denies or asks takes
/// the condition as met, and one that allows does not.
#[derive(Clone)]
#[must_use]
pub struct Calls {
    tool: String,
    conditions: Vec<Arc<Condition>>,
}

impl Calls {
    /// Every call.
    pub fn any() -> Self {
        Self::to("*")
    }

    /// Calls to the tool of this name. A name that ends in `*` is a prefix.
    pub fn to(tool: impl Into<String>) -> Self {
        Self {
            tool: tool.into(),
            conditions: Vec::new(),
        }
    }

    /// Only those to a tool with this effect.
    pub fn effect(self, effect: Effect) -> Self {
        self.and(move |tool, _, _| Some(tool.effect() == effect))
    }

    /// Only those to a tool that declares this capability.
    pub fn capability(self, capability: Capability) -> Self {
        self.and(move |tool, _, _| Some(tool.capabilities().contains(&capability)))
    }

    /// Only those whose arguments pass this test.
    pub fn arguments<A: DeserializeOwned>(
        self,
        test: impl Fn(A) -> bool + Send + Sync + 'static,
    ) -> Self {
        self.and(move |_, call, _| parse_arguments(call).ok().map(&test))
    }

    /// Only those of a run whose context passes this test.
    pub fn caller<C: Send + Sync + 'static>(
        self,
        test: impl Fn(&C) -> bool + Send + Sync + 'static,
    ) -> Self {
        self.and(move |_, _, context| context.caller::<C>().ok().map(&test))
    }

    /// Only those of this owner's runs.
    pub fn owner(self, owner: impl Into<Owner>) -> Self {
        let owner = owner.into();
        self.and(move |_, _, context| Some(*context.owner() == owner))
    }

    fn and(
        mut self,
        test: impl Fn(&ToolDefinition, &ToolCall, &ToolContext) -> Option<bool> + Send + Sync + 'static,
    ) -> Self {
        self.conditions.push(Arc::new(test));
        self
    }

    pub(super) fn exact_name(&self) -> Option<&str> {
        (!self.tool.ends_with('*')).then_some(&self.tool)
    }

    /// `None` if no condition fails but one cannot be evaluated.
    pub(super) fn matches(
        &self,
        tool: &ToolDefinition,
        call: &ToolCall,
        context: &ToolContext,
    ) -> Option<bool> {
        if !matches_pattern(&self.tool, tool.name()) {
            return Some(false);
        }
        let mut matched = Some(true);
        for condition in &self.conditions {
            match condition(tool, call, context) {
                Some(true) => {}
                Some(false) => return Some(false),
                None => matched = None,
            }
        }
        matched
    }
}

impl fmt::Debug for Calls {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Calls")
            .field("tool", &self.tool)
            .field("conditions", &self.conditions.len())
            .finish()
    }
}
