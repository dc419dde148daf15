//! Orders beans after their dependencies, or reports the cycles that prevent it.
//!
//! Nothing here recurses, so a chain may be as long as memory allows.

use std::{
    cmp::Reverse,
    collections::{BinaryHeap, VecDeque},
};

use petgraph::{algo::kosaraju_scc, graph::DiGraph};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    codes::Code,
    context::Context,
    model::{Access, BeanId, Model, StackHandle},
};

pub(super) const CYCLE: Code = Code {
    id: "spice.graph.cycle",
    explanation: "Some beans need each other, so none can be built first. `Lazy` and `Provider` do \
        not break a cycle. Move what both sides need into a third bean, or pass one side as an \
        argument of the method that uses it.",
};

/// How many steps of a cycle get a position of their own.
const SHOWN: usize = 12;

/// Of the beans whose dependencies are placed, the one with the lowest symbol is always next.
///
/// The address of a Stack waits for all others. Resources start at its place, and so after the
/// hooks of every bean that does not use them.
pub(super) fn sort(context: &Context<'_>, model: &Model) -> Option<Vec<BeanId>> {
    let key = |id: BeanId| {
        let bean = &model.beans[id];
        let waits = model.stack_handle(bean) == Some(&StackHandle::Address);
        Reverse(((waits, &bean.declaration.symbol), id))
    };
    let mut consumers = vec![Vec::new(); model.beans.len()];
    let mut waiting = vec![0_usize; model.beans.len()];
    for (id, bean) in model.beans.iter().enumerate() {
        for offer in bean.needs() {
            consumers[offer.bean].push(id);
            waiting[id] += 1;
        }
    }
    let mut ready: BinaryHeap<_> = (0..waiting.len())
        .filter(|&id| waiting[id] == 0)
        .map(key)
        .collect();
    let mut order = Vec::with_capacity(waiting.len());
    while let Some(Reverse((_, id))) = ready.pop() {
        order.push(id);
        for &consumer in &consumers[id] {
            waiting[consumer] -= 1;
            if waiting[consumer] == 0 {
                ready.push(key(consumer));
            }
        }
    }
    if order.len() == model.beans.len() {
        return Some(order);
    }
    report_cycles(context, model);
    None
}

fn report_cycles(context: &Context<'_>, model: &Model) {
    let edges = model
        .beans
        .iter()
        .enumerate()
        .flat_map(|(id, bean)| bean.needs().map(move |offer| (id, offer.bean)));
    for component in kosaraju_scc(&DiGraph::<(), (), usize>::from_edges(edges)) {
        let mut members: Vec<BeanId> = component.into_iter().map(|node| node.index()).collect();
        members.sort_by_key(|&id| (&model.beans[id].declaration.symbol, id));
        let Some(path) = shortest_cycle(model, members[0], &members.iter().copied().collect())
        else {
            continue;
        };
        let name = |id: BeanId| model.beans[id].name.as_str();
        let mut steps = path.windows(2).filter_map(|step| {
            let mut dependencies = model.beans[step[0]].dependencies.iter();
            let edge = dependencies
                .find(|dependency| dependency.chosen.iter().any(|offer| offer.bean == step[1]))?;
            Some((
                &edge.site,
                format!("`{}` needs `{}`", name(step[0]), name(step[1])),
            ))
        });
        let mut names: Vec<&str> = path.iter().map(|&id| name(id)).collect();
        if names.len() > SHOWN + 2 {
            names.splice(SHOWN..names.len() - 1, ["…"]);
        }
        let Some((site, label)) = steps.next() else {
            continue;
        };
        let mut diagnostic = CYCLE
            .error(
                site,
                format!("beans need each other: {}", names.join(" → ")),
            )
            .label(label);
        for (site, message) in steps.take(SHOWN - 1) {
            diagnostic = diagnostic.related(site, message);
        }
        let is_handle = |step: &[BeanId]| {
            model.beans[step[0]].dependencies.iter().any(|dependency| {
                matches!(dependency.access, Access::Lazy | Access::Provider)
                    && dependency.chosen.iter().any(|offer| offer.bean == step[1])
            })
        };
        if path.windows(2).any(is_handle) {
            diagnostic = diagnostic.note("`Lazy` and `Provider` do not break a cycle");
        }
        let on_path: FxHashSet<BeanId> = path.iter().copied().collect();
        let others: Vec<&str> = members
            .iter()
            .filter(|id| !on_path.contains(id))
            .take(SHOWN)
            .map(|&id| name(id))
            .collect();
        if !others.is_empty() {
            diagnostic = diagnostic.note(format!(
                "other cycles tie these beans to {}",
                crate::phrases::quoted_list(others, "and")
            ));
        }
        context.report(diagnostic.help(match path.len() {
2 => "a bean cannot get itself: to wrap others of its type, give them a qualifier and ask for that",
_ => "move what both sides need into a bean of its own, or pass one side to the method that uses it",
}));
    }
}

/// The shortest way from `start` back to itself, with both ends.
fn shortest_cycle(
    model: &Model,
    start: BeanId,
    members: &FxHashSet<BeanId>,
) -> Option<Vec<BeanId>> {
    let mut reached_from: FxHashMap<BeanId, BeanId> = FxHashMap::default();
    let mut queue = VecDeque::from([start]);
    while let Some(id) = queue.pop_front() {
        for next in model.beans[id]
            .needs()
            .map(|offer| offer.bean)
            .filter(|next| members.contains(next))
        {
            if next == start {
                let mut path = vec![start];
                path.extend(std::iter::successors(Some(id), |id| {
                    reached_from.get(id).copied()
                }));
                path.reverse();
                return Some(path);
            }
            reached_from.entry(next).or_insert_with(|| {
                queue.push_back(next);
                id
            });
        }
    }
    None
}
