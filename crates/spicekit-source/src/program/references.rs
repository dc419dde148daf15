//! Gives each written path of a crate to the module that it stands in, and follows it.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Program;
use super::tree::Body;
use crate::resolve::module_paths::{LocalScopes, Reference};
use crate::summary::{WrittenPath, WrittenPaths};
use crate::{CrateId, FileId, ModuleId};

/// For each file, the modules that its top is in, under `None`, and its inline modules, under the
/// offsets of their names. With `#[path]`, several modules can share one text.
type Homes = FxHashMap<Option<u32>, Vec<ModuleId>>;

impl Program {
    /// The paths that are written anywhere in these crates and lead into a module of one of them,
    /// apart from those in tests, under a `cfg` that does not hold, or in the generated module.
    ///
    /// Nothing else reads function bodies. What is found in a file is cached by its content.
    pub fn references(&self, crates: &[CrateId]) -> Vec<Reference> {
        let mut references = Vec::new();
        for &krate in crates {
            for (file, homes) in self.homes(krate) {
                let written = self.written_paths(krate, file);
                let paths = self.configured(krate, &written);
                let modules_of = |block: usize| match &written.blocks[block].module {
                    Some(name) => homes.get(&Some(name.span.start)),
                    None => homes.get(&None).filter(|_| block == 0),
                };
                // The nearest block around each block, or itself, that is a known module's.
                let mut tops = vec![0; written.blocks.len()];
                for (index, block) in written.blocks.iter().enumerate() {
                    tops[index] = modules_of(index).map_or(tops[block.parent], |_| index);
                }
                let scopes = LocalScopes::new(self, crates, &written.blocks, &tops, &paths);
                for path in &paths {
                    for &module in modules_of(tops[path.block]).into_iter().flatten() {
                        references.extend(scopes.follow(module, file, path));
                    }
                }
            }
        }
        references.sort_by_key(|reference| {
            let location = reference.location;
            let module = self.module_path(reference.from);
            (module, self.path(location.file), location.span)
        });
        references
    }

    fn homes(&self, krate: CrateId) -> FxHashMap<FileId, Homes> {
        let mut files: FxHashMap<FileId, Homes> = FxHashMap::default();
        for &module in self.all_modules(krate) {
            let (declaration, own) = (self.declaration(module), self.module(module).file);
            let name = match (&declaration.body, declaration.item) {
                (Body::Inline(..), Some(item)) => Some(self.item(item).name.span.start),
                _ => None,
            };
            let items = self.items(module).iter().map(|&item| self.file_of(item));
            let included: BTreeSet<FileId> = items.filter(|&file| file != own).collect();
            let tops = included.into_iter().map(|file| (file, None));
            for (file, name) in tops.chain([(own, name)]) {
                let homes = files.entry(file).or_default();
                homes.entry(name).or_default().push(module);
            }
        }
        files
    }

    fn written_paths(&self, krate: CrateId, file: FileId) -> Arc<WrittenPaths> {
        let (path, package) = (self.path(file), &self.graph.get(krate).package);
        let saved = self.overlays.get(path).is_none();
        self.written_paths
            .summary(package, path, &self.text(file), saved)
    }

    /// The paths that no failing `cfg` governs.
    fn configured<'a>(&self, krate: CrateId, written: &'a WrittenPaths) -> Vec<&'a WrittenPath> {
        let mut left_out = Vec::from_iter(written.gates.iter().filter_map(|(span, predicate)| {
            (self.evaluate(krate, predicate) == Some(false)).then_some(*span)
        }));
        left_out.sort();
        let mut left_out = left_out.into_iter().peekable();
        let mut until = 0;
        let is_kept = |path: &&WrittenPath| {
            while let Some(span) = left_out.next_if(|span| span.start <= path.span.start) {
                until = until.max(span.end);
            }
            path.span.start >= until
        };
        written.paths.iter().filter(is_kept).collect()
    }
}
