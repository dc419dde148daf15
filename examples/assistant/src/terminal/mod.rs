//! Runs on a terminal, or in a pipeline: answers go to standard output, and all else to standard
//! error.

pub mod archive;
mod escaping;
mod keyboard;
mod resuming;
mod screen;

use std::{
    io::{self, IsTerminal},
    process::ExitCode,
};

use spicekit::{
    CancellationToken,
    agent::{
        Agent, ApprovalId, ConversationId, Decider, Decision, EventKind, RunError, RunErrorKind,
        RunHandle, RunRequest, UncertainId, Update,
    },
};

use self::screen::Screen;
use crate::{advice::advise, settings::Api};

/// Who owns the runs of the command line. Those of HTTP callers start with `user:`.
const OWNER: &str = "terminal";
/// What a shell gives for Ctrl-C.
const INTERRUPTED: u8 = 130;
/// The exit code of a run that is left waiting for a person.
const WAITING: u8 = 3;

/// Why a command is over, if not for an error.
pub(crate) enum Stop {
    Done,
    /// The run waits in the journal for a later command.
    Waiting,
    /// Another process has the run.
    Elsewhere,
    /// The user has already been told.
    Reported(ExitCode),
}

/// One conversation with whoever started the program.
pub(crate) struct Session {
    agent: Agent,
    api: Api,
    allows_all: bool,
    interrupted: CancellationToken,
    conversation: Option<ConversationId>,
    screen: Screen,
}

impl Session {
    pub(crate) fn new(
        agent: Agent,
        api: Api,
        allows_all: bool,
        interrupted: CancellationToken,
    ) -> Self {
        let (conversation, screen) = (None, Screen::default());
        Self {
            agent,
            api,
            allows_all,
            interrupted,
            conversation,
            screen,
        }
    }

    /// Answers each line until the input ends. A run that fails does not end the conversation.
    pub(crate) async fn chat(&mut self) -> anyhow::Result<Stop> {
        let mut code = ExitCode::SUCCESS;
        while !self.screen.is_closed() {
            if has_terminal() {
                self.screen.prompt("> ");
            }
            let Some(line) = self.interrupted.run_until_cancelled(keyboard::line()).await else {
                return Ok(Stop::Reported(ExitCode::from(INTERRUPTED)));
            };
            match line? {
                Some(prompt) if prompt.is_empty() => {}
                Some(prompt) => {
                    let stop = self.ask(&prompt).await;
                    code = self.report(stop);
                }
                None => break,
            }
        }
        Ok(Stop::Reported(code))
    }

    pub(crate) fn report(&mut self, stop: anyhow::Result<Stop>) -> ExitCode {
        let error = match stop {
            Ok(Stop::Done | Stop::Elsewhere) => return ExitCode::SUCCESS,
            Ok(Stop::Waiting) => return ExitCode::from(WAITING),
            Ok(Stop::Reported(code)) => return code,
            Err(error) => error,
        };
        self.screen.note(&format!("error: {error:#}"));
        if let Some(error) = error.downcast_ref() {
            self.explain(error);
        }
        match self.interrupted.is_cancelled() {
            true => ExitCode::from(INTERRUPTED),
            false => ExitCode::FAILURE,
        }
    }

    fn explain(&mut self, error: &RunError) {
        if error.kind() == RunErrorKind::Refused {
            self.screen
                .note("A run needs the tools that it began with: give the same --mcp.");
        }
        if let Some(words) = error
            .model_error()
            .and_then(|error| error.provider_message())
        {
            self.screen.note(&format!("The server said: {words}"));
        }
        let advice = error
            .failure()
            .and_then(|failure| advise(failure, self.api));
        for line in advice.unwrap_or_default().lines() {
            self.screen.note(line);
        }
    }

    pub(crate) async fn ask(&mut self, prompt: &str) -> anyhow::Result<Stop> {
        anyhow::ensure!(!prompt.trim().is_empty(), "the prompt is empty");
        let request = RunRequest::new(OWNER, (), prompt).in_conversation(self.conversation);
        let run = self.agent.start(request).await?;
        self.conversation = Some(run.conversation());
        self.attend(run, None).await
    }

