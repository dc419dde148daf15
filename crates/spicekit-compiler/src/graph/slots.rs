//! Names the fields of the generated `Components`.
//!
//! A bean's field has its name. A trait's field has the trait's name for the bean that a request
//! with no qualifier gets, so that adding an implementation renames nothing, and is
//! `<bean>_as_<trait>` for the others. Names that clash get the module in front, then a digest behind.
//! The fields of a further Stack's beans start with its name.

use heck::ToSnakeCase;
use rustc_hash::{FxHashMap, FxHashSet};

use super::selection::Candidates;
use crate::{
    identifiers, known,
    model::{Model, Offer},
};

pub(super) fn name(model: &mut Model, candidates: &Candidates) {
    let preferred: FxHashSet<Offer> = candidates.preferred(model).collect();
    let offers: Vec<Offer> = (model.beans.iter().enumerate())
        .flat_map(|(id, bean)| {
            (0..bean.exposures.len()).map(move |exposure| Offer { bean: id, exposure })
        })
        .collect();
    let choose = |offer: &Offer, level| choice(model, offer, preferred.contains(offer), level);
    let mut levels = vec![Level::Short; offers.len()];
    let mut names: Vec<String> = offers
        .iter()
        .map(|offer| choose(offer, Level::Short))
        .collect();
    loop {
        let mut holders: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
        for (index, name) in names.iter().enumerate() {
            holders.entry(name).or_default().push(index);
        }
        let mut yielding = Vec::new();
        for holders in holders.values().filter(|holders| holders.len() > 1) {
            // A bean keeps its own name against a trait's, and the application's against a default's.
            let is_claimant =
                |&index: &usize| offers[index].exposure == 0 && levels[index] == Level::Short;
            let is_default = |index: usize| model.beans[offers[index].bean].provenance.is_some();
            let claimants = holders.iter().copied().filter(is_claimant);
            let best = claimants.clone().map(is_default).min();
            let owners: Vec<usize> = claimants
                .filter(|&index| Some(is_default(index)) == best)
                .collect();
            let must_yield = |&index: &usize| owners != [index] && levels[index] != Level::Digest;
            yielding.extend(holders.iter().copied().filter(must_yield));
        }
        if yielding.is_empty() {
            break;
        }
        for index in yielding {
            levels[index] = match levels[index] {
                Level::Short => Level::Long,
                _ => Level::Digest,
            };
            names[index] = choose(&offers[index], levels[index]);
        }
    }
    let mut taken = identifiers::Names::default();
    let exposures = model.beans.iter_mut().flat_map(|bean| &mut bean.exposures);
    for (exposure, name) in exposures.zip(&names) {
        exposure.slot = taken.claim(name);
    }
}

/// How much a name says to tell itself from others.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Level {
    Short,
    Long,
    Digest,
}

fn choice(model: &Model, offer: &Offer, is_preferred: bool, level: Level) -> String {
    let bean = &model.beans[offer.bean];
    let (symbol, ty) = (&bean.declaration.symbol, &bean.exposures[offer.exposure].ty);
    let interface = || {
        let parts = ty.key.definitions();
        let words = parts
            .iter()
            .filter(|part| !known::is_auto_trait(part))
            .map(|part| part.name().to_snake_case());
        words.collect::<Vec<_>>().join("_")
    };
    let long = || match offer.exposure {
        0 => {
            let module = symbol.module.rsplit("::").next().unwrap_or_default();
            format!("{module}_{}", bean.name)
        }
        _ => format!("{}_as_{}", bean.name, interface()),
    };
    let name = match level {
        Level::Short if offer.exposure == 0 => bean.name.clone(),
        Level::Short if is_preferred => interface(),
        Level::Short | Level::Long => long(),
        Level::Digest => {
            let identity = format!("{} {} {}", symbol.id(), bean.name, ty.spelling);
            format!("{}_{}", long(), identifiers::short_digest(&identity))
        }
    };
    match bean
        .provenance
        .as_ref()
        .filter(|provenance| !provenance.is_main)
    {
        Some(further) => identifiers::snake(&format!("{}_{name}", further.stack.to_snake_case())),
        None => identifiers::snake(&name),
    }
}
