//! Finds and shows the runs that the journal holds.

use std::{
    fmt::Display,
    io::{self, Write},
    sync::Arc,
};

use anyhow::{anyhow, bail};
use spicekit::{
    agent::{Agent, Decider, Failure, Journal, Message, Part, Phase, Record, RunId},
    prelude::*,
};
use spicekit_journal::SqlJournal;

use super::{OWNER, escaping::one_line};
use crate::workspace::Workspace;

const PROMPT_WIDTH: usize = 60;

/// The runs that were started on the command line in this workspace.
#[component]
pub struct Archive {
    agent: Agent,
    journal: Arc<SqlJournal>,
    workspace: Arc<Workspace>,
}

impl Archive {
    /// The run whose id starts so, or else the latest.
    pub(crate) async fn find(&self, start: Option<&str>) -> anyhow::Result<RunId> {
        // A whole id also finds a run that is too old to be listed.
        if let Some(Ok(id)) = start.map(str::parse) {
            return Ok(id);
        }
        let runs = self.agent.runs(&OWNER.into()).await?;
        let mut ids = runs.iter().map(|run| run.id);
        match start {
            Some(start) => only("run", start, ids),
            None => ids.next().ok_or_else(|| anyhow!(self.no_runs())),
        }
    }

    pub(crate) async fn list(&self, limit: usize) -> anyhow::Result<()> {
        let runs = self.agent.runs(&OWNER.into()).await?;
        if runs.is_empty() {
            writeln!(io::stderr(), "{}", one_line(&self.no_runs()))?;
        }
        let unheld = self.journal.unclaimed(self.agent.name()).await?;
        for run in runs.iter().take(limit) {
            // One damaged run must not hide the others.
            let prompt = match self.journal.read(run.id, 0).await.as_deref() {
                Ok([Record::RunStarted(header), ..]) => {
                    header.prompt.chars().take(PROMPT_WIDTH).collect()
                }
                _ => "[unreadable]".to_owned(),
            };
            let time = humantime::format_rfc3339_seconds(run.started_at);
            let state = state(run.phase, unheld.contains(&run.id));
            print(format!("{}  {time}  {state:<11}  {prompt}", run.id))?;
        }
        Ok(())
    }

    /// Where a run stands, its conversation, and what it waits for.
    pub(crate) async fn show(&self, run: RunId) -> anyhow::Result<()> {
        let owner = OWNER.into();
        let status = self.agent.status(&owner, &run).await?;
        let unheld = self.journal.unclaimed(self.agent.name()).await?;
        print(format!(
            "run {run}: {}",
            state(status.phase, unheld.contains(&run))
        ))?;
        if let Phase::Failed(failure) = status.phase {
            print(failure.to_string())?;
        }
        for message in self.agent.history(&owner, &status.conversation).await? {
            print_message(&message)?;
        }
        self.list_approvals(Some(run)).await?;
        self.list_uncertain(Some(run)).await
    }

    pub(crate) async fn list_approvals(&self, run: Option<RunId>) -> anyhow::Result<()> {
        for call in self.agent.approvals(&Decider::new(OWNER)).await? {
            if run.is_none_or(|run| run == call.run) {
                print(format!(
                    "to approve: {} {} {}",
                    call.id, call.tool, call.arguments
                ))?;
            }
        }
        Ok(())
    }

    pub(crate) async fn list_uncertain(&self, run: Option<RunId>) -> anyhow::Result<()> {
        for call in self.agent.uncertain(&Decider::new(OWNER)).await? {
            if run.is_none_or(|run| run == call.run) {
                print(format!(
                    "to resolve: {} {} {}",
                    call.id, call.tool, call.arguments
                ))?;
            }
        }
        Ok(())
    }

    fn no_runs(&self) -> String {
        format!("there are no runs in {}", self.workspace.root().display())
    }
}

/// The one id that starts so. A call's id starts with its run's.
pub(super) fn only<Id: Display>(
    what: &str,
    start: &str,
    ids: impl Iterator<Item = Id>,
) -> anyhow::Result<Id> {
    // The call `RUN.1` is not short for `RUN.12`, and an unset shell variable is short for nothing.
    let fits = |id: String| match start.is_empty() || start.contains('.') {
        true => id == start,
        false => id.starts_with(start),
    };
    let mut found = ids.filter(|id| fits(id.to_string()));
    match (found.next(), found.next()) {
        (Some(id), None) => Ok(id),
        (Some(one), Some(other)) => bail!("`{start}` could be {one} or {other}"),
        (None, _) => bail!("no {what} has the id `{start}`"),
    }
}

fn state(phase: Phase, is_unheld: bool) -> &'static str {
    match phase {
        Phase::Completed => "completed",
        Phase::Failed(Failure::Cancelled) => "cancelled",
        Phase::Failed(_) => "failed",
        Phase::Waiting => "waiting",
        _ if is_unheld => "interrupted",
        _ => "running",
    }
}

fn print_message(message: &Message) -> io::Result<()> {
    match message {
        Message::User(prompt) => print_quoted("you", prompt),
        Message::Assistant(parts) => parts.iter().try_for_each(|part| match part {
            Part::Text(text) => print_quoted("assistant", text),
            Part::Call(call) => print(format!("call: {} {}", call.name, call.arguments)),
            _ => Ok(()),
        }),
        Message::Tool { result, .. } if result.is_problem() => {
            print_quoted("problem", result.content())
        }
        Message::Tool { result, .. } => print_quoted("result", result.content()),
        _ => Ok(()),
    }
}

/// The margin keeps a text from passing for one of our own lines.
fn print_quoted(speaker: &str, text: &str) -> io::Result<()> {
    print(format!("{speaker}:"))?;
    text.lines()
        .try_for_each(|line| print(format!("  | {line}")))
}

fn print(line: String) -> io::Result<()> {
    match writeln!(io::stdout(), "{}", one_line(&line)) {
        // A reader such as `head` has had enough.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written,
    }
}
