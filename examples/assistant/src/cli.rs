//! The commands and their options.

use std::{
    ffi::OsString,
    io::{self, Write},
    path::{Path, PathBuf},
    process::ExitCode,
    sync::Arc,
};

use clap::{ArgGroup, Args, Parser};
use spicekit::{
    Host,
    agent::{Agent, Decision, Outcome},
    log::{Level, Log, Record},
    prelude::*,
};

use crate::{
    settings::AssistantSettings,
    terminal::{Session, Stop, archive::Archive},
};

/// An agent for one folder.
#[derive(Parser)]
#[command(
    bin_name = "assistant",
    no_binary_name = true,
    after_help = "Options for settings go before the command. `assistant --help` lists them."
)]
struct CommandLine {
    /// Add the tools of the MCP servers in this JSON file.
    #[arg(long, global = true, value_name = "FILE")]
    mcp: Option<PathBuf>,
    #[command(subcommand)]
    task: Task,
}

#[derive(clap::Subcommand)]
enum Task {
    /// Answer one prompt.
    Ask {
        /// What to ask.
        #[arg(required = true)]
        prompt: Vec<String>,
        #[command(flatten)]
        consent: Consent,
    },
    /// Keep a conversation, with one prompt a line.
    Chat(Consent),
    /// List this folder's runs, newest first.
    Runs {
        /// How many to list.
        #[arg(long, short = 'n', default_value_t = 20)]
        limit: usize,
    },
    /// Show a run's conversation, and what it waits for.
    Show {
        /// The start of its id. Without it, the latest run.
        run: Option<String>,
    },
    /// Go on with a run that was interrupted.
    Resume {
        /// The start of its id. Without it, the latest run.
        run: Option<String>,
        #[command(flatten)]
        consent: Consent,
    },
    /// Allow or deny a call that waits, and go on with its run.
    Approve {
        /// Its id, or the start of its run's. Without it, list the calls.
        id: Option<String>,
        /// Deny it, with a reason for the model.
        #[arg(long, requires = "id", value_name = "REASON", num_args = 0..=1, default_missing_value = "the user said no")]
        deny: Option<String>,
        #[command(flatten)]
        consent: Consent,
    },
    /// Say whether an interrupted call took effect, and go on with its run.
    #[command(group(ArgGroup::new("outcome").requires("id")))]
    Resolve {
        /// Its id, or the start of its run's. Without it, list the calls.
        #[arg(requires = "outcome")]
        id: Option<String>,
        /// It did. The model is given this result.
        #[arg(long, group = "outcome", value_name = "RESULT", num_args = 0..=1, default_missing_value = "the user says that it took effect")]
        happened: Option<String>,
        /// It did not. The model may ask again.
        #[arg(long, group = "outcome")]
        did_not_happen: bool,
        #[command(flatten)]
        consent: Consent,
    },
    /// Offer runs and approvals over HTTP.
    Serve,
}

#[derive(Args)]
struct Consent {
    /// Allow every change without asking.
    #[arg(long, short)]
    yes: bool,
}

/// The file that `--mcp` names. Servers start before the command runs, so `main` reads it early.
#[derive(Debug, Default)]
pub struct McpFile(Option<PathBuf>);

/// No file, unless `main` overrides it.
#[bean]
pub fn mcp_file() -> McpFile {
    McpFile::default()
}

impl McpFile {
    /// Looks past the program's name and the options for settings, to where the command begins.
    pub fn from_arguments(arguments: impl Iterator<Item = OsString>) -> Self {
        let arguments = Vec::from_iter(arguments);
        let parse = |start: usize| CommandLine::try_parse_from(&arguments[start..]).ok();
        Self(
            (1..arguments.len())
                .find_map(parse)
                .and_then(|line| line.mcp),
        )
    }

    /// Its path, if there is one.
    pub fn path(&self) -> Option<&Path> {
        self.0.as_deref()
    }
}

/// Runs the command that the arguments name.
#[component]
pub struct Commands {
    agent: Agent,
    archive: Arc<Archive>,
    settings: Arc<AssistantSettings>,
}

impl Commands {
    /// The listener opens only for `serve`.
    #[runner]
    pub async fn run(&self, host: Host) -> anyhow::Result<ExitCode> {
        let task = match CommandLine::try_parse_from(host.arguments()) {
            Ok(line) => line.task,
            Err(usage) => {
                usage.print()?;
                return Ok(ExitCode::from(if usage.use_stderr() { 2 } else { 0 }));
            }
        };
        let allows_all = match &task {
            Task::Ask { consent, .. }
            | Task::Chat(consent)
            | Task::Resume { consent, .. }
            | Task::Approve { consent, .. }
            | Task::Resolve { consent, .. } => consent.yes,
            Task::Runs { .. } | Task::Show { .. } | Task::Serve => false,
        };
        let (agent, api) = (self.agent.clone(), self.settings.provider);
        let mut session = Session::new(agent, api, allows_all, host.cancellation());
        let stop = self.perform(task, &mut session, &host).await;
        Ok(session.report(stop))
    }

    async fn perform(
        &self,
        task: Task,
        session: &mut Session,
        host: &Host,
    ) -> anyhow::Result<Stop> {
        let archive = &self.archive;
        match task {
            Task::Ask { prompt, .. } => return session.ask(&prompt.join(" ")).await,
            Task::Chat(_) => return session.chat().await,
            Task::Resume { run, .. } => {
                return session.resume(archive.find(run.as_deref()).await?).await;
            }
            Task::Approve {
                id: Some(id), deny, ..
            } => {
                return session
                    .approve(&id, deny.map_or(Decision::Approve, Decision::Deny))
                    .await;
            }
            Task::Resolve {
                id: Some(id),
                happened,
                ..
            } => {
                return session
                    .resolve(
                        &id,
                        happened.map_or(Outcome::DidNotHappen, Outcome::Happened),
                    )
                    .await;
            }
            Task::Approve { id: None, .. } => archive.list_approvals(None).await?,
            Task::Resolve { id: None, .. } => archive.list_uncertain(None).await?,
            Task::Runs { limit } => archive.list(limit).await?,
            Task::Show { run } => archive.show(archive.find(run.as_deref()).await?).await?,
            Task::Serve => {
                host.serve().await;
                self.agent.shut_down().await;
            }
        }
        Ok(Stop::Done)
    }
}

/// The usual log without the steps of the lifecycle, which would surround every answer.
#[derive(Debug)]
pub struct QuietLog;

impl Log for QuietLog {
    fn write(&self, record: &Record<'_>) {
        let is_step = ["constructed", "started", "stopping", "stopped"].contains(&record.message);
        if record.level != Level::Info || !is_step {
            let _ = writeln!(io::stderr(), "{record}");
        }
    }
}
