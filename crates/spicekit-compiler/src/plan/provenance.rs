//! Records in the ownership manifest which installation each default comes from.

use std::collections::{BTreeMap, BTreeSet};

use crate::{manifest::Installation, model::Model};

pub(super) fn installations(model: &Model) -> Vec<Installation> {
    let beans = model
        .beans
        .iter()
        .map(|bean| (&bean.provenance, &bean.declaration));
    let routes = model
        .routes
        .iter()
        .map(|route| (&route.provenance, &route.declaration));
    let mut installations = BTreeMap::new();
    for (provenance, declaration) in beans.chain(routes) {
        let Some(provenance) = provenance else {
            continue;
        };
        let installation = installations
            .entry((provenance.stack_id, &provenance.package))
            .or_insert_with(|| Installation {
                stack: provenance.stack.clone(),
                package: provenance.package.clone(),
                version: provenance.version.clone(),
                legacy: provenance.legacy,
                symbols: BTreeSet::new(),
            });
        installation.symbols.insert(declaration.symbol.id());
    }
    installations.into_values().collect()
}
