//! Goes from an injection point to its provider, and from a provider to its consumers.

use spicekit_source::ModuleId;

use super::{Answer, QueryKind, Question};
use crate::{
    annotations, catalog,
    context::Context,
    membership::{self, Members},
    model::{Bean, Dependency, Model},
    selection::{Candidates, Outcome},
    stacks,
    target::{self, Target},
};

/// What could be read of each application of the package, or of its library. Whatever has an error
/// is missing, and no dependency is chosen yet.
pub(super) fn models(context: &Context<'_>) -> Vec<Model> {
    let graph = context.program.graph();
    let crates = graph.binaries().iter().copied().chain(graph.library());
    let modules = membership::own_modules(context.program, crates);
    let annotations = annotations::collect(context, &modules, &[]);
    let targets = target::find(context, &annotations);
    let stacks = stacks::compile(context, &annotations);
    let read = |annotations, modules: &[ModuleId], target: Option<&Target>| {
        let stacks = stacks.select(context, annotations, modules, target);
        let members = Members::gather(context, annotations, modules, &stacks);
        catalog::build(context, &members, target)
    };
    if !targets.is_empty() {
        let targets = targets.iter();
        return Vec::from_iter(targets.map(|app| read(&annotations, &app.modules, Some(app))));
    }
    let packages = membership::defined_packages(context.program).into_iter();
    let packages = Vec::from_iter(packages.map(|package| {
        let modules = membership::modules_under(context.program, package);
        (annotations::collect(context, &modules, &[]), modules)
    }));
    let alone = packages
        .iter()
        .map(|(annotations, modules)| read(annotations, modules, None));
    alone.chain([read(&annotations, &modules, None)]).collect()
}

pub(super) fn answer(question: &Question<'_>) -> Option<Answer> {
    let models = models(question.context);
    let mut sites = Vec::new();
    for model in &models {
        let candidates = Candidates::new(model);
        // Where several fit equally, all are shown, since the user is about to choose.
        let providers = |dependency| match candidates.select(model, dependency).outcome {
            Outcome::Chosen(offers, _) | Outcome::Ambiguous(offers) => {
                Vec::from_iter(offers.iter().map(|offer| &model.beans[offer.bean]))
            }
            Outcome::Missing => Vec::new(),
        };
        // Receivers and settings are tied to their beans, and were never a matter of choice.
        let dependencies = model.dependencies().map(|(_, dependency)| dependency);
        let mut dependencies = dependencies.filter(|dependency| !dependency.fixed);
        let is_at_cursor = |dependency: &&Dependency| question.is_at(&dependency.parameter);
        match question.query.kind {
            QueryKind::References => {
                let is_asked = |bean: &&Bean| {
                    question.is_at(&bean.declaration.site) || question.is_at(&bean.annotation)
                };
                if model.beans.iter().any(|bean| is_asked(&bean)) {
                    let consumers =
                        dependencies.filter(|asks| providers(asks).iter().any(is_asked));
                    sites.extend(consumers.map(|dependency| &dependency.parameter));
                }
            }
            QueryKind::Hover => {
                if let Some(dependency) = dependencies.find(is_at_cursor) {
                    let outcome = candidates.select(model, dependency).outcome;
                    let verb = match outcome {
                        Outcome::Ambiguous(_) => "Could get",
                        _ => "Gets",
                    };
                    return hover(dependency, verb, &providers(dependency));
                }
            }
            _ => {
                let beans = dependencies.filter(is_at_cursor).flat_map(providers);
                sites.extend(beans.map(|bean| &bean.declaration.site));
            }
        }
    }
    Some(question.places(sites))
}

fn hover(dependency: &Dependency, verb: &str, beans: &[&Bean]) -> Option<Answer> {
    let lines = Vec::from_iter(beans.iter().map(|bean| {
        let origin = bean
            .provenance
            .as_ref()
            .map(|installed| format!(", of {installed}"));
        format!(
            "{verb} the {} bean `{}` from `{}`{}.",
            bean.options.scope.word(),
            bean.name,
            bean.declaration.symbol.label(),
            origin.unwrap_or_default()
        )
    }));
    (!lines.is_empty()).then(|| Answer::Hover {
        range: dependency.parameter.span.range(),
        markdown: lines.join("\n\n"),
    })
}
