//! Chooses a bean for every dependency, and orders the beans.
//!
//! Every dependency is selected before anything is reported as fatal, and cycles are then sought
//! among the edges that were found, so one pass shows every fault.

mod depth;
mod faults;
mod laziness;
mod missing;
mod omitted;
mod order;
mod scopes;
pub mod selection;
mod slots;

use selection::{Candidates, Outcome};

use crate::{codes::Code, context::Context, membership::Members, model::Model, target::Target};

pub(crate) const CODES: &[&Code] = &[
    &depth::DEEP,
    &faults::AMBIGUOUS,
    &faults::BY_VALUE,
    &faults::DUPLICATE_NAME,
    &missing::MISSING,
    &faults::NAMED_LOSER,
    &faults::QUALIFIED_BY_NAME,
    &missing::NEAR_MISS,
    &order::CYCLE,
    &scopes::SCOPE,
];

/// Completes a model. Without a target, the gaps that an application could still close are no faults.
pub(crate) fn link(
    context: &Context<'_>,
    model: &mut Model,
    members: &Members<'_>,
    target: Option<&Target>,
) {
    let candidates = Candidates::new(model);
    let lookalikes = target
        .is_some()
        .then(|| missing::Lookalikes::new(context, model, &candidates, members));
    let mut chosen = Vec::with_capacity(model.dependencies().count());
    for (consumer, dependency) in model.dependencies() {
        let selection = candidates.select(model, dependency);
        if let Some(lookalikes) = &lookalikes {
            faults::report(context, model, lookalikes, consumer, dependency, &selection);
        }
        chosen.push(match selection.outcome {
            Outcome::Chosen(offers, _) => offers,
            Outcome::Missing | Outcome::Ambiguous(_) => Vec::new(),
        });
    }
    for (dependency, offers) in model.dependencies_mut().zip(chosen) {
        dependency.chosen = offers;
    }
    scopes::check(context, model, target.is_none());
    let Some(order) = order::sort(context, model) else {
        return;
    };
    model.order = order;
    laziness::mark(model);
    slots::name(model, &candidates);
    if let Some(target) = target {
        depth::check(context, model, target);
    }
}
