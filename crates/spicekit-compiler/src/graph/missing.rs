//! Explains a dependency that gets no bean, by showing the beans that come close.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;
use spicekit_source::{
    ItemId, Type,
    syntax::{ItemKind, Span},
};

use super::{
    faults::{SHOWN, add_option, who},
    omitted,
    selection::{Candidates, missing_qualifier},
};
use crate::{
    codes::Code,
    context::Context,
    diagnostic::Diagnostic,
    known,
    membership::Members,
    model::{Access, Bean, Consumer, Dependency, Model, Offer, Recipe, Shape, TypeName},
    phrases,
    site::Site,
};

pub(super) const MISSING: Code = Code {
    id: "spice.graph.missing-dependency",
    explanation: "No bean has the type and qualifiers that a dependency asks for. Types must match \
        exactly, and a bean is offered as a trait only through `implements`, or by a provider \
        that returns `Arc<dyn Trait>`. Add a provider, or take an `Option`.",
};
pub(super) const NEAR_MISS: Code = Code {
    id: "spice.graph.near-miss",
    explanation: "An `Option` or a collection gets no bean, though one differs from its type only \
        in `Send` or `Sync` bounds, in a crate's version or in a wrapper such as `Box`; or has a \
        qualifier that is spelled almost like the one asked for; or implements the trait without \
        `implements`. Write the same on both sides.",
};

const UNBOX: &str = "return an `Arc` from the provider, not a `Box`";

/// The beans of a model, indexed on first need, so that many gaps cost no more than their number.
pub(super) struct Lookalikes<'a> {
    context: &'a Context<'a>,
    model: &'a Model,
    candidates: &'a Candidates,
    members: &'a Members<'a>,
    /// Each offer under the name of its type, and under those of the types that it wraps.
    by_name: OnceCell<FxHashMap<&'a str, Vec<Offer>>>,
    /// For each trait, the beans whose types implement it, with the impl block.
    implementers: OnceCell<FxHashMap<Type, Vec<(&'a Bean, ItemId)>>>,
}

impl<'a> Lookalikes<'a> {
    pub(super) fn new(
        context: &'a Context<'a>,
        model: &'a Model,
        candidates: &'a Candidates,
        members: &'a Members<'a>,
    ) -> Self {
        Self {
            context,
            model,
            candidates,
            members,
            by_name: OnceCell::new(),
            implementers: OnceCell::new(),
        }
    }

    /// The error for a dependency that needs a bean.
    pub(super) fn missing(&self, consumer: Consumer<'_>, dependency: &Dependency) -> Diagnostic {
        let wanted = &dependency.ty;
        let error = |message: String| {
            MISSING
                .error(&dependency.site, message)
                .label(format!("needed for {}", who(consumer, dependency)))
        };
        let is_offered = !self.candidates.of(&wanted.key).is_empty();
        let headline = || match is_offered {
            true => error(unqualified(dependency)),
            false => error(format!("no bean provides `{}`", wanted.display)),
        };
        let explained = omitted::explain_dropped(self.model, dependency, headline).or_else(|| {
            omitted::explain_further_stack(self.model, self.candidates, dependency, headline)
        });
        if let Some(diagnostic) = explained {
            return diagnostic;
        }
        if is_offered {
            return self.explain_qualifiers(headline(), dependency);
        }
        let mut diagnostic = headline();
        let wraps = |outer: &Type, inner: &Type| wrapped(outer).any(|part| part == inner);
        let similar = self
            .offers_named(std::iter::once(&wanted.key).chain(wrapped(&wanted.key)))
            .filter(|(_, ty)| {
                name_of(&ty.key) == name_of(&wanted.key)
                    || wraps(&wanted.key, &ty.key)
                    || wraps(&ty.key, &wanted.key)
            });
        let mut has_twin = false;
        for (bean, ty) in similar.take(SHOWN) {
            has_twin |= are_twins(wanted, ty);
            diagnostic = diagnostic.related(&bean.declaration.site, provides(wanted, ty));
        }
        if has_twin {
            return diagnostic.help("write the same type on both sides");
        }
        if let Some(help) = omitted::installation_advice(self.context, self.members, &wanted.key) {
            diagnostic = diagnostic.help(help);
        }
        let Type::Dyn(_) = wanted.key else {
            return diagnostic.help(advice(dependency));
        };
        if self.boxed_offer(&wanted.key).is_some() {
            return diagnostic.help(UNBOX);
        }
        self.explain_implementers(diagnostic, dependency)
    }

