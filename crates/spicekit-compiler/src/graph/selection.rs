//! Decides which beans a dependency gets.
//!
//! The candidates are the beans that offer exactly the dependency's type. Those without every
//! requested qualifier drop out, and then the fallbacks, unless nothing else is left. A collection
//! takes all that remain. Any other dependency takes the only one, or else the only `primary`, or
//! else the only one whose name or alias is the parameter's name.

use rustc_hash::FxHashMap;
use spicekit_source::Type;

use crate::model::{Bean, Dependency, Model, Offer, Recipe, Shape};

/// The offers of a model by type, each list in the order of collections.
#[derive(Debug)]
pub struct Candidates(FxHashMap<Type, Vec<Offer>>);

/// What selection made of one dependency.
#[derive(Debug)]
pub struct Selection<'a> {
    /// Every bean of the type.
    pub candidates: &'a [Offer],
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
}

impl Candidates {
    /// Indexes the beans of a model.
    pub fn new(model: &Model) -> Self {
        let mut by_type: FxHashMap<Type, Vec<Offer>> = FxHashMap::default();
        for (id, bean) in model
            .beans
            .iter()
            .enumerate()
            .filter(|(_, bean)| !matches!(bean.recipe, Recipe::Setting(_)))
        {
            for (exposure, offered) in bean.exposures.iter().enumerate() {
                by_type
                    .entry(offered.ty.key.clone())
                    .or_default()
                    .push(Offer { bean: id, exposure });
            }
        }
        for offers in by_type.values_mut() {
            offers.sort_by_key(|offer| {
                let bean = &model.beans[offer.bean];
                (bean.options.order, &bean.name, &bean.declaration.symbol)
            });
        }
        Self(by_type)
    }

    /// The beans that offer a type.
    pub fn of(&self, ty: &Type) -> &[Offer] {
        self.0.get(ty).map_or(&[], Vec::as_slice)
    }

    /// For each type, the offer that wins with neither a qualifier nor a name, if one does.
    pub(super) fn preferred(&self, model: &Model) -> impl Iterator<Item = Offer> {
        self.0.values().filter_map(|offers| {
            let options = |offer: &Offer| &model.beans[offer.bean].options;
            let has_regular = offers.iter().any(|offer| !options(offer).fallback);
            let mut remaining = offers.clone();
            remaining.retain(|offer| options(offer).fallback != has_regular);
            if remaining.len() > 1 {
                remaining.retain(|offer| options(offer).primary);
            }
            (remaining.len() == 1).then(|| remaining[0])
        })
    }

    /// Applies the rules to one dependency.
    pub fn select(&self, model: &Model, dependency: &Dependency) -> Selection<'_> {
        if dependency.fixed {
            return Selection {
                candidates: &[],
                outcome: Outcome::Chosen(dependency.chosen.clone(), Rule::Fixed),
            };
        }
        let candidates = self.of(&dependency.ty.key);
        let having = |offers: &[Offer], test: &dyn Fn(&Bean) -> bool| -> Vec<Offer> {
            offers
                .iter()
                .copied()
                .filter(|offer| test(&model.beans[offer.bean]))
                .collect()
        };
        let qualified = having(candidates, &|bean| {
            missing_qualifier(dependency, bean).is_none()
        });
        let regular = having(&qualified, &|bean| !bean.options.fallback);
        let remaining = if regular.is_empty() {
            qualified
        } else {
            regular
        };
        let outcome = match (dependency.shape, remaining.len()) {
            (Shape::Single, 0) => Outcome::Missing,
            (Shape::List | Shape::Map, _) | (_, 0 | 1) => {
                Outcome::Chosen(remaining, Rule::Remaining)
            }
            _ => {
                let primary = having(&remaining, &|bean| bean.options.primary);
                let named = || {
                    having(&remaining, &|bean| {
                        dependency
                            .name
                            .as_ref()
                            .is_some_and(|name| bean.answers_to(name))
                    })
                };
                match primary.len() {
                    1 => Outcome::Chosen(primary, Rule::Primary),
                    _ if named().len() == 1 => Outcome::Chosen(named(), Rule::Name),
                    _ => Outcome::Ambiguous(remaining),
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
                (None, Some(winner)) if rule == Rule::Primary => {
                    format!("`{}` is primary", winner.name)
                }
                _ => "the parameter is named after another bean".to_owned(),
            };
            (bean, reason)
        })
        .collect()
    }
}

pub(super) fn missing_qualifier<'a>(dependency: &'a Dependency, bean: &Bean) -> Option<&'a String> {
    dependency
        .qualifiers
        .iter()
        .find(|qualifier| !bean.options.qualifiers.contains(qualifier))
}
