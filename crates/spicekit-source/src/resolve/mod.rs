//! Name resolution, on demand.
//!
//! rustc resolves every import of a crate to a fixed point. We need a few hundred names out of
//! hundreds of crates, so we follow one path at a time and load only the files that it passes:
//!
//! 1. A name is looked up in a module's own declarations and imports ([`bindings`]).
//! 2. Failing that, in the modules that it imports with globs ([`globs`]). That is a walk over a
//!    graph, in which a name passes only if every module on the way may see it.
//! 3. For a path's first name, then in the extern prelude, the standard prelude and the
//!    primitive types ([`paths`]).
//! 4. Last, a name that a macro may have made becomes opaque ([`guesses`]).
//!
//! Imports can form cycles. A lookup that meets itself finds nothing there, and whatever was
//! computed on that assumption is not remembered, so no answer depends on the order of questions.
//!
//! [`types`] and [`arguments`] build type keys on top of that.

mod arguments;
mod bindings;
mod definitions;
mod globs;
mod guesses;
mod known_keys;
pub(crate) mod module_paths;
mod paths;
mod type_paths;
mod types;

use std::cell::{Cell, RefCell};

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use crate::program::Reach;
use crate::summary::is_built_in_attribute;
use crate::syntax::{Item, ItemKind, Path};
use crate::{CrateId, Definition, ItemId, ModuleId, Program, standard};
pub(crate) use globs::GlobTargets;
pub(crate) use guesses::has_unknown_derive;
pub(crate) use known_keys::KnownKeys;

/// How many imports and globs one name may pass through.
const IMPORT_DEPTH_LIMIT: usize = 128;
/// How many modules one question may visit.
const STEP_LIMIT: usize = 1_000_000;

/// Where a macro's path leads.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct MacroResolution {
    /// The crate that defines the macro.
    pub krate: CrateId,
    /// Its name there.
    pub name: SmolStr,
    /// Each module that the name passed through and what it is called there, the user's side first.
    pub chain: Vec<(ModuleId, SmolStr)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Namespace {
    /// Types, traits and modules.
    Type,
    Value,
    Macro,
}

/// What a name stands for.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Target {
    Module(ModuleId),
    Item(ItemId),
    Standard(standard::Entry),
    Primitive(SmolStr),
    Macro(MacroResolution),
    /// Whatever this path means in this module.
    Opaque(ModuleId, SmolStr),
    /// Something that is no concern of ours: a variant, or a value or macro of the standard library.
    Other,
    /// An import that leads nowhere, with its path.
    Broken(SmolStr),
    /// The generated module, or something in it.
    Generated,
}

#[derive(Debug, Clone)]
pub(crate) struct Found {
    pub(crate) target: Target,
    reach: Reach,
    /// Whether this way to it is `doc(hidden)` or deprecated.
    pub(crate) hidden: bool,
}

type Question = (ModuleId, SmolStr, Namespace);

enum Answer {
    /// It is being computed, at this depth.
    Pending(usize),
    Known(Option<Found>),
}

#[derive(Default)]
pub(crate) struct ResolverState {
    declared: RefCell<FxHashMap<Question, Answer>>,
    /// The first names of the paths in items, apart from those that their module declares.
    in_scope: RefCell<FxHashMap<Question, Option<Target>>>,
    origins: RefCell<FxHashMap<Definition, Target>>,
    standard_definitions: RefCell<FxHashMap<&'static str, Definition>>,
    standard_names: RefCell<FxHashMap<(&'static str, SmolStr), Option<standard::Entry>>>,
    depth: Cell<usize>,
    /// The least depth of a pending lookup that the current one has met.
    lowest_cycle: Cell<Option<usize>>,
    steps: Cell<usize>,
    exhausted: Cell<bool>,
}

impl ResolverState {
    /// Starts a question from outside, with a fresh budget.
    pub(crate) fn begin(&self) {
        self.steps.set(0);
        self.exhausted.set(false);
    }

    /// Forgets the answers for some names, and the definitions that are no longer where they were.
    pub(crate) fn forget(&mut self, names: &[SmolStr], is_gone: impl Fn(&Target) -> bool) {
        (self.declared.get_mut()).retain(|(_, name, _), _| !names.contains(name));
        (self.in_scope.get_mut()).retain(|(_, name, _), _| !names.contains(name));
        self.origins.get_mut().retain(|_, target| !is_gone(target));
    }

    /// Runs `compute` one level deeper, or gives `None` if that is past a limit.
    fn nested<T>(&self, compute: impl FnOnce() -> Option<T>) -> Option<T> {
        let depth = self.depth.get();
        self.steps.set(self.steps.get() + 1);
        if depth >= IMPORT_DEPTH_LIMIT || self.steps.get() > STEP_LIMIT || self.exhausted.get() {
            self.exhausted.set(true);
            return None;
        }
        self.depth.set(depth + 1);
        let result = compute();
        self.depth.set(depth);
        result
    }

