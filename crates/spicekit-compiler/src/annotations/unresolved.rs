//! Attributes that lead to no macro, but were surely meant as annotations.

use spicekit_source::{
    ItemId,
    syntax::{Attribute, Path},
};

use super::descriptor;
use crate::{codes::Code, context::Context, phrases};

pub(super) const UNRESOLVED: Code = Code {
    id: "spice.annotation.unresolved",
    explanation: "An annotation is whatever its path resolves to, and this path resolves to \
        nothing. Import the annotation in this module, with `use spicekit::prelude::*;` or by \
        name, or correct its spelling.",
};

/// Reports an attribute that is named like one of the facade's annotations, or is looked for there.
///
/// `may_be_helper` says that a derive or another macro could give a bare name a meaning.
pub(super) fn check(
    context: &Context<'_>,
    item: ItemId,
    attribute: &Attribute,
    may_be_helper: bool,
) {
    let program = context.program;
    let Some((facade, facade_name)) = context.facade(context.crate_of(item)) else {
        return;
    };
    let Some((last, before)) = attribute.path.segments.split_last() else {
        return;
    };
    let in_facade = !before.is_empty() && {
        let prefix = Path {
            segments: before.to_vec(),
            ..attribute.path.clone()
        };
        let module = program.resolve_module(program.module_of(item), &prefix);
        module.is_some_and(|module| program.module(module).krate == facade)
    };
    if !in_facade && (may_be_helper || !before.is_empty()) {
        return;
    }
    let constants = descriptor::constants_of(context, facade);
    let names: Vec<String> = constants
        .into_iter()
        .map(|constant| program.item(constant).name.text.to_lowercase())
        .collect();
    let written = last.name.text.as_str();
    let site = context.site(item, last.name.span);
    let diagnostic = UNRESOLVED.error(
        &site,
        format!("cannot find the annotation `{}`", attribute.path),
    );
    context.report(
        match phrases::nearest(written, names.iter().map(String::as_str)) {
            Some(name) if name == written && !in_facade => diagnostic
                .help(format!("import it: `use {facade_name}::prelude::*;`"))
                .safe_fix(
                    "or name it in full",
                    &site,
                    format!("{facade_name}::{name}"),
                ),
            Some(name) if name != written => {
                diagnostic.suggest(format!("did you mean `{name}`?"), &site, name)
            }
            _ if in_facade => diagnostic.help(format!(
                "Spicekit has {}",
                phrases::quoted_list(&names, "and")
            )),
            _ => return,
        },
    );
}
