//! Decides which beans a dependency gets.
//!
//! The candidates are the beans that offer exactly the dependency's type. Those without every
//! requested qualifier drop out, and then the fallbacks, unless nothing else is left. A collection
//! takes all that remain. Any other dependency takes the only one, or else the only `primary`, or
//! else the only one whose name or alias is the parameter's name.
//!
//! Defaults add two rules, since their annotations cannot be edited. The application's `primary`
//! wins over a default's. And where all else fails, the only bean with no further qualifier wins,
//! so that a qualified bean never takes a request away from an unqualified default. That also
//! settles a package's own parameter, whose name never picks a qualified bean of the application.
//!
//! A further Stack's bean sees its own Stack first, and the application only if nothing there
//! fits. Its collections have both, but none of the main Stack's defaults.

use std::{borrow::Cow, collections::BTreeMap};

use rustc_hash::FxHashMap;
use spicekit_source::Type;

use crate::model::{Bean, Dependency, Model, Offer, Recipe, Shape, StackId};

/// The offers of a model by further Stack and type, each list in the order of collections.
#[derive(Debug)]
pub struct Candidates(BTreeMap<Option<StackId>, FxHashMap<Type, Vec<Offer>>>);

/// What selection made of one dependency.
#[derive(Debug)]
pub struct Selection<'a> {
    /// Every bean of the type that the dependency sees.
    pub candidates: Cow<'a, [Offer]>,
    /// The result.
    pub outcome: Outcome,
}

/// The result of selection.
#[derive(Debug, PartialEq, Eq)]
pub enum Outcome {
    /// The dependency gets these, which may be none for an `Option` or a collection.
    Chosen(Vec<Offer>, Rule),
    /// It needs a bean, and none fits.
    Missing,
    /// It takes one bean, and these fit equally.
    Ambiguous(Vec<Offer>),
}

/// The rule that settled a selection.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Rule {
    /// The dependency is tied to its bean.
    Fixed,
    /// It takes all that qualifiers and fallbacks leave.
    Remaining,
    /// One candidate is `primary`.
    Primary,
    /// One candidate has the parameter's name.
    Name,
    /// A default asks or is among the candidates, and one has no qualifier but those asked for.
    Unqualified,
}

impl Candidates {
    /// Indexes the beans of a model.
    pub fn new(model: &Model) -> Self {
        Self::among(model, |_| true)
    }

    /// Indexes some of a model's offers.
    pub(crate) fn among(model: &Model, counts: impl Fn(Offer) -> bool) -> Self {
        let mut index = Self(BTreeMap::new());
        let beans = model.beans.iter().enumerate();
        for (id, bean) in beans.filter(|(_, bean)| !matches!(bean.recipe, Recipe::Setting(_))) {
            let by_type = index.0.entry(bean.further_stack()).or_default();
            for (exposure, offered) in bean.exposures.iter().enumerate() {
                let offer = Offer { bean: id, exposure };
                if counts(offer) {
                    by_type
                        .entry(offered.ty.key.clone())
                        .or_default()
                        .push(offer);
                }
            }
        }
        for offers in index.0.values_mut().flat_map(FxHashMap::values_mut) {
            sort(model, offers);
        }
        index
    }

    /// The beans that offer a type to the whole application.
    pub fn of(&self, ty: &Type) -> &[Offer] {
        self.within(None, ty)
    }

    /// The beans that offer a type in a further Stack, or else to the whole application.
    pub fn within(&self, stack: Option<StackId>, ty: &Type) -> &[Offer] {
        let offers = self.0.get(&stack).and_then(|by_type| by_type.get(ty));
        offers.map_or(&[], Vec::as_slice)
    }

    /// The beans that offer a type to the whole application, and then those of each further Stack.
    pub fn everywhere(&self, ty: &Type) -> impl Iterator<Item = Offer> {
        self.0
            .keys()
            .flat_map(|&stack| self.within(stack, ty))
            .copied()
    }

    /// For each type, the offer that wins with neither a qualifier nor a name, if one does.
    pub(super) fn preferred(&self, model: &Model) -> impl Iterator<Item = Offer> {
        self.0
            .values()
            .flat_map(FxHashMap::values)
            .filter_map(|offers| {
                let options = |offer: &Offer| &model.beans[offer.bean].options;
                let has_regular = offers.iter().any(|offer| !options(offer).fallback);
                let mut remaining = offers.clone();
                remaining.retain(|offer| options(offer).fallback != has_regular);
                match (&remaining[..], &primaries(model, &remaining)[..]) {
                    ([only], _) | (_, [only]) => Some(*only),
                    _ => unqualified(model, &remaining, &[], false),
                }
            })
    }

