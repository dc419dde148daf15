//! The guard's digests of the annotated items.
//!
//! They need another pass over every source file but nothing of the model, so a thread takes them
//! while the model is built.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    sync::Arc,
    thread::{self, JoinHandle},
};

use rustc_hash::FxHashMap;
use spicekit_lexical::guard::{CrateDigest, digest_crate};
use spicekit_source::{CrateId, Program};

use super::inactive;
use crate::{context::Context, membership::Members};

/// Enough for the deepest modules and groups that the guard enters, in an unoptimised build.
const STACK_SIZE: usize = 64 << 20;

/// Digests that are being taken. If they are dropped, the thread ends by itself.
pub(crate) struct PendingDigests(JoinHandle<(Sources, Vec<(CrateId, CrateDigest)>)>);

/// What a digest is taken of.
pub(super) struct Sources {
    /// Attribute paths that are not annotations.
    pub(super) foreign: BTreeSet<String>,
    /// Those that analysis found to be annotations.
    annotations: BTreeSet<String>,
    /// The texts that were analysed, which count even if their files have changed since.
    analysed: FxHashMap<PathBuf, Arc<str>>,
}

impl Sources {
    pub(super) fn digest(&self, root_file: &Path) -> CrateDigest {
        let read = |path: &Path| match self.analysed.get(path) {
            Some(text) => Some(text.as_ref().to_owned()),
            None => std::fs::read_to_string(path).ok(),
        };
        digest_crate(root_file, &self.foreign, &read)
    }
}

impl PendingDigests {
    pub(crate) fn start(program: &Program, members: &Members<'_>) -> Self {
        let guarded = members.guarded(program);
        let modules = guarded.iter().flat_map(|&krate| program.modules(krate));
        let sources = Sources {
            foreign: members.annotations.foreign_paths(&guarded),
            annotations: members.annotations.own_paths().cloned().collect(),
            analysed: modules
                .map(|module| program.module(module).file)
                .map(|file| (program.path(file).to_owned(), program.text(file)))
                .collect(),
        };
        Self::spawn(program, sources, guarded)
    }

    fn spawn(program: &Program, sources: Sources, guarded: Vec<CrateId>) -> Self {
        let root_of = |id| (id, program.graph().get(id).root_file.clone());
        let roots = Vec::from_iter(guarded.into_iter().map(root_of));
        let work = move || {
            let digests =
                Vec::from_iter(roots.iter().map(|(id, root)| (*id, sources.digest(root))));
            (sources, digests)
        };
        let thread = thread::Builder::new().stack_size(STACK_SIZE).spawn(work);
        Self(thread.expect("the system should start a thread"))
    }

    /// The digest of each guarded crate.
    pub(super) fn wait(self, context: &Context<'_>) -> (Sources, Vec<(CrateId, CrateDigest)>) {
        let (mut sources, digests) = self.join();
        // Only the digests' walk meets the attributes that a `cfg` hides from analysis.
        let foreign = &inactive::foreign_paths(context, &digests) - &sources.annotations;
        if foreign.is_empty() {
            return (sources, digests);
        }
        sources.foreign.extend(foreign);
        let guarded = digests.into_iter().map(|(id, _)| id).collect();
        Self::spawn(context.program, sources, guarded).join()
    }

    fn join(self) -> (Sources, Vec<(CrateId, CrateDigest)>) {
        (self.0.join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}
