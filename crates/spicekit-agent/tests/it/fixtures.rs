//! Tools to run, and the rules that hold for every run.

use std::{
    collections::BTreeSet,
    sync::{Arc, Mutex},
};

use serde::Deserialize;
use serde_json::{Value, json};
use spicekit_agent::*;

pub(crate) type Returned = Result<ToolResult, ExecutionError>;

/// What happened, in order.
#[derive(Clone, Default)]
pub(crate) struct Log(Arc<Mutex<Vec<String>>>);

impl Log {
    pub(crate) fn push(&self, entry: impl Into<String>) {
        self.0.lock().unwrap().push(entry.into());
    }

    pub(crate) fn entries(&self) -> Vec<String> {
        self.0.lock().unwrap().clone()
    }

    /// A tool that logs its name, and returns its arguments.
    pub(crate) fn tool(&self, name: &'static str, replay: ReplaySafety) -> Arc<dyn Tool> {
        let log = self.clone();
        tool(name, replay, move |arguments, _| {
            log.push(name);
            async move { Ok(ToolResult::json(&arguments)) }
        })
    }
}

/// A tool that is read-only if it is safe to replay.
pub(crate) fn tool<R: Future<Output = Returned> + Send + 'static>(
    name: &str,
    replay: ReplaySafety,
    function: impl Fn(Value, ToolContext) -> R + Send + Sync + 'static,
) -> Arc<dyn Tool> {
    let (effect, capability) = match replay {
        ReplaySafety::Safe => (Effect::ReadOnly, Capability::FilesystemRead),
        _ => (Effect::Mutating, Capability::NetworkAccess),
    };
    let schema = json!({ "type": "object" });
    let definition = ToolDefinition::new(name, "A tool.", schema, effect, replay, [capability]);
    tool_fn(definition.unwrap(), function)
}

pub(crate) fn scripted(replies: impl IntoIterator<Item = Reply>) -> AgentBuilder {
    Agent::builder("test").model(Arc::new(ScriptedModel::new(replies)))
}

/// An agent that calls these tools in one turn, and then answers.
pub(crate) fn calling(tools: &[&str]) -> AgentBuilder {
    let calls = tools.iter().map(|name| (*name, json!({})));
    scripted([Reply::calls(calls), Reply::text("done")])
}

pub(crate) fn ann() -> Owner {
    "ann".into()
}

pub(crate) fn request() -> RunRequest {
    RunRequest::new(ann(), (), "go")
}

pub(crate) async fn until<T>(updates: &mut Updates, pick: impl Fn(Update) -> Option<T>) -> T {
    loop {
        if let Some(found) = pick(updates.next().await.expect("the run ended too soon")) {
            return found;
        }
    }
}

pub(crate) fn kind_of(update: Update) -> Option<EventKind> {
    match update {
        Update::Event(event) => Some(event.kind),
        _ => None,
    }
}

pub(crate) async fn next_approval(updates: &mut Updates) -> ApprovalId {
    until(updates, |update| match kind_of(update)? {
        EventKind::InteractionStarted { approval, .. } => Some(approval),
        _ => None,
    })
    .await
}

pub(crate) async fn next_uncertain(updates: &mut Updates) -> UncertainId {
    until(updates, |update| match kind_of(update)? {
        EventKind::UncertaintyStarted { uncertain, .. } => Some(uncertain),
        _ => None,
    })
    .await
}

pub(crate) async fn all_events(mut updates: Updates) -> Vec<RunEvent> {
    let mut events = Vec::new();
    while let Some(update) = updates.next().await {
        if let Update::Event(event) = update {
            events.push(event);
        }
    }
    events
}

/// The numbers have no gap, and each start has one end.
pub(crate) fn assert_balanced(events: &[RunEvent]) {
    let (mut open, mut seen) = (BTreeSet::new(), BTreeSet::new());
    for (number, event) in (1..).zip(events) {
        assert_eq!(event.number, number);
        let json = serde_json::to_value(event).unwrap();
        assert_eq!(json["type"], event.kind.name());
        assert_eq!(RunEvent::deserialize(&json).unwrap(), *event);
        let (what, edge) = event.kind.name().split_once('_').unwrap();
        let id = ["approval", "call", "turn"].map(|key| json.get(key));
        let key = format!("{what} {:?}", id.into_iter().flatten().next());
        match edge {
            "started" => assert!(seen.insert(key.clone()) && open.insert(key)),
            _ => assert!(open.remove(&key), "{key} ended without a start"),
        }
    }
    assert_eq!(events.last().unwrap().kind.name(), "run_ended");
    assert!(open.is_empty(), "{open:?} never ended");
}

/// It begins with a prompt, and each call is followed by its result.
pub(crate) fn assert_valid(history: &[Message]) {
    assert!(matches!(history[0], Message::User(_)));
    let mut open = Vec::new();
    for message in history {
        if let Message::Tool { call, .. } = message {
            assert_eq!(open.pop(), Some(call));
            continue;
        }
        assert!(open.is_empty());
        if let Message::Assistant(parts) = message {
            assert!(!parts.is_empty());
            open.extend(parts.iter().rev().filter_map(|it| Some(&it.as_call()?.id)));
        }
    }
    assert!(open.is_empty());
}

/// Checks the events and history of Ann's latest run, and gives each call's outcome and result.
pub(crate) async fn results(agent: &Agent) -> Vec<(CallOutcome, String)> {
    let run = agent.runs(&ann()).await.unwrap().remove(0);
    let events = all_events(agent.events(&ann(), &run.id, 0).await.unwrap()).await;
    let history = agent.history(&ann(), &run.conversation).await.unwrap();
    assert_balanced(&events);
    assert_valid(&history);
    let mut outcomes: Vec<_> = (events.iter())
        .filter_map(|event| match event.kind {
            EventKind::ToolEnded { call, outcome, .. } => Some((call, outcome)),
            _ => None,
        })
        .collect();
    outcomes.sort_by_key(|(call, _)| *call);
    let texts = history.iter().filter_map(|message| match message {
        Message::Tool { result, .. } => Some(result.content().to_owned()),
        _ => None,
    });
    let outcomes = outcomes.into_iter().map(|(_, outcome)| outcome);
    outcomes.zip(texts).collect()
}

pub(crate) async fn outcomes(agent: &Agent) -> Vec<CallOutcome> {
    let results = results(agent).await.into_iter();
    results.map(|(outcome, _)| outcome).collect()
}
