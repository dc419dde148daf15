//! Decorators, and the checks that hold them to the rules.
//!
//! A call that enters a chain of decorators gets an [`Admission`] in its context. Only this module
//! makes one, and every public change to a context removes it. A [`Boundary`] stands around each
//! decorator and around the guards, and passes only a declared call whose context holds this
//! chain's admission and the same call. So what the guards judge is what was dispatched.
//!
//! The admission also records the attempts of a mutating tool. An attempt is open from the tool's
//! start until it ends with a known outcome. No attempt starts while one is open, and a call that
//! leaves the chain with one open is uncertain, whatever the decorators returned. So is one that
//! leaves it with no result after an unanswered attempt.

use std::sync::atomic::{AtomicBool, AtomicU8, Ordering::SeqCst};
use std::{any::type_name, sync::Arc};

use futures_util::future::BoxFuture;

use super::attempt::{check_error, unless_cancelled};
use super::dispatcher::locate;
use super::{
    DispatchError, DispatcherError, Outcome, ToolDispatcher, Violation, contain, contain_call,
};
use crate::{Definitions, ReplaySafety, ToolCall, ToolContext, ToolDefinition, ToolResult};

/// Wraps every call, for retries, deadlines or telemetry.
pub trait Decorator: Send + Sync + 'static {
    /// Returns a dispatcher with the definitions of `next`, which passes calls on unchanged.
    fn decorate(&self, next: Arc<dyn ToolDispatcher>) -> Arc<dyn ToolDispatcher>;

    /// What errors call it.
    fn name(&self) -> &'static str {
        type_name::<Self>()
    }
}

const UNTRIED: u8 = 0;
const OPEN: u8 = 1;
const SETTLED: u8 = 2;

/// Tells one chain from another by its address.
type ChainIdentity = Arc<()>;

#[derive(Clone)]
pub(crate) struct Admission {
    chain: ChainIdentity,
    attempts: Arc<Attempts>,
}

#[derive(Default)]
struct Attempts {
    latest: AtomicU8,
    is_any_unanswered: AtomicBool,
}

impl Admission {
    pub(super) fn check_replay(&self, definition: &ToolDefinition) -> Result<(), DispatchError> {
        check_replay(self.attempts.latest.load(SeqCst), definition)
    }

    /// Checks again, since a decorator may have started two attempts at once.
    pub(super) fn begin_attempt(&self, definition: &ToolDefinition) -> Result<(), DispatchError> {
        let open = |state| check_replay(state, definition).is_ok().then_some(OPEN);
        let (Ok(before) | Err(before)) = self.attempts.latest.fetch_update(SeqCst, SeqCst, open);
        check_replay(before, definition)
    }

    pub(super) fn settle_attempt(&self, is_unanswered: bool) {
        (self.attempts.is_any_unanswered).fetch_or(is_unanswered, SeqCst);
        self.attempts.latest.store(SETTLED, SeqCst);
    }

    fn is_open(&self) -> bool {
        self.attempts.latest.load(SeqCst) == OPEN
    }

    fn was_tried(&self) -> bool {
        self.attempts.latest.load(SeqCst) != UNTRIED
    }
}

fn check_replay(state: u8, definition: &ToolDefinition) -> Result<(), DispatchError> {
    match (state, definition.replay_safety()) {
        (UNTRIED, _) | (SETTLED, ReplaySafety::Idempotent) => Ok(()),
        // The first attempt may have made its change, and this error takes the place of its answer.
        _ => Err(DispatchError::Violation {
            rule: Violation::ForbiddenReplay,
            uncertain: true,
        }),
    }
}

/// A problem may say that this attempt did nothing, which is not known of the earlier one.
fn after_unanswered(outcome: Outcome, context: &ToolContext) -> Outcome {
    match outcome {
        Ok(result) if result.is_problem() => Ok(ToolResult::problem(format!(
            "{}\nAn earlier attempt got no answer, and may have taken effect.",
            result.content()
        ))),
        Ok(result) => Ok(result),
        Err(error) => Err(error.into_uncertain(context)),
    }
}

pub(super) struct Boundary {
    chain: ChainIdentity,
    definitions: Definitions,
    inside: Arc<dyn ToolDispatcher>,
}

impl Boundary {
    /// Wraps `guarded` in the decorators, the first outermost, and returns the outer boundary.
    pub(super) fn chain(
        guarded: Arc<dyn ToolDispatcher>,
        decorators: &[Arc<dyn Decorator>],
    ) -> Result<Arc<Self>, DispatcherError> {
        let (chain, definitions) = (ChainIdentity::default(), guarded.definitions());
        let around = |inside| {
            Arc::new(Self {
                chain: chain.clone(),
                definitions: definitions.clone(),
                inside,
            })
        };
        let mut outermost = around(guarded);
        for decorator in decorators.iter().rev() {
            let (offered, decorated) = contain_call(|| {
                let decorated = decorator.decorate(outermost);
                (decorated.definitions(), decorated)
            })
            .map_err(|_| DispatcherError::DecoratorPanicked(decorator.name()))?;
            if offered != definitions {
                return Err(DispatcherError::DefinitionsChanged(decorator.name()));
            }
            outermost = around(decorated);
        }
        Ok(outermost)
    }

    /// Admits a call to the chain of which this is the outer boundary.
    pub(super) async fn enter(
        &self,
        definition: &ToolDefinition,
        call: &ToolCall,
        context: &ToolContext,
    ) -> Outcome {
        // A chain inside another shares its record of attempts.
        let attempts = context.admission().map(|outer| outer.attempts.clone());
        let is_outermost = attempts.is_none();
        let admission = Admission {
            chain: self.chain.clone(),
            attempts: attempts.unwrap_or_default(),
        };
        let context = &context.admitted(admission.clone());
        // This outlasts the tool's own grace period, and so ends only a decorator that is stuck.
        let patience = (definition.is_mutating()).then(|| context.grace_period().saturating_mul(2));
        let dispatching = self.dispatch(call, context);
        match unless_cancelled(dispatching, context.cancellation(), patience).await {
            None if admission.was_tried() => Err(context.cancelled_error().uncertain().into()),
            None => Err(context.cancelled_error().into()),
            Some(Err(error)) if error.is_uncertain() => Err(error),
            Some(_) if admission.is_open() => Err(DispatchError::Violation {
                rule: Violation::HiddenOutcome,
                uncertain: true,
            }),
            Some(outcome) if is_outermost && admission.attempts.is_any_unanswered.load(SeqCst) => {
                after_unanswered(outcome, context)
            }
            Some(outcome) => outcome,
        }
    }
}

impl ToolDispatcher for Boundary {
    fn definitions(&self) -> Definitions {
        self.definitions.clone()
    }

    fn dispatch<'a>(
        &'a self,
        call: &'a ToolCall,
        context: &'a ToolContext,
    ) -> BoxFuture<'a, Outcome> {
        Box::pin(async move {
            let definition = &self.definitions[locate(&self.definitions, call, context)?];
            let admission = (context.admission())
                .filter(|admission| Arc::ptr_eq(&admission.chain, &self.chain))
                .ok_or(DispatchError::Violation {
                    rule: Violation::AlteredCall,
                    uncertain: false,
                })?;
            let outcome = contain(|| self.inside.dispatch(call, context))
                .await
                .map_err(|_| DispatchError::Panicked {
                    uncertain: admission.was_tried(),
                })?;
            if let Some(error) = outcome.as_ref().err().and_then(DispatchError::execution) {
                check_error(error, definition, call)?;
            }
            outcome
        })
    }
}
