//! Converts between what names resolve to and the definitions in type keys.

use std::sync::{LazyLock, Mutex, PoisonError};

use rustc_hash::FxHashMap;

use super::{Namespace, Target, namespace_of};
use crate::standard::Entry;
use crate::summary::summarize;
use crate::syntax::Item;
use crate::{CrateKind, Definition, ItemId, ModuleId, Program};

impl Program {
    /// The item that defines a type or a trait. `None` for the standard library and opaque names.
    pub fn definition_item(&self, definition: &Definition) -> Option<ItemId> {
        match self.origin(definition)? {
            Target::Item(item) => Some(item),
            _ => None,
        }
    }

    pub(crate) fn origin(&self, definition: &Definition) -> Option<Target> {
        self.resolver.origins.borrow().get(definition).cloned()
    }

    /// An alias has one too, which is opaque, for when its target cannot be told.
    pub(crate) fn definition(&self, target: &Target) -> Option<Definition> {
        let register = |definition: Definition| {
            self.resolver
                .origins
                .borrow_mut()
                .entry(definition.clone())
                .or_insert_with(|| target.clone());
            definition
        };
        let in_module = |module: ModuleId, name: &str, opaque: bool| {
            let krate = self.graph().get(self.crate_of(module));
            let path = [self.module_path(module), "::", name].concat();
            register(Definition::new(
                path,
                Some(krate.package.clone()),
                krate.kind == CrateKind::Binary,
                opaque,
            ))
        };
        match target {
            Target::Item(id) => {
                let item = self.item(*id);
                let is_alias = matches!(item.kind, crate::syntax::ItemKind::Alias(_));
                let define = || {
                    self.definition_cell(*id)
                        .get_or_init(|| in_module(self.module_of(*id), &item.name.text, is_alias))
                        .clone()
                };
                (namespace_of(item) == Some(Namespace::Type)).then(define)
            }
            Target::Opaque(module, path) => Some(in_module(*module, path, true)),
            Target::Standard(Entry::Type { path, .. } | Entry::Trait { path, .. }) => {
                let define = || register(Definition::new((*path).to_owned(), None, false, false));
                let mut known = self.resolver.standard_definitions.borrow_mut();
                Some(known.entry(path).or_insert_with(define).clone())
            }
            _ => None,
        }
    }

    /// The item that holds a target's generic parameters. The standard library's is made from its row.
    pub(crate) fn generic_item(&self, target: &Target) -> Option<&Item> {
        match target {
            Target::Item(item) => Some(self.item(*item)),
            Target::Standard(Entry::Type { generics, .. } | Entry::Trait { generics, .. }) => {
                standard_item(generics, "()")
            }
            Target::Standard(Entry::Alias { generics, target }) => standard_item(generics, target),
            _ => None,
        }
    }
}

/// A row of the standard library's table as an alias. The table is a constant, so a process parses
/// each row at most once.
fn standard_item(generics: &'static str, target: &'static str) -> Option<&'static Item> {
    type Rows = FxHashMap<(&'static str, &'static str), Option<&'static Item>>;
    static ROWS: LazyLock<Mutex<Rows>> = LazyLock::new(Mutex::default);
    let mut rows = ROWS.lock().unwrap_or_else(PoisonError::into_inner);
    *rows.entry((generics, target)).or_insert_with(|| {
        let summary = summarize(&format!("type Row<{generics}> = {target};"));
        let item = Item::clone(&summary.contents.nodes.first()?.item);
        Some(Box::leak(Box::new(item)))
    })
}
