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
    let mut choices: Vec<[String; 3]> = Vec::new();
    let preferred: FxHashSet<Offer> = candidates.preferred(model).collect();
    for (id, bean) in model.beans.iter().enumerate() {
        let symbol = &bean.declaration.symbol;
        for (index, exposure) in bean.exposures.iter().enumerate() {
            let (first, second) = if index == 0 {
                let module = symbol.module.rsplit("::").next().unwrap_or_default();
                (bean.name.clone(), format!("{module}_{}", bean.name))
            } else {
                let parts = exposure.ty.key.definitions();
                let words = parts
                    .iter()
                    .filter(|part| !known::is_auto_trait(part))
                    .map(|part| part.name().to_snake_case());
                let interface = words.collect::<Vec<_>>().join("_");
                let long = format!("{}_as_{interface}", bean.name);
                (
                    if preferred.contains(&Offer {
                        bean: id,
                        exposure: index,
                    }) {
                        interface
                    } else {
                        long.clone()
                    },
                    long,
                )
            };
            let digest = identifiers::short_digest(&format!(
                "{} {} {}",
                symbol.id(),
                bean.name,
                exposure.ty.spelling
            ));
            let third = format!("{second}_{digest}");
            let further = bean
                .provenance
                .as_ref()
                .filter(|provenance| !provenance.is_main);
            let prefix = further
                .map(|provenance| provenance.stack.to_snake_case() + "_")
                .unwrap_or_default();
            choices.push(
                [first, second, third].map(|name| identifiers::snake(&format!("{prefix}{name}"))),
            );
        }
    }
    // A bean keeps its own name against a trait's, and the application's against a default's.
    let ranks: Vec<(bool, bool)> = model
        .beans
        .iter()
        .flat_map(|bean| {
            (0..bean.exposures.len()).map(|index| (index > 0, bean.provenance.is_some()))
        })
        .collect();
    let mut levels = vec![0; choices.len()];
    loop {
        let mut holders: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
        for (index, choice) in choices.iter().enumerate() {
            holders
                .entry(&choice[levels[index]])
                .or_default()
                .push(index);
        }
        let mut changed = false;
        for holders in holders.values().filter(|holders| holders.len() > 1) {
            let claimants = holders
                .iter()
                .copied()
                .filter(|&index| levels[index] == 0 && !ranks[index].0);
            let best = claimants.clone().map(|index| ranks[index]).min();
            let owners: Vec<usize> = claimants
                .filter(|&index| Some(ranks[index]) == best)
                .collect();
            for &index in holders.iter().filter(|&&index| owners != [index]) {
                changed |= levels[index] < 2;
                levels[index] = (levels[index] + 1).min(2);
            }
        }
        if !changed {
            break;
        }
    }
    let mut taken = identifiers::Names::default();
    let exposures = model.beans.iter_mut().flat_map(|bean| &mut bean.exposures);
    for ((exposure, choice), level) in exposures.zip(&choices).zip(levels) {
        exposure.slot = taken.claim(&choice[level]);
    }
}
