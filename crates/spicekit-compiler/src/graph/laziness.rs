//! Finds the singletons that are built on first use.
//!
//! A singleton is deferred if something wants it, everything that does is either deferred itself or
//! asks through `Lazy`, and it has nothing to run by itself.

use crate::model::{Access, Consumer, Dependency, Model, Scope};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Want {
    Nobody,
    Later,
    Now,
}

pub(super) fn mark(model: &mut Model) {
    let mut wants = vec![Want::Nobody; model.beans.len()];
    let note = |wants: &mut [Want], dependency: &Dependency, deferred: bool| {
        let want = if deferred || dependency.access == Access::Lazy {
            Want::Later
        } else {
            Want::Now
        };
        for offer in &dependency.chosen {
            wants[offer.bean] = wants[offer.bean].max(want);
        }
    };
    for (_, dependency) in model
        .dependencies()
        .filter(|(consumer, _)| !matches!(consumer, Consumer::Bean(..)))
    {
        note(&mut wants, dependency, false);
    }
    for &id in model.order.iter().rev() {
        let bean = &mut model.beans[id];
        let runs = bean.acts() || bean.facility.is_some();
        bean.deferred = bean.options.scope == Scope::Singleton && wants[id] == Want::Later && !runs;
        for dependency in &bean.dependencies {
            note(&mut wants, dependency, bean.deferred);
        }
    }
}
