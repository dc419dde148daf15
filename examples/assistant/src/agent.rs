//! The agent: a model, instructions, five tools, and those of any MCP servers.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use spicekit::{
    agent::{Agent, AgentError, Ask, Calls, Effect, KeepLast, Model, Permissions, Tool},
    prelude::*,
    stack::Stack,
};
use spicekit_anthropic::AnthropicModel;
use spicekit_mcp::{ConfigError, McpServers, McpTools};
use spicekit_openai::OpenAiModel;

use crate::{
    cli::McpFile,
    settings::{Api, AssistantSettings},
};

const INSTRUCTIONS: &str = "You help with the files in one folder, the workspace. \
    Look at them with your tools before you answer.";

spicekit::stack! {
    /// Both model APIs, aimed at a local llama.cpp, the journal, MCP, and bearer tokens for `serve`.
    pub Ai {
        install spicekit_anthropic {
            defaults(base_url = "http://127.0.0.1:8081", model = "local");
        }
        install spicekit_journal;
        install spicekit_mcp;
        install spicekit_openai {
            defaults(base_url = "http://127.0.0.1:8081/v1", model = "local");
        }
        install spicekit_oidc {
            defaults(only_when_serving);
        }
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

/// The servers that `--mcp` names, in place of the package's setting.
#[bean]
pub fn servers(file: &McpFile) -> Result<McpServers, ConfigError> {
    file.path()
        .map_or_else(|| Ok(McpServers::default()), McpServers::from_file)
}

/// Reading is allowed, and a change asks the run's owner.
#[bean(clone)]
pub fn agent(
    stack: Stack<Ai>,
    model: Arc<dyn Model>,
    tools: BTreeMap<String, Arc<dyn Tool>>,
    mcp_tools: Arc<McpTools>,
) -> Result<Agent, AgentError> {
    let ask = Ask::new("it may change something").expiring_after(Duration::from_hours(24));
    Agent::builder("assistant")
        .stack(&stack)
        .model(model)
        .instructions(INSTRUCTIONS)
        .tools(tools)
        .tool_source(mcp_tools)
        .bind_all()
        .permissions(Permissions::new().ask(Calls::any().effect(Effect::Mutating), ask))
        .trim(KeepLast(80))
        .build()
}
