//! The script on Rig, with no hooks, memory or recorder.
//!
//! The model is a handler on the agent's bus. That skips the layer in which Rig encodes and decodes
//! for a provider, as a scripted model does on Spicekit. Rig's own mock goes through that layer,
//! and also keeps every request and serializes every reply.

use std::convert::Infallible;

use anyhow::{Context, Result};
use futures_util::StreamExt;
use rig_agent::agent::MultiTurnStreamItem;
use rig_agent::completion::{CompletionRequest, CompletionResponse, Usage};
use rig_agent::tool::{Tool, ToolContext};
use rig_agent::{Agent, AgentBuilder};
use rig_core::effect::{
    EffectKind, FamilyDescriptor, HandlerDescriptor, Outcome, family, model_key,
};
use rig_core::error::{ErrorKind, ErrorReport};
use rig_core::message::{
    AssistantContent, Message, Origin, ToolCall, ToolFunction, ToolName, ToolResult, UserContent,
};
use rig_core::serve::{Dispatch, Reply, Serve};
use rig_core::streaming::{Item, StreamEvent};
use rig_core::test_utils::{MOCK_API, MockCompletionModel};
use serde_json::Value;

use super::script::{self, Delivery, Received, Terms, Work};

const MODEL: &str = "script";

pub(super) struct RigSide {
    agent: Agent,
    work: Work,
}

impl RigSide {
    pub(super) fn new(work: Work) -> Result<Self> {
        let function = ToolFunction::new(ToolName::new(script::TOOL)?, script::arguments());
        let call = ToolCall::from_wire(script::CALL_ID, function);
        // A builder needs a model to begin with. This one has no replies, and is never asked.
        let builder = AgentBuilder::new(MockCompletionModel::from_turns([]))
            .model_route_handler(MODEL, ScriptedModel { work, call })
            .preamble(script::INSTRUCTIONS)
            .default_max_turns(2);
        let agent = match work {
            Work::Text => builder.build(),
            Work::Tool => {
                let schema = schemars::schema_for!(Terms).to_value();
                builder.tool(Add { schema }).build()
            }
        };
        let agent = agent.with_model_label(MODEL);
        Ok(Self { agent, work })
    }

    pub(super) async fn run(&self, delivery: Delivery) -> Result<()> {
        let run = self.agent.prompt(script::PROMPT);
        let response = match delivery {
            Delivery::Awaited => run.await?,
            Delivery::Streamed => {
                let (mut items, mut received, mut last) = (run.stream(), Received::default(), None);
                while let Some(item) = items.next().await {
                    match item? {
                        MultiTurnStreamItem::StreamAssistantItem(Item::Event(
                            StreamEvent::Text { text, .. },
                        )) => received.text.push_str(&text),
                        MultiTurnStreamItem::ToolResult { .. } => received.tool_results += 1,
                        MultiTurnStreamItem::FinalResponse(response) => last = Some(response),
                        _ => {}
                    }
                }
                received.check(self.work)?;
                last.context("the stream stopped before the run's end")?
            }
        };
        script::check_answer(&response.output())
    }
}

struct ScriptedModel {
    work: Work,
    call: ToolCall,
}

impl ScriptedModel {
    fn reply(&self, request: &CompletionRequest) -> AssistantContent {
        match (self.work, last_tool_result(request)) {
            (Work::Text, _) => AssistantContent::text(script::ANSWER),
            (Work::Tool, None) => AssistantContent::ToolCall(self.call.clone()),
            (Work::Tool, Some(result)) => {
                match result.content.first().and_then(|it| it.as_text()) {
                    Some(script::SUM) => AssistantContent::text(script::ANSWER),
                    _ => AssistantContent::text(script::WRONG_SUM),
                }
            }
        }
    }
}

fn last_tool_result(request: &CompletionRequest) -> Option<&ToolResult> {
    match request.chat_history.last()? {
        Message::User { content } => match content.first()? {
            UserContent::ToolResult(result) => Some(result),
            _ => None,
        },
        _ => None,
    }
}

impl Serve for ScriptedModel {
    type Family = family::Completion;

    fn descriptor(&self) -> HandlerDescriptor {
        HandlerDescriptor {
            key: model_key(MODEL),
            family: FamilyDescriptor::Completion {
                model: MODEL.into(),
                capabilities: Default::default(),
            },
            layers: Vec::new(),
        }
    }

    async fn serve(&self, kind: EffectKind, _: Dispatch) -> Reply {
        let EffectKind::Completion { request, .. } = kind else {
            let error = ErrorReport::new(ErrorKind::HandlerUnavailable, "this is a model");
            return Reply::Outcome(Err(error));
        };
        let (content, origin) = (self.reply(&request), Origin::new(MOCK_API, MODEL, ""));
        let response = CompletionResponse::new(vec![content], Usage::new(), origin, Value::Null);
        Reply::Outcome(Ok(Outcome::Completion(response)))
    }
}

struct Add {
    schema: Value,
}

impl Tool for Add {
    const NAME: &'static str = script::TOOL;
    type Args = Terms;
    type Output = String;
    type Error = Infallible;

    fn description(&self) -> String {
        script::TOOL_DESCRIPTION.to_owned()
    }

    fn parameters(&self) -> Value {
        self.schema.clone()
    }

    async fn call(&self, _: &mut ToolContext, terms: Terms) -> Result<String, Infallible> {
        Ok(terms.sum())
    }
}
