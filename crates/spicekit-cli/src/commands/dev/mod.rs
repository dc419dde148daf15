//! `spice dev`.
//!
//! This thread only decides. It hears of changed files from [`watching`], has a *round* of analysis,
//! generation and compilation done on the thread of [`rounds`], and gives the result to [`server`].
//! One round runs at a time. An edit cancels it, and the next begins once the files have been quiet
//! for a moment. The application is touched only by a round that succeeded and is still the newest.

mod echoes;
mod freshness;
mod inputs;
mod rounds;
mod server;
mod settings;
mod stopping;
mod watching;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant, SystemTime};

use anyhow::Context;
use spicekit_compiler::Cancellation;

use self::echoes::Echoes;
use self::freshness::Freshness;
use self::inputs::{Difference, Sources};
use self::rounds::{Built, Rounds};
use self::server::Server;
use self::settings::Invocation;
use self::stopping::StopRequests;
use self::watching::Watcher;
use crate::arguments::SelectionArguments;
use crate::failure::Outcome;
use crate::shell::Shell;

/// How soon a signal, or the end of the application, is noticed.
const POLLING_INTERVAL: Duration = Duration::from_millis(20);

/// Run an application, and rebuild and restart it whenever its source changes
#[derive(Debug, clap::Args)]
pub(crate) struct Arguments {
    /// Arguments for the application
    #[arg(last = true)]
    arguments: Vec<OsString>,
    #[command(flatten)]
    selection: SelectionArguments,
}

/// What the other threads tell this one.
enum Event {
    File(notify::Result<notify::Event>),
    /// A round has learnt where its inputs are, and waits until the sender is dropped.
    Found(Box<Sources>, Sender<()>),
    Ended(Outcome<Box<Built>>),
}

pub(super) fn execute(arguments: Arguments, shell: &mut Shell) -> Outcome {
    let selection = arguments.selection.to_selection()?;
    let invocation = Invocation::new(arguments.arguments, &selection.directory);
    let stop_requests = StopRequests::listen().context("could not watch for signals")?;
    let (sender, events) = mpsc::channel();
    let network = arguments.selection.network;
    let mut session = Session {
        watcher: Watcher::new(sender.clone(), invocation.directory.clone())?,
        rounds: Rounds::start(shell.duplicate(), selection, network, sender)?,
        server: Server::new(invocation),
        stop_requests,
        echoes: Echoes::default(),
        freshness: Freshness::default(),
        round: None,
        is_outdated: true,
        has_failed: false,
        missed: Vec::new(),
    };
    let outcome = session.run(shell, &events);
    session.cancel_round();
    // This frees a round that waits for the watcher.
    drop(events);
    session.server.stop(shell, &mut session.stop_requests);
    session.rounds.finish(&mut session.stop_requests);
    outcome
}

struct Session {
    watcher: Watcher,
    rounds: Rounds,
    server: Server,
    stop_requests: StopRequests,
    echoes: Echoes,
    freshness: Freshness,
    /// The round that has not ended yet.
    round: Option<Cancellation>,
    /// Whether a file has changed since the last round began.
    is_outdated: bool,
    /// Whether the latest source is not what runs.
    has_failed: bool,
    /// The files whose change Cargo has missed, with the times that made it miss them.
    missed: Vec<(PathBuf, Option<SystemTime>)>,
}

impl Session {
    fn run(&mut self, shell: &mut Shell, events: &Receiver<Event>) -> Outcome {
        while self.stop_requests.count() == 0 {
            if self.is_outdated && self.round.is_none() && self.watcher.is_quiet() {
                self.is_outdated = false;
                self.round = Some(self.rounds.begin());
            }
            match events.recv_timeout(POLLING_INTERVAL) {
                Ok(Event::File(event)) => self.watcher.notice(shell, event),
                Ok(Event::Found(sources, _round_waits)) => {
                    let difference = self.watcher.follow(shell, *sources);
                    self.react(shell, difference);
                }
                Ok(Event::Ended(outcome)) => self.end_round(shell, outcome)?,
                Err(_) => {}
            }
            let difference = self.watcher.poll(shell);
            self.react(shell, difference);
            if self.server.attend(shell) {
                self.end_run(shell);
            }
        }
        Ok(())
    }

