//! Turns keys back into text: source that generated code can compile, and names for messages.
//!
//! A definition's own path is often private, so [`search`] looks for a visible one. Where a type
//! has none, [`aliases`] looks for an alias of it. Both first avoid `doc(hidden)` and deprecated
//! paths, and allow them only if that fails. [`writer`] holds the syntax.

mod aliases;
mod search;
mod writer;

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use crate::resolve::{Namespace, Target};
use crate::standard::Entry;
use crate::syntax::ItemKind;
use crate::{CrateId, Definition, ItemId, ModuleId, Origin, Program, Type, Unnameable};
use search::Vantage;
use writer::Writer;

#[derive(Default)]
pub(crate) struct SpellingState {
    paths: RefCell<FxHashMap<(Definition, Vantage), Option<String>>>,
    types: RefCell<FxHashMap<(Type, Vantage, bool), Spelled>>,
    /// For a crate, which crates are it or depend on it.
    dependents: RefCell<FxHashMap<CrateId, std::sync::Arc<[bool]>>>,
}

/// The text, or the first definition that has no path.
type Spelled = Result<String, Definition>;

impl Program {
    /// Source text for a type, for use in a child module of `from`'s root.
    ///
    /// It uses visible paths and the names that `from` gives its dependencies, leaves default
    /// arguments out, and writes lifetimes as `'static`.
    pub fn spell(&self, ty: &Type, from: CrateId) -> Result<String, Unnameable> {
        let attempt = |allow_hidden| self.spelled(ty, Vantage { from, allow_hidden }, false);
        attempt(false)
            .or_else(|_| attempt(true))
            .map_err(|definition| match self.origin(&definition) {
                Some(Target::Item(item)) => {
                    self.why_unnameable(self.module_of(item), Some(item), definition.path(), from)
                }
                Some(Target::Opaque(module, _)) => {
                    self.why_unnameable(module, None, definition.path(), from)
                }
                _ => no_path(definition.path()),
            })
    }

    fn spelled(&self, ty: &Type, vantage: Vantage, elide: bool) -> Spelled {
        let key = (ty.clone(), vantage, elide);
        if let Some(known) = self.spelling.types.borrow().get(&key) {
            return known.clone();
        }
        let writer = Writer {
            program: self,
            from: vantage.from,
            lifetime: Some(if elide { "'_" } else { "'static" }),
            path: &|definition| {
                self.definition_path(definition, vantage)
                    .ok_or_else(|| definition.clone())
            },
            part: &|part, elides| self.spelled(part, vantage, elides.unwrap_or(elide)),
        };
        let spelled = writer.ty(ty).or_else(|missing| {
            self.through_alias(ty, &missing, vantage, &writer)
                .ok_or(missing)
        });
        self.spelling
            .types
            .borrow_mut()
            .insert(key, spelled.clone());
        spelled
    }

    /// Source text for the path of a free function, a constant, a static or a type.
    pub fn spell_item(&self, item: ItemId, from: CrateId) -> Result<String, Unnameable> {
        let (module, name) = (self.module_of(item), &self.item(item).name.text);
        let attempt = |allow_hidden| self.item_path(item, Vantage { from, allow_hidden });
        attempt(false).or_else(|| attempt(true)).ok_or_else(|| {
            self.why_unnameable(
                module,
                Some(item),
                &format!("{}::{name}", self.module_path(module)),
                from,
            )
        })
    }

    /// Like [`Program::spell_item`], but only a path that is meant for people: none that is hidden.
    pub fn documented_path(&self, item: ItemId, from: CrateId) -> Option<String> {
        let allow_hidden = false;
        self.item_path(item, Vantage { from, allow_hidden })
    }

    /// A documented path of a module other than a crate's root.
    pub fn documented_module_path(&self, module: ModuleId, from: CrateId) -> Option<String> {
        let place = self.module(module);
        let name = &self.item(place.declaration?).name.text;
        let allow_hidden = false;
        let (target, vantage) = (Target::Module(module), Vantage { from, allow_hidden });
        self.find_path(&target, place.parent?, name, Namespace::Type, vantage)
    }

    fn item_path(&self, item: ItemId, vantage: Vantage) -> Option<String> {
        let (module, name) = (self.module_of(item), &self.item(item).name.text);
        let namespace = self.namespace_of_item(item);
        self.find_path(&Target::Item(item), module, name, namespace, vantage)
    }

