//! Drops the defaults that nothing would use, so that their settings are not required.

use super::Sieve;
use crate::{
    graph::selection::Outcome,
    model::{BeanId, Dependency, Reason, Recipe},
};

impl Sieve<'_> {
    pub(super) fn drop_unused(&mut self) {
        let (model, candidates) = (&*self.model, self.candidates());
        let mut is_used: Vec<bool> = (0..model.beans.len()).map(|id| self.is_root(id)).collect();
        let roots = model
            .beans
            .iter()
            .zip(&is_used)
            .filter(|(_, is_root)| **is_root);
        let served = model
            .routes
            .iter()
            .zip(&self.unserved)
            .filter(|(_, unserved)| !**unserved);
        let mut pending: Vec<&Dependency> = roots
            .flat_map(|(bean, _)| &bean.dependencies)
            .chain(served.flat_map(|(route, _)| route.dependencies()))
            .chain(model.requirements.iter().map(|need| &need.dependency))
            .collect();
        while let Some(dependency) = pending.pop() {
            // Rivals that selection cannot tell apart stay, for the graph to report.
            let (Outcome::Chosen(offers, _) | Outcome::Ambiguous(offers)) =
                candidates.select(model, dependency).outcome
            else {
                continue;
            };
            for offer in offers {
                if !std::mem::replace(&mut is_used[offer.bean], true) {
                    pending.extend(&model.beans[offer.bean].dependencies);
                }
            }
        }
        for id in self.defaults().into_iter().filter(|&id| !is_used[id]) {
            self.leave_out(id, &Reason::Unused);
        }
    }

    /// Whether a bean is kept even if no other asks for it.
    fn is_root(&self, id: BeanId) -> bool {
        let bean = &self.model.beans[id];
        if bean.provenance.is_none() {
            return true;
        }
        // What is asked of a further Stack's handle is known only at run time.
        let is_behind_a_handle =
            bean.further_stack().is_some() && matches!(bean.recipe, Recipe::Call(_));
        !self.has_backed_off(id)
            && (bean.acts()
                || is_behind_a_handle
                || self.circumstances.declared.contains(&id)
                || self.circumstances.runners.contains(&id))
    }
}
