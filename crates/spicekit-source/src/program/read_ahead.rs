//! Reads the files of sibling modules at the same time, before each is loaded in its turn.
//!
//! A file gets its id only when its module opens it, so nothing depends on what was read ahead.

use std::path::PathBuf;

use super::Program;
use super::declarations::path_attribute;
use super::tree::Body;
use crate::ModuleId;
use crate::concurrency::{CORES, map_concurrently};
use crate::overlays::normalize;

/// Fewer files are not worth a thread.
const FEWEST_FILES: usize = 3;
/// Each thread has a heap of its own, and more would gain little.
const MOST_THREADS: usize = 4;

impl Program {
    pub(super) fn read_ahead(&self, parent: ModuleId) {
        let children = self.loaded(parent).children.iter();
        let mut wanted = Vec::from_iter(children.filter_map(|&child| self.usual_paths(child)));
        // A file that the service has seen before is most likely unchanged, and then costs little.
        wanted.retain(|paths| {
            !paths
                .iter()
                .any(|path| self.summaries.has(&normalize(path)))
        });
        if wanted.len() < FEWEST_FILES {
            return;
        }
        let (overlays, cancellation) = (&self.overlays, self.cancellation.borrow());
        let reader = self.reader(self.crate_of(parent), overlays, &cancellation);
        let files = map_concurrently(&wanted, CORES.min(MOST_THREADS), |paths| {
            reader
                .read(paths.iter().find(|path| overlays.has_file(path))?)
                .ok()
        });
        let files = files.into_iter().flatten();
        (self.unopened.borrow_mut()).extend(files.map(|file| (file.path.clone(), file)));
    }

    /// The two places where the file of a plain `mod name;` can be.
    fn usual_paths(&self, module: ModuleId) -> Option<[PathBuf; 2]> {
        let declaration = self.declaration(module);
        let item = self.item(declaration.item?);
        match &declaration.body {
            Body::File(place) if path_attribute(item).is_none() => {
                Some(place.module_paths(&item.name.text))
            }
            _ => None,
        }
    }
}
