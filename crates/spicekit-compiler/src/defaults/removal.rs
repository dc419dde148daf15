//! Rewrites the model without what the passes ruled out.

use super::Sieve;
use crate::model::{Offer, Recipe, SettingId};

impl Sieve<'_> {
    /// Returns whether each bean was kept.
    pub(super) fn remove(self) -> Vec<bool> {
        let Self {
            model,
            gone,
            withdrawn,
            unserved,
            ..
        } = self;
        let kept: Vec<bool> = gone.iter().map(|gone| !gone).collect();
        let bean_ids = new_places(&kept);
        let mut has_setting = vec![false; model.settings.len()];
        for (bean, offered) in model
            .beans
            .iter_mut()
            .enumerate()
            .filter(|(id, _)| kept[*id])
        {
            let stands: Vec<bool> = (0..offered.exposures.len())
                .map(|exposure| !withdrawn.contains(&Offer { bean, exposure }))
                .collect();
            retain(&mut offered.exposures, &stands);
            for &mut id in settings_of(&mut offered.recipe) {
                has_setting[id] = true;
            }
        }
        retain(&mut model.beans, &kept);
        retain(&mut model.settings, &has_setting);
        retain(
            &mut model.routes,
            &unserved
                .iter()
                .map(|unserved| !unserved)
                .collect::<Vec<_>>(),
        );

        let setting_ids = new_places(&has_setting);
        for id in model
            .beans
            .iter_mut()
            .flat_map(|bean| settings_of(&mut bean.recipe))
        {
            *id = setting_ids[*id];
        }
        for offer in model
            .dependencies_mut()
            .flat_map(|dependency| &mut dependency.chosen)
        {
            offer.bean = bean_ids[offer.bean];
        }
        for route in &mut model.routes {
            route.controller = route
                .controller
                .filter(|&id| kept[id])
                .map(|id| bean_ids[id]);
        }
        model.omissions.sort_by(|a, b| {
            (a.provenance.stack_id, &a.declaration.symbol)
                .cmp(&(b.provenance.stack_id, &b.declaration.symbol))
        });
        kept
    }
}

/// For each place, how many before it are kept.
fn new_places(kept: &[bool]) -> Vec<usize> {
    let places = kept.iter().scan(0, |next, &is_kept| {
        Some(std::mem::replace(next, *next + usize::from(is_kept)))
    });
    places.collect()
}

fn retain<T>(items: &mut Vec<T>, kept: &[bool]) {
    let mut kept = kept.iter();
    items.retain(|_| kept.next() == Some(&true));
}

fn settings_of(recipe: &mut Recipe) -> &mut [SettingId] {
    match recipe {
        Recipe::Settings { fields, .. } => fields,
        Recipe::Setting(id) => std::slice::from_mut(id),
        _ => &mut [],
    }
}
