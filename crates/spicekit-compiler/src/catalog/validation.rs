//! Warns where a payload has garde rules that its route does not check.

use spicekit_source::Type;

use super::{
    Catalog,
    extractors::{Extractor, payload},
};
use crate::{codes::Code, known, model::TypeName};

pub(super) const UNVALIDATED: Code = Code {
    id: "spice.route.unvalidated",
    explanation: "A payload has garde rules that nothing checks. Only Spicekit's `Json`, `Query`, \
        `Form` and `Path` check them, and inside a `Result` only with `Valid` around them. garde \
        goes into a tuple only if every member derives `Validate`, into a map only if its keys \
        are `String` or `usize`, and into no other crate's collection.",
};

const WITH_PAYLOAD: [&str; 4] = ["Path", "Query", "Json", "Form"];
const COLLECTION_CRATES: [&str; 3] = ["hashbrown", "indexmap", "smallvec"];
/// The standard library's types that garde validates if it does their first argument.
const CONTAINERS: [&str; 11] = [
    "Arc",
    "BTreeSet",
    "BinaryHeap",
    "Box",
    "Cow",
    "HashSet",
    "LinkedList",
    "Option",
    "Rc",
    "Vec",
    "VecDeque",
];

/// What generated code does about the rules of one parameter.
#[derive(Default)]
pub(super) struct Validation {
    /// The parameter's type, if rustc is to look for rules in its payload.
    pub(super) validated: Option<TypeName>,
    pub(super) skips_rules: bool,
}

impl Catalog<'_> {
    pub(super) fn validation(&self, written: &Type, extractor: &Extractor<'_>) -> Validation {
        let Extractor { ty, site, .. } = extractor;
        let mut found = WITH_PAYLOAD.into_iter();
        let Some((name, payload)) = found.find_map(|name| Some((name, payload(ty, name)?))) else {
            return Validation::default();
        };
        let is_ours = known::framework(ty, name).is_some();
        let is_result = known::peel_result(written).1;
        // The standard library's types have no rules.
        let could_have_rules = (payload.definitions().iter()).any(|part| part.package().is_some());
        let validated =
            (is_ours && could_have_rules && !is_result).then(|| self.type_name(written, site));

        let program = self.context.program;
        let skipping = self.first_with_rules(payload).and_then(|ruled| {
            let (culprit, help) = if self.stops_validation(payload) {
                let help = "take a struct that derives `Validate`, with `#[garde(dive)]` on each \
                    field that has rules";
                (format!("`{}`", program.display(payload)), help.to_owned())
            } else if !is_ours {
                let help = format!("take `spicekit::web::{name}` instead");
                (format!("axum's `{name}`"), help)
            } else if is_result {
                let help = format!("take `Result<Valid<{name}<…>>, Problem>` instead");
                (format!("`{name}` in a `Result`"), help)
            } else {
                return None;
            };
            let ruled = program.display(ruled);
            let message = format!("{culprit} does not check the rules of `{ruled}`");
            Some(UNVALIDATED.warning(site, message).help(help))
        });
        let skips_rules = skipping.is_some();
        if let Some(warning) = skipping {
            self.context.report(warning);
        }
        Validation {
            validated,
            skips_rules,
        }
    }

    /// The type itself, or what it holds as a collection, if that derives garde's `Validate`. Any
    /// other generic type may hold no value of its argument, as with `Id<User>`.
    fn first_with_rules<'t>(&self, ty: &'t Type) -> Option<&'t Type> {
        let program = self.context.program;
        if let Some((item, derive)) = self.derived(ty, "Validate") {
            let owner = program
                .resolve_macro(program.module_of(item), derive)?
                .krate;
            let is_gardes = program.graph().get(owner).package.name.starts_with("garde");
            return is_gardes.then_some(ty);
        }
        let parts = match ty {
            Type::Tuple(parts) => parts,
            Type::Slice(element) | Type::Array { element, .. } => std::slice::from_ref(&**element),
            Type::Named {
                definition,
                arguments,
            } => match definition.package() {
                Some(package) if COLLECTION_CRATES.contains(&package.name.as_str()) => &**arguments,
                None if definition.name() != "PhantomData" => arguments,
                _ => return None,
            },
            _ => return None,
        };
        parts.iter().find_map(|part| self.first_with_rules(part))
    }

    /// Whether a type is sure to have no `Validate`.
    fn stops_validation(&self, ty: &Type) -> bool {
        let standard = |names: &[&str]| names.iter().find_map(|name| known::standard(ty, name));
        if let Some([element, ..]) = standard(&CONTAINERS) {
            return self.stops_validation(element);
        }
        if let Some([key, value, ..]) = standard(&["BTreeMap", "HashMap"]) {
            return !self.may_be_key(key) || self.stops_validation(value);
        }
        match ty {
            Type::Primitive(_) => true,
            Type::Tuple(parts) => parts.iter().any(|part| self.stops_validation(part)),
            Type::Slice(element) | Type::Array { element, .. } => self.stops_validation(element),
            Type::Named { definition, .. } => {
                !definition.is_opaque()
                    && self.derived(ty, "Validate").is_none()
                    && !self.has_impl_named(ty, &["Validate"])
            }
            _ => false,
        }
    }

    fn may_be_key(&self, key: &Type) -> bool {
        match key {
            Type::Primitive(name) => name == "usize",
            Type::Named { definition, .. } => {
                definition.is_opaque()
                    || matches!(definition.name(), "String" | "Cow" | "CompactString")
                    || self.has_impl_named(key, &["PathComponentKind"])
            }
            _ => true,
        }
    }
}
