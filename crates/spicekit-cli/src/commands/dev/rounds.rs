//! The thread that analyses, generates and compiles.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::mpsc::{self, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Instant, SystemTime};

use anyhow::Context;
use spicekit_compiler::{Cancellation, CargoError, Origin, Request, Selection, Service};
use spicekit_source::Workspace;
use spicekit_toolhost::Host;

use super::inputs::{Sources, dependency_list};
use super::stopping::StopRequests;
use super::{Event, POLLING_INTERVAL, modified, seconds};
use crate::analysis::{self, application_name};
use crate::arguments::NetworkArguments;
use crate::cargo::cancellable;
use crate::commands::run;
use crate::failure::{Failure, Outcome};
use crate::generation::Generation;
use crate::library_wiring;
use crate::shell::Shell;
use crate::writing::Options;

/// What a round that succeeds gives.
pub(super) struct Built {
    pub(super) name: String,
    pub(super) executable: PathBuf,
    /// When the executable was written.
    pub(super) linked: Option<SystemTime>,
    pub(super) package_directory: PathBuf,
    pub(super) target_directory: PathBuf,
    /// How long each phase took, in words.
    pub(super) phases: String,
}

pub(super) struct Rounds {
    orders: Sender<Cancellation>,
    thread: JoinHandle<()>,
}

impl Rounds {
    pub(super) fn start(
        shell: Shell,
        selection: Selection,
        network: NetworkArguments,
        events: Sender<Event>,
    ) -> anyhow::Result<Self> {
        let tool_shell = std::sync::Mutex::new(shell.duplicate());
        let host = Host::new().may_fetch(!network.is_offline());
        let host = host.on_build(move |build| {
            if let Ok(mut shell) = tool_shell.lock() {
                let (name, version) = (&build.tool.name, &build.tool.version);
                shell.status("Building", format!("tool {name} v{version}"));
            }
        });
        let mut worker = Worker {
            service: Service::with_tools(host),
            sources: Sources::default(),
            shell,
            selection,
            network,
            events,
        };
        let (orders, received) = mpsc::channel();
        let work = move || {
            for cancellation in received {
                let outcome = catch_unwind(AssertUnwindSafe(|| worker.round(&cancellation)));
                let outcome = outcome.unwrap_or_else(|_| Err(Failure::already_reported()));
                // The receiver outlives this thread, unless the process is ending.
                let _ = worker.events.send(Event::Ended(outcome.map(Box::new)));
            }
        };
        let thread = thread::Builder::new()
            .name("analysis".to_owned())
            .stack_size(analysis::STACK_SIZE)
            .spawn(work)
            .context("could not start the analysis")?;
        Ok(Self { orders, thread })
    }

    /// Begins a round, which ends with [`Event::Ended`].
    pub(super) fn begin(&self) -> Cancellation {
        let cancellation = Cancellation::new();
        // The thread lives for as long as the sender does.
        let _ = self.orders.send(cancellation.clone());
        cancellation
    }

    /// Waits until cargo and the annotation tools have ended.
    pub(super) fn finish(self, stop_requests: &mut StopRequests) {
        drop(self.orders);
        // Even an urgent request leaves a cancelled round the moment that it needs to kill cargo.
        let began = Instant::now();
        while !self.thread.is_finished() {
            if stop_requests.is_urgent() && began.elapsed().as_secs() > 1 {
                break;
            }
            thread::sleep(POLLING_INTERVAL);
        }
    }
}

struct Worker {
    service: Service,
    sources: Sources,
    shell: Shell,
    selection: Selection,
    network: NetworkArguments,
    events: Sender<Event>,
}

impl Worker {
    fn round(&mut self, cancellation: &Cancellation) -> Outcome<Built> {
        let mut began = Instant::now();
        let mut phases = Vec::new();
        let mut end_phase = |name: Option<&str>| {
            let time = seconds(std::mem::replace(&mut began, Instant::now()).elapsed());
            phases.extend(name.map(|name| format!("{name} {time}")));
        };

        self.find_packages(cancellation)?;
        let analysis = self.service.analyze(&Request {
            selection: self.selection.clone(),
            cancellation: cancellation.clone(),
            plan: true,
            ..Request::default()
        })?;
        let shell = &mut self.shell;
        analysis::report(shell, &analysis)?;
        let application = run::choose(&analysis)?;
        let (chosen, target) = (
            std::slice::from_ref(application),
            &analysis.target_directory,
        );
        library_wiring::refresh(shell, &self.selection, chosen, |_, mut request| {
            request.cancellation = cancellation.clone();
            Ok(self.service.analyze(&request)?)
        })?;
        end_phase(Some("analysis"));

        let generation = Generation::inspect(shell, chosen, target, Options::default())?;
        generation.report_refusals(shell)?;
        let mut inspections = generation.targets.iter().map(|it| &it.inspection);
        if inspections.any(|it| !it.changes.is_empty() || it.is_interrupted()) {
            generation.write(shell)?;
            end_phase(Some("generation"));
        } else {
            drop(generation);
            end_phase(None);
        }

        let selection = Selection {
            packages: vec![application.package.clone()],
            workspace: false,
            bins: vec![application.binary.clone()],
            ..self.selection.clone()
        };
        let executable = cancellable::build(shell, &selection, self.network, cancellation)?;
        end_phase(Some("build"));
        self.sources.compiled = dependency_list(&executable.with_extension("d"));
        self.announce_sources();
        Ok(Built {
            name: application_name(application),
            linked: modified(&executable),
            executable,
            package_directory: application.package_directory.clone(),
            target_directory: target.clone(),
            phases: phases.join(", "),
        })
    }

    fn find_packages(&mut self, cancellation: &Cancellation) -> Outcome {
        let load = || Workspace::load(&self.selection, cancellation);
        let workspace = match load() {
            Err(CargoError::NotDownloaded { .. }) if !self.network.is_offline() => {
                cancellable::fetch(&self.shell, &self.selection, self.network, cancellation)?;
                load()?
            }
            outcome => outcome?,
        };
        let graphs = workspace.members.iter();
        let packages = graphs.flat_map(|graph| graph.ids().map(|id| &graph.get(id).package));
        let local = packages.filter(|package| package.origin == Origin::Path);
        self.sources.packages = local.map(|package| package.directory.clone()).collect();
        self.sources.workspace_root = workspace.root;
        self.sources.target_directory = workspace.target_directory;
        self.announce_sources();
        Ok(())
    }

    /// Returns once the watcher has read the sources. If the round read a file first, an edit
    /// between the two readings would be neither built nor noticed.
    fn announce_sources(&self) {
        let (waiting, followed) = mpsc::channel();
        // The receiver outlives this thread, unless the process is ending.
        let _ = (self.events).send(Event::Found(Box::new(self.sources.clone()), waiting));
        let _ = followed.recv();
    }
}