    /// The beans that implement a dependency's trait. One that has the dependency wraps the others.
    fn unoffered(&self, dependency: &Dependency) -> impl Iterator<Item = &(&'a Bean, ItemId)> {
        let implementers = self.implementers().get(&dependency.ty.key);
        implementers.into_iter().flatten().filter(move |(bean, _)| {
            let mut own = bean.dependencies.iter();
            !own.any(|own| own.ty.key == dependency.ty.key)
        })
    }

    /// A bean that is this type in a `Box`.
    fn boxed_offer(&self, wanted: &Type) -> Option<(&'a Bean, &'a TypeName)> {
        self.offers_named([wanted]).find(
            |(_, ty)| matches!(known::standard(&ty.key, "Box"), Some([inner]) if inner == wanted),
        )
    }

    fn explain_implementers(
        &self,
        mut diagnostic: Diagnostic,
        dependency: &Dependency,
    ) -> Diagnostic {
        let (program, wanted) = (self.context.program, &dependency.ty);
        for &(bean, block) in self.unoffered(dependency).take(SHOWN) {
            diagnostic = diagnostic.related(
                &bean.declaration.site,
                format!(
                    "`{}` implements the trait, but is not offered as it",
                    bean.name
                ),
            );
            // The impl's path to the trait is good only in its own module.
            if let ItemKind::Impl(written) = &program.item(block).kind
                && bean.provenance.is_none()
                && let Some(path) = &written.trait_path
                && program.module(program.module_of(block)).path == bean.declaration.symbol.module
            {
                let option = format!("implements({})", self.context.site(block, path.span).text());
                diagnostic = add_option(
                    diagnostic,
                    format!("offer `{}` as the trait", bean.name),
                    bean,
                    &option,
                );
            }
        }
        diagnostic.help(format!(
            "add `implements({})` to the annotation of a bean that implements it",
            name_of(&wanted.key).unwrap_or("Trait")
        ))
    }

    /// The warning for an `Option` or a collection that is empty, probably by mistake.
    pub(super) fn near_miss(&self, dependency: &Dependency) -> Option<Diagnostic> {
        let wanted = &dependency.ty;
        if self.misspelled_qualifier(dependency).is_some() {
            return Some(self.explain_qualifiers(
                NEAR_MISS.warning(&dependency.site, unqualified(dependency)),
                dependency,
            ));
        }
        if !self.candidates.of(&wanted.key).is_empty() {
            return None;
        }
        let warning = NEAR_MISS.warning(
            &dependency.site,
            format!(
                "this gets no bean, because none has the type `{}`",
                wanted.display
            ),
        );
        let mut named = self.offers_named([&wanted.key]);
        let twin = named.find(|(_, ty)| are_twins(wanted, ty));
        let inside = || {
            let mut contents = std::iter::successors(content(&wanted.key), |&outer| content(outer));
            let offer = *contents.find_map(|inner| self.candidates.of(inner).first())?;
            let bean = &self.model.beans[offer.bean];
            Some(((bean, &self.model.exposure(offer).ty), advice(dependency)))
        };
        let similar = twin
            .map(|twin| (twin, "write the same type on both sides"))
            .or_else(|| Some((self.boxed_offer(&wanted.key)?, UNBOX)))
            .or_else(inside);
        if let Some(((bean, ty), help)) = similar {
            let warning = warning.related(&bean.declaration.site, provides(wanted, ty));
            return Some(warning.help(help));
        }
        (matches!(wanted.key, Type::Dyn(_)) && self.unoffered(dependency).next().is_some())
            .then(|| self.explain_implementers(warning, dependency))
    }

    fn beans_of(&self, ty: &Type) -> impl Iterator<Item = &'a Bean> + Clone + use<'a> {
        let model = self.model;
        self.candidates
            .of(ty)
            .iter()
            .map(|offer| &model.beans[offer.bean])
    }

