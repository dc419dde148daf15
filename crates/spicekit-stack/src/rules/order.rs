//! Puts packages after those that they require.
//!
//! Of the packages whose requirements are all placed, the one with the least id goes next. Those
//! left over are on a cycle or behind one. Each that has a way back to itself, and is on no path
//! reported yet, gives its shortest such path.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::relations::Graph;
use crate::{Fault, FaultKind};

pub(super) fn sort<'a>(graph: &Graph<'a>, faults: &mut Vec<Fault>) -> Vec<&'a str> {
    let mut left: BTreeSet<_> = graph.keys().copied().collect();
    let mut order = Vec::new();
    while let Some(&next) = left
        .iter()
        .find(|id| graph[*id].keys().all(|needed| !left.contains(needed)))
    {
        left.remove(next);
        order.push(next);
    }
    while let Some(start) = left.pop_first() {
        let Some(path) = way_back(graph, start) else {
            continue;
        };
        left.retain(|id| !path.contains(id));
        let mut fault = Fault::new(
            FaultKind::Cycle,
            graph[start][path[1]],
            format!("packages require each other: {}", path.join(" -> ")),
            "drop one of these requirements, or move what they share into a package of its own",
        );
        for step in path[1..].windows(2) {
            let role = format!("`{}` requires `{}`", step[0], step[1]);
            fault = fault.related(graph[step[0]][step[1]], role);
        }
        faults.push(fault);
    }
    order
}

/// The shortest path that begins and ends with `start`.
fn way_back<'a>(graph: &Graph<'a>, start: &'a str) -> Option<Vec<&'a str>> {
    let mut reached_from = BTreeMap::new();
    let mut queue = VecDeque::from([start]);
    while let Some(current) = queue.pop_front() {
        for &next in graph[current].keys() {
            if next == start {
                let steps =
                    std::iter::successors(Some(current), |id| reached_from.get(id).copied());
                let mut path: Vec<_> = steps.collect();
                path.reverse();
                path.push(start);
                return Some(path);
            }
            reached_from.entry(next).or_insert_with(|| {
                queue.push_back(next);
                current
            });
        }
    }
    None
}
