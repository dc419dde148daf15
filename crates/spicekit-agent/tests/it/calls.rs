//! The order of calls, and what happens when they fail or are cancelled.

use std::{sync::Arc, time::Duration};

use serde_json::json;
use spicekit_agent::{CallOutcome::*, ReplaySafety::*, *};

use crate::fixtures::*;

fn sleeper(log: &Log, name: &'static str, replay: ReplaySafety, seconds: u64) -> Arc<dyn Tool> {
    let log = log.clone();
    tool(name, replay, move |_, context| {
        let log = log.clone();
        async move {
            log.push(format!("+{name}"));
            context.progress("asleep").await;
            tokio::time::sleep(Duration::from_secs(seconds)).await;
            log.push(format!("-{name}"));
            Ok(ToolResult::text(name))
        }
    })
}

async fn cancel_once_asleep(agent: &Agent) -> RunError {
    let run = agent.start(request()).await.unwrap();
    let is_asleep = |update| matches!(update, Update::Progress(_)).then_some(());
    until(&mut run.events(), is_asleep).await;
    agent.cancel(&ann(), &run.id()).await.unwrap();
    run.wait().await.unwrap_err()
}

#[tokio::test(start_paused = true)]
async fn neighbouring_reads_run_together_and_writes_alone() {
    let log = Log::default();
    let order = ["slow", "fast", "write", "write", "fast"];
    let agent = calling(&order)
        .tool(sleeper(&log, "slow", Safe, 2))
        .tool(sleeper(&log, "fast", Safe, 1))
        .tool(sleeper(&log, "write", Unsafe, 1))
        .permissions(Permissions::allow_all());
    let agent = agent.build().unwrap();
    agent.run(request()).await.unwrap();
    assert_eq!(
        log.entries().join(" "),
        "+slow +fast -fast -slow +write -write +write -write +fast -fast"
    );
    let results = results(&agent).await;
    assert!(results.iter().map(|(_, text)| text).eq(order));
}

#[tokio::test(start_paused = true)]
async fn only_so_many_reads_run_together() {
    let log = Log::default();
    let agent = calling(&["a", "a", "a"]).tool(sleeper(&log, "a", Safe, 1));
    let agent = agent.limits(Limits::default().concurrent_calls(2));
    agent.build().unwrap().run(request()).await.unwrap();
    assert_eq!(log.entries().join(" "), "+a +a -a -a +a -a");
}

#[tokio::test(start_paused = true)]
async fn a_failed_call_cancels_its_neighbours_and_finished_results_are_kept() {
    let log = Log::default();
    let broken = tool("broken", Safe, |_, context| async move {
        tokio::time::sleep(Duration::from_secs(2)).await;
        Err(context.failure("the database is down"))
    });
    let agent = calling(&["slow", "broken", "fast", "write"])
        .tool(sleeper(&log, "slow", Safe, 3))
        .tool(sleeper(&log, "fast", Safe, 1))
        .tool(log.tool("write", Unsafe))
        .tool(broken);
    let agent = agent.permissions(Permissions::allow_all()).build().unwrap();
    let error = agent.run(request()).await.unwrap_err();
    assert_eq!(error.failure(), Some(Failure::Tool));
    assert!(
        std::error::Error::source(&error)
            .unwrap()
            .is::<DispatchError>()
    );
    assert_eq!(
        outcomes(&agent).await,
        [Cancelled, Failed, Completed, Cancelled]
    );
    assert_eq!(results(&agent).await[2].1, "fast");
    assert_eq!(log.entries(), ["+slow", "+fast", "-fast"]);
}

#[tokio::test(start_paused = true)]
async fn a_conversation_goes_on_after_a_cancellation_between_a_call_and_its_result() {
    // A write that ends within its grace period keeps its result.
    for (replay, seconds, outcome, failure) in [
        (Safe, 600, Cancelled, Failure::Cancelled),
        (Unsafe, 1, Completed, Failure::Cancelled),
        (Unsafe, 600, Uncertain, Failure::Uncertain),
    ] {
        let log = Log::default();
        let agent = calling(&["first", "second"])
            .tool(sleeper(&log, "first", replay, seconds))
            .tool(log.tool("second", Unsafe));
        let agent = agent.permissions(Permissions::allow_all()).build().unwrap();
        let error = cancel_once_asleep(&agent).await;
        assert_eq!(error.failure(), Some(failure));
        assert_eq!(outcomes(&agent).await, [outcome, Cancelled]);
        let again = request().in_conversation(error.conversation());
        assert_eq!(agent.run(again).await.unwrap().text(), "done");
        assert!(!log.entries().contains(&"second".to_owned()));
    }
}

#[tokio::test]
async fn calls_that_share_an_id_keep_their_own_results_and_keys() {
    let call = || Part::Call(ToolCall::new("call_0", "key", "{}"));
    let key = tool("key", Safe, |_, context| async move {
        Ok(ToolResult::text(context.idempotency_key()))
    });
    let agent = scripted([
        Reply::parts([call(), call()]),
        Reply::parts([call()]),
        Reply::text("done"),
    ]);
    let agent = agent.tool(key).build().unwrap();
    let run = agent.run(request()).await.unwrap().run();
    let expected = [0, 1, 2].map(|call| (Completed, format!("{run}-{call}")));
    assert_eq!(results(&agent).await, expected);
}

#[tokio::test]
async fn a_tool_gets_the_context_and_the_model_does_not() {
    let tenant = tool("tenant", Safe, |_, context| async move {
        assert_eq!(context.caller::<String>()?, "acme");
        Ok(ToolResult::text(context.owner().as_str()))
    });
    let model = ScriptedModel::new([Reply::call("tenant", json!({})), Reply::text("")]).recording();
    let agent = Agent::builder("test").model(Arc::new(model.clone()));
    let agent = agent.tool(tenant).build().unwrap();
    let request = RunRequest::new(ann(), "acme".to_owned(), "go");
    agent.run(request).await.unwrap();
    let sent = serde_json::to_string(&model.requests()[1].messages).unwrap();
    assert!(sent.contains("ann") && !sent.contains("acme"));
}

/// Dispatches each call in a task of its own.
struct Spawning(Arc<dyn ToolDispatcher>);

impl ToolDispatcher for Spawning {
    fn definitions(&self) -> Definitions {
        self.0.definitions()
    }

    fn dispatch<'a>(
        &'a self,
        call: &'a ToolCall,
        context: &'a ToolContext,
    ) -> BoxFuture<'a, Result<ToolResult, DispatchError>> {
        let (next, call, context) = (self.0.clone(), call.clone(), context.clone());
        let task = tokio::spawn(async move { next.dispatch(&call, &context).await });
        Box::pin(async { task.await.unwrap() })
    }
}

struct Spawn;

impl Decorator for Spawn {
    fn decorate(&self, next: Arc<dyn ToolDispatcher>) -> Arc<dyn ToolDispatcher> {
        Arc::new(Spawning(next))
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_call_may_start_in_another_task() {
    let agent = calling(&["read", "read"]).tool(Log::default().tool("read", Safe));
    let agent = agent.decorator(Arc::new(Spawn)).build().unwrap();
    for _ in 0..100 {
        agent.run(request()).await.unwrap();
        assert_eq!(outcomes(&agent).await, [Completed; 2]);
    }
}
