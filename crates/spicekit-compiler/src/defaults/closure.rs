//! Drops the defaults and the packages' routes that need a bean which is not there.
//!
//! Defaults that only need each other stay, so that the graph reports their cycle.

use super::{Sieve, rival};
use crate::{
    graph::selection::{Candidates, missing_qualifier},
    known,
    model::{Dependency, Omission, Reason, Rival, Route, Shape},
};

/// The handles that a Stack provides, once its beans are known.
const STACK_HANDLES: [&str; 5] = ["Address", "Definition", "Installed", "Runtime", "Stack"];

impl Sieve<'_> {
    pub(super) fn drop_unbuildable(&mut self) {
        let candidates = self.candidates();
        loop {
            let gaps = self.defaults().into_iter().filter_map(|id| {
                Some((
                    id,
                    self.gap(&candidates, &self.model.beans[id].dependencies)?,
                ))
            });
            let gaps: Vec<_> = gaps.collect();
            if gaps.is_empty() {
                return;
            }
            for (id, reason) in gaps {
                self.leave_out(id, &reason);
            }
        }
    }

    pub(super) fn choose_routes(&mut self) {
        let candidates = self.candidates();
        for index in 0..self.model.routes.len() {
            let route = &self.model.routes[index];
            let Some(provenance) = route.provenance.clone() else {
                continue;
            };
            let Some(reason) = self.objection(&candidates, route) else {
                continue;
            };
            self.unserved[index] = true;
            self.model.omissions.push(Omission {
                name: format!("{} {}", route.method, route.path),
                declaration: route.declaration.clone(),
                provenance,
                ty: None,
                qualifiers: Vec::new(),
                reason,
            });
        }
        if self.unserved.iter().all(|&unserved| unserved) && !self.model.serves_more_than_routes() {
            self.model
                .requirements
                .retain(|need| !need.purpose.is_for_routes());
        }
        let requirements = std::mem::take(&mut self.model.requirements).into_iter();
        let served =
            requirements.filter(|need| self.gap(&candidates, [&need.dependency]).is_none());
        self.model.requirements = served.collect();
    }

    fn objection(&self, candidates: &Candidates, route: &Route) -> Option<Reason> {
        if let Some(controller) = route.controller.filter(|&id| self.has_backed_off(id)) {
            return Some(Reason::Controller(rival(&self.model.beans[controller])));
        }
        let mut own = self
            .model
            .routes
            .iter()
            .filter(|own| own.provenance.is_none());
        match own.find(|own| (&own.method, &own.path) == (&route.method, &route.path)) {
            Some(own) => Some(Reason::Replaced(Rival {
                name: own.declaration.symbol.label(),
                site: own.declaration.site.clone(),
            })),
            None => self.gap(candidates, route.dependencies()),
        }
    }

    /// The first of these dependencies that needs a bean and would get none.
    fn gap<'d>(
        &self,
        candidates: &Candidates,
        dependencies: impl IntoIterator<Item = &'d Dependency>,
    ) -> Option<Reason> {
        let is_served = |dependency: &Dependency| {
            let ty = &dependency.ty.key;
            if dependency.fixed {
                return dependency.chosen.iter().all(|offer| !self.gone[offer.bean]);
            }
            let mut visible = candidates
                .within(dependency.within, ty)
                .iter()
                .chain(candidates.of(ty));
            self.circumstances.is_open
                || dependency.shape != Shape::Single
                || STACK_HANDLES
                    .iter()
                    .any(|name| known::framework(ty, name).is_some())
                || visible.any(|&offer| {
                    self.stands(offer)
                        && missing_qualifier(dependency, &self.model.beans[offer.bean]).is_none()
                })
        };
        let unserved = dependencies
            .into_iter()
            .find(|dependency| !is_served(dependency))?;
        Some(Reason::Dropped(Box::new(Dependency {
            chosen: Vec::new(),
            ..unserved.clone()
        })))
    }
}
