//! Explains a dependency that selection could not serve, or served in a surprising way.

use std::collections::BTreeMap;

use spicekit_source::{Type, syntax::Span};

use super::selection::{Outcome, Rule, Selection, missing_qualifier};
use crate::{
    codes::Code,
    context::Context,
    diagnostic::Diagnostic,
    known,
    model::{Access, Bean, Consumer, Dependency, Model, Offer, Recipe, Shape},
    phrases,
};

pub(super) const MISSING: Code = Code {
    id: "spice.graph.missing-dependency",
    explanation: "No bean has the type and qualifiers that a dependency asks for. Types must match \
        exactly, and a bean is offered as a trait only through `implements`, or by a provider \
        that returns `Arc<dyn Trait>`. Add a provider, or take an `Option`.",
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
pub(super) const NEAR_MISS: Code = Code {
    id: "spice.graph.near-miss",
    explanation: "An `Option` or a collection gets no bean, though one differs from its type only \
        in `Send` or `Sync` bounds or in a crate's version. Those are different types to Rust. \
        Write the same type on both sides.",
};

/// How many beans one message lists.
const SHOWN: usize = 8;

pub(super) fn report(
    context: &Context<'_>,
    model: &Model,
    consumer: Consumer<'_>,
    dependency: &Dependency,
    selection: &Selection<'_>,
) {
    let (chosen, rule) = match &selection.outcome {
        Outcome::Missing => return context.report(missing(model, consumer, dependency, selection)),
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
        if rule == Rule::Primary {
            named_loser(model, dependency, selection, bean)
                .into_iter()
                .for_each(|warning| context.report(warning));
        }
    }
    if selection.candidates.is_empty() && chosen.is_empty() {
        let twins = model.beans.iter().flat_map(|bean| {
            bean.exposures
                .iter()
                .map(move |exposure| (bean, &exposure.ty))
        });
        let mut twins = twins.filter(|(_, ty)| {
            ty.display == dependency.ty.display
                || differs_in_auto_traits(&dependency.ty.key, &ty.key)
        });
        if let Some((bean, ty)) = twins.next() {
            context.report(
                NEAR_MISS
                    .warning(
                        &dependency.site,
                        format!(
                            "this gets no bean, because none has the type `{}`",
                            dependency.ty.display
                        ),
                    )
                    .related(
                        &bean.declaration.site,
                        format!(
                            "this provides `{}`{}",
                            ty.display,
                            versions(&dependency.ty.key, &ty.key)
                        ),
                    )
                    .help("write the same type on both sides"),
            );
        }
    }
}

fn who(consumer: Consumer<'_>, dependency: &Dependency) -> String {
    match &dependency.name {
        Some(name) => format!("`{name}` of {consumer}"),
        None => consumer.to_string(),
    }
}

fn missing(
    model: &Model,
    consumer: Consumer<'_>,
    dependency: &Dependency,
    selection: &Selection<'_>,
) -> Diagnostic {
    let wanted = &dependency.ty;
    let error = |message: String| {
        MISSING
            .error(&dependency.site, message)
            .label(format!("needed for {}", who(consumer, dependency)))
    };
    if !selection.candidates.is_empty() {
        let asked = phrases::list(
            dependency
                .qualifiers
                .iter()
                .map(|qualifier| format!("{qualifier:?}")),
            "and",
        );
        let mut diagnostic = error(format!(
            "no bean of the type `{}` has the qualifier {asked}",
            wanted.display
        ));
        for bean in selection
            .candidates
            .iter()
            .take(SHOWN)
            .map(|offer| &model.beans[offer.bean])
        {
            let has = phrases::list(
                bean.options
                    .qualifiers
                    .iter()
                    .map(|qualifier| format!("{qualifier:?}")),
                "and",
            );
            diagnostic = diagnostic.related(
                &bean.declaration.site,
                format!(
                    "`{}` has {}",
                    bean.name,
                    if has.is_empty() { "no qualifier" } else { &has }
                ),
            );
        }
        let lacking = missing_qualifier(dependency, &model.beans[selection.candidates[0].bean])
            .map_or("", String::as_str);
        return diagnostic.help(format!("ask for a qualifier that exists, or add `qualifier = {lacking:?}` to the bean that you mean"));
    }

    let mut diagnostic = error(format!("no bean provides `{}`", wanted.display));
    let offers = model.beans.iter().flat_map(|bean| {
        bean.exposures
            .iter()
            .map(move |exposure| (bean, &exposure.ty))
    });
    let head = known::head(&wanted.key).map(|definition| definition.name());
    let same_name =
        |ty: &Type| head.is_some() && known::head(ty).map(|definition| definition.name()) == head;
    let wraps = |outer: &Type, inner: &Type| matches!(outer, Type::Named { arguments, .. } if arguments.iter().any(|argument| known::arc(argument).unwrap_or(argument) == inner));
    for (bean, ty) in offers
        .filter(|(_, ty)| {
            same_name(&ty.key) || wraps(&wanted.key, &ty.key) || wraps(&ty.key, &wanted.key)
        })
        .take(SHOWN)
    {
        let hint = match differs_in_auto_traits(&wanted.key, &ty.key) {
            true => ", and other `Send` or `Sync` bounds make another type".to_owned(),
            false => versions(&wanted.key, &ty.key),
        };
        diagnostic = diagnostic.related(
            &bean.declaration.site,
            format!("this provides `{}`{hint}", ty.display),
        );
    }
    let is_standard = |names: &[&str]| {
        names
            .iter()
            .any(|name| known::standard(&wanted.key, name).is_some())
    };
    diagnostic.help(match (&wanted.key, head) {
        (Type::Dyn(_), Some(name)) => format!("add `implements({name})` to the annotation of a bean that implements it"),
        _ if is_standard(&["Vec", "HashMap", "BTreeMap", "HashSet"]) => "a collection of beans is a `Vec<Arc<T>>` or a `BTreeMap<String, Arc<T>>`".to_owned(),
        _ if is_standard(&["Box", "Rc", "Arc"]) => "take the bean as `Arc<T>` or `&T`".to_owned(),
        _ if matches!(wanted.key, Type::Primitive(_)) || is_standard(&["String", "Duration", "PathBuf"]) => {
            "for a setting, add `#[setting(key = \"…\")]`; for state of its own, annotate the impl block and set the field in `new`".to_owned()
        }
        _ if known::head(&wanted.key).is_some_and(|definition| definition.package().is_none()) => {
            "for state of its own, annotate the impl block and set the field in `new`; to share it, write a `#[bean]` function".to_owned()
        }
        _ => "annotate the type, as with `#[component]`, or write a `#[bean]` function that returns it".to_owned(),
    })
}

fn differs_in_auto_traits(wanted: &Type, offered: &Type) -> bool {
    let (Type::Dyn(wanted), Type::Dyn(offered)) = (wanted, offered) else {
        return false;
    };
    let [wanted, offered] = [wanted, offered].map(|bounds| {
        bounds
            .iter()
            .filter(|bound| !known::is_auto_trait(&bound.definition))
    });
    wanted.eq(offered)
}

/// Names both versions, if two types come from two versions of one package.
fn versions(wanted: &Type, offered: &Type) -> String {
    let differing = wanted
        .definitions()
        .into_iter()
        .zip(offered.definitions())
        .find_map(|(wanted, offered)| {
            let (wanted, offered) = (wanted.package()?, offered.package()?);
            (wanted.name == offered.name && wanted.id != offered.id).then(|| {
                format!(
                    " of {0} {1}, but that of {0} {2} is needed",
                    offered.name, offered.version, wanted.version
                )
            })
        });
    differing.unwrap_or_default()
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
        diagnostic = diagnostic.related(
            &bean.declaration.site,
            format!("`{}` fits{rank}", bean.name),
        );
        let is_own = |qualifier: &&String| {
            beans
                .iter()
                .filter(|other| other.options.qualifiers.contains(qualifier))
                .count()
                == 1
        };
        if let (Some(qualifier), Consumer::Bean(..) | Consumer::Route(_)) =
            (bean.options.qualifiers.iter().find(is_own), consumer)
        {
            diagnostic = diagnostic.suggest(
                format!("ask for `{}`", bean.name),
                &dependency.parameter.start(),
                format!("#[qualifier({qualifier:?})] "),
            );
        } else if primaries == 0 {
            diagnostic = add_option(
                diagnostic,
                format!("make `{}` primary", bean.name),
                bean,
                "primary",
            );
        }
    }
    diagnostic.help(match primaries {
        0 => "mark one bean `primary`, ask for a qualifier, or name the parameter after a bean",
        _ => "leave `primary` on one bean, ask for a qualifier, or name the parameter after a bean",
    })
}

/// Suggests one more option in a bean's annotation.
fn add_option(diagnostic: Diagnostic, title: String, bean: &Bean, option: &str) -> Diagnostic {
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
    if dependency.shape == Shape::Single {
        diagnostic = diagnostic.suggest(
            "share it",
            &dependency.site,
            format!("std::sync::Arc<{}>", dependency.site.text()),
        );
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
