//! Brings a loaded program up to date, where no edit since has changed the tree of modules.
//!
//! An item of an edited file that has a counterpart keeps its id and gets its new syntax. The
//! others are taken out of their modules or put in ([`super::splice`]), and what was resolved
//! through their names is forgotten ([`super::affected`]). Everything else still holds.
//!
//! Whatever can refuse an edit comes before the first change. The caller then loads the program
//! again.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::affected::Affected;
use super::files::File;
use super::splice::Splice;
use super::{ItemData, Program};
use crate::summary::{Summary, SummaryStore, counterparts};
use crate::{Cancellation, CrateGraph, CrateKind, FileId, ItemId, Origin, Overlays};

/// Removed items keep their ids and their memory. Past this many, the program is loaded again.
const REMOVED_ITEM_LIMIT: usize = 1_000;

/// An edited file, and the version that it replaces.
struct Edit {
    id: FileId,
    old: Arc<Summary>,
    new: File,
}

/// All that a set of edits changes.
struct Revision<'a> {
    /// The new data of each item in an edited file; none for one that is removed.
    items: Vec<(ItemId, Option<ItemData>)>,
    splices: Vec<Splice<'a>>,
    affected: Affected,
}

impl Program {
    /// Whether this was loaded from that very graph. An equal one would not do, since packages are
    /// compared by id, whatever else their manifests say.
    pub fn is_of(&self, graph: &CrateGraph) -> bool {
        std::ptr::eq(&*self.graph, graph)
    }

    /// Whether [`Program::revise`] could succeed. A problem holds positions in the old text.
    pub fn can_be_revised(&self) -> bool {
        let is_local = |krate| self.graph.get(krate).package.origin == Origin::Path;
        !(self.problems.borrow().iter()).any(|(krate, _)| is_local(*krate))
    }

    /// Makes this the program that [`Program::load`] would give now for the same crates, in less
    /// time. That works after most edits that leave modules, macros, globs and `cfg`s alone.
    ///
    /// If it returns false, the program still describes the source as it was.
    pub fn revise(&mut self, overlays: &Overlays, cache_directory: Option<&Path>) -> bool {
        if !self.can_be_revised() {
            return false;
        }
        self.store = SummaryStore::new(&self.summaries, cache_directory);
        self.written_paths = SummaryStore::new(&self.summaries, cache_directory);
        let still_holds = |(path, existed): &(PathBuf, bool)| overlays.has_file(path) == *existed;
        let Some(edits) = self.edits(overlays) else {
            return false;
        };
        let problems = self.problems.get_mut().len();
        // A `cfg` on a field or a parameter may have become malformed.
        let is_sound = || self.can_be_revised() && self.probes.borrow().iter().all(still_holds);
        let Some(revision) = self.revision(&edits).filter(|_| is_sound()) else {
            self.problems.get_mut().truncate(problems);
            return false;
        };
        self.apply(revision);
        for Edit { id, mut new, .. } in edits {
            let old = &mut self.files.as_mut()[id.0 as usize];
            new.crates = std::mem::take(&mut old.crates);
            **old = new;
        }
        self.unopened.get_mut().clear();
        self.overlays = overlays.clone();
        true
    }

    fn revision<'a>(&self, edits: &'a [Edit]) -> Option<Revision<'a>> {
        (self.removed.len() <= REMOVED_ITEM_LIMIT).then_some(())?;
        let (mut pairs, mut splices) = (FxHashMap::default(), Vec::new());
        for Edit { id, old, new } in edits {
            new.summary.faults.is_empty().then_some(())?;
            let found = counterparts(
                (&self.text(*id), &old.contents),
                (&new.text, &new.summary.contents),
            )?;
            pairs.extend(found.pairs);
            for difference in found.differences {
                splices.extend(self.plan_splice(*id, difference)?);
            }
        }
        let affected = self.affected_by(splices.iter().flat_map(Splice::changed_names))?;
        let items = self
            .live_items()
            .filter(|&id| edits.iter().any(|edit| edit.id == self.file_of(id)))
            .map(|id| {
                let old = self.item_data(id);
                let Some(node) = pairs.get(&old.node) else {
                    return Some((id, None));
                };
                let new = self.configured_item(node, old.module, old.file, old.parent)?;
                Some((id, Some(new)))
            });
        Some(Revision {
            items: items.collect::<Option<_>>()?,
            splices,
            affected,
        })
    }

    fn apply(&mut self, revision: Revision<'_>) {
        for (id, new) in revision.items {
            let Some(mut new) = new else {
                self.removed.insert(id);
                continue;
            };
            let old = &mut self.items.as_mut()[id.0 as usize];
            new.children = std::mem::take(&mut old.children);
            new.definition = std::mem::take(&mut old.definition);
            **old = new;
        }
        for splice in revision.splices {
            self.splice(splice);
        }
        self.forget(&revision.affected);
    }

    pub(super) fn live_items(&self) -> impl Iterator<Item = ItemId> {
        let ids = (0..self.items.len() as u32).map(ItemId);
        ids.filter(|id| !self.removed.contains(id))
    }

    /// The files whose text differs now. None if one of them cannot be revised.
    fn edits(&self, overlays: &Overlays) -> Option<Vec<Edit>> {
        let (mut edited, cancellation) = (Vec::new(), Cancellation::new());
        for (index, file) in self.files.iter().enumerate() {
            let crates = file.crates.borrow();
            let reader = self.reader(*crates.first()?, overlays, &cancellation);
            let text = reader.text(&file.opened_as).ok()?;
            if Arc::ptr_eq(&text, &file.text) || text == file.text {
                continue;
            }
            // A module that has yet to load holds parts of the old summary, and the functions of a
            // macro crate get their names from attributes.
            let is_whole =
                |&krate| self.is_eager(krate) && self.graph.get(krate).kind != CrateKind::ProcMacro;
            crates.iter().all(is_whole).then_some(())?;
            edited.push(Edit {
                id: FileId(index as u32),
                old: file.summary.clone(),
                new: reader.file(&file.opened_as, text),
            });
        }
        Some(edited)
    }
}
