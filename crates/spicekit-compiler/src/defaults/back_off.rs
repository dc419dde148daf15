//! Withdraws the defaults that another bean stands in for.

use spicekit_source::Type;

use super::{Sieve, rival};
use crate::{
    graph::selection::Candidates,
    model::{Bean, BeanId, Offer, Reason, Shape},
};

impl Sieve<'_> {
    /// Withdraws each type of the main Stack's defaults that an application bean provides instead.
    pub(super) fn back_off(&mut self) {
        // Every verdict is on the beans as they were written, so that order cannot matter.
        let candidates = self.candidates();
        let mut verdicts = Vec::new();
        for id in self.defaults() {
            if self.model.beans[id].further_stack().is_none() {
                let offers = self.offers(id).into_iter();
                verdicts.extend(offers.map(|offer| (offer, self.replacements(&candidates, offer))));
            }
        }
        // Traits come first, so that a replacement takes over only those that have none.
        verdicts.sort_by_key(|(offer, _)| offer.exposure == 0);
        for (offer, replacements) in verdicts {
            let Some(replacement) = replacements.first() else {
                continue;
            };
            let reason = Reason::Replaced(rival(&self.model.beans[replacement.bean]));
            if offer.exposure == 0 {
                self.redirect(offer.bean, &replacements);
                for &heir in &replacements {
                    self.hand_over(offer.bean, heir);
                }
                self.leave_out(offer.bean, &reason);
            } else {
                self.withdraw(offer, reason);
            }
        }
    }

    /// Withdraws each type of a fallback that a regular default of the same Stack offers.
    pub(super) fn yield_fallbacks(&mut self) {
        let candidates = self.candidates();
        for id in self.defaults() {
            if !self.model.beans[id].options.fallback || self.circumstances.declared.contains(&id) {
                continue;
            }
            for offer in self.offers(id).into_iter().rev() {
                let fallback = &self.model.beans[id];
                let peers =
                    candidates.within(fallback.further_stack(), &self.model.exposure(offer).ty.key);
                let regular = peers
                    .iter()
                    .map(|peer| &self.model.beans[peer.bean])
                    .find(|peer| {
                        peer.provenance.is_some()
                            && !peer.options.fallback
                            && can_stand_in(peer, fallback)
                    });
                let Some(reason) = regular.map(|regular| Reason::Yielded(rival(regular))) else {
                    continue;
                };
                if offer.exposure > 0 {
                    self.withdraw(offer, reason);
                } else if self.offers(id).len() == 1 && !self.is_tied_to(id) {
                    self.leave_out(id, &reason);
                }
            }
        }
    }

    /// The application beans that are offered in the place of this default. There are several if
    /// neither a name nor `primary` decides.
    fn replacements(&self, candidates: &Candidates, offer: Offer) -> Vec<Offer> {
        let beans = &self.model.beans;
        let (default, ty) = (&beans[offer.bean], &self.model.exposure(offer).ty.key);
        let peers = candidates.of(ty);
        if !peers.contains(&offer) {
            return Vec::new();
        }
        let is_sole_for = |own: &Bean| {
            // A fallback is in no collection that has a regular bean.
            (default.options.fallback && !own.options.fallback)
                || !peers.iter().filter(|&&peer| peer != offer).any(|peer| {
                    let other = &beans[peer.bean];
                    other.provenance.is_some()
                        && other.options.fallback == default.options.fallback
                        && can_stand_in(own, other)
                })
        };
        let fitting = peers.iter().copied().filter(|peer| {
            beans[peer.bean].provenance.is_none() && can_stand_in(&beans[peer.bean], default)
        });
        let (mut heirs, others): (Vec<_>, Vec<_>) =
            fitting.partition(|peer| share_a_name(&beans[peer.bean], default));
        if heirs.is_empty() && !self.is_always_collected(offer.bean, ty) {
            heirs.extend(others.iter().filter(|peer| is_sole_for(&beans[peer.bean])));
        }
        let is_primary = |peer: &Offer| beans[peer.bean].options.primary;
        if heirs.iter().any(is_primary) {
            heirs.retain(is_primary);
        }
        heirs
    }

    /// Whether a default is one of many by its nature, even while no other is installed.
    fn is_always_collected(&self, default: BeanId, ty: &Type) -> bool {
        let mut features = self.model.requirements.iter().map(|need| &need.dependency);
        (matches!(ty, Type::Dyn(_)) && self.circumstances.declared.contains(&default))
            || features
                .any(|need| need.ty.key == *ty && matches!(need.shape, Shape::List | Shape::Map))
    }

    /// Gives what is tied to a default to its heir. Among several heirs, selection has to choose,
    /// and reports the ambiguity if anything that is built depends on it.
    fn redirect(&mut self, default: BeanId, heirs: &[Offer]) {
        let qualifiers = self.model.beans[default].options.qualifiers.clone();
        let dependencies = self.model.dependencies_mut();
        for tied in dependencies.filter(|tied| tied.chosen.iter().any(|own| own.bean == default)) {
            if let [heir] = heirs {
                tied.chosen = vec![*heir];
            } else {
                tied.chosen.clear();
                tied.qualifiers.clone_from(&qualifiers);
                (tied.fixed, tied.is_installed) = (false, true);
            }
        }
    }

    /// Gives the parts that a default played to a bean of the same type that replaces it.
    /// Otherwise the application would get a second instance behind the default's traits.
    fn hand_over(&mut self, default: BeanId, heir: Offer) {
        let name = self.model.beans[default].name.clone();
        if self.circumstances.declared.contains(&default)
            && !self.model.beans[heir.bean].answers_to(&name)
        {
            self.model.beans[heir.bean].options.aliases.push(name);
        }
        for offer in self
            .offers(default)
            .into_iter()
            .skip(1)
            .filter(|_| heir.exposure == 0)
        {
            let exposure = self.model.exposure(offer).clone();
            let exposures = &mut self.model.beans[heir.bean].exposures;
            if exposures.iter().all(|own| own.ty.key != exposure.ty.key) {
                exposures.push(exposure);
            }
        }
    }

    /// Whether a method takes this very bean as its receiver.
    fn is_tied_to(&self, bean: BeanId) -> bool {
        let mut tied = self.model.beans.iter().flat_map(Bean::needs);
        tied.any(|offer| offer.bean == bean)
    }
}

/// Whether `bean` serves every request that `default` does, and is not meant for others alone.
fn can_stand_in(bean: &Bean, default: &Bean) -> bool {
    let (own, wanted) = (&bean.options.qualifiers, &default.options.qualifiers);
    (default.options.fallback || !bean.options.fallback)
        && own.is_empty() == wanted.is_empty()
        && wanted.iter().all(|qualifier| own.contains(qualifier))
}

fn share_a_name(bean: &Bean, default: &Bean) -> bool {
    let mut names = std::iter::once(&default.name).chain(&default.options.aliases);
    names.any(|name| bean.answers_to(name))
}