    fn explain_qualifiers(
        &self,
        mut diagnostic: Diagnostic,
        dependency: &Dependency,
    ) -> Diagnostic {
        let mut beans = self.beans_of(&dependency.ty.key);
        for bean in beans.clone().take(SHOWN) {
            let has = labels(&bean.options.qualifiers);
            let has = if has.is_empty() { "no qualifier" } else { &has };
            diagnostic =
                diagnostic.related(&bean.declaration.site, format!("`{}` has {has}", bean.name));
        }
        if let Some((site, meant)) = self.misspelled_qualifier(dependency) {
            return diagnostic.suggest(
                format!("did you mean {meant:?}?"),
                &site,
                format!("{meant:?}"),
            );
        }
        let lacking = beans
            .find_map(|bean| missing_qualifier(dependency, bean))
            .map_or("", String::as_str);
        diagnostic.help(format!("ask for a qualifier that exists, or add `qualifier = {lacking:?}` to the bean that you mean"))
    }

    /// Where a dependency asks for a qualifier that no candidate has, and the one that it resembles.
    fn misspelled_qualifier(&self, dependency: &Dependency) -> Option<(Site, &'a str)> {
        let existing = self
            .beans_of(&dependency.ty.key)
            .flat_map(|bean| &bean.options.qualifiers)
            .map(String::as_str);
        dependency.qualifiers.iter().find_map(|asked| {
            // Short labels, such as "eu" and "ru", resemble each other by chance.
            let meant = phrases::nearest(asked, existing.clone())
                .filter(|meant| meant != asked && asked.len() > 3)?;
            let (site, literal) = (&dependency.site, format!("{asked:?}"));
            let start = site
                .file
                .text
                .get(..site.span.start as usize)?
                .rfind(&literal)? as u32;
            Some((
                site.with(Span {
                    start,
                    end: start + literal.len() as u32,
                }),
                meant,
            ))
        })
    }

    fn offers_named<'t>(
        &self,
        types: impl IntoIterator<Item = &'t Type>,
    ) -> impl Iterator<Item = (&'a Bean, &'a TypeName)> {
        let model = self.model;
        let by_name = self.by_name.get_or_init(|| {
            let mut by_name: FxHashMap<&str, Vec<Offer>> = FxHashMap::default();
            let selectable = model
                .beans
                .iter()
                .enumerate()
                .filter(|(_, bean)| !matches!(bean.recipe, Recipe::Setting(_)));
            for (bean, offered) in selectable {
                for (exposure, offered) in offered.exposures.iter().enumerate() {
                    for name in std::iter::once(&offered.ty.key)
                        .chain(wrapped(&offered.ty.key))
                        .filter_map(name_of)
                    {
                        by_name
                            .entry(name)
                            .or_default()
                            .push(Offer { bean, exposure });
                    }
                }
            }
            by_name
        });
        let mut seen = rustc_hash::FxHashSet::default();
        let offers = types
            .into_iter()
            .filter_map(|ty| by_name.get(name_of(ty)?))
            .flatten();
        offers
            .filter(move |offer| seen.insert(**offer))
            .map(|&offer| (&model.beans[offer.bean], &model.exposure(offer).ty))
    }

    fn implementers(&self) -> &FxHashMap<Type, Vec<(&'a Bean, ItemId)>> {
        self.implementers.get_or_init(|| {
            let program = self.context.program;
            let mut implementers: FxHashMap<Type, Vec<_>> = FxHashMap::default();
            for &item in self
                .members
                .crates
                .iter()
                .flat_map(|&krate| program.modules(krate))
                .flat_map(|module| program.items(module))
            {
                if let ItemKind::Impl(block) = &program.item(item).kind
                    && let Some(path) = &block.trait_path
                    && let Ok(own) = program.resolve_type(item, &block.self_type)
                    && !self.candidates.of(&own).is_empty()
                    && let Ok(interface) = program.resolve_trait(item, path)
                {
                    let beans = self
                        .beans_of(&own)
                        .filter(|bean| matches!(bean.recipe, Recipe::Call(_)));
                    implementers
                        .entry(interface)
                        .or_default()
                        .extend(beans.map(|bean| (bean, item)));
                }
            }
            implementers
        })
    }
}

fn labels(qualifiers: &[String]) -> String {
    phrases::list(
        qualifiers.iter().map(|qualifier| format!("{qualifier:?}")),
        "and",
    )
}