    fn seen_by(&self, model: &Model, dependency: &Dependency) -> Cow<'_, [Offer]> {
        let outer = self.of(&dependency.ty.key);
        if dependency.within.is_none() {
            return outer.into();
        }
        let inner = self.within(dependency.within, &dependency.ty.key);
        if matches!(dependency.shape, Shape::List | Shape::Map) {
            let own = outer
                .iter()
                .filter(|offer| model.beans[offer.bean].provenance.is_none());
            let mut offers: Vec<Offer> = inner.iter().chain(own).copied().collect();
            sort(model, &mut offers);
            return offers.into();
        }
        let fits =
            |offer: &Offer| missing_qualifier(dependency, &model.beans[offer.bean]).is_none();
        if inner.iter().any(fits) { inner } else { outer }.into()
    }

    /// Applies the rules to one dependency.
    pub fn select(&self, model: &Model, dependency: &Dependency) -> Selection<'_> {
        if dependency.fixed {
            return Selection {
                candidates: Cow::Borrowed(&[]),
                outcome: Outcome::Chosen(dependency.chosen.clone(), Rule::Fixed),
            };
        }
        let candidates = self.seen_by(model, dependency);
        let having = |offers: &[Offer], test: &dyn Fn(&Bean) -> bool| -> Vec<Offer> {
            offers
                .iter()
                .copied()
                .filter(|offer| test(&model.beans[offer.bean]))
                .collect()
        };
        let mut remaining = having(&candidates, &|bean| {
            missing_qualifier(dependency, bean).is_none()
        });
        let is_regular = |offer: &Offer| !model.beans[offer.bean].options.fallback;
        if remaining.iter().any(is_regular) {
            remaining.retain(is_regular);
        }
        let outcome = match (dependency.shape, remaining.len()) {
            (Shape::Single, 0) => Outcome::Missing,
            (Shape::List | Shape::Map, _) | (_, 0 | 1) => {
                Outcome::Chosen(remaining, Rule::Remaining)
            }
            _ => {
                let primary = primaries(model, &remaining);
                let named = || having(&remaining, &|bean| is_named_after(dependency, bean));
                match primary.len() {
                    1 => Outcome::Chosen(primary, Rule::Primary),
                    _ if named().len() == 1 => Outcome::Chosen(named(), Rule::Name),
                    _ => match unqualified(
                        model,
                        &remaining,
                        &dependency.qualifiers,
                        dependency.is_installed,
                    ) {
                        Some(offer) => Outcome::Chosen(vec![offer], Rule::Unqualified),
                        None => Outcome::Ambiguous(remaining),
                    },
                }
            }
        };
        Selection {
            candidates,
            outcome,
        }
    }
}

impl Selection<'_> {
    /// The candidates that were not chosen, each with the reason.
    pub fn losers<'m>(&self, model: &'m Model, dependency: &Dependency) -> Vec<(&'m Bean, String)> {
        let (chosen, rule) = match &self.outcome {
            Outcome::Chosen(offers, rule) => (offers.as_slice(), *rule),
            Outcome::Ambiguous(offers) => (offers.as_slice(), Rule::Remaining),
            Outcome::Missing => (&[][..], Rule::Remaining),
        };
        let winner = chosen.first().map(|offer| &model.beans[offer.bean]);
        let lost = self
            .candidates
            .iter()
            .filter(|offer| !chosen.contains(offer))
            .map(|offer| &model.beans[offer.bean]);
        lost.map(|bean| {
            let reason = match (missing_qualifier(dependency, bean), winner) {
                (Some(qualifier), _) => format!("it lacks the qualifier {qualifier:?}"),
                (None, Some(winner)) if bean.options.fallback && !winner.options.fallback => {
                    "it is a fallback".to_owned()
                }
                (None, Some(winner)) if rule == Rule::Primary && bean.options.primary => {
                    format!("`{}` is the application's own primary", winner.name)
                }
                _ if rule == Rule::Unqualified => {
                    "it has a qualifier that is not asked for".to_owned()
                }
                (None, Some(winner)) if rule == Rule::Primary => {
                    format!("`{}` is primary", winner.name)
                }
                _ if (dependency.name.as_ref()).is_some_and(|name| bean.answers_to(name)) => {
                    "it has a qualifier that is not asked for".to_owned()
                }
                _ => "the parameter is named after another bean".to_owned(),
            };
            (bean, reason)
        })
        .collect()
    }
}

fn is_named_after(dependency: &Dependency, bean: &Bean) -> bool {
    let is_coincidence = dependency.is_installed
        && bean.provenance.is_none()
        && has_further_qualifier(bean, &dependency.qualifiers);
    !is_coincidence && (dependency.name.as_ref()).is_some_and(|name| bean.answers_to(name))
}

pub(super) fn has_further_qualifier(bean: &Bean, asked: &[String]) -> bool {
    (bean.options.qualifiers.iter()).any(|own| !asked.contains(own))
}

fn sort(model: &Model, offers: &mut [Offer]) {
    offers.sort_by_key(|offer| {
        let bean = &model.beans[offer.bean];
        (bean.options.order, &bean.name, &bean.declaration.symbol)
    });
}

/// The application's own primaries, or else those among the defaults.
fn primaries(model: &Model, offers: &[Offer]) -> Vec<Offer> {
    let bean = |offer: &Offer| &model.beans[offer.bean];
    let all = offers
        .iter()
        .copied()
        .filter(|offer| bean(offer).options.primary);
    let (own, defaults): (Vec<_>, Vec<_>) = all.partition(|offer| bean(offer).provenance.is_none());
    if own.is_empty() { defaults } else { own }
}

fn unqualified(
    model: &Model,
    offers: &[Offer],
    asked: &[String],
    is_installed: bool,
) -> Option<Offer> {
    let bean = |offer: &Offer| &model.beans[offer.bean];
    let mut plain = (offers.iter()).filter(|offer| !has_further_qualifier(bean(offer), asked));
    let only = plain.next().filter(|_| plain.next().is_none())?;
    let has_default = offers.iter().any(|offer| bean(offer).provenance.is_some());
    (is_installed || has_default).then_some(*only)
}

pub(crate) fn missing_qualifier<'a>(dependency: &'a Dependency, bean: &Bean) -> Option<&'a String> {
    dependency
        .qualifiers
        .iter()
        .find(|qualifier| !bean.options.qualifiers.contains(qualifier))
}
