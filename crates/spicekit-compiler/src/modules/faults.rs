//! Reports the crossings that end in another module's internals, or that are not allowed.

use std::collections::{BTreeMap, BTreeSet};

use spicekit_source::{ModuleId, syntax::Span};

use super::{
    allowed::{self, Allowed},
    crossings::Crossing,
    ownership::Ownership,
};
use crate::{codes::Code, context::Context, diagnostic::Diagnostic};

pub(super) const INTERNAL: Code = Code {
    id: "spice.modules.internal",
    explanation: "A path leads into a Rust module that belongs to another application module, and \
        is neither its root nor a named interface. A path is judged as it is written, so use what \
        the root re-exports, re-export the item there, or call `named_interface!` beside it.",
};
pub(super) const UNDECLARED: Code = Code {
    id: "spice.modules.undeclared",
    explanation: "A module uses another's root or named interface, which is not among its \
        `allowed_dependencies`. Allowing a root does not allow its interfaces, nor the other way \
        round. Add the entry if the dependency is meant. The first use in each Rust module is \
        reported.",
};

/// `on_cycles` holds the pairs of roots between which a dependency closes a cycle.
pub(super) fn report(
    context: &Context<'_>,
    ownership: &Ownership<'_>,
    allowed: &Allowed,
    crossings: &[Crossing],
    on_cycles: &BTreeSet<(ModuleId, ModuleId)>,
) {
    let mut imported = BTreeSet::new();
    let mut undeclared: BTreeMap<_, Vec<&Crossing>> = BTreeMap::new();
    for crossing in crossings {
        let (reference, key) = (&crossing.reference, (crossing.reference.from, crossing.to));
        if !ownership.is_api(crossing.to) {
            // The uses of an imported internal module would only echo its import.
            let is_echo = reference.modules.len() == 1 && imported.contains(&key);
            imported.extend(reference.imports_module.then_some(key));
            if !is_echo {
                context.report(internal(context, ownership, allowed, crossing));
            }
        } else if !allowed[&crossing.user].contains_key(&crossing.to) {
            undeclared.entry(key).or_default().push(crossing);
        }
    }
    for uses in undeclared.values() {
        let first = uses[0];
        let Some(marker) = ownership.marker(first.user) else {
            continue;
        };
        let (user, api) = (ownership.path(first.user), ownership.api(first.to));
        let mut fault = UNDECLARED
            .error(
                &first.site,
                format!("`{user}` is not allowed to use `{api}`"),
            )
            .related(&marker.site, "its dependencies are declared here");
        if uses.len() > 1 {
            let from = ownership.path(first.reference.from);
            fault = fault.note(format!("`{from}` has {} paths that use it", uses.len()));
        }
        context.report(match on_cycles.contains(&(first.user, first.used)) {
            true => fault.help("remove this use: allowing it would leave a cycle"),
            false => allowed::with_addition(fault, context, marker, first.to),
        });
    }
}

fn internal(
    context: &Context<'_>,
    ownership: &Ownership<'_>,
    allowed: &Allowed,
    crossing: &Crossing,
) -> Diagnostic {
    let Crossing {
        reference, site, ..
    } = crossing;
    let (used, inner) = (ownership.path(crossing.used), ownership.path(crossing.to));
    let item = reference
        .item
        .as_ref()
        .filter(|item| crossing.to == reference.to && !item.text.starts_with('$'));
    let name = item.map_or(inner, |item| item.text.as_str());
    let fault = INTERNAL
        .error(
            site,
            format!("`{name}` is not exposed by the module `{used}`"),
        )
        .label(format!(
            "`{}` reaches into `{inner}`",
            ownership.path(crossing.user)
        ))
        .note(allowed::exposed_by(ownership, crossing.used));
    let Some(item) = item else {
        return fault.help(format!(
            "use what is exposed, or call `spicekit::named_interface!` in `{inner}`"
        ));
    };
    let offers = |api| {
        context
            .program
            .offers_the_same(api, crossing.to, &item.text, reference.from)
    };
    // The names between an API and the item can go, unless other imports share them.
    let shortcut = reference.modules.windows(2).find_map(|pair| {
        let (api, start) = (pair[0].1, pair[1].0.start);
        let is_own = ownership.is_api(api) && ownership.owner(api) == Some(crossing.used);
        (is_own && offers(api)).then_some((api, start))
    });
    let Some((api, start)) = shortcut else {
        return fault.help(match offers(crossing.used) {
            true => format!("use `{used}::{name}`, which is the same"),
            false => format!(
                "re-export `{name}` from `{used}`, or call `spicekit::named_interface!` in `{inner}`"
            ),
        });
    };
    let title = format!("use `{}::{name}`, which is the same", ownership.path(api));
    let between = site.with(Span {
        start,
        end: item.span.start,
    });
    let is_safe = allowed[&crossing.user].contains_key(&api)
        && context
            .program
            .offers_as_widely(api, crossing.to, &item.text, reference.from);
    match (start >= site.span.start, is_safe) {
        (true, true) => fault.safe_fix(title, &between, ""),
        (true, false) => fault.suggest(title, &between, ""),
        (false, _) => fault.help(title),
    }
}
