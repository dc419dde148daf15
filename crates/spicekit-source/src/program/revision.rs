//! Brings a loaded program up to date, where no edit since has changed the meaning of a name.
//!
//! The items of an edited file keep their ids and get their new syntax. So the module tree, and
//! all that has been resolved and spelled, still holds. After any other change the caller loads
//! the program again.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Program;
use super::files::File;
use crate::summary::{Counterparts, SummaryStore, counterparts};
use crate::{Cancellation, CrateGraph, CrateKind, FileId, ItemId, Origin, Overlays};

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
    /// time. That works after an edit to bodies, signatures, fields or annotations.
    ///
    /// If it returns false, the program still describes the source as it was.
    pub fn revise(&mut self, overlays: &Overlays, cache_directory: Option<&Path>) -> bool {
        if !self.can_be_revised() {
            return false;
        }
        self.store = SummaryStore::new(&self.summaries, cache_directory);
        self.written_paths = SummaryStore::new(&self.summaries, cache_directory);
        let Some(edited) = self.edited_files(overlays) else {
            return false;
        };
        let pairs = edited.iter().map(|(id, file)| self.counterparts(*id, file));
        let Some(pairs) = pairs.collect::<Option<Vec<_>>>() else {
            return false;
        };
        let pairs: Counterparts<'_> = pairs.into_iter().flatten().collect();
        let still_holds = |(path, existed): &(PathBuf, bool)| overlays.has_file(path) == *existed;
        if !self.probes.get_mut().iter().all(still_holds) {
            return false;
        }

        let problems = self.problems.get_mut().len();
        let ids = (0..self.items.len() as u32).map(ItemId);
        let revised = ids
            .filter(|&id| edited.iter().any(|(file, _)| *file == self.file_of(id)))
            .map(|id| {
                let old = self.item_data(id);
                let node = pairs.get(&old.node)?;
                Some((
                    id,
                    self.configured_item(node, old.module, old.file, old.parent)?,
                ))
            });
        let revised = revised.collect::<Option<Vec<_>>>();
        // A `cfg` on a field or a parameter may have become malformed.
        let Some(revised) = revised.filter(|_| self.can_be_revised()) else {
            self.problems.get_mut().truncate(problems);
            return false;
        };
        for (id, mut new) in revised {
            let old = &mut self.items.as_mut()[id.0 as usize];
            new.children = std::mem::take(&mut old.children);
            new.definition = std::mem::take(&mut old.definition);
            **old = new;
        }
        for (id, mut new) in edited {
            let old = &mut self.files.as_mut()[id.0 as usize];
            new.crates = std::mem::take(&mut old.crates);
            **old = new;
        }
        self.unopened.get_mut().clear();
        self.overlays = overlays.clone();
        true
    }

    /// The files whose text differs now. None if one of them cannot be revised.
    fn edited_files(&self, overlays: &Overlays) -> Option<Vec<(FileId, File)>> {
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
            edited.push((FileId(index as u32), reader.file(&file.opened_as, text)));
        }
        Some(edited)
    }

    fn counterparts<'a>(&self, id: FileId, new: &'a File) -> Option<Counterparts<'a>> {
        let old = &self.files[id.0 as usize];
        new.summary.faults.is_empty().then_some(())?;
        counterparts(
            (&old.text, &old.summary.contents),
            (&new.text, &new.summary.contents),
        )
    }
}
