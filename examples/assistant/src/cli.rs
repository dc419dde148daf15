//! The commands: `ask`, `chat` and `serve`.

use std::{
    io::{self, Write},
    process::ExitCode,
    sync::Arc,
};

use clap::{Args, Parser};
use spicekit::{
    Host,
    agent::Agent,
    log::{Level, Log, Record},
    prelude::*,
};

use crate::{http::sign_in::SignIn, settings::AssistantSettings, terminal::Session};

/// An agent for one folder.
#[derive(Parser)]
#[command(
    bin_name = "assistant",
    no_binary_name = true,
    after_help = "Options for settings go before the command. `assistant --help` lists them."
)]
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
    /// Offer runs and approvals over HTTP.
    Serve,
}

#[derive(Args)]
struct Consent {
    /// Write files and run commands without asking.
    #[arg(long, short)]
    yes: bool,
}

/// Runs the command that the arguments name.
#[component]
pub struct Commands {
    agent: Agent,
    settings: Arc<AssistantSettings>,
    sign_in: Arc<SignIn>,
}

impl Commands {
    /// The listener opens only for `serve`.
    #[runner]
    pub async fn run(&self, host: Host) -> anyhow::Result<ExitCode> {
        let task = match Task::try_parse_from(host.arguments()) {
            Ok(task) => task,
            Err(usage) => {
                usage.print()?;
                return Ok(ExitCode::from(if usage.use_stderr() { 2 } else { 0 }));
            }
        };
        let session = |Consent { yes }| {
            Session::new(
                self.agent.clone(),
                self.settings.provider,
                yes,
                host.cancellation(),
            )
        };
        Ok(match task {
            Task::Ask { prompt, consent } => session(consent).ask(&prompt.join(" ")).await,
            Task::Chat(consent) => session(consent).chat().await?,
            Task::Serve => {
                self.sign_in.open(host.cancellation()).await?;
                host.serve().await;
                ExitCode::SUCCESS
            }
        })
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
