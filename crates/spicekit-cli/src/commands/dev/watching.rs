//! Turning the file system's events into settled changes of the inputs.
//!
//! An event only says that it is worth comparing the inputs. Folders are watched one by one, since
//! a recursive watch would cover the target folder, and one on a file is lost when an editor renames
//! another onto it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use anyhow::Context;
use notify::event::{EventKind, ModifyKind};
use notify::{RecommendedWatcher, RecursiveMode, Watcher as _};

use super::Event;
use super::freshness::Digests;
use super::inputs::{Difference, Inputs, Sources};
use crate::shell::Shell;

/// How long the files must be left alone before they are read.
const QUIET_TIME: Duration = Duration::from_millis(100);
/// An application that keeps making folders must not hide an edit for ever.
const LONGEST_WAIT: Duration = Duration::from_secs(2);

pub(super) struct Watcher {
    system: RecommendedWatcher,
    watched: BTreeSet<PathBuf>,
    has_warned: bool,
    settings: Option<PathBuf>,
    sources: Option<Sources>,
    inputs: Inputs,
    /// The first and the last event since the inputs were read.
    unsettled: Option<(Instant, Instant)>,
}

impl Watcher {
    pub(super) fn new(events: Sender<Event>, settings: Option<PathBuf>) -> anyhow::Result<Self> {
        let pass_on = move |event: notify::Result<notify::Event>| {
            if !event.as_ref().is_ok_and(|event| event.kind.is_access()) {
                // The receiver outlives the watcher, unless the process is ending.
                let _ = events.send(Event::File(event));
            }
        };
        Ok(Self {
            system: notify::recommended_watcher(pass_on).context("could not watch files")?,
            watched: BTreeSet::new(),
            has_warned: false,
            settings,
            sources: None,
            inputs: Inputs::default(),
            unsettled: None,
        })
    }

    pub(super) fn has_sources(&self) -> bool {
        self.sources.is_some()
    }

    pub(super) fn is_quiet(&self) -> bool {
        self.unsettled.is_none()
    }

    /// The files that the last build read, as they are now.
    pub(super) fn compiled(&self) -> Digests {
        let digests = |sources: &Sources| self.inputs.digests(&sources.compiled);
        self.sources.as_ref().map(digests).unwrap_or_default()
    }

    /// Watches these sources from now on, and returns how the earlier ones had changed.
    pub(super) fn follow(&mut self, shell: &mut Shell, mut sources: Sources) -> Difference {
        sources.settings.clone_from(&self.settings);
        if self.sources.as_ref() == Some(&sources) {
            return Difference::None;
        }
        // The new ones are read first, so that an edit between the two readings is not lost.
        let inputs = self.read(shell, &sources);
        let difference = self.compare(shell);
        (self.sources, self.inputs) = (Some(sources), inputs);
        difference
    }

    pub(super) fn notice(&mut self, shell: &mut Shell, event: notify::Result<notify::Event>) {
        let is_relevant = match event {
            Ok(event) => {
                if let EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_)) = event.kind {
                    // A folder that comes to have this name needs a watch of its own.
                    let is_gone =
                        |it: &PathBuf| event.paths.iter().any(|path| it.starts_with(path));
                    self.watched.retain(|folder| !is_gone(folder));
                }
                let involves = |path: &PathBuf| {
                    let sources = self.sources.as_ref();
                    sources.is_some_and(|sources| self.inputs.may_involve(sources, path))
                };
                event.need_rescan() || event.paths.iter().any(involves)
            }
            Err(error) => {
                self.warn(shell, &error);
                true
            }
        };
        if is_relevant {
            let now = Instant::now();
            self.unsettled.get_or_insert((now, now)).1 = now;
        }
    }

    /// Compares the inputs if they have settled.
    pub(super) fn poll(&mut self, shell: &mut Shell) -> Difference {
        let has_settled = |(first, last): &mut (Instant, Instant)| {
            last.elapsed() >= QUIET_TIME || first.elapsed() >= LONGEST_WAIT
        };
        match self.unsettled.take_if(has_settled) {
            Some(_) => self.compare(shell),
            None => Difference::None,
        }
    }

    /// Reads the inputs now, and returns how they differ from the last reading.
    pub(super) fn compare(&mut self, shell: &mut Shell) -> Difference {
        let Some(sources) = self.sources.clone() else {
            return Difference::None;
        };
        let inputs = self.read(shell, &sources);
        let before = std::mem::replace(&mut self.inputs, inputs);
        self.inputs.difference_from(&before)
    }

    fn read(&mut self, shell: &mut Shell, sources: &Sources) -> Inputs {
        Inputs::read(sources, &mut |folder| self.watch(shell, folder))
    }

    fn watch(&mut self, shell: &mut Shell, folder: &Path) {
        if self.watched.contains(folder) {
            return;
        }
        match self.system.watch(folder, RecursiveMode::NonRecursive) {
            Ok(()) => self.watched.extend([folder.to_owned()]),
            Err(error) if folder.exists() => self.warn(shell, &error),
            Err(_) => {}
        }
    }

    fn warn(&mut self, shell: &mut Shell, error: &notify::Error) {
        if !std::mem::replace(&mut self.has_warned, true) {
            shell.warning(format!("some changes may go unnoticed: {error}"));
        }
    }
}
