//! The names that a module declares, before any is resolved, and who may see them.

use std::cell::Cell;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::Program;
use crate::resolve::GlobTargets;
use crate::summary::{Import, MacroShape};
use crate::syntax::Visibility;
use crate::{CrateId, FileId, ItemId, ModuleId};

#[derive(Default)]
pub(crate) struct Scope {
    pub(crate) bindings: FxHashMap<SmolStr, Vec<Binding>>,
    pub(crate) globs: Vec<Glob>,
    pub(crate) glob_targets: GlobTargets,
    /// The `macro_rules!` macros in textual scope at the module's end.
    pub(crate) macros: MacroScope,
    /// The crates that `#[macro_use] extern crate` names.
    pub(crate) macro_use_crates: Vec<SmolStr>,
    /// For each macro call that we cannot expand, the sorted identifiers in its input.
    pub(crate) mentions: Vec<Arc<[SmolStr]>>,
    /// Names that an option from a build script could bind in another way.
    pub(crate) contested: Vec<SmolStr>,
    /// Whether it has text that we cannot see, which may declare any name.
    pub(crate) is_open: bool,
}

pub(crate) struct Binding {
    pub(crate) source: Source,
    pub(crate) reach: Reach,
    /// Whether it comes from the input of a macro that may not emit it.
    pub(crate) guessed: bool,
    /// Whether it is a module or an import that a spelling should avoid.
    pub(crate) hidden: bool,
    /// For an import that is its name's only binding, the type or trait that it was followed to.
    pub(crate) imported_type: Cell<Option<ItemId>>,
}

pub(crate) enum Source {
    Item(ItemId),
    Module(ModuleId),
    Import(Arc<Import>),
    ExternCrate(SmolStr),
    ProcMacro,
    /// A type of which only the name is known.
    Opaque,
    /// The generated module.
    Generated,
}

pub(crate) struct Glob {
    pub(crate) import: Arc<Import>,
    pub(crate) reach: Reach,
    pub(crate) hidden: bool,
}

/// Where a name may be used.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reach {
    Everywhere,
    Within(ModuleId),
}

/// A list that modules share, latest definition first.
#[derive(Clone, Default)]
pub(crate) struct MacroScope(Option<Arc<MacroRules>>);

pub(crate) struct MacroRules {
    name: SmolStr,
    pub(super) shape: Arc<MacroShape>,
    pub(super) file: FileId,
    earlier: MacroScope,
}

impl MacroScope {
    pub(super) fn define(&mut self, name: SmolStr, shape: Arc<MacroShape>, file: FileId) {
        self.0 = Some(Arc::new(MacroRules {
            name,
            shape,
            file,
            earlier: std::mem::take(self),
        }));
    }

    pub(crate) fn find(&self, name: &str) -> Option<&MacroRules> {
        std::iter::successors(self.0.as_deref(), |rules| rules.earlier.0.as_deref())
            .find(|rules| rules.name == name)
    }
}

impl Drop for MacroScope {
    /// Unlinks in a loop, since a crate may define more macros than the stack has frames.
    fn drop(&mut self) {
        while let Some(mut rules) = self.0.take().and_then(Arc::into_inner) {
            self.0 = rules.earlier.0.take();
        }
    }
}

impl Program {
    pub(crate) fn scope(&self, module: ModuleId) -> &Scope {
        &self.loaded(module).scope
    }

    pub(crate) fn crate_of(&self, module: ModuleId) -> CrateId {
        self.declaration(module).krate
    }

    pub(crate) fn module_path(&self, module: ModuleId) -> &str {
        &self.declaration(module).path
    }

    /// The module, then its parent, and so on to the root.
    pub fn ancestors(&self, module: ModuleId) -> impl Iterator<Item = ModuleId> {
        std::iter::successors(Some(module), |&module| self.declaration(module).parent)
    }

    /// Whether code in `viewer` may use a name. With no viewer, whether another crate may.
    pub(crate) fn reaches(&self, reach: Reach, viewer: Option<ModuleId>) -> bool {
        match reach {
            Reach::Everywhere => true,
            Reach::Within(limit) => viewer
                .is_some_and(|viewer| self.ancestors(viewer).any(|ancestor| ancestor == limit)),
        }
    }

    pub(crate) fn reach_of(&self, item: ItemId) -> Reach {
        let module = self.module_of(item);
        let path = match self.item_data(item).item.visibility() {
            Visibility::Public => return Reach::Everywhere,
            Visibility::Private => return Reach::Within(module),
            Visibility::Restricted(path) => path,
        };
        // The path can only name an ancestor, so its depth is enough.
        let ancestors: Vec<ModuleId> = self.ancestors(module).collect();
        let is_relative = path
            .segments
            .first()
            .is_some_and(|first| matches!(&*first.name.text, "self" | "super"));
        let mut depth = if is_relative { ancestors.len() - 1 } else { 0 };
        for segment in &path.segments {
            match &*segment.name.text {
                "crate" | "self" => {}
                "super" => depth = depth.saturating_sub(1),
                _ => depth += 1,
            }
        }
        Reach::Within(ancestors.into_iter().rev().nth(depth).unwrap_or(module))
    }
}
