//! Converts between what names resolve to and the definitions in type keys.

use std::sync::Arc;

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
            let path = format!("{}::{name}", self.module_path(module));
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
            Target::Standard(Entry::Type { path, .. } | Entry::Trait { path, .. }) => Some(
                register(Definition::new((*path).to_owned(), None, false, false)),
            ),
            _ => None,
        }
    }

    /// The item that holds a target's generic parameters. The standard library's is made from its row.
    pub(crate) fn generic_item(&self, target: &Target) -> Option<Arc<Item>> {
        let row = match target {
            Target::Item(item) => return Some(self.shared_item(*item)),
            Target::Standard(Entry::Type { generics, .. } | Entry::Trait { generics, .. }) => {
                (*generics, "()")
            }
            Target::Standard(Entry::Alias { generics, target }) => (*generics, *target),
            _ => return None,
        };
        let mut items = self.resolver.standard_items.borrow_mut();
        if let Some(item) = items.get(&row) {
            return Some(item.clone());
        }
        let summary = summarize(&format!("type Row<{}> = {};", row.0, row.1));
        let item = summary.contents.nodes.first()?.item.decoded();
        items.insert(row, item.clone());
        Some(item.clone())
    }
}
