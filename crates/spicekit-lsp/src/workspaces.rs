//! The Cargo workspaces that the editor's folders and documents belong to, each with its worker.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::mpsc::Sender;
use std::thread::JoinHandle;

use spicekit_compiler::Cancellation;

use crate::documents::Documents;
use crate::session::Event;
use crate::worker::{self, Job, Question};
use crate::{Analyzer, disk};

pub(crate) struct Workspaces {
    /// Whether the workers look for changes on disk themselves.
    pub(crate) polls: Arc<AtomicBool>,
    pub(crate) by_root: BTreeMap<PathBuf, Workspace>,
    /// Cargo's last good answer about the root of each package.
    roots: BTreeMap<PathBuf, PathBuf>,
    analyzer: Analyzer,
    events: Sender<Event>,
    threads: Vec<JoinHandle<()>>,
}

pub(crate) struct Workspace {
    jobs: Sender<Job>,
    /// The flag of the newest analysis.
    analysis: Cancellation,
    /// The documents that it was given.
    analysed: Documents,
    /// The files that the last finished analysis is known to rest on.
    pub(crate) read: BTreeSet<PathBuf>,
}

impl Workspace {
    /// Starts an analysis in place of any that is under way.
    pub(crate) fn analyze(&mut self, documents: &Documents) {
        self.analysis.cancel();
        self.analysis = self.submit(documents, None);
        self.analysed = documents.clone();
    }

    pub(crate) fn submit(&self, documents: &Documents, question: Option<Question>) -> Cancellation {
        let cancellation = Cancellation::new();
        // The worker ends only when this sender is dropped.
        let _ = self.jobs.send(Job {
            documents: documents.clone(),
            cancellation: cancellation.clone(),
            question,
        });
        cancellation
    }

    /// Whether a file was edited during the analysis that first showed it to matter.
    pub(crate) fn is_behind(&self, documents: &Documents) -> bool {
        let mut open = documents.paths().chain(self.analysed.paths());
        open.any(|path| {
            self.read.contains(path)
                && documents.overlays.get(path) != self.analysed.overlays.get(path)
        })
    }
}

impl Drop for Workspace {
    fn drop(&mut self) {
        self.analysis.cancel();
    }
}

impl Workspaces {
    pub(crate) fn new(analyzer: Analyzer, events: Sender<Event>) -> Self {
        Self {
            polls: Arc::new(AtomicBool::new(true)),
            by_root: BTreeMap::new(),
            roots: BTreeMap::new(),
            analyzer,
            events,
            threads: Vec::new(),
        }
    }

    /// The running workspace that holds a file, or failing that one that reads it.
    pub(crate) fn root_of(&self, path: &Path) -> Option<PathBuf> {
        let own = disk::package_of(path).and_then(|package| self.roots.get(package));
        let reader = || {
            let mut all = self.by_root.keys().rev();
            all.find(|root| self.depends_on(root, path))
        };
        let own = own.filter(|root| self.by_root.contains_key(*root));
        own.or_else(reader).cloned()
    }

    pub(crate) fn depends_on(&self, root: &Path, path: &Path) -> bool {
        let reads = |workspace: &Workspace| workspace.read.contains(path);
        path.starts_with(root) || self.by_root.get(root).is_some_and(reads)
    }

    /// Starts and analyses the workspaces that the editor now has, and gives the roots of those
    /// that it has no longer. `asks_again` says that a manifest may have changed.
    ///
    /// Analysis can build and run a workspace's tools, so a file outside the editor's folders, which
    /// the user may only be reading, starts nothing.
    pub(crate) fn discover(
        &mut self,
        documents: &Documents,
        asks_again: bool,
    ) -> io::Result<Vec<PathBuf>> {
        let folders: Vec<&Path> = (documents.folders.iter().map(|folder| &*folder.path)).collect();
        let is_inside = |path: &&Path| folders.iter().any(|folder| path.starts_with(folder));
        let selection = &self.analyzer.selection;
        let given = (selection.manifest_path.as_ref())
            .and_then(|manifest| dunce::canonicalize(selection.directory.join(manifest)).ok());
        let places: Vec<&Path> = match &given {
            Some(manifest) => vec![manifest],
            None => (documents.paths().filter(is_inside))
                .chain(folders.iter().copied())
                .collect(),
        };
        let packages: BTreeSet<&Path> = places.into_iter().filter_map(disk::package_of).collect();
        let mut wanted = BTreeSet::new();
        for package in packages {
            if (asks_again || !self.roots.contains_key(package))
                && let Some(root) = disk::workspace_of(package)
            {
                self.roots.insert(package.to_owned(), root);
            }
            // Where Cargo cannot tell, analysing the package shows why.
            wanted.insert(
                self.roots
                    .get(package)
                    .map_or(package, |root| root)
                    .to_owned(),
            );
        }
        let unwanted = self
            .by_root
            .extract_if(.., |root, _| !wanted.contains(root));
        let ended = unwanted.map(|(root, _)| root).collect();
        self.threads.retain(|thread| !thread.is_finished());
        for root in wanted {
            if !self.by_root.contains_key(&root) {
                let workspace = self.start(&root, documents)?;
                self.by_root.insert(root, workspace);
            }
        }
        Ok(ended)
    }

    fn start(&mut self, root: &Path, documents: &Documents) -> io::Result<Workspace> {
        let (analyzer, polls) = (self.analyzer.clone(), Arc::clone(&self.polls));
        let (jobs, thread) = worker::spawn(root, analyzer, polls, self.events.clone())?;
        self.threads.push(thread);
        let mut workspace = Workspace {
            jobs,
            analysis: Cancellation::new(),
            analysed: Documents::default(),
            read: BTreeSet::new(),
        };
        workspace.analyze(documents);
        Ok(workspace)
    }

    /// Waits for the workers, whose services end their tools as they are dropped.
    pub(crate) fn stop(&mut self) {
        self.by_root.clear();
        for thread in self.threads.drain(..) {
            let _ = thread.join();
        }
    }
}
