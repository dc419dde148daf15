//! The agent: a model, instructions and five tools.

use std::{collections::BTreeMap, sync::Arc};

use spicekit::{
    agent::{Agent, AgentError, Model, Tool},
    prelude::*,
    stack::Stack,
};
use spicekit_anthropic::AnthropicModel;
use spicekit_openai::OpenAiModel;

use crate::settings::{Api, AssistantSettings};

const INSTRUCTIONS: &str = "You help with the files in one folder, the workspace. \
    Look at them with your tools before you answer.";

spicekit::stack! {
    /// Both model APIs, aimed at a local llama.cpp, and the settings for bearer tokens.
    pub Ai {
        install spicekit_anthropic {
            defaults(base_url = "http://127.0.0.1:8081", model = "local");
        }
        install spicekit_openai {
            defaults(base_url = "http://127.0.0.1:8081/v1", model = "local");
        }
        // Not the whole package, which would want an issuer even for `ask`. See `http::sign_in`.
        install spicekit_oidc::OidcSettings;
    }
}

/// The model that `assistant.provider` chooses. The other is never built.
#[bean(primary)]
pub async fn model(
    settings: &AssistantSettings,
    openai: Lazy<OpenAiModel>,
    anthropic: Lazy<AnthropicModel>,
) -> anyhow::Result<Arc<dyn Model>> {
    Ok(match settings.provider {
        Api::OpenAi => openai.get().await?,
        Api::Anthropic => anthropic.get().await?,
    })
}

/// With the default permissions, reading is allowed, and a change asks the run's owner.
#[bean(clone)]
pub fn agent(
    stack: Stack<Ai>,
    model: Arc<dyn Model>,
    tools: BTreeMap<String, Arc<dyn Tool>>,
) -> Result<Agent, AgentError> {
    Agent::builder("assistant")
        .stack(&stack)
        .model(model)
        .instructions(INSTRUCTIONS)
        .tools(tools)
        .bind([
            "list_dir",
            "read_file",
            "run_command",
            "search",
            "write_file",
        ])
        .build()
}
