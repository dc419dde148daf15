//! Guards, which stand between the decorators and the tool.

use std::sync::Arc;

use futures_util::future::BoxFuture;

use super::attempt::unless_cancelled;
use super::{Ask, DispatchError, contain};
use crate::{ToolCall, ToolContext, ToolDefinition};

/// A policy that sees each attempt of each call before the tool does.
pub trait Guard: Send + Sync + 'static {
    /// Judges one attempt. To involve a person, return [`Verdict::Ask`] rather than wait here.
    fn check<'a>(
        &'a self,
        definition: &'a ToolDefinition,
        call: &'a ToolCall,
        context: &'a ToolContext,
    ) -> BoxFuture<'a, Verdict>;
}

/// A guard's answer.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// This guard has no objection.
    Allow,
    /// The call must not run, whatever other guards or people say. The model reads the reason.
    Deny(String),
    /// The call may run once a person has approved it.
    Ask(Ask),
}

impl Verdict {
    /// A [`Verdict::Deny`].
    pub fn deny(reason: impl Into<String>) -> Self {
        Self::Deny(reason.into())
    }
}

/// Asks every guard, so that nobody is asked to approve what a later guard would deny.
pub(super) async fn check_guards(
    guards: &[Arc<dyn Guard>],
    definition: &ToolDefinition,
    call: &ToolCall,
    context: &ToolContext,
) -> Result<(), DispatchError> {
    let is_approved = |ask: &Ask| {
        (context.approvals().iter()).any(|each| each.covers(ask, definition, call, context.owner()))
    };
    let mut unanswered = None;
    for guard in guards {
        let checking = contain(|| guard.check(definition, call, context));
        let verdict = unless_cancelled(checking, context.cancellation(), None)
            .await
            .ok_or_else(|| context.cancelled_error())?
            .map_err(|_| DispatchError::Panicked { uncertain: false })?;
        match verdict {
            Verdict::Deny(reason) => return Err(DispatchError::Denied(reason)),
            Verdict::Ask(ask) if unanswered.is_none() && !is_approved(&ask) => {
                unanswered = Some(ask);
            }
            Verdict::Allow | Verdict::Ask(_) => {}
        }
    }
    unanswered.map_or(Ok(()), |ask| Err(DispatchError::ApprovalRequired(ask)))
}
