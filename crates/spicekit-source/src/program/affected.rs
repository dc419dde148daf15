//! Finds what may have been resolved through a name that an edit changed, and forgets it.
//!
//! Nothing records what an answer rests on, which would slow every `spice verify`. Instead, a name
//! counts as affected in every module, and so does each import, alias, constant or generic type
//! whose text holds an affected name. An answer that passed through a changed name must have
//! started from one of those, so a file that holds none of them keeps its keys.

use smol_str::SmolStr;

use super::Program;
use super::scope::Source;
use crate::ItemId;
use crate::resolve::Target;
use crate::syntax::ItemKind;

/// Each name costs a search of all the text, so past this many a new program is quicker.
const NAME_LIMIT: usize = 32;

/// The names whose meaning may have changed, in any module.
pub(super) struct Affected(Vec<SmolStr>);

impl Affected {
    fn includes_any(&self, names: &[SmolStr]) -> bool {
        names.iter().any(|name| self.0.contains(name))
    }

    fn appears_in(&self, text: &str) -> bool {
        self.0.iter().any(|name| text.contains(name.as_str()))
    }

    fn add(&mut self, name: &SmolStr) -> Option<()> {
        if !self.0.contains(name) {
            self.0.push(name.clone());
        }
        // A manifest decides whether its crate is loaded whole.
        (self.0.len() <= NAME_LIMIT && name != "PACKAGE").then_some(())
    }
}

impl Program {
    /// None if there are too many, or if a glob is affected, which can bring any name.
    pub(super) fn affected_by<'a>(
        &self,
        changed: impl Iterator<Item = &'a SmolStr>,
    ) -> Option<Affected> {
        let mut affected = Affected(Vec::new());
        for name in changed {
            affected.add(name)?;
        }
        let mut followed = 0;
        while followed < affected.0.len() {
            followed = affected.0.len();
            for module in self.modules.iter().filter_map(|one| one.loaded.get()) {
                let scope = &module.scope;
                let mut globs = scope.globs.iter();
                if globs.any(|glob| affected.includes_any(&glob.import.segments)) {
                    return None;
                }
                for (name, bindings) in &scope.bindings {
                    let leads_there = |source: &Source| match source {
                        Source::Import(import) => affected.includes_any(&import.segments),
                        Source::Item(item) => (self.text_that_keys_rest_on(*item))
                            .is_some_and(|text| affected.appears_in(text)),
                        _ => false,
                    };
                    if bindings.iter().any(|binding| leads_there(&binding.source)) {
                        affected.add(name)?;
                    }
                }
            }
        }
        Some(affected)
    }

    /// The text of an alias or a constant, or of an item whose parameters have defaults.
    fn text_that_keys_rest_on(&self, id: ItemId) -> Option<&str> {
        let item = (!self.is_plain(id)).then(|| self.item(id))?;
        let counts = matches!(item.kind, ItemKind::Alias(_) | ItemKind::Const { .. })
            || (item.generics.parameters.iter()).any(|parameter| parameter.default.is_some());
        counts.then(|| &self.files[self.file_of(id).0 as usize].text[item.span.range()])
    }

    pub(super) fn forget(&mut self, affected: &Affected) {
        if affected.0.is_empty() {
            return;
        }
        let is_stale = Vec::from_iter(
            self.files
                .iter()
                .map(|file| affected.appears_in(&file.text)),
        );
        for item in self.items.as_mut() {
            if is_stale[item.file.0 as usize] {
                item.keys = Default::default();
            }
        }
        for module in self.modules.iter().filter_map(|one| one.loaded.get()) {
            let bindings = affected
                .0
                .iter()
                .filter_map(|name| module.scope.bindings.get(name));
            (bindings.flatten()).for_each(|binding| binding.imported_type.set(None));
        }
        self.resolver.forget(&affected.0, |target| match target {
            Target::Item(item) => self.removed.contains(item),
            Target::Opaque(_, name) => affected.0.contains(name),
            _ => false,
        });
        // Any new import or alias may be a better way to a type.
        self.spelling = Default::default();
    }
}