    /// Stays with a run until it ends or cannot go on. One that is resumed has `earlier` events.
    async fn attend(&mut self, run: RunHandle, earlier: Option<u64>) -> anyhow::Result<Stop> {
        let interrupted = self.interrupted.clone();
        let followed = interrupted
            .run_until_cancelled(self.follow(&run, earlier))
            .await;
        match followed {
            Some(Ok(Stop::Waiting)) => {
                self.agent.park().await;
                return Ok(Stop::Waiting);
            }
            Some(Ok(_)) => {}
            _ => run.cancel(),
        }
        // Even a cancelled run is awaited, so that its command has ended before we do.
        let answer = run.wait().await;
        followed.transpose()?;
        self.screen.finish(answer?.text())?;
        Ok(Stop::Done)
    }

    async fn follow(&mut self, run: &RunHandle, earlier: Option<u64>) -> anyhow::Result<Stop> {
        let mut updates = run.events();
        while let Some(update) = updates.next().await {
            let Update::Event(event) = &update else {
                self.screen.show(&update)?;
                continue;
            };
            if Some(event.number) > earlier {
                self.screen.show(&update)?;
            }
            let can_go_on = match event.kind {
                EventKind::InteractionStarted { approval, .. } => {
                    self.decide(approval, earlier.is_some()).await?
                }
                EventKind::UncertaintyStarted { uncertain, .. } => {
                    self.is_resolved(uncertain).await?
                }
                _ => true,
            };
            if !can_go_on {
                return Ok(Stop::Waiting);
            }
        }
        Ok(Stop::Done)
    }

    /// Says whether the call is decided. With nobody to ask, only a resumed run is left waiting.
    async fn decide(&mut self, approval: ApprovalId, is_resumed: bool) -> anyhow::Result<bool> {
        let decider = Decider::new(OWNER);
        let pending = self.agent.approvals(&decider).await?;
        let Some(call) = pending.iter().find(|call| call.id == approval) else {
            return Ok(true);
        };
        let decision = if self.allows_all {
            Decision::Approve
        } else if has_terminal() {
            self.screen.arguments(&call.arguments);
            keyboard::discard_typed_ahead()?;
            self.screen.prompt(&format!("Allow {}? [y/N] ", call.tool));
            let typed = keyboard::line().await?.unwrap_or_default();
            match typed.to_lowercase().as_str() {
                "y" | "yes" => Decision::Approve,
                _ => Decision::Deny("the user said no".into()),
            }
        } else if is_resumed {
            self.screen
                .note(&format!("{} waits for approval:", call.tool));
            self.screen.arguments(&call.arguments);
            self.screen
                .note(&format!("assistant approve {approval} [--deny]"));
            return Ok(false);
        } else {
            self.screen
                .note("  there is no terminal to ask on; --yes allows changes");
            Decision::Deny("nobody is there to approve it".into())
        };
        match self.agent.decide(&decider, &approval, decision).await {
            Err(error) if error.kind() == RunErrorKind::Closed => {
                self.screen
                    .note("  too late: it had expired, or been decided elsewhere");
            }
            decided => decided?,
        }
        Ok(true)
    }

    /// Not even `--yes` answers this, since only a look at the world can.
    async fn is_resolved(&mut self, id: UncertainId) -> anyhow::Result<bool> {
        let calls = self.agent.uncertain(&Decider::new(OWNER)).await?;
        let Some(call) = calls.iter().find(|call| call.id == id) else {
            return Ok(true);
        };
        self.screen.note(&format!(
            "{} was interrupted, so its outcome is uncertain:",
            call.tool
        ));
        self.screen.arguments(&call.arguments);
        self.screen
            .note("It will not run again. Check what it did, and then say so with one of:");
        self.screen
            .note(&format!("assistant resolve {id} --happened"));
        self.screen
            .note(&format!("assistant resolve {id} --did-not-happen"));
        Ok(false)
    }
}

/// A person must both see the question and type the answer.
fn has_terminal() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}
