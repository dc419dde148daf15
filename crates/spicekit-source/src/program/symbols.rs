//! Gives items their stable identities.

use super::Program;
use crate::syntax::ItemKind;
use crate::{ItemId, Symbol, SymbolKind, Type};

impl Program {
    /// An item's stable identity. An impl block has that of its type, and the receiver of a
    /// member of a trait's impl block is `<Type as Trait>`.
    pub fn symbol(&self, id: ItemId) -> Symbol {
        let item = self.item(id);
        let (mut module, mut name) = (
            self.module_path(self.module_of(id)).to_owned(),
            item.name.text.to_string(),
        );
        let mut receiver = String::new();
        if let Some(parent) = self.parent(id) {
            Symbol {
                module,
                name: receiver,
                ..
            } = self.symbol(parent);
            if let ItemKind::Impl(header) = &self.item(parent).kind
                && let Some(path) = &header.trait_path
            {
                let resolved = self
                    .resolve_trait(parent, path)
                    .ok()
                    .and_then(|ty| ty.definitions().into_iter().next());
                receiver = format!(
                    "<{receiver} as {}>",
                    resolved
                        .as_ref()
                        .map_or(path.last_name(), |definition| definition.name())
                );
            }
        }
        let kind = match &item.kind {
            ItemKind::Function(_) if self.parent(id).is_some() => SymbolKind::Method,
            ItemKind::Function(_) => SymbolKind::Function,
            ItemKind::Const { .. } => SymbolKind::Constant,
            ItemKind::Static => SymbolKind::Variable,
            ItemKind::Module => {
                module = format!("{module}::{}", std::mem::take(&mut name));
                SymbolKind::Package
            }
            ItemKind::MacroCall { .. } | ItemKind::Other => {
                name.clear();
                SymbolKind::Package
            }
            ItemKind::Impl(header) => {
                let definition = match self.resolve_type(id, &header.self_type) {
                    Ok(Type::Named { definition, .. }) => Some(definition),
                    Ok(Type::Dyn(bounds)) => bounds.first().map(|bound| bound.definition.clone()),
                    _ => None,
                };
                match definition
                    .as_ref()
                    .and_then(|definition| definition.path().rsplit_once("::"))
                {
                    Some((owner, own)) => (module, name) = (owner.to_owned(), own.to_owned()),
                    None => name = header.self_type.to_string(),
                }
                SymbolKind::Type
            }
            _ => SymbolKind::Type,
        };
        Symbol {
            kind,
            module,
            receiver,
            name,
        }
    }
}
