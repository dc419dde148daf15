//! Runs on a terminal, or in a pipeline: answers go to standard output, and all else to standard
//! error.

mod escaping;
mod keyboard;
mod screen;

use std::{
    io::{self, IsTerminal},
    process::ExitCode,
};

use spicekit::{
    CancellationToken,
    agent::{
        Agent, ApprovalId, ConversationId, Decider, Decision, EventKind, RunError, RunHandle,
        RunRequest, Update,
    },
};

use self::screen::Screen;
use crate::{advice::advise, settings::Api};

/// Who owns the runs of the command line. Those of HTTP callers start with `user:`.
const OWNER: &str = "terminal";
/// What a shell gives for Ctrl-C.
const INTERRUPTED: u8 = 130;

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
    pub(crate) async fn chat(&mut self) -> io::Result<ExitCode> {
        let mut code = ExitCode::SUCCESS;
        while !self.screen.is_closed() {
            if has_terminal() {
                self.screen.prompt("> ");
            }
            let Some(line) = self.interrupted.run_until_cancelled(keyboard::line()).await else {
                return Ok(ExitCode::from(INTERRUPTED));
            };
            match line? {
                Some(prompt) if prompt.is_empty() => {}
                Some(prompt) => code = self.ask(&prompt).await,
                None => break,
            }
        }
        Ok(code)
    }

    pub(crate) async fn ask(&mut self, prompt: &str) -> ExitCode {
        let Err(error) = self.run(prompt).await else {
            return ExitCode::SUCCESS;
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

    async fn run(&mut self, prompt: &str) -> anyhow::Result<()> {
        anyhow::ensure!(!prompt.trim().is_empty(), "the prompt is empty");
        let request = RunRequest::new(OWNER, (), prompt).in_conversation(self.conversation);
        let run = self.agent.start(request).await?;
        self.conversation = Some(run.conversation());
        let interrupted = self.interrupted.clone();
        let followed = interrupted.run_until_cancelled(self.follow(&run)).await;
        if !matches!(followed, Some(Ok(()))) {
            run.cancel();
        }
        // Even a cancelled run is awaited, so that its command has ended before we do.
        let answer = run.wait().await;
        followed.transpose()?;
        Ok(self.screen.finish(answer?.text())?)
    }

    async fn follow(&mut self, run: &RunHandle) -> anyhow::Result<()> {
        let mut updates = run.events();
        while let Some(update) = updates.next().await {
            self.screen.show(&update)?;
            if let Update::Event(event) = update
                && let EventKind::InteractionStarted { approval, .. } = event.kind
            {
                self.decide(approval).await?;
            }
        }
        Ok(())
    }

    async fn decide(&mut self, approval: ApprovalId) -> anyhow::Result<()> {
        let decider = Decider::new(OWNER);
        let pending = self.agent.approvals(&decider).await?;
        let Some(call) = pending.iter().find(|call| call.id == approval) else {
            return Ok(());
        };
        let decision = if self.allows_all {
            Decision::Approve
        } else if has_terminal() {
            self.screen.arguments(&call.arguments);
            keyboard::discard_typed_ahead()?;
            self.screen.prompt(&format!("Allow {}? [y/N] ", call.tool));
            match keyboard::line()
                .await?
                .unwrap_or_default()
                .to_lowercase()
                .as_str()
            {
                "y" | "yes" => Decision::Approve,
                _ => Decision::Deny("the user said no".into()),
            }
        } else {
            self.screen
                .note("  there is no terminal to ask on; --yes allows changes");
            Decision::Deny("nobody is there to approve it".into())
        };
        self.agent.decide(&decider, &approval, decision).await?;
        Ok(())
    }
}

/// A person must both see the question and type the answer.
fn has_terminal() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}
