//! What a tool, a guard or a decorator knows about one call.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::{any::type_name, fmt, time::Duration};

use futures_util::future::BoxFuture;
use spicekit_core::{CancellationToken, Cause};

use super::{CallId, Caller, ExecutionError, ExecutionErrorKind, Owner, ToolCall};
use crate::dispatch::{Admission, Approval, contain};
use crate::{CallState, RunId};

const DEFAULT_GRACE_PERIOD: Duration = Duration::from_secs(5);

/// Hears of a call while it runs. The run loop is one.
pub trait Reporter: Send + Sync + 'static {
    /// Called after the guards allow, just before each attempt. On `Err` the tool does not start.
    fn starting<'a>(&'a self, _call: &'a CallId) -> BoxFuture<'a, Result<(), Cause>> {
        Box::pin(async { Ok(()) })
    }

    /// Called with each text that the tool reports before its attempt ends.
    fn progress<'a>(&'a self, call: &'a CallId, text: &'a str) -> BoxFuture<'a, Result<(), Cause>>;
}

/// Lets progress through during one attempt, and keeps the reporter's first failure.
#[derive(Default)]
pub(crate) struct ProgressGate {
    is_closed: AtomicBool,
    failure: Mutex<Option<Cause>>,
}

impl ProgressGate {
    pub(crate) fn close(&self) {
        self.is_closed.store(true, Ordering::Release);
    }

    pub(crate) fn take_failure(&self) -> Option<Cause> {
        (self.failure.lock().unwrap_or_else(PoisonError::into_inner)).take()
    }

    fn fail(&self, cause: Cause) {
        self.close();
        (self.failure.lock().unwrap_or_else(PoisonError::into_inner)).get_or_insert(cause);
    }
}

#[derive(Clone)]
struct State {
    call: ToolCall,
    caller: Caller,
    cancellation: CancellationToken,
    grace_period: Duration,
    reporter: Option<Arc<dyn Reporter>>,
    idempotency_key: IdempotencyKey,
    approvals: Vec<Approval>,
}

#[derive(Clone)]
enum IdempotencyKey {
    CallId,
    Given(Arc<str>),
    /// That of a position in a run. Few tools ask, so it is written when the first does.
    Position(RunId, usize, OnceLock<String>),
}

/// The caller, cancellation and progress of one call. It is cheap to clone.
///
/// The `with_` methods are for whoever starts a dispatch. A decorator passes on the context that
/// it got, or its [`child`](Self::child); any other is refused.
#[derive(Clone)]
pub struct ToolContext {
    state: Arc<State>,
    admission: Option<Admission>,
    gate: Option<Arc<ProgressGate>>,
}

impl ToolContext {
    /// The context of `call`, with no reporter or approval.
    pub fn new(call: &ToolCall, caller: Caller) -> Self {
        Self::of(State {
            call: call.clone(),
            caller,
            cancellation: CancellationToken::new(),
            grace_period: DEFAULT_GRACE_PERIOD,
            reporter: None,
            idempotency_key: IdempotencyKey::CallId,
            approvals: Vec::new(),
        })
    }

    /// The context of the call at a position of a run.
    pub(crate) fn in_run(
        (run, position): (RunId, usize),
        call: &CallState,
        caller: Caller,
        cancellation: CancellationToken,
        reporter: Arc<dyn Reporter>,
    ) -> Self {
        Self::of(State {
            call: call.call().clone(),
            caller,
            cancellation,
            grace_period: DEFAULT_GRACE_PERIOD,
            reporter: Some(reporter),
            idempotency_key: IdempotencyKey::Position(run, position, OnceLock::new()),
            approvals: call.approvals().to_vec(),
        })
    }

    fn of(state: State) -> Self {
        Self {
            state: Arc::new(state),
            admission: None,
            gate: None,
        }
    }

    /// Sets the token that cancels the call.
    #[must_use]
    pub fn with_cancellation(self, cancellation: CancellationToken) -> Self {
        self.altered(|state| state.cancellation = cancellation)
    }

    /// Sets how long a cancelled mutating tool has to end. The default is five seconds.
    #[must_use]
    pub fn with_grace_period(self, grace_period: Duration) -> Self {
        self.altered(|state| state.grace_period = grace_period)
    }

    /// Sets who hears of attempts and progress.
    #[must_use]
    pub fn with_reporter(self, reporter: Arc<dyn Reporter>) -> Self {
        self.altered(|state| state.reporter = Some(reporter))
    }

