//! Explains a dependency that selection found ambiguous, or served in a surprising way.

use std::collections::BTreeMap;

use spicekit_source::syntax::Span;

use super::{
    missing::Lookalikes,
    selection::{Outcome, Rule, Selection, has_further_qualifier, missing_qualifier},
};
use crate::{
    codes::Code,
    context::Context,
    diagnostic::Diagnostic,
    model::{Access, Bean, Consumer, Dependency, Model, Offer, Recipe, Shape},
};

pub(super) const AMBIGUOUS: Code = Code {
    id: "spice.graph.ambiguous-dependency",
    explanation: "Several beans fit a dependency that takes one. Ask for a qualifier, mark one \
        bean `primary` or the others `fallback`, name the parameter after a bean, or take them \
        all in a `Vec`.",
};
pub(super) const BY_VALUE: Code = Code {
    id: "spice.graph.by-value",
    explanation: "A bean is shared, so taking it by value would silently copy it. Take `Arc<T>` or \
        `&T`. If clones share their state, as those of a pool or a client do, mark the provider \
        `clone`. A settings struct only needs to be `Clone`.",
};
pub(super) const DUPLICATE_NAME: Code = Code {
    id: "spice.graph.duplicate-name",
    explanation: "A map of beans is keyed by their names, and two of its beans have the same one. \
        Give one a `name`.",
};
pub(super) const NAMED_LOSER: Code = Code {
    id: "spice.graph.named-after-loser",
    explanation: "`primary` is applied before names are, so a parameter that is named after another \
        candidate still gets the primary bean. Ask for the other with a qualifier, or rename the \
        parameter.",
};
pub(super) const QUALIFIED_BY_NAME: Code = Code {
    id: "spice.graph.qualified-by-name",
    explanation: "A parameter without a qualifier gets the bean that it is named after, even if that \
        bean is qualified. So a second pool whose function is called `pool` takes every `pool` \
        field away from a package's default. Name the bean after its qualifier, or ask for the \
        qualifier where that bean is meant.",
};

/// How many beans one message lists.
pub(super) const SHOWN: usize = 8;

pub(super) fn report(
    context: &Context<'_>,
    model: &Model,
    lookalikes: &Lookalikes<'_>,
    consumer: Consumer<'_>,
    dependency: &Dependency,
    selection: &Selection<'_>,
) {
    let (chosen, rule) = match &selection.outcome {
        Outcome::Missing => return context.report(lookalikes.missing(consumer, dependency)),
        Outcome::Ambiguous(offers) => {
            return context.report(ambiguous(model, consumer, dependency, offers));
        }
        Outcome::Chosen(offers, rule) => (offers, *rule),
    };
    let mut names: BTreeMap<&str, &Bean> = BTreeMap::new();
    for bean in chosen.iter().map(|offer| &model.beans[offer.bean]) {
        if dependency.access == Access::Cloned && !bean.options.clone {
            context.report(by_value(dependency, bean));
        }
        if dependency.shape == Shape::Map
            && let Some(first) = names.insert(&bean.name, bean)
        {
            context.report(
                DUPLICATE_NAME
                    .error(
                        &dependency.site,
                        format!("two beans in this map are named `{}`", bean.name),
                    )
                    .related(&first.declaration.site, "this is one")
                    .related(&bean.declaration.site, "this is the other")
                    .help("give one of them another `name = \"…\"`"),
            );
        }
        let warning = match rule {
            Rule::Primary if dependency.is_written => {
                named_loser(model, dependency, selection, bean)
            }
            Rule::Name => qualified_by_name(model, dependency, selection, bean),
            _ => None,
        };
        if let Some(warning) = warning {
            context.report(warning);
        }
    }
    if chosen.is_empty()
        && let Some(warning) = lookalikes.near_miss(dependency)
    {
        context.report(warning);
    }
}

pub(super) fn who(consumer: Consumer<'_>, dependency: &Dependency) -> String {
    match &dependency.name {
        Some(name) => format!("`{name}` of {consumer}"),
        None => consumer.to_string(),
    }
}

fn ambiguous(
    model: &Model,
    consumer: Consumer<'_>,
    dependency: &Dependency,
    offers: &[Offer],
) -> Diagnostic {
    let beans: Vec<&Bean> = offers
        .iter()
        .map(|offer| &model.beans[offer.bean])
        .collect();
    let mut diagnostic = AMBIGUOUS
        .error(
            &dependency.site,
            format!("{} beans provide `{}`", beans.len(), dependency.ty.display),
        )
        .label(format!("{} takes one", who(consumer, dependency)));
    let primaries = beans.iter().filter(|bean| bean.options.primary).count();
    for bean in beans.iter().take(SHOWN) {
        let rank = if bean.options.primary {
            ", and is primary"
        } else {
            ""
        };
        let from = bean
            .provenance
            .as_ref()
            .map(|provenance| format!(" of {provenance}"));
        diagnostic = diagnostic.related(
            &bean.declaration.site,
            format!("`{}`{} fits{rank}", bean.name, from.unwrap_or_default()),
        );
        let is_own = |qualifier: &&String| {
            beans
                .iter()
                .filter(|other| other.options.qualifiers.contains(qualifier))
                .count()
                == 1
        };
        // A parameter that is named like one bean's qualifier has made the choice already.
        let is_named = |qualifier: &String| dependency.name.as_ref() == Some(qualifier);
        let own = bean.options.qualifiers.iter().filter(is_own);
        if let Some(qualifier) = own.min_by_key(|qualifier| !is_named(qualifier))
            && dependency.is_written
            && !dependency.is_installed
        {
            let (title, at) = (
                format!("ask for `{}`", bean.name),
                dependency.parameter.start(),
            );
            let helper = format!("#[qualifier({qualifier:?})] ");
            diagnostic = match is_named(qualifier) {
                true => diagnostic.safe_fix(title, &at, helper),
                false => diagnostic.suggest(title, &at, helper),
            };
        } else if primaries == 0 && bean.provenance.is_none() {
            diagnostic = add_option(
                diagnostic,
                format!("make `{}` primary", bean.name),
                bean,
                "primary",
            );
        }
    }
    let has_own = beans.iter().any(|bean| bean.provenance.is_none());
    diagnostic.help(match primaries {
        _ if dependency.is_installed && has_own => "the package uses only one: merge your beans, give those that are not for it a qualifier, or leave exactly one `primary`",
        _ if dependency.is_installed => "the package uses only one: provide a `primary` bean of your own",
        _ if !dependency.is_written && !has_own => "provide a `primary` bean of your own",
        _ if !dependency.is_written => "make exactly one bean `primary`",
        _ if !has_own => "ask for a qualifier, name the parameter after a bean, or provide a `primary` bean of your own",
        0 => "mark one bean `primary`, ask for a qualifier, or name the parameter after a bean",
        _ => "leave `primary` on one bean, ask for a qualifier, or name the parameter after a bean",
    })
}