    /// Whether other crates can name an item, or call a member of an impl block.
    pub fn is_exported(&self, item: ItemId) -> bool {
        let module = self.module_of(item);
        match self.parent(item).map(|parent| &self.item(parent).kind) {
            Some(ItemKind::Impl(header)) if header.trait_path.is_some() => true,
            Some(_) => self.reaches(self.reach_of(item), None),
            None => {
                // Any other crate sees what every other crate sees.
                let outsider = self.graph().ids().find(|&id| id != self.crate_of(module));
                let (name, namespace) = (&self.item(item).name.text, self.namespace_of_item(item));
                outsider.is_none_or(|from| {
                    let vantage = Vantage {
                        from,
                        allow_hidden: true,
                    };
                    self.public_path(&Target::Item(item), module, name, namespace, vantage)
                        .is_some()
                })
            }
        }
    }

    fn namespace_of_item(&self, item: ItemId) -> Namespace {
        match self.item(item).kind {
            ItemKind::Function(_) | ItemKind::Const { .. } | ItemKind::Static => Namespace::Value,
            _ => Namespace::Type,
        }
    }

    /// Whether generated code in `from` may call a member of an impl block.
    pub fn visible_from(&self, member: ItemId, from: CrateId) -> bool {
        let has_own_visibility = self.parent(member).is_none_or(|parent| matches!(&self.item(parent).kind, ItemKind::Impl(header) if header.trait_path.is_none()));
        !has_own_visibility || self.reaches(self.reach_of(member), Some(self.root(from)))
    }

    /// A type as messages give it: `Arc<dyn shop::Mailer>`, `reqwest::Client`.
    pub fn display(&self, ty: &Type) -> String {
        let graph = self.graph();
        let Some(from) = graph
            .binaries()
            .first()
            .copied()
            .or(graph.library())
            .or(graph.ids().next())
        else {
            return format!("{ty:?}");
        };
        let writer = Writer {
            program: self,
            from,
            lifetime: None,
            path: &|definition| Ok(self.display_path(definition, from)),
            part: &|part, _| Ok(self.display(part)),
        };
        writer.ty(ty).unwrap_or_default()
    }

    fn display_path(&self, definition: &Definition, from: CrateId) -> String {
        let (target, module, name) = match self.origin(definition) {
            Some(Target::Standard(
                Entry::Type { spelling, .. } | Entry::Trait { spelling, .. },
            )) => {
                let name = definition.name();
                let is_familiar =
                    matches!(
                        name,
                        "Arc"
                            | "BTreeMap"
                            | "BTreeSet"
                            | "Duration"
                            | "HashMap"
                            | "HashSet"
                            | "PathBuf"
                            | "Pin"
                            | "Rc"
                    ) || crate::standard::lookup(crate::standard::prelude_module(2024), name)
                        .is_some();
                return if is_familiar { name } else { spelling }.to_owned();
            }
            Some(Target::Item(item)) => (
                Target::Item(item),
                self.module_of(item),
                self.item(item).name.text.clone(),
            ),
            _ => return definition.path().to_owned(),
        };
        let krate = self.crate_of(module);
        let public = || {
            let vantage = Vantage {
                from,
                allow_hidden: false,
            };
            // Users know Spicekit's types by the facade, and others by their own crate.
            let facade = self
                .graph()
                .get(krate)
                .package
                .framework
                .then(|| self.definition_path(definition, vantage));
            facade
                .flatten()
                .or_else(|| self.public_path(&target, module, &name, Namespace::Type, vantage))
        };
        (!self.is_eager(krate))
            .then(public)
            .flatten()
            .unwrap_or_else(|| definition.path().to_owned())
    }

    fn why_unnameable(
        &self,
        module: ModuleId,
        item: Option<ItemId>,
        path: &str,
        from: CrateId,
    ) -> Unnameable {
        let (owner, user) = (self.crate_of(module), self.graph().get(from));
        let package = &self.graph().get(owner).package;
        if owner != from
            && !user
                .dependencies
                .iter()
                .any(|dependency| dependency.id == owner)
        {
            return match package.id == user.package.id {
                true => Unnameable::Other {
                    message: format!(
                        "`{path}` is in a binary, which other crates cannot use; move it to the library"
                    ),
                },
                false => Unnameable::MissingDependency {
                    package: package.name.clone(),
                    version: package.version.clone(),
                },
            };
        }
        let mut modules: Vec<_> = self
            .ancestors(module)
            .filter_map(|module| Some((self.module(module).declaration?, self.module_path(module))))
            .collect();
        modules.reverse();
        let mut candidates = item.map(|item| (item, path)).into_iter().chain(modules);
        match candidates
            .find(|(item, _)| !self.reaches(self.reach_of(*item), Some(self.root(from))))
        {
            Some((item, name)) if package.origin == Origin::Path => {
                let location = self.name_location(item);
                Unnameable::Private {
                    name: name.to_owned(),
                    location,
                    visibility: if owner == from { "pub(crate)" } else { "pub" },
                }
            }
            _ => no_path(path),
        }
    }
}

fn no_path(path: &str) -> Unnameable {
    Unnameable::Other {
        message: format!("`{path}` has no public path; wrap it in a struct of your own"),
    }
}
