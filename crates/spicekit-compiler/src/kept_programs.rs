//! The programs of a service's last analysis, which most edits leave fit for the next.

use std::{
    path::Path,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use spicekit_source::{CrateGraph, Overlays, Program};

/// At most one program for each package. One that is in use is not in here.
#[derive(Default)]
pub(crate) struct KeptPrograms(Mutex<Vec<Program>>);

impl KeptPrograms {
    /// Drops the programs of all other graphs.
    pub(crate) fn retain(&self, graphs: &[Arc<CrateGraph>]) {
        (self.lock()).retain(|kept| graphs.iter().any(|graph| kept.is_of(graph)));
    }

    /// Hands out the graph's program, if it can be brought up to date.
    pub(crate) fn revised(
        &self,
        graph: &CrateGraph,
        overlays: &Overlays,
        cache: Option<&Path>,
    ) -> Option<Program> {
        let mut program = self.take(graph)?;
        if program.revise(overlays, cache) {
            return Some(program);
        }
        // It may serve again once a half-typed edit is whole.
        self.lock().push(program);
        None
    }

    /// Keeps the more useful of this program and its graph's earlier one, and gives the other.
    pub(crate) fn keep(&self, program: Program) -> Option<Program> {
        if !program.can_be_revised() {
            return Some(program);
        }
        let earlier = self.take(program.graph());
        self.lock().push(program);
        earlier
    }

    fn take(&self, graph: &CrateGraph) -> Option<Program> {
        self.lock().extract_if(.., |kept| kept.is_of(graph)).next()
    }

    fn lock(&self) -> MutexGuard<'_, Vec<Program>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
