//! Identities of declarations that survive edits, moves of the checkout and reordering.

use std::cmp::Ordering;

/// What a [`Symbol`] declares, in sort order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum SymbolKind {
    /// A module.
    Package,
    /// A struct, enum, union, trait or alias.
    Type,
    /// A free function.
    Function,
    /// A function of an impl block or a trait.
    Method,
    /// A static.
    Variable,
    /// A constant.
    Constant,
}

/// The stable identity of a declaration. Symbols sort by module, kind, receiver and name.
///
/// ```
/// use spicekit_source::{Symbol, SymbolKind};
///
/// let symbol = Symbol {
///     kind: SymbolKind::Method,
///     module: "shop::orders".into(),
///     receiver: "Orders".into(),
///     name: "find".into(),
/// };
/// assert_eq!(symbol.id(), "spice:symbol:v1|method|12:shop::orders|6:Orders|4:find");
/// assert_eq!(symbol.label(), "shop::orders::Orders::find");
/// ```
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Symbol {
    /// What it declares.
    pub kind: SymbolKind,
    /// The path of its module; for a member, of the module that defines the receiver.
    pub module: String,
    /// The type or trait of a member, and otherwise empty.
    pub receiver: String,
    /// Its name; empty for a module.
    pub name: String,
}

impl Symbol {
    /// The serialized identity. Each field has its length in bytes before it, so no two collide.
    pub fn id(&self) -> String {
        let Symbol {
            kind,
            module,
            receiver,
            name,
        } = self;
        let kind = match kind {
            SymbolKind::Package => "package",
            SymbolKind::Type => "type",
            SymbolKind::Function => "function",
            SymbolKind::Method => "method",
            SymbolKind::Variable => "variable",
            SymbolKind::Constant => "constant",
        };
        format!(
            "spice:symbol:v1|{kind}|{}:{module}|{}:{receiver}|{}:{name}",
            module.len(),
            receiver.len(),
            name.len()
        )
    }

    /// The path that people read. It is not a key.
    pub fn label(&self) -> String {
        let mut label = self.module.clone();
        for part in [&self.receiver, &self.name] {
            if !part.is_empty() {
                label.push_str("::");
                label.push_str(part);
            }
        }
        label
    }
}

impl Ord for Symbol {
    fn cmp(&self, other: &Self) -> Ordering {
        (&self.module, self.kind, &self.receiver, &self.name).cmp(&(
            &other.module,
            other.kind,
            &other.receiver,
            &other.name,
        ))
    }
}

impl PartialOrd for Symbol {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}