/// Suggests one more option in a bean's annotation.
pub(super) fn add_option(
    diagnostic: Diagnostic,
    title: String,
    bean: &Bean,
    option: &str,
) -> Diagnostic {
    let annotation = &bean.annotation;
    let text = annotation.text();
    let (at, insertion) = match text
        .trim_end_matches(']')
        .trim_end()
        .strip_suffix(')')
        .map(str::trim_end)
    {
        Some(open) if open.ends_with('(') => (open.len(), option.to_owned()),
        Some(open) if open.ends_with(',') => (open.len(), format!(" {option},")),
        Some(open) => (open.len(), format!(", {option}")),
        None => (text.trim_end_matches(']').len(), format!("({option})")),
    };
    let at = annotation.span.start + at as u32;
    diagnostic.suggest(
        title,
        &annotation.with(Span { start: at, end: at }),
        insertion,
    )
}

fn by_value(dependency: &Dependency, bean: &Bean) -> Diagnostic {
    let mut diagnostic = BY_VALUE
        .error(
            &dependency.site,
            format!("`{}` is shared, so it cannot be taken by value", bean.name),
        )
        .related(&bean.declaration.site, "it is provided here");
    if let (Shape::Single, Some(site)) = (dependency.shape, &dependency.taken_type) {
        let shared = format!("std::sync::Arc<{}>", site.text());
        diagnostic = diagnostic.suggest("share it", site, shared);
    }
    match bean.recipe {
        Recipe::Call(_) => diagnostic.help(
            "take `Arc<T>` or `&T`; or mark the provider `clone`, if its clones share their state",
        ),
        _ => diagnostic.help("take `Arc<T>` or `&T`; or add `#[derive(Clone)]` to the struct"),
    }
}

fn named_loser(
    model: &Model,
    dependency: &Dependency,
    selection: &Selection<'_>,
    winner: &Bean,
) -> Option<Diagnostic> {
    let name = dependency
        .name
        .as_ref()
        .filter(|name| !winner.answers_to(name))?;
    let mut rivals = selection
        .candidates
        .iter()
        .map(|offer| &model.beans[offer.bean]);
    let loser = rivals.find(|bean| {
        bean.answers_to(name)
            && missing_qualifier(dependency, bean).is_none()
            && bean.options.fallback == winner.options.fallback
    })?;
    Some(
        NAMED_LOSER
            .warning(
                &dependency.parameter,
                format!(
                    "`{name}` gets `{}`, not the bean that it is named after",
                    winner.name
                ),
            )
            .related(&winner.declaration.site, "this wins, because it is primary")
            .related(&loser.declaration.site, "this has the name")
            .help("ask for that bean with a `#[qualifier(\"…\")]`, or rename the parameter"),
    )
}

/// A name that spells out the qualifier, as `replica_pool` does, is taken for a choice.
fn qualified_by_name(
    model: &Model,
    dependency: &Dependency,
    selection: &Selection<'_>,
    winner: &Bean,
) -> Option<Diagnostic> {
    let name = dependency.name.as_ref()?;
    let further =
        || (winner.options.qualifiers.iter()).filter(|own| !dependency.qualifiers.contains(own));
    let qualifier = further().next()?;
    if winner.provenance.is_some() || further().any(|own| name.contains(&own.replace('-', "_"))) {
        return None;
    }
    let mut rivals = (selection.candidates.iter()).map(|offer| &model.beans[offer.bean]);
    let default = rivals.find(|bean| {
        bean.provenance.is_some()
            && missing_qualifier(dependency, bean).is_none()
            && !has_further_qualifier(bean, &dependency.qualifiers)
            && bean.options.fallback == winner.options.fallback
    })?;
    Some(
        QUALIFIED_BY_NAME
            .warning(
                &dependency.parameter,
                format!(
                    "`{name}` gets the bean qualified {qualifier:?}, not the default `{}`",
                    default.name
                ),
            )
            .related(
                &winner.declaration.site,
                "this wins, because it has the parameter's name",
            )
            .help(format!(
                "rename that bean to get the default, or write `#[qualifier({qualifier:?})]` here to keep it"
            )),
    )
}