fn unqualified(dependency: &Dependency) -> String {
    let plural = if dependency.qualifiers.len() > 1 {
        "s"
    } else {
        ""
    };
    format!(
        "no bean of the type `{}` has the qualifier{plural} {}",
        dependency.ty.display,
        labels(&dependency.qualifiers)
    )
}

fn name_of(ty: &Type) -> Option<&str> {
    match ty {
        Type::Primitive(name) => Some(name),
        _ => known::head(ty).map(|definition| definition.name()),
    }
}

/// The generic arguments of a type, each without its `Arc`.
fn wrapped(ty: &Type) -> impl Iterator<Item = &Type> {
    let arguments = match ty {
        Type::Named { arguments, .. } => &**arguments,
        _ => &[],
    };
    arguments
        .iter()
        .map(|argument| known::arc(argument).unwrap_or(argument))
}

/// What a standard pointer or collection holds.
fn content(ty: &Type) -> Option<&Type> {
    let mut holders = ["Arc", "Box", "Rc", "Vec", "HashSet"]
        .map(|name| (name, 0))
        .into_iter()
        .chain([("HashMap", 1), ("BTreeMap", 1)]);
    holders.find_map(|(name, index)| known::standard(ty, name)?.get(index))
}

fn advice(dependency: &Dependency) -> &'static str {
    let wanted = &dependency.ty.key;
    let is_standard = |names: &[&str]| {
        names
            .iter()
            .any(|name| known::standard(wanted, name).is_some())
    };
    if is_standard(&["Vec", "HashMap", "BTreeMap", "HashSet"]) {
        match dependency.shape {
            Shape::Optional => {
                "take a `Vec<Arc<T>>` or a `BTreeMap<String, Arc<T>>` with no `Option`: it can be empty"
            }
            _ => "a collection of beans is a `Vec<Arc<T>>` or a `BTreeMap<String, Arc<T>>`",
        }
    } else if is_standard(&["Box", "Rc", "Arc"])
        && matches!(dependency.access, Access::Lazy | Access::Provider)
    {
        "name the bean's own type in the handle, as in `Lazy<T>` or `Provider<T>`"
    } else if is_standard(&["Box", "Rc", "Arc"]) {
        "take the bean as `Arc<T>` or `&T`"
    } else if matches!(wanted, Type::Primitive(_))
        || is_standard(&["String", "Duration", "PathBuf"])
        || known::framework(wanted, "Secret").is_some()
    {
        "for a setting, add `#[setting(key = \"…\")]`; for state of its own, annotate the impl block and set the field in `new`"
    } else {
        match known::head(wanted).and_then(|definition| definition.package()) {
            None => {
                "for state of its own, annotate the impl block and set the field in `new`; to share it, write a `#[bean]` function"
            }
            Some(package)
                if package.origin != spicekit_source::Origin::Path || package.framework =>
            {
                "write a `#[bean]` function that returns it"
            }
            Some(_) => {
                "annotate the type, as with `#[component]`, or write a `#[bean]` function that returns it"
            }
        }
    }
}

/// Whether two types are so alike that one was surely meant to be the other.
fn are_twins(wanted: &TypeName, offered: &TypeName) -> bool {
    wanted.display == offered.display || differ_in_auto_traits(&wanted.key, &offered.key)
}

fn differ_in_auto_traits(wanted: &Type, offered: &Type) -> bool {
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

/// Says what a similar bean provides, and what sets it apart where that is easy to overlook.
fn provides(wanted: &TypeName, offered: &TypeName) -> String {
    let mut parts = wanted
        .key
        .definitions()
        .into_iter()
        .zip(offered.key.definitions());
    let versions = parts.find_map(|(wanted, offered)| {
        let (wanted, offered) = (wanted.package()?, offered.package()?);
        (wanted.name == offered.name && wanted.id != offered.id).then(|| {
            format!(
                " of {0} {1}, but that of {0} {2} is needed",
                offered.name, offered.version, wanted.version
            )
        })
    });
    let difference = match differ_in_auto_traits(&wanted.key, &offered.key) {
        true => ", and other `Send` or `Sync` bounds make another type".to_owned(),
        false => versions.unwrap_or_default(),
    };
    format!("this provides `{}`{difference}", offered.display)
}
