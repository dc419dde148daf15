//! The dispatcher's rules, and the tools, guards and decorators that test them.

mod attempts;
mod construction;
mod decorators;
mod guards;
mod shipped;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::future::BoxFuture;
use serde_json::{Value, json};
use spicekit_core::{CancellationToken, Cause};

use super::*;
use crate::ReplaySafety::{Idempotent, Safe, Unsafe};
use crate::tool::*;

const SECOND: Duration = Duration::from_secs(1);
const SECRET: &str = "swordfish";

type Executed = Result<ToolResult, ExecutionError>;

fn definition(name: &str, replay: ReplaySafety) -> ToolDefinition {
    let effect = match replay {
        Safe => Effect::ReadOnly,
        _ => Effect::Mutating,
    };
    ToolDefinition::new(name, "A tool.", json!({}), effect, replay, []).unwrap()
}

/// A dispatcher with the one tool `name`.
fn named<R>(
    name: &str,
    replay: ReplaySafety,
    run: impl Fn(ToolContext) -> R + Send + Sync + 'static,
) -> Dispatcher
where
    R: Future<Output = Executed> + Send + 'static,
{
    let tool = tool_fn(definition(name, replay), move |_: Value, context| {
        run(context)
    });
    Dispatcher::new(BTreeMap::from([(name.to_owned(), tool)])).unwrap()
}

/// A dispatcher whose tool `work` notes the idempotency key of each attempt.
fn noting(replay: ReplaySafety, end: fn(&ToolContext) -> Executed) -> (Dispatcher, Notes) {
    let notes = Notes::default();
    let keys = notes.clone();
    let dispatcher = named("work", replay, move |context| {
        keys.add(context.idempotency_key());
        std::future::ready(end(&context))
    });
    (dispatcher, notes)
}

fn done(_: &ToolContext) -> Executed {
    Ok(ToolResult::text("done"))
}

fn call() -> ToolCall {
    ToolCall::new("call-1", "work", r#"{"amount":1}"#)
}

fn context() -> ToolContext {
    ToolContext::new(&call(), Caller::new("ann".into(), ()))
}

async fn run(dispatcher: &Dispatcher) -> Outcome {
    dispatcher.dispatch(&call(), &context()).await
}

/// Runs the call, and cancels it after a second.
async fn run_and_cancel(dispatcher: &Dispatcher) -> Outcome {
    let (call, context) = (call(), context());
    let cancel = async {
        tokio::time::sleep(SECOND).await;
        context.cancellation().cancel();
    };
    tokio::join!(dispatcher.dispatch(&call, &context), cancel).0
}

#[track_caller]
fn violation(outcome: Outcome) -> (Violation, bool) {
    match outcome {
        Err(DispatchError::Violation { rule, uncertain }) => (rule, uncertain),
        other => panic!("no violation: {other:?}"),
    }
}

#[derive(Clone, Default)]
struct Notes(Arc<Mutex<Vec<String>>>);

impl Notes {
    fn add(&self, note: impl Into<String>) {
        self.0.lock().unwrap().push(note.into());
    }

    fn all(&self) -> Vec<String> {
        self.0.lock().unwrap().clone()
    }
}

impl Reporter for Notes {
    fn starting<'a>(&'a self, call: &'a CallId) -> BoxFuture<'a, Result<(), Cause>> {
        self.progress(call, "starting")
    }

    fn progress<'a>(&'a self, call: &'a CallId, text: &'a str) -> BoxFuture<'a, Result<(), Cause>> {
        self.add(format!("{call} {text}"));
        Box::pin(async { Ok(()) })
    }
}

struct Judging<F>(F);

impl<F: Fn() -> Verdict + Send + Sync + 'static> Guard for Judging<F> {
    fn check<'a>(
        &'a self,
        _: &'a ToolDefinition,
        _: &'a ToolCall,
        _: &'a ToolContext,
    ) -> BoxFuture<'a, Verdict> {
        Box::pin(async { (self.0)() })
    }
}

fn guard(judge: impl Fn() -> Verdict + Send + Sync + 'static) -> Arc<dyn Guard> {
    Arc::new(Judging(judge))
}

type Next = Arc<dyn ToolDispatcher>;
type Wrap = Arc<dyn Fn(Next, ToolContext) -> BoxFuture<'static, Outcome> + Send + Sync>;

struct Wrapping(Wrap);
struct Wrapper(Wrap, Next);

impl Decorator for Wrapping {
    fn decorate(&self, next: Next) -> Next {
        Arc::new(Wrapper(self.0.clone(), next))
    }
}

impl ToolDispatcher for Wrapper {
    fn definitions(&self) -> Definitions {
        self.1.definitions()
    }

    fn dispatch<'a>(&'a self, _: &'a ToolCall, context: &'a ToolContext) -> BoxFuture<'a, Outcome> {
        (self.0)(self.1.clone(), context.clone())
    }
}

fn decorator<R>(wrap: impl Fn(Next, ToolContext) -> R + Send + Sync + 'static) -> Arc<dyn Decorator>
where
    R: Future<Output = Outcome> + Send + 'static,
{
    Arc::new(Wrapping(Arc::new(move |next, context| {
        Box::pin(wrap(next, context))
    })))
}