    /// Sets the idempotency key, which is otherwise the call's id.
    #[must_use]
    pub fn with_idempotency_key(self, key: impl Into<Arc<str>>) -> Self {
        self.altered(|state| state.idempotency_key = IdempotencyKey::Given(key.into()))
    }

    /// Adds an approval to those that it holds.
    #[must_use]
    pub fn with_approval(self, approval: Approval) -> Self {
        self.altered(|state| state.approvals.push(approval))
    }

    /// The same context with a child token, by which a decorator cancels only what it wraps.
    #[must_use]
    pub fn child(&self) -> Self {
        let mut child = self.clone();
        Arc::make_mut(&mut child.state).cancellation = self.cancellation().child_token();
        child
    }

    /// The call that it belongs to.
    pub fn call_id(&self) -> &CallId {
        &self.state.call.id
    }

    /// Whose run it is.
    pub fn owner(&self) -> &Owner {
        self.state.caller.owner()
    }

    /// The run's typed context. It is an error if the agent's context is not a `C`.
    pub fn caller<C: 'static>(&self) -> Result<&C, ExecutionError> {
        self.state.caller.context().ok_or_else(|| {
            self.failure(format!("the run's context is not a `{}`", type_name::<C>()))
        })
    }

    /// Cancelled when the call should stop.
    pub fn cancellation(&self) -> &CancellationToken {
        &self.state.cancellation
    }

    /// The same for every attempt of this call. Pass it to the service that makes the change.
    pub fn idempotency_key(&self) -> &str {
        match &self.state.idempotency_key {
            IdempotencyKey::CallId => self.call_id().as_str(),
            IdempotencyKey::Given(key) => key,
            IdempotencyKey::Position(run, call, key) => {
                key.get_or_init(|| run.idempotency_key(*call))
            }
        }
    }

    /// The decisions that people have made about this call.
    pub fn approvals(&self) -> &[Approval] {
        &self.state.approvals
    }

    /// Tells the run's subscribers how far the call is. After the call has ended, it does nothing.
    pub async fn progress(&self, text: impl AsRef<str>) {
        let (Some(reporter), gate) = (&self.state.reporter, self.gate.as_deref()) else {
            return;
        };
        if gate.is_some_and(|gate| gate.is_closed.load(Ordering::Acquire)) {
            return;
        }
        let text = text.as_ref();
        let reported = contain(|| reporter.progress(self.call_id(), text)).await;
        if let (Err(cause), Some(gate)) = (reported.unwrap_or_else(|p| Err(p.into())), gate) {
            gate.fail(cause);
        }
    }

    /// An infrastructure failure of this call.
    pub fn failure(&self, message: impl AsRef<str>) -> ExecutionError {
        ExecutionError::new(self.call_id(), ExecutionErrorKind::Failed, message.as_ref())
    }

    /// The error of a tool that stopped because it was cancelled.
    pub fn cancelled_error(&self) -> ExecutionError {
        let message = "the call was cancelled";
        ExecutionError::new(self.call_id(), ExecutionErrorKind::Cancelled, message)
    }

    pub(crate) fn call(&self) -> &ToolCall {
        &self.state.call
    }

    pub(crate) fn is_for(&self, call: &ToolCall) -> bool {
        std::ptr::eq(self.call(), call) || self.call() == call
    }

    pub(crate) fn grace_period(&self) -> Duration {
        self.state.grace_period
    }

    pub(crate) fn reporter(&self) -> Option<&dyn Reporter> {
        self.state.reporter.as_deref()
    }

    pub(crate) fn admission(&self) -> Option<&Admission> {
        self.admission.as_ref()
    }

    pub(crate) fn admitted(&self, admission: Admission) -> Self {
        Self {
            state: Arc::clone(&self.state),
            admission: Some(admission),
            gate: self.gate.clone(),
        }
    }

    /// What the tool gets. It has no admission, so the tool cannot pose as a decorator.
    pub(crate) fn for_attempt(&self, gate: Arc<ProgressGate>) -> Self {
        Self {
            state: Arc::clone(&self.state),
            admission: None,
            gate: Some(gate),
        }
    }

    /// Makes a change that voids the admission.
    fn altered(mut self, change: impl FnOnce(&mut State)) -> Self {
        self.admission = None;
        change(Arc::make_mut(&mut self.state));
        self
    }
}

impl fmt::Debug for ToolContext {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("ToolContext")
            .field("call", &self.state.call)
            .field("caller", &self.state.caller)
            .finish_non_exhaustive()
    }
}
