//! The guard that every agent has.

mod calls;

use std::{fmt, sync::Arc};

pub use calls::Calls;

use crate::{Ask, BoxFuture, Effect, Guard, ToolCall, ToolContext, ToolDefinition, Verdict};

type Judge = Arc<dyn Fn(&ToolCall, &ToolContext) -> Verdict + Send + Sync>;

/// Rules that allow, deny or ask. The first that matches a call decides. If none does, a read-only
/// call is allowed and a mutating one asks the run's owner.
///
/// ```
/// use spicekit_agent::{Calls, Capability, Permissions};
///
/// #[derive(serde::Deserialize)]
/// struct Refund {
///     cents: u64,
/// }
///
/// let permissions = Permissions::new()
///     .deny(Calls::any().capability(Capability::SecretsRead), "secrets are off limits")
///     .allow(Calls::to("refund").arguments(|refund: Refund| refund.cents <= 5_000));
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct Permissions {
    rules: Vec<Rule>,
}

#[derive(Clone)]
struct Rule {
    calls: Calls,
    judge: Judge,
}

impl Permissions {
    /// No rules, and so only the defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Allows every call, without asking.
    pub fn allow_all() -> Self {
        Self::new().allow(Calls::any())
    }

    /// Allows these calls.
    pub fn allow(self, calls: Calls) -> Self {
        self.judge(calls, |_, _| Verdict::Allow)
    }

    /// Denies these calls. The model is told the reason.
    pub fn deny(self, calls: Calls, reason: impl Into<String>) -> Self {
        let reason = reason.into();
        self.judge(calls, move |_, _| Verdict::Deny(reason.clone()))
    }

    /// Has these calls wait for a person.
    pub fn ask(self, calls: Calls, ask: Ask) -> Self {
        self.judge(calls, move |_, _| Verdict::Ask(ask.clone()))
    }

    /// Lets a function decide on these calls, as when the approvers depend on the tenant.
    pub fn judge(
        mut self,
        calls: Calls,
        judge: impl Fn(&ToolCall, &ToolContext) -> Verdict + Send + Sync + 'static,
    ) -> Self {
        let judge = Arc::new(judge);
        self.rules.push(Rule { calls, judge });
        self
    }

    /// A name in a rule that is none of these tools'.
    pub(crate) fn unknown_tool(&self, tools: &[ToolDefinition]) -> Option<&str> {
        let mut names = self.rules.iter().filter_map(|rule| rule.calls.exact_name());
        names.find(|name| tools.iter().all(|tool| tool.name() != *name))
    }

    fn verdict(&self, tool: &ToolDefinition, call: &ToolCall, context: &ToolContext) -> Verdict {
        // A condition that cannot be evaluated must never be what lets a call through, nor hide a
        // stricter rule after it.
        let mut possible: Option<Ask> = None;
        for rule in &self.rules {
            let matched = rule.calls.matches(tool, call, context);
            if matched == Some(false) {
                continue;
            }
            match (rule.judge)(call, context) {
                Verdict::Allow if matched.is_none() => {}
                Verdict::Allow => return possible.map_or(Verdict::Allow, Verdict::Ask),
                Verdict::Ask(ask)
                    if possible
                        .as_ref()
                        .is_some_and(|it| it.approvers != ask.approvers) =>
                {
                    return Verdict::deny("the rules cannot tell who must approve this call");
                }
                Verdict::Ask(ask) if matched.is_none() => possible = Some(ask),
                verdict => return verdict,
            }
        }
        match (possible, tool.effect()) {
            (Some(ask), _) => Verdict::Ask(ask),
            (None, Effect::ReadOnly) => Verdict::Allow,
            (None, Effect::Mutating) => Verdict::Ask(Ask::new("this tool changes something")),
        }
    }
}

impl Guard for Permissions {
    fn check<'a>(
        &'a self,
        tool: &'a ToolDefinition,
        call: &'a ToolCall,
        context: &'a ToolContext,
    ) -> BoxFuture<'a, Verdict> {
        Box::pin(async move { self.verdict(tool, call, context) })
    }
}

impl fmt::Debug for Permissions {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rules = self.rules.iter().map(|rule| &rule.calls);
        formatter.debug_list().entries(rules).finish()
    }
}
