//! Checks that a single setting can be cloned, since each parameter gets a copy of it.

use spicekit_source::{Type, syntax::ExprKind};

use super::{Catalog, settings::INVALID};
use crate::{known, site::Site};

/// The standard types that are `Clone` only if their arguments are.
const CONTAINERS: [&str; 8] = [
    "BTreeMap", "BTreeSet", "Box", "HashMap", "HashSet", "Option", "Vec", "VecDeque",
];

/// The derives that are known not to implement `Clone`.
const OTHER_DERIVES: [&str; 9] = [
    "Debug",
    "Default",
    "Deserialize",
    "Eq",
    "Hash",
    "Ord",
    "PartialEq",
    "PartialOrd",
    "Serialize",
];

impl Catalog<'_> {
    /// Reports a local type that is surely not `Clone`, and leaves any other to rustc.
    pub(super) fn check_clone(&self, ty: &Type, site: &Site) -> Option<()> {
        let (context, program) = (self.context, self.context.program);
        let (definition, arguments) = match ty {
            Type::Named {
                definition,
                arguments,
            } => (definition, arguments),
            Type::Tuple(parts) => {
                return parts
                    .iter()
                    .try_for_each(|part| self.check_clone(part, site));
            }
            Type::Array { element, .. } => return self.check_clone(element, site),
            _ => return Some(()),
        };
        if CONTAINERS
            .iter()
            .any(|name| known::standard(ty, name).is_some())
            || known::framework(ty, "Secret").is_some()
        {
            return arguments
                .iter()
                .try_for_each(|part| self.check_clone(part, site));
        }
        let (Some(own), Some(clone)) = (
            program.definition_item(definition),
            program.standard("std::clone::Clone"),
        ) else {
            return Some(());
        };
        let mut derived = program.item(own).derives();
        if !self.crates.contains(&context.crate_of(own))
            || self.is_rewritten(own, &[])
            || !derived.all(|name| matches!(&name.kind, ExprKind::Path(path) if OTHER_DERIVES.contains(&path.last_name())))
            || self.could_implement(definition, &clone)
        {
            return Some(());
        }
        let name = definition.name();
        context.reject(
            INVALID
                .error(
                    site,
                    format!("`{name}` is not `Clone`, but a single setting is injected as a copy"),
                )
                .related(&context.name_site(own), "it is defined here")
                .help(format!(
                    "derive `Clone` for `{name}`, or make the setting a field of a `config` struct"
                )),
        )
    }
}
