//! Points out serde's attributes on a settings struct, which is never deserialized as a whole.

use spicekit_source::{
    ItemId,
    syntax::{Attribute, Expr, ExprKind, Field},
};

use super::Catalog;
use crate::codes::Code;

pub(super) const INERT: Code = Code {
    id: "spice.settings.serde",
    explanation: "Each field of a settings struct is read by itself, so the struct's `Deserialize` \
        is never called, and `#[serde(…)]` on it or on its fields changes no setting. Use \
        `#[setting(…)]`. The types of the fields are deserialized, and their attributes do count.",
};

const OWN_TYPE: &str = "give the field a type of its own, whose `Deserialize` does this";
const KEY: &str = "write `#[setting(key = \"…\")]` on the field";

impl Catalog<'_> {
    /// The attributes of a struct that is only serialized are for its output, and are left alone.
    pub(super) fn check_serde_attributes(&self, item: ItemId, fields: &[Field]) {
        if !self.derives(item, "Deserialize") {
            return;
        }
        let own = &self.context.program.item(item).attributes;
        let of_struct = arguments(own, "serde").map(|argument| (argument, fields));
        let of_fields = fields.iter().flat_map(|field| {
            let concerned = std::slice::from_ref(field);
            arguments(&field.attributes, "serde").map(move |argument| (argument, concerned))
        });
        for (argument, concerned) in of_struct.chain(of_fields) {
            let Some(name) = name_of(argument) else {
                continue;
            };
            // Where `setting` says its own, serde's attribute is there for another reader.
            let is_answered = |option| {
                concerned.iter().all(|field| {
                    arguments(&field.attributes, "setting").any(|own| name_of(own) == Some(option))
                })
            };
            let help = match name {
                "default" if !is_answered("default") => {
                    "write `#[setting(default)]` or `#[setting(default = …)]` on the field"
                }
                "rename" if !is_own(argument, own) && !is_answered("key") => KEY,
                "rename_all" if !is_kebab_case(argument) && !is_answered("key") => KEY,
                "alias" => "a setting has one key; `#[setting(env = \"…\")]` picks its variable",
                "flatten" => "make that type a settings struct with the same prefix",
                "skip" | "skip_deserializing" => "keep what is no setting in another bean",
                "with" | "deserialize_with" | "from" | "try_from" => OWN_TYPE,
                _ => continue,
            };
            let site = self.context.site(item, argument.span);
            let message = format!("serde's `{name}` has no effect on settings");
            self.context
                .report(INERT.warning(&site, message).help(help));
        }
    }
}

fn arguments<'a>(attributes: &'a [Attribute], name: &'a str) -> impl Iterator<Item = &'a Expr> {
    let named = move |attribute: &&Attribute| attribute.path.as_ident() == Some(name);
    (attributes.iter().filter(named)).flat_map(|attribute| &attribute.arguments)
}

fn name_of(argument: &Expr) -> Option<&str> {
    match &argument.kind {
        ExprKind::Path(path) | ExprKind::Call { path, .. } => path.as_ident(),
        ExprKind::Assign { name, .. } => Some(&name.text),
        _ => None,
    }
}

/// Whether it stands on the struct, where `rename` names no field.
fn is_own(argument: &Expr, attributes: &[Attribute]) -> bool {
    arguments(attributes, "serde").any(|own| own == argument)
}

fn is_kebab_case(argument: &Expr) -> bool {
    matches!(&argument.kind, ExprKind::Assign { value, .. }
        if matches!(&value.kind, ExprKind::Text(text) if text == "kebab-case"))
}
