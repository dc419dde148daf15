//! Explains a missing bean that a package has, but that the application does not get.

use spicekit_source::Type;

use super::{
    faults::SHOWN,
    selection::{Candidates, missing_qualifier},
};
use crate::{
    context::Context,
    diagnostic::Diagnostic,
    known,
    membership::{self, Members},
    model::{Dependency, Model, Omission, Reason},
};

/// Names the dropped default that would have served a dependency, and follows the defaults that it
/// needed in turn down to the bean that nothing provides.
pub(super) fn explain_dropped(
    model: &Model,
    dependency: &Dependency,
    headline: impl Fn() -> Diagnostic,
) -> Option<Diagnostic> {
    dropped_for(model, dependency).next()?;
    let mut diagnostic = headline();
    let mut shown: Vec<&Omission> = Vec::new();
    let mut causes: Vec<&Dependency> = Vec::new();
    let mut pending: Vec<_> = dropped_for(model, dependency).collect();
    pending.reverse();
    while let Some((default, gap)) = pending.pop() {
        if shown.iter().any(|other| std::ptr::eq(*other, default)) {
            continue;
        }
        shown.push(default);
        if shown.len() <= SHOWN {
            let Omission {
                name,
                provenance,
                reason,
                ..
            } = default;
            diagnostic = diagnostic.related(
                &gap.site,
                format!("the default `{name}` of {provenance} {reason}"),
            );
        }
        let before = pending.len();
        pending.extend(dropped_for(model, gap));
        if pending.len() == before && causes.iter().all(|cause| cause.ty.key != gap.ty.key) {
            causes.push(gap);
        }
    }
    let causes = causes.iter().take(SHOWN).map(|cause| &cause.ty.display);
    let help = match crate::phrases::quoted_list(causes, "or") {
        none if none.is_empty() => "provide this bean yourself".to_owned(),
        causes => format!("provide {causes}, or provide this bean yourself"),
    };
    Some(diagnostic.help(help))
}

/// Points to the beans that would fit, were they not in a further Stack.
pub(super) fn explain_further_stack(
    model: &Model,
    candidates: &Candidates,
    dependency: &Dependency,
    headline: impl Fn() -> Diagnostic,
) -> Option<Diagnostic> {
    let beans = candidates
        .everywhere(&dependency.ty.key)
        .map(|offer| &model.beans[offer.bean]);
    let (bean, provenance) = beans
        .filter(|bean| missing_qualifier(dependency, bean).is_none())
        .find_map(|bean| Some((bean, bean.provenance.as_ref()?)))?;
    let stack = &provenance.stack;
    Some(
        headline()
            .related(&provenance.site, format!("this gives `{}` to the Stack `{stack}` alone", bean.name))
            .help(format!("take `Stack<{stack}>` and ask it for the bean, or offer its beans to all with `#[application(stack = {stack})]`")),
    )
}

/// Says to install the package that defines a type, if it is not installed.
pub(super) fn installation_advice(
    context: &Context<'_>,
    members: &Members<'_>,
    ty: &Type,
) -> Option<String> {
    let program = context.program;
    let module = program.module_of(program.definition_item(known::head(ty)?)?);
    let mut around = program.ancestors(module);
    let package = around.find(|&module| membership::is_package(program, module))?;
    let path = &program.module(package).path;
    (!members.modules.contains(&package))
        .then(|| format!("the package `{path}` gives its beans only to an application that installs it in its `stack!`"))
}

/// The dropped defaults that a dependency would have seen, each with what it lacked.
fn dropped_for<'m>(
    model: &'m Model,
    dependency: &'m Dependency,
) -> impl Iterator<Item = (&'m Omission, &'m Dependency)> {
    model.omissions.iter().filter_map(move |default| {
        let Reason::Dropped(gap) = &default.reason else {
            return None;
        };
        let fits = default.ty.as_ref()?.key == dependency.ty.key
            && [None, dependency.within].contains(&default.provenance.further_stack())
            && dependency
                .qualifiers
                .iter()
                .all(|asked| default.qualifiers.contains(asked));
        fits.then_some((default, &**gap))
    })
}
