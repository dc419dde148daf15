//! Remembers the keys of the types that an item writes, so that a revised program resolves only
//! those of edited files again.

use std::cell::OnceCell;

use crate::syntax::{Item, ItemKind, TypeSyntax};
use crate::{ResolveError, Type};

/// The keys of one item's parameters and result, of its fields, or of the type that it is for.
#[derive(Default)]
pub(crate) struct KnownKeys(OnceCell<Box<[OnceCell<Type>]>>);

impl KnownKeys {
    /// An error is not remembered, as it may point into another file.
    pub(super) fn get_or_resolve(
        &self,
        item: &Item,
        ty: &TypeSyntax,
        resolve: impl FnOnce() -> Result<Type, ResolveError>,
    ) -> Result<Type, ResolveError> {
        let Some(index) = written_types(item).position(|own| std::ptr::eq(own, ty)) else {
            return resolve();
        };
        let empty = || written_types(item).map(|_| OnceCell::new()).collect();
        let cell = &self.0.get_or_init(empty)[index];
        match cell.get() {
            Some(key) => Ok(key.clone()),
            None => resolve().map(|key| cell.get_or_init(|| key).clone()),
        }
    }
}

fn written_types(item: &Item) -> impl Iterator<Item = &TypeSyntax> {
    let (parameters, fields, last): (&[_], &[_], _) = match &item.kind {
        ItemKind::Function(signature) => (&signature.parameters, &[], signature.output.as_ref()),
        ItemKind::Struct(own) => (&[], &own.fields, None),
        ItemKind::Impl(block) => (&[], &[], Some(&block.self_type)),
        _ => (&[], &[], None),
    };
    let parameters = parameters.iter().map(|parameter| &parameter.ty);
    (parameters.chain(fields.iter().map(|field| &field.ty))).chain(last)
}
