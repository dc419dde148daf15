//! Finds the trait impls of a type, without reading its module again for each bean.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use spicekit_source::{
    Definition, ItemId, ModuleId, Type,
    syntax::{ItemKind, Path},
};

use super::Catalog;
use crate::known;

/// The trait impls of one module.
#[derive(Default)]
pub(super) struct Impls {
    by_type: FxHashMap<Definition, Vec<ItemId>>,
    /// Those that could be for any type: blanket impls, and those whose type does not resolve.
    open: Vec<ItemId>,
    /// Whether a macro call or an unnamed constant could hold further impls.
    has_unseen: bool,
}

impl Catalog<'_> {
    /// Whether an impl of this trait, by the name written in it, is for this type.
    pub(super) fn has_impl_named(&self, ty: &Type, names: &[&str]) -> bool {
        !self.impls_named(ty, names).is_empty()
    }

    /// The impls of these traits, by the name written in them, from the first module that has any.
    pub(super) fn impls_named(&self, ty: &Type, names: &[&str]) -> Vec<ItemId> {
        let Some(definition) = known::head(ty) else {
            return Vec::new();
        };
        let mut by_module = self.modules_around(definition).map(|impls| {
            let blocks = impls.by_type.get(definition).into_iter().flatten().copied();
            blocks
                .filter(|&block| {
                    self.trait_of(block)
                        .is_some_and(|path| names.contains(&path.last_name()))
                })
                .collect::<Vec<_>>()
        });
        by_module
            .find(|blocks| !blocks.is_empty())
            .unwrap_or_default()
    }

    /// The derive macro of this name, if a type's definition has it.
    pub(super) fn derived(&self, ty: &Type, name: &str) -> Option<(ItemId, &Path)> {
        let program = self.context.program;
        let item = program.definition_item(known::head(ty)?)?;
        Some((item, program.item(item).derive(name)?))
    }

    /// Whether anything in the application's crates could implement a trait for a type.
    pub(super) fn could_implement(&self, definition: &Definition, interface: &Definition) -> bool {
        let is_of_the_trait = |&block: &ItemId| {
            let written = self
                .trait_of(block)
                .and_then(|path| self.context.program.resolve_trait(block, path).ok());
            written.is_none_or(|ty| ty.is_opaque() || known::head(&ty) == Some(interface))
        };
        self.modules_around(definition).any(|impls| {
            impls.has_unseen
                || impls
                    .by_type
                    .get(definition)
                    .into_iter()
                    .flatten()
                    .chain(&impls.open)
                    .any(is_of_the_trait)
        })
    }

    pub(super) fn trait_of(&self, block: ItemId) -> Option<&Path> {
        match &self.context.program.item(block).kind {
            ItemKind::Impl(block) => block.trait_path.as_ref(),
            _ => None,
        }
    }

    /// An impl is nearly always beside its type, so that module comes first.
    fn modules_around(&self, definition: &Definition) -> impl Iterator<Item = Rc<Impls>> {
        let program = self.context.program;
        let beside = program
            .definition_item(definition)
            .map(|item| program.module_of(item));
        let modules = beside
            .into_iter()
            .chain(self.crates.iter().flat_map(|&krate| program.modules(krate)));
        modules.map(|module| {
            Rc::clone(
                self.impls
                    .borrow_mut()
                    .entry(module)
                    .or_insert_with(|| self.read_impls(module).into()),
            )
        })
    }

    fn read_impls(&self, module: ModuleId) -> Impls {
        let program = self.context.program;
        let mut impls = Impls::default();
        for &item in program.items(module) {
            if program.is_plain(item) {
                continue;
            }
            match &program.item(item).kind {
                ItemKind::Impl(block) if block.trait_path.is_some() => {
                    let own = program
                        .resolve_type(item, &block.self_type)
                        .ok()
                        .filter(|ty| !ty.is_opaque());
                    match own.as_ref().and_then(known::head) {
                        Some(definition) => impls
                            .by_type
                            .entry(definition.clone())
                            .or_default()
                            .push(item),
                        None => impls.open.push(item),
                    }
                }
                ItemKind::MacroCall { .. } => impls.has_unseen |= !self.by_item.contains_key(&item),
                ItemKind::Const { .. } => {
                    impls.has_unseen |= program.item(item).name.text.is_empty()
                }
                _ => {}
            }
        }
        impls
    }
}
