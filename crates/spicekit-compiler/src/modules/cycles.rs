//! Reports each group of modules that depend on each other, with one shortest cycle through it.

use std::collections::{BTreeMap, BTreeSet};

use petgraph::{
    algo::{astar, kosaraju_scc},
    graph::{DiGraph, NodeIndex},
    visit::EdgeRef,
};
use spicekit_source::ModuleId;

use super::{allowed::Allowed, crossings::Crossing, ownership::Ownership};
use crate::{codes::Code, context::Context, phrases};

pub(super) const CYCLE: Code = Code {
    id: "spice.modules.cycle",
    explanation: "Modules use each other, directly or through others, so none can be understood \
        or tested alone. Only real uses count, allowed or not. Move what they share into a module \
        of its own, or turn one use round with a trait or an event.",
};

/// Returns the pairs of roots between which a dependency is part of a cycle.
pub(super) fn check(
    context: &Context<'_>,
    ownership: &Ownership<'_>,
    allowed: &Allowed,
    crossings: &[Crossing],
) -> BTreeSet<(ModuleId, ModuleId)> {
    let mut graph: DiGraph<&str, &Crossing> = DiGraph::new();
    let roots = ownership.roots.iter();
    let nodes: BTreeMap<ModuleId, NodeIndex> = roots
        .map(|(&path, &(root, _))| (root, graph.add_node(path)))
        .collect();
    let mut pairs = BTreeSet::new();
    for crossing in crossings {
        if pairs.insert((crossing.user, crossing.used)) {
            graph.add_edge(nodes[&crossing.user], nodes[&crossing.used], crossing);
        }
    }
    let mut on_cycles = BTreeSet::new();
    for group in kosaraju_scc(&graph) {
        let group = BTreeSet::from_iter(group);
        let edges = group.iter().flat_map(|&node| graph.edges(node));
        let inside = Vec::from_iter(edges.filter(|edge| group.contains(&edge.target())));
        on_cycles.extend(
            inside
                .iter()
                .map(|edge| (edge.weight().user, edge.weight().used)),
        );
        // A use that nobody allowed is the likeliest to be the new one.
        let Some(first) = inside.iter().min_by_key(|edge| {
            let crossing = edge.weight();
            let mut apis = allowed[&crossing.user].keys();
            (
                apis.any(|&api| ownership.owner(api) == Some(crossing.used)),
                edge.id(),
            )
        }) else {
            continue;
        };
        let is_start = |node| node == first.source();
        let Some((_, back)) = astar(&graph, first.target(), is_start, |_| 1, |_| 0) else {
            continue;
        };
        let uses = |crossing: &Crossing| {
            let (user, used) = (ownership.path(crossing.user), ownership.path(crossing.used));
            format!("`{user}` uses `{used}`")
        };
        let round = [first.source()].into_iter().chain(back.iter().copied());
        let round = Vec::from_iter(round.map(|node| format!("`{}`", graph[node])));
        let mut fault = CYCLE
            .error(
                &first.weight().site,
                format!("modules form a cycle: {}", round.join(" → ")),
            )
            .label(uses(first.weight()));
        for edge in back
            .windows(2)
            .filter_map(|pair| graph.find_edge(pair[0], pair[1]))
        {
            fault = fault.related(&graph[edge].site, uses(graph[edge]));
        }
        if group.len() > back.len() {
            let all = phrases::quoted_list(group.iter().map(|&node| graph[node]), "and");
            fault = fault.note(format!("{all} all depend on each other"));
        }
        context.report(fault.help(
            "move what they share into a module of its own, or turn one use round with a trait or an event",
        ));
    }
    on_cycles
}
