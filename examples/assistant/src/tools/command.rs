//! The tool for programs. Nothing confines a program to the workspace: approval is the protection.

use std::{env, sync::Arc};

use schemars::JsonSchema;
use serde::Deserialize;
use spicekit::{
    agent::{ExecutionError, ToolContext, ToolResult, TypedTool},
    tool,
};
use tokio::process::Command;

use super::process_group::{Ending, ProcessGroup};
use crate::{settings::AssistantSettings, workspace::Workspace};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[expect(missing_docs, reason = "the model would be sent them")]
pub struct CommandLine {
    /// The program, then its arguments.
    pub argv: Vec<String>,
}

/// Run a program in the workspace, without a shell.
#[tool(
    effect = mutating,
    replay = unsafe,
    capabilities = ["process.execute", "filesystem.write", "network.access"]
)]
pub struct RunCommand {
    workspace: Arc<Workspace>,
    settings: Arc<AssistantSettings>,
}

impl TypedTool for RunCommand {
    type Arguments = CommandLine;

    async fn call(
        &self,
        line: CommandLine,
        context: &ToolContext,
    ) -> Result<ToolResult, ExecutionError> {
        let Some((program, arguments)) = line.argv.split_first() else {
            return Ok(ToolResult::problem("argv is empty: name a program"));
        };
        context.progress(&format!("run {:?}", line.argv)).await;
        let mut command = Command::new(program);
        command.args(arguments).current_dir(self.workspace.root());
        // A list of what may pass also keeps out the secrets that we have never heard of.
        command.env_clear();
        for name in &self.settings.command_variables {
            command.envs(env::var_os(name).map(|value| (name, value)));
        }
        let group = match ProcessGroup::spawn(command) {
            Ok(group) => group,
            Err(error) => {
                return Ok(ToolResult::problem(format!(
                    "cannot run {program}: {error}"
                )));
            }
        };

        let timeout = self.settings.command_timeout;
        let (ending, output) =
            (group.finish(timeout, context.cancellation()).await).map_err(|error| {
                context
                    .failure("lost track of the command")
                    .with_source(error)
                    .uncertain()
            })?;
        // Even a command that was cut short has a result, since it may have changed things.
        Ok(match ending {
            Ending::Exited(status) if status.success() => {
                ToolResult::text(format!("{status}\n{output}"))
            }
            Ending::Exited(status) => ToolResult::problem(format!("{status}\n{output}")),
            Ending::Cancelled => {
                ToolResult::problem(format!("killed, as the run was cancelled\n{output}"))
            }
            Ending::TimedOut => {
                let timeout = humantime::format_duration(timeout);
                ToolResult::problem(format!("killed after {timeout}\n{output}"))
            }
        })
    }
}
