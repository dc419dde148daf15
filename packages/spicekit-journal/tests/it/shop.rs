//! An agent with a safe, an idempotent and an unsafe tool, whose effects outlive its process.

use std::{fs, io::Write, path::PathBuf, sync::Arc, time::Duration};

use serde_json::{Value, json};
use spicekit::agent::*;

use crate::place::eventually;

/// Each start of `look`, `reserve` and `pay`, as a line with its idempotency key.
/// After the line `stall TOOL`, that tool never returns.
#[derive(Clone)]
pub(crate) struct Shop {
    pub(crate) ledger: PathBuf,
}

/// The tools, in the order of their calls.
pub(crate) const TOOLS: [&str; 3] = ["look", "reserve", "pay"];

impl Shop {
    pub(crate) fn note(&self, what: &str, detail: &str) {
        let mut options = fs::File::options();
        let mut file = options
            .create(true)
            .append(true)
            .open(&self.ledger)
            .unwrap();
        // One write, so that a kill leaves no part of a line.
        let line = format!("{what} {detail}\n");
        file.write_all(line.as_bytes()).unwrap();
    }

    pub(crate) fn notes(&self, what: &str) -> Vec<String> {
        let ledger = fs::read_to_string(&self.ledger).unwrap_or_default();
        let details =
            (ledger.lines()).filter_map(|line| line.strip_prefix(what)?.strip_prefix(' '));
        details.map(str::to_owned).collect()
    }

    fn tool(&self, name: &'static str, replay: ReplaySafety) -> Arc<dyn Tool> {
        let (effect, capability) = match replay {
            ReplaySafety::Safe => (Effect::ReadOnly, Capability::FilesystemRead),
            _ => (Effect::Mutating, Capability::FilesystemWrite),
        };
        let schema = json!({ "type": "object" });
        let definition = ToolDefinition::new(name, "A tool.", schema, effect, replay, [capability]);
        let shop = self.clone();
        tool_fn(
            definition.unwrap(),
            move |_: Value, context: ToolContext| {
                let shop = shop.clone();
                async move {
                    // The pauses leave room for a kill on either side of the effect.
                    tokio::time::sleep(Duration::from_millis(1)).await;
                    shop.note(name, context.idempotency_key());
                    if shop.notes("stall").iter().any(|tool| tool == name) {
                        std::future::pending::<()>().await;
                    }
                    tokio::time::sleep(Duration::from_millis(1)).await;
                    Ok(ToolResult::text(format!("{name} done")))
                }
            },
        )
    }

    /// Calls `look` and `reserve` in one turn and `pay` in the next, and then answers.
    pub(crate) fn builder(&self, journal: Arc<dyn Journal>) -> AgentBuilder {
        let model = ScriptedModel::new([
            Reply::calls([("look", json!({})), ("reserve", json!({}))]),
            Reply::call("pay", json!({ "cents": 700 })),
            Reply::text("Ordered."),
            Reply::text("You are welcome."),
        ]);
        Agent::builder("shop")
            .model(Arc::new(model))
            .tool(self.tool("look", ReplaySafety::Safe))
            .tool(self.tool("reserve", ReplaySafety::Idempotent))
            .tool(self.tool("pay", ReplaySafety::Unsafe))
            .journal(journal)
    }

    pub(crate) fn agent(&self, journal: Arc<dyn Journal>) -> Agent {
        let builder = self.builder(journal).permissions(Permissions::allow_all());
        builder.build().unwrap()
    }

    /// The same, but the owner must approve `pay`.
    pub(crate) fn asking_agent(&self, journal: Arc<dyn Journal>) -> Agent {
        let permissions = Permissions::new().allow(Calls::to("reserve"));
        let builder = self.builder(journal).permissions(permissions);
        builder.build().unwrap()
    }
}

pub(crate) fn ann() -> Owner {
    "ann".into()
}

pub(crate) fn order() -> RunRequest {
    RunRequest::new(ann(), (), "Order it.")
}

pub(crate) async fn next_approval(agent: &Agent) -> ApprovalId {
    let decider = Decider::new(ann());
    eventually(async || Some(agent.approvals(&decider).await.unwrap().first()?.id)).await
}

pub(crate) async fn approve(agent: &Agent) {
    let (decider, approval) = (Decider::new(ann()), next_approval(agent).await);
    let decided = agent.decide(&decider, &approval, Decision::Approve);
    decided.await.unwrap();
}

/// Follows a run to its end, and checks that its events are numbered without a gap.
pub(crate) async fn events(agent: &Agent, run: RunId) -> Vec<RunEvent> {
    let mut updates = agent.events(&ann(), &run, 0).await.unwrap();
    let mut events = Vec::new();
    while let Some(update) = updates.next().await {
        if let Update::Event(event) = update {
            assert_eq!(event.number, events.len() as u64 + 1);
            events.push(event);
        }
    }
    assert_eq!(events.last().unwrap().kind.name(), "run_ended");
    events
}
