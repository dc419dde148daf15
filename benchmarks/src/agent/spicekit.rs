//! The script on Spicekit, with the default limits and permission guard.

use std::sync::Arc;

use anyhow::{Result, ensure};
use spicekit_agent::{
    Agent, Effect, EventKind, MemoryJournal, Message, Part, ReplaySafety, Reply, RunRequest,
    ScriptedModel, ToolCall, ToolDefinition, ToolResult, Update, plain_schema, tool_fn,
};

use super::script::{self, Delivery, Received, Terms, Work};

#[derive(Clone)]
pub(super) struct SpicekitSide {
    agent: Agent,
    work: Work,
}

impl SpicekitSide {
    pub(super) fn new(work: Work) -> Result<Self> {
        Self::pausing_in_tool(work, MemoryJournal::default(), || async {})
    }

    /// The tool awaits `pause` before it answers.
    pub(super) fn pausing_in_tool<Pause: Future<Output = ()> + Send + 'static>(
        work: Work,
        journal: MemoryJournal,
        pause: impl Fn() -> Pause + Send + Sync + 'static,
    ) -> Result<Self> {
        let mut builder = Agent::builder("sums")
            .model(Arc::new(model(work)))
            .journal(Arc::new(journal))
            .instructions(script::INSTRUCTIONS);
        if work == Work::Tool {
            let definition = ToolDefinition::new(
                script::TOOL,
                script::TOOL_DESCRIPTION,
                plain_schema::<Terms>(),
                Effect::ReadOnly,
                ReplaySafety::Safe,
                [],
            )?;
            builder = builder.tool(tool_fn(definition, move |terms: Terms, _| {
                let pause = pause();
                async move {
                    pause.await;
                    Ok(ToolResult::text(terms.sum()))
                }
            }));
        }
        let agent = builder.build()?;
        Ok(Self { agent, work })
    }

    pub(super) async fn run(&self, delivery: Delivery) -> Result<()> {
        let request = RunRequest::new("customer", (), script::PROMPT);
        match delivery {
            Delivery::Awaited => script::check_answer(self.agent.run(request).await?.text()),
            Delivery::Streamed => self.stream(request).await,
        }
    }

    async fn stream(&self, request: RunRequest) -> Result<()> {
        let run = self.agent.start(request).await?;
        let mut updates = run.events();
        let (mut received, mut events, mut has_ended) = (Received::default(), 0, false);
        while let Some(update) = updates.next().await {
            match update {
                Update::Text(text) => received.text.push_str(&text),
                Update::Event(event) => {
                    events += 1;
                    ensure!(event.number == events, "event {events} is missing");
                    has_ended = matches!(event.kind, EventKind::RunEnded { .. });
                    received.tool_results +=
                        usize::from(matches!(event.kind, EventKind::ToolEnded { .. }));
                }
                _ => {}
            }
        }
        ensure!(has_ended, "the events stopped before the run's end");
        received.check(self.work)?;
        script::check_answer(run.wait().await?.text())
    }
}

fn model(work: Work) -> ScriptedModel {
    let arguments = script::arguments().to_string();
    let call = ToolCall::new(script::CALL_ID, script::TOOL, arguments);
    let (call, answer) = (
        Reply::parts([Part::Call(call)]),
        Reply::text(script::ANSWER),
    );
    ScriptedModel::from_fn(move |request| match (work, request.messages.last()) {
        (Work::Text, _) => answer.clone(),
        (Work::Tool, Some(Message::Tool { result, .. })) => match result.content() {
            script::SUM => answer.clone(),
            _ => Reply::text(script::WRONG_SUM),
        },
        (Work::Tool, _) => call.clone(),
    })
}