    /// As `nested`, and says whether the result holds regardless of the lookups still pending.
    fn tracked<T>(&self, compute: impl FnOnce() -> Option<T>) -> (Option<T>, bool) {
        let outer = self.lowest_cycle.take();
        let result = self.nested(compute);
        let open = self
            .lowest_cycle
            .replace(outer)
            .filter(|&lowest| lowest < self.depth.get());
        open.into_iter().for_each(|lowest| self.meet_cycle(lowest));
        (result, open.is_none() && !self.exhausted.get())
    }

    fn meet_cycle(&self, depth: usize) {
        self.lowest_cycle.set(Some(
            self.lowest_cycle
                .get()
                .map_or(depth, |lowest| lowest.min(depth)),
        ));
    }
}

impl Program {
    /// The macro that a path names. `None` for a built-in attribute, a derive's helper or an unknown name.
    pub fn resolve_macro(&self, module: ModuleId, path: &Path) -> Option<MacroResolution> {
        if path.as_ident().is_some_and(is_built_in_attribute) {
            return None;
        }
        match self.ask(module, path, Namespace::Macro)? {
            Target::Macro(resolution) => Some(resolution),
            _ => None,
        }
    }

    /// The free function, constant or static that a path names.
    pub fn resolve_value(&self, module: ModuleId, path: &Path) -> Option<ItemId> {
        match self.ask(module, path, Namespace::Value)? {
            Target::Item(item) => Some(item),
            _ => None,
        }
    }

    /// The type, trait or alias that a path names, whatever generic arguments it needs.
    pub fn resolve_type_item(&self, module: ModuleId, path: &Path) -> Option<ItemId> {
        match self.ask(module, path, Namespace::Type)? {
            Target::Item(item) => Some(item),
            _ => None,
        }
    }

    /// The module that a path names. Those of the standard library have no id.
    pub fn resolve_module(&self, module: ModuleId, path: &Path) -> Option<ModuleId> {
        match self.ask(module, path, Namespace::Type)? {
            Target::Module(module) => Some(module),
            _ => None,
        }
    }

    /// The function, constant or static that a module itself defines under a name.
    pub fn value_in(&self, module: ModuleId, name: &str) -> Option<ItemId> {
        self.scope(module)
            .bindings
            .get(name)?
            .iter()
            .find_map(|binding| match binding.source {
                crate::program::Source::Item(item)
                    if namespace_of(self.item(item)) == Some(Namespace::Value) =>
                {
                    Some(item)
                }
                _ => None,
            })
    }

    /// The type or trait at a path such as `std::sync::Arc`.
    pub fn standard(&self, path: &str) -> Option<Definition> {
        let mut names = path.split("::");
        let root = paths::standard_crate(names.next()?)?;
        self.definition(&names.try_fold(root, |target, name| {
            self.step(&target, &name.into(), Namespace::Type)
        })?)
    }

    /// The type or trait at a public path of a crate, such as `web::Json`. An alias gives what it names.
    pub fn exported(&self, krate: CrateId, path: &str) -> Option<Definition> {
        match self.public_target(krate, path, Namespace::Type)? {
            Target::Item(alias) if matches!(self.item(alias).kind, ItemKind::Alias(_)) => {
                self.expand_alias(alias)?.definitions().into_iter().next()
            }
            target => self.definition(&target),
        }
    }

    /// The function, constant or static at a public path of a crate.
    pub fn exported_value(&self, krate: CrateId, path: &str) -> Option<ItemId> {
        match self.public_target(krate, path, Namespace::Value)? {
            Target::Item(item) => Some(item),
            _ => None,
        }
    }

    fn public_target(&self, krate: CrateId, path: &str, last: Namespace) -> Option<Target> {
        self.resolver.begin();
        let mut target = Target::Module(self.root(krate));
        let mut names = path.split("::").map(SmolStr::from).peekable();
        while let Some(name) = names.next() {
            let namespace = if names.peek().is_some() {
                Namespace::Type
            } else {
                last
            };
            target = match target {
                Target::Module(module) => match self.visible_member(module, &name, namespace, None)
                {
                    Some(found) => found.target,
                    None => self
                        .guess(module, &name)
                        .filter(|_| namespace == Namespace::Type)?,
                },
                other => self.step(&other, &name, namespace)?,
            };
        }
        Some(target)
    }

    fn ask(&self, module: ModuleId, path: &Path, namespace: Namespace) -> Option<Target> {
        self.resolver.begin();
        self.written_path(module, path, namespace).ok()
    }
}

fn namespace_of(item: &Item) -> Option<Namespace> {
    match item.kind {
        ItemKind::Struct(_)
        | ItemKind::Enum(_)
        | ItemKind::Union
        | ItemKind::Trait(_)
        | ItemKind::Alias(_) => Some(Namespace::Type),
        ItemKind::Function(_) | ItemKind::Const { .. } | ItemKind::Static => Some(Namespace::Value),
        _ => None,
    }
}