    fn react(&mut self, shell: &mut Shell, difference: Difference) {
        match difference {
            Difference::Changed(paths) => {
                shell.status("Changed", names(shell, &paths));
                self.echoes.notice(&paths);
                self.is_outdated = true;
                self.cancel_round();
            }
            // The cause may have been elsewhere, such as a database that was down.
            Difference::Saved => {
                let is_touched = (self.missed.iter()).any(|(path, time)| modified(path) != *time);
                self.is_outdated |= (self.has_failed || is_touched) && self.round.is_none();
            }
            Difference::None => {}
        }
    }

    fn cancel_round(&self) {
        self.round.iter().for_each(Cancellation::cancel);
    }

    /// Keeps what the application wrote before it ended from running it for ever.
    fn end_run(&mut self, shell: &mut Shell) {
        // Until `has_failed` is set, a file that was written with the same content starts nothing.
        let difference = self.watcher.compare(shell);
        self.react(shell, difference);
        self.has_failed = true;
        if self.server.is_running() {
            return;
        }
        if let Some(paths) = self.echoes.end_run() {
            self.is_outdated = false;
            self.cancel_round();
            let names = names(shell, &paths);
            shell.warning(format!(
                "the application seems to write {names} itself; save a file to run it again"
            ));
        }
        shell.status("Waiting", "for a change");
    }

    fn warn_if_stale(&mut self, shell: &mut Shell, built: &Built) {
        let missed = self.freshness.missed(built.linked, self.watcher.compiled());
        if !missed.is_empty() {
            let names = names(shell, &missed);
            shell.warning(format!(
                "cargo did not compile the change to {names}, which is dated before the last \
                build; `touch` it or save it again"
            ));
        }
        let dated = missed.iter().map(|path| (path.clone(), modified(path)));
        self.missed = dated.collect();
    }

    fn end_round(&mut self, shell: &mut Shell, outcome: Outcome<Box<Built>>) -> Outcome {
        // An edit that is still settling supersedes the round too.
        let difference = self.watcher.compare(shell);
        self.react(shell, difference);
        if self.round.take().is_some_and(|round| round.is_cancelled()) {
            if let Some(paths) = self.echoes.cancel_round() {
                let names = names(shell, &paths);
                shell.warning(format!(
                    "{names} changed during every build, so none has finished; if a build script \
                    is the cause, have it write to `OUT_DIR`"
                ));
            }
            return Ok(());
        }
        self.echoes.complete_round(self.server.is_running());
        let outcome = outcome.and_then(|built| {
            self.warn_if_stale(shell, &built);
            let began = Instant::now();
            if self
                .server
                .replace(shell, &built, &mut self.stop_requests)?
            {
                let (phases, restart) = (&built.phases, seconds(began.elapsed()));
                let message = format!("{} ({phases}, restart {restart})", built.name);
                shell.status("Running", message);
            }
            Ok(())
        });
        self.has_failed = outcome.is_err();
        match outcome {
            Ok(()) => {}
            Err(failure) if !self.watcher.has_sources() => return Err(failure),
            Err(failure) if failure.is_usage() && !self.server.is_running() => return Err(failure),
            Err(failure) => {
                failure.report(shell);
                let waiting = match self.server.is_running() {
                    true => "for a change; the last good version is still running",
                    false => "for a change",
                };
                shell.status("Waiting", waiting);
            }
        }
        Ok(())
    }
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|it| it.modified()).ok()
}

/// The first few of these files.
fn names(shell: &Shell, paths: &[PathBuf]) -> String {
    let mut names: Vec<_> = paths.iter().take(3).map(|it| shell.path(it)).collect();
    if paths.len() > names.len() {
        names.push(format!("and {} more", paths.len() - names.len()));
    }
    names.join(", ")
}

fn seconds(duration: Duration) -> String {
    format!("{:.2}s", duration.as_secs_f64())
}
