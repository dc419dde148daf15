//! Decides which defaults an application gets.
//!
//! Every bean and route of an installed package starts as a candidate. Four passes then rule some
//! out, each with a reason that stays in the model:
//!
//! 1. **Back-off.** A default withdraws each type that the application provides in its place.
//! 2. **Closure.** A default that needs a bean which is not there is dropped, until none does.
//! 3. **Fallbacks.** A fallback withdraws each type that a regular default still offers. This
//!    comes after the closure, so that it stands in for one that was dropped.
//! 4. **Demand.** What is left is kept if something reaches it from the application's own beans,
//!    from a route, or from a default that runs by itself.
//!
//! The passes only mark. The model is rewritten once, at the end.

mod back_off;
mod closure;
mod demand;
mod removal;

use rustc_hash::FxHashSet;

use crate::{
    graph::selection::Candidates,
    model::{Bean, BeanId, Model, Offer, Omission, Reason, Rival},
};

/// What the passes need to know beside the model.
pub(crate) struct Circumstances {
    /// The defaults that a manifest names, as a resource or an agent extension.
    pub(crate) declared: FxHashSet<BeanId>,
    /// The beans whose type has a runner.
    pub(crate) runners: FxHashSet<BeanId>,
    /// Whether an application could still add beans, as it can to a library.
    pub(crate) is_open: bool,
}

/// The state of the passes.
struct Sieve<'a> {
    model: &'a mut Model,
    circumstances: &'a Circumstances,
    /// The beans that are left out altogether.
    gone: Vec<bool>,
    /// The traits that beans are no longer offered as.
    withdrawn: FxHashSet<Offer>,
    /// The routes that are left out.
    unserved: Vec<bool>,
}

/// Takes out of the model the defaults that the application does not get. Returns whether each
/// bean was kept, by its former id.
pub(crate) fn apply(model: &mut Model, circumstances: &Circumstances) -> Vec<bool> {
    let mut sieve = Sieve {
        gone: vec![false; model.beans.len()],
        withdrawn: FxHashSet::default(),
        unserved: vec![false; model.routes.len()],
        model,
        circumstances,
    };
    sieve.back_off();
    sieve.drop_unbuildable();
    sieve.yield_fallbacks();
    sieve.choose_routes();
    sieve.drop_unused();
    sieve.remove()
}

impl Sieve<'_> {
    /// The defaults that are still there.
    fn defaults(&self) -> Vec<BeanId> {
        let is_default = |&id: &BeanId| !self.gone[id] && self.model.beans[id].provenance.is_some();
        (0..self.gone.len()).filter(is_default).collect()
    }

    fn stands(&self, offer: Offer) -> bool {
        !self.gone[offer.bean] && !self.withdrawn.contains(&offer)
    }

    /// What a bean is still offered as.
    fn offers(&self, bean: BeanId) -> Vec<Offer> {
        let all =
            (0..self.model.beans[bean].exposures.len()).map(|exposure| Offer { bean, exposure });
        all.filter(|&offer| self.stands(offer)).collect()
    }

    fn candidates(&self) -> Candidates {
        Candidates::among(self.model, |offer| self.stands(offer))
    }

    /// Whether a default is gone, or has lost every trait that it was offered as.
    fn has_backed_off(&self, bean: BeanId) -> bool {
        self.gone[bean]
            || (self.model.beans[bean].exposures.len() > 1 && self.offers(bean).len() == 1)
    }

    fn withdraw(&mut self, offer: Offer, reason: Reason) {
        self.withdrawn.insert(offer);
        let bean = &self.model.beans[offer.bean];
        let omission = bean.provenance.clone().map(|provenance| Omission {
            name: bean.name.clone(),
            declaration: bean.declaration.clone(),
            provenance,
            ty: Some(bean.exposures[offer.exposure].ty.clone()),
            qualifiers: bean.options.qualifiers.clone(),
            reason,
        });
        self.model.omissions.extend(omission);
    }

    fn leave_out(&mut self, bean: BeanId, reason: &Reason) {
        for offer in self.offers(bean) {
            self.withdraw(offer, reason.clone());
        }
        self.gone[bean] = true;
    }
}

fn rival(bean: &Bean) -> Rival {
    Rival {
        name: bean.name.clone(),
        site: bean.declaration.site.clone(),
    }
}
