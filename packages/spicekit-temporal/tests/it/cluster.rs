//! An agent on a task queue of its own, with workers in this process or in others.

use std::{env, sync::Arc, time::Duration};

use futures::StreamExt;
use serde_json::json;
use spicekit::agent::*;
use spicekit_temporal::{Temporal, TemporalAgent, TemporalRun, TemporalSettings};
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

pub(crate) fn settings(address: &str) -> TemporalSettings {
    let mut settings = TemporalSettings::default();
    settings.address = address.to_owned();
    settings.task_queue_prefix = format!("test-{}", RunId::random());
    settings.model_timeout = Duration::from_secs(300);
    settings.tool_timeout = Duration::from_secs(300);
    settings.heartbeat_timeout = Duration::from_secs(8);
    settings.attempts = 3;
    settings
}

pub(crate) fn server() -> TemporalSettings {
    settings(&env::var("SPICEKIT_TEST_TEMPORAL_URL").expect("SPICEKIT_TEST_TEMPORAL_URL"))
}

pub(crate) fn definition(replay: ReplaySafety, description: &str) -> ToolDefinition {
    let effect = match replay {
        ReplaySafety::Safe => Effect::ReadOnly,
        _ => Effect::Mutating,
    };
    let schema = json!({"type": "object"});
    ToolDefinition::new("act", description, schema, effect, replay, []).unwrap()
}

/// The tool `act`.
pub(crate) fn tool<R>(
    replay: ReplaySafety,
    act: impl Fn(ToolContext) -> R + Send + Sync + 'static,
) -> Arc<dyn Tool>
where
    R: Future<Output = Result<ToolResult, ExecutionError>> + Send + 'static,
{
    let definition = definition(replay, "Acts.");
    tool_fn(definition, move |_: serde_json::Value, context| {
        act(context)
    })
}

/// An agent that calls `act` once, and answers with the result.
pub(crate) fn caller_of(tool: Arc<dyn Tool>) -> AgentBuilder<String> {
    let model = ScriptedModel::from_fn(|request| match request.messages.last() {
        Some(Message::Tool { result, .. }) => Reply::text(result.content()),
        _ => Reply::call("act", json!({})),
    });
    let builder = Agent::builder("clerk").model(Arc::new(model));
    builder.tool(tool).permissions(Permissions::allow_all())
}

pub(crate) fn ann() -> Owner {
    "ann".into()
}

pub(crate) fn request(prompt: &str) -> RunRequest<String> {
    RunRequest::new(ann(), "tenant-7".to_owned(), prompt)
}

pub(crate) fn on_temporal(
    settings: &TemporalSettings,
    agent: AgentBuilder<String>,
) -> TemporalAgent<String> {
    let temporal = Temporal::new(settings).unwrap();
    temporal.agent(agent.build().unwrap()).unwrap()
}

/// A worker in this process.
pub(crate) struct Worker(CancellationToken, JoinHandle<()>);

impl Worker {
    pub(crate) fn of(agent: &TemporalAgent<String>) -> Self {
        let (agent, token) = (agent.clone(), CancellationToken::new());
        let serving = token.clone();
        Self(
            token,
            tokio::spawn(async move { agent.serve(serving).await.unwrap() }),
        )
    }

    pub(crate) async fn stop(self) {
        self.0.cancel();
        soon(self.1).await.unwrap();
    }
}

pub(crate) async fn soon<T>(future: impl Future<Output = T>) -> T {
    let outcome = tokio::time::timeout(Duration::from_secs(120), future).await;
    outcome.expect("it did not happen in two minutes")
}

pub(crate) async fn eventually<T>(look: impl AsyncFn() -> Option<T>) -> T {
    soon(async {
        loop {
            match look().await {
                Some(found) => return found,
                None => tokio::time::sleep(Duration::from_millis(100)).await,
            }
        }
    })
    .await
}

pub(crate) async fn events(run: &TemporalRun) -> Vec<RunEvent> {
    soon(run.events().map(Result::unwrap).collect()).await
}
