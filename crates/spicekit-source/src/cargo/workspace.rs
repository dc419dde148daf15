//! Loading a workspace, from the cache if it still holds.
//!
//! An entry is named after the question: the selection, the folder, the programs and the relevant
//! variables. It holds the answer, the list of files that the answer depends on, and a digest of
//! them. A load that finds an entry takes that digest again, and starts no process if it agrees.
//!
//! The list is known only after Cargo has run, and by then a file may have changed; Cargo itself
//! may have written the lock file. Such an answer is not stored, and the question is put once more.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::configuration::Configuration;
use super::environment::{Environment, normalize};
use super::inputs::{Inputs, declared_root};
use super::query::Query;
use super::{CargoError, CrateGraph, Selection};
use crate::{Cancellation, DiskCache};

const CACHE_FOLDER: &str = "spice";

/// The selected packages of a Cargo workspace.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Workspace {
    /// The folder of the root manifest.
    pub root: PathBuf,
    /// Where Cargo builds.
    pub target_directory: PathBuf,
    /// A graph for each selected package that depends on Spicekit, directly or not, by name.
    pub members: Vec<Arc<CrateGraph>>,
    /// The names of the other selected packages, and of Spicekit's own.
    pub skipped: Vec<String>,
}

/// Which selected packages get a graph.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Keep {
    FrameworkUsers,
    All,
}

/// Cargo's latest answer to each question, for a process that asks again and again.
#[derive(Debug, Default)]
pub struct Workspaces(Mutex<BTreeMap<String, Arc<Entry>>>);

#[derive(Debug, Serialize, Deserialize)]
struct Entry {
    inputs: Inputs,
    observed: [u8; 32],
    workspace: Workspace,
}

impl Workspaces {
    /// Like [`Workspace::load`], but an answer that still holds is not even decoded again.
    pub fn load(
        &self,
        selection: &Selection,
        cancellation: &Cancellation,
    ) -> Result<Workspace, CargoError> {
        let environment = Environment::capture(&selection.directory)?;
        load(
            self,
            selection,
            Keep::FrameworkUsers,
            &environment,
            cancellation,
        )
    }

    fn entries(&self) -> MutexGuard<'_, BTreeMap<String, Arc<Entry>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn keep(&self, name: String, entry: Entry) -> Workspace {
        let workspace = entry.workspace.clone();
        self.entries().insert(name, Arc::new(entry));
        workspace
    }
}

impl Entry {
    fn holds(&self) -> bool {
        self.inputs.observe() == self.observed
    }
}

impl Workspace {
    /// Loads what `selection` names, without the network.
    ///
    /// Like any Cargo command, this brings the lock file up to date unless `selection.locked` is
    /// set. The `CARGO` and `RUSTC` variables name the programs to run.
    ///
    /// ```no_run
    /// use spicekit_source::{Cancellation, Selection, Workspace};
    ///
    /// let selection = Selection { workspace: true, ..Selection::default() };
    /// for graph in Workspace::load(&selection, &Cancellation::new())?.members {
    ///     println!("{}: {:?}", graph.package().name, graph.selected_features());
    /// }
    /// # Ok::<(), spicekit_source::CargoError>(())
    /// ```
    pub fn load(selection: &Selection, cancellation: &Cancellation) -> Result<Self, CargoError> {
        Workspaces::default().load(selection, cancellation)
    }

    /// Like [`load`](Self::load), but skips no selected package.
    pub fn load_all(
        selection: &Selection,
        cancellation: &Cancellation,
    ) -> Result<Self, CargoError> {
        load(
            &Workspaces::default(),
            selection,
            Keep::All,
            &Environment::capture(&selection.directory)?,
            cancellation,
        )
    }

    /// The folder for Spicekit's caches, which `cargo clean` removes.
    pub fn cache_directory(&self) -> PathBuf {
        self.target_directory.join(CACHE_FOLDER)
    }
}

pub(super) fn load(
    memory: &Workspaces,
    selection: &Selection,
    keep: Keep,
    environment: &Environment,
    cancellation: &Cancellation,
) -> Result<Workspace, CargoError> {
    let manifest = &find_manifest(selection, &environment.directory)?;
    let mut may_ask_again = true;
    loop {
        cancellation.check()?;
        let start = SystemTime::now();
        let configuration = &Configuration::read(environment);
        let query = Query {
            selection,
            keep,
            manifest,
            configuration,
            cancellation,
        };
        let name = entry_name(&query);
        let known = memory.entries().get(&name).cloned();
        if let Some(entry) = known.filter(|entry| entry.holds()) {
            return Ok(entry.workspace.clone());
        }
        if let Some(entry) = read_entry(&query, &name) {
            return Ok(memory.keep(name, entry));
        }
        let surroundings = Inputs::surroundings(configuration, manifest);
        let before = surroundings.observe();
        let mut inputs = surroundings.clone();
        let workspace = query.ask(&mut inputs)?;
        let observed = inputs.observe();
        if surroundings.observe() == before && !inputs.written_since(start) {
            let entry = Entry {
                inputs,
                observed,
                workspace,
            };
            tag_as_cache(&entry.workspace.target_directory);
            DiskCache::new(entry.workspace.cache_directory()).write(&name, &entry);
            return Ok(memory.keep(name, entry));
        }
        if !std::mem::take(&mut may_ask_again) {
            return Ok(workspace);
        }
    }
}

fn find_manifest(selection: &Selection, directory: &Path) -> Result<PathBuf, CargoError> {
    if let Some(path) = &selection.manifest_path {
        return Ok(normalize(&directory.join(path)));
    }
    let mut candidates = directory
        .ancestors()
        .map(|folder| folder.join("Cargo.toml"));
    candidates
        .find(|path| path.exists())
        .ok_or_else(|| CargoError::Failed {
            message: format!(
                "could not find `Cargo.toml` in `{}` or any folder above it",
                directory.display()
            ),
        })
}

fn entry_name(query: &Query<'_>) -> String {
    let Query {
        selection,
        keep,
        manifest,
        configuration,
        ..
    } = query;
    let environment = configuration.environment;
    let question = (
        (selection, keep, manifest, &environment.directory),
        (
            configuration.cargo(),
            configuration.rustc(),
            &configuration.paths,
        ),
        environment.relevant_variables(),
    );
    format!(
        "cargo-{}",
        hex::encode(&Sha256::digest(format!("{question:?}"))[..16])
    )
}

/// Only Cargo knows which manifest is the root, so each one that could be is tried. An entry in the
/// wrong place does no harm, since it is checked like any other.
fn read_entry(query: &Query<'_>, name: &str) -> Option<Entry> {
    let read = |target: PathBuf| {
        let entry: Entry = DiskCache::new(target.join(CACHE_FOLDER)).read(name)?;
        entry.holds().then_some(entry)
    };
    if let Some(target) = query.configuration.target_directory() {
        return read(target);
    }
    let mut roots = query
        .manifest
        .ancestors()
        .skip(1)
        .filter(|folder| folder.join("Cargo.toml").exists());
    roots
        .find_map(|root| read(root.join("target")))
        .or_else(|| read(declared_root(query.manifest)?.join("target")))
}

/// Cargo tags the target folder, for backup tools and `cargo clean`, only if it makes it itself.
fn tag_as_cache(target_directory: &Path) {
    if !target_directory.exists() && fs::create_dir_all(target_directory).is_ok() {
        let tag = "Signature: 8a477f597d28d172789f06886806bc55\n";
        // If this fails, so does the cache, and the next load asks Cargo again.
        let _ = fs::write(target_directory.join("CACHEDIR.TAG"), tag);
    }
}
