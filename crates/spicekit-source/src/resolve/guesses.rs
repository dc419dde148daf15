//! Gives an opaque key to a name that is not declared, but that a macro may have made.

use smol_str::{SmolStr, format_smolstr};

use super::Target;
use super::globs::Visited;
use crate::syntax::{ExprKind, Item};
use crate::{CrateKind, ModuleId, Origin, Program};

impl Program {
    /// Looks in the module and those that it imports with globs. If one of them is the likely
    /// maker the key is its own, so that every path to the name agrees.
    pub(crate) fn guess(&self, start: ModuleId, name: &SmolStr) -> Option<Target> {
        let (mut likely, mut possible) = (Vec::new(), Vec::new());
        let (mut pending, mut visited) = (vec![(start, Some(start))], Visited::default());
        while let Some((module, viewer)) = pending.pop() {
            if !visited.insert((module, viewer)) {
                continue;
            }
            let own = Target::Opaque(module, name.clone());
            if self.likely_makes(module, name) {
                if module == start {
                    return Some(own);
                }
                likely.push(own);
            } else if self.scope(module).is_open {
                possible.push(own);
            }
            for edge in self.glob_edges(module, viewer) {
                match edge.target {
                    Target::Module(source) => pending.push((source, edge.viewer)),
                    Target::Opaque(owner, path) => {
                        possible.push(Target::Opaque(owner, format_smolstr!("{path}::{name}")))
                    }
                    _ => {}
                }
            }
        }
        let candidates = if likely.is_empty() { possible } else { likely };
        let first = candidates.first()?;
        Some(if candidates.iter().all(|other| other == first) {
            first.clone()
        } else {
            Target::Opaque(start, name.clone())
        })
    }

    /// As `guess`, for the name after `module::`. A published crate's macro may build any name.
    pub(crate) fn guess_member(&self, module: ModuleId, name: &SmolStr) -> Option<Target> {
        let krate = self.graph().get(self.crate_of(module));
        if krate.kind == CrateKind::ProcMacro {
            return None;
        }
        let is_type_name = name.starts_with(char::is_uppercase);
        let is_other = || {
            [super::Namespace::Value, super::Namespace::Macro]
                .into_iter()
                .any(|namespace| {
                    self.visible_member(module, name, namespace, Some(module))
                        .is_some()
                })
        };
        // That a module may hold any name is no reason to take a derive in it, such as
        // `thiserror::Error`, for a type too.
        let is_likely = |guess: &Target| match guess {
            Target::Opaque(maker, _) => is_type_name && self.likely_makes(*maker, name),
            _ => false,
        };
        let guess = self
            .guess(module, name)
            .filter(|guess| is_likely(guess) || !is_other());
        guess.or_else(|| {
            let is_published = krate.package.origin != Origin::Path;
            let has_macro_calls = !self.scope(module).mentions.is_empty();
            (is_type_name && is_published && has_macro_calls && !is_other())
                .then(|| Target::Opaque(module, name.clone()))
        })
    }

    fn likely_makes(&self, module: ModuleId, name: &SmolStr) -> bool {
        self.mentions(module, name)
            || self.scope(module).contested.contains(name)
            || self.may_derive(module, name)
    }

    pub(super) fn mentions(&self, module: ModuleId, name: &SmolStr) -> bool {
        self.scope(module)
            .mentions
            .iter()
            .any(|words| words.binary_search(name).is_ok())
    }

    /// Whether the name is like `OrderBuilder`, beside an `Order` with a derive that we do not know,
    /// or is one that SeaORM puts beside a model.
    fn may_derive(&self, module: ModuleId, name: &str) -> bool {
        let is_entity_part = matches!(name, "Column" | "Entity" | "PrimaryKey");
        let makes = |item: &Item| {
            let is_named_after = name != item.name.text && name.contains(item.name.text.as_str());
            (is_named_after && has_unknown_derive(item))
                || (is_entity_part && item.derive("DeriveEntityModel").is_some())
        };
        self.items(module)
            .iter()
            .any(|&item| !self.is_plain(item) && makes(self.item(item)))
    }
}

pub(crate) fn has_unknown_derive(item: &Item) -> bool {
    item.derives().any(|derived| match &derived.kind {
        ExprKind::Path(path) => !matches!(
            path.last_name(),
            "Clone"
                | "Copy"
                | "Debug"
                | "Default"
                | "Deserialize"
                | "Eq"
                | "Error"
                | "FromRow"
                | "Hash"
                | "JsonSchema"
                | "Ord"
                | "PartialEq"
                | "PartialOrd"
                | "Serialize"
                | "Validate"
        ),
        _ => false,
    })
}
