//! The picture as Mermaid and as DOT: a box for each group, without the settings.
//!
//! Nodes are named by number, so users' text is only ever an escaped label.

use std::collections::{BTreeMap, BTreeSet};

use spicekit_compiler::nearest;

use super::picture::{Kind, Node, Picture, Relation};
use crate::commands::explain::with_suggestion;
use crate::diagram::{dot, mermaid};
use crate::failure::{Failure, Outcome};

pub(super) struct Diagram<'a> {
    application: &'a str,
    groups: Vec<(&'a Node, Vec<(usize, &'a Node)>)>,
    arrows: Vec<(usize, usize, Relation)>,
}

impl<'a> Diagram<'a> {
    pub(super) fn new(picture: &'a Picture, focus: Option<&str>) -> Outcome<Self> {
        let drawn = || {
            let nodes = picture.nodes.iter();
            nodes.filter(|node| node.group.is_some() && node.kind != Kind::Setting)
        };
        let centre: BTreeSet<&str> = match focus {
            None => drawn().map(|node| node.id.as_str()).collect(),
            Some(name) => {
                let named = named(picture, name)?;
                let is_named = |node: &&Node| {
                    named.contains(&node.id) || node.group.iter().any(|group| named.contains(group))
                };
                drawn()
                    .filter(is_named)
                    .map(|node| node.id.as_str())
                    .collect()
            }
        };
        let edges = picture.edges.iter();
        let edges: Vec<_> = edges
            .filter(|edge| centre.contains(&*edge.from) || centre.contains(&*edge.to))
            .collect();
        let mut shown = centre;
        shown.extend(edges.iter().flat_map(|edge| [&*edge.from, &*edge.to]));

        let mut numbers = BTreeMap::new();
        let mut members: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (number, node) in drawn().filter(|node| shown.contains(&*node.id)).enumerate() {
            numbers.insert(&node.id, number);
            members
                .entry(node.group.as_ref())
                .or_default()
                .push((number, node));
        }
        let groups = picture
            .nodes
            .iter()
            .filter_map(|group| Some((group, members.remove(&Some(&group.id))?)));
        let arrows = edges.iter().filter_map(|edge| {
            Some((
                *numbers.get(&edge.from)?,
                *numbers.get(&edge.to)?,
                edge.kind,
            ))
        });
        Ok(Self {
            application: &picture.application,
            groups: groups.collect(),
            arrows: arrows.collect(),
        })
    }

    pub(super) fn arrow_count(&self) -> usize {
        self.arrows.len()
    }

    pub(super) fn mermaid(&self) -> String {
        let mut lines = vec!["flowchart LR".to_owned()];
        for (index, (group, members)) in self.groups.iter().enumerate() {
            lines.push(format!("  subgraph g{index}[\"{}\"]", mermaid(&group.name)));
            for (number, node) in members {
                let (open, close) = match node.kind {
                    Kind::Route => ("([", "])"),
                    Kind::Event => ("{{", "}}"),
                    Kind::Feature => ("[[", "]]"),
                    _ => ("(", ")"),
                };
                lines.push(format!(
                    "    n{number}{open}\"{}\"{close}",
                    mermaid(&node.name)
                ));
            }
            lines.push("  end".to_owned());
        }
        for (from, to, relation) in &self.arrows {
            let arrow = if is_of_an_event(*relation) {
                "-.->"
            } else {
                "-->"
            };
            lines.push(format!("  n{from} {arrow} n{to}"));
        }
        lines.join("\n")
    }

    pub(super) fn dot(&self) -> String {
        let mut lines = vec![
            format!("digraph \"{}\" {{", dot(self.application)),
            "  graph [rankdir=LR, fontname=Helvetica, style=rounded, color=gray]".to_owned(),
            "  node [shape=box, fontname=Helvetica]".to_owned(),
        ];
        for (index, (group, members)) in self.groups.iter().enumerate() {
            lines.push(format!("  subgraph cluster_{index} {{"));
            lines.push(format!("    label=\"{}\"", dot(&group.name)));
            for (number, node) in members {
                let look = match node.kind {
                    Kind::Route => "shape=cds",
                    Kind::Event => "shape=hexagon",
                    Kind::Feature => "shape=component",
                    _ => "style=rounded",
                };
                lines.push(format!(
                    "    n{number} [label=\"{}\", {look}]",
                    dot(&node.name)
                ));
            }
            lines.push("  }".to_owned());
        }
        for (from, to, relation) in &self.arrows {
            let look = if is_of_an_event(*relation) {
                " [style=dashed]"
            } else {
                ""
            };
            lines.push(format!("  n{from} -> n{to}{look}"));
        }
        lines.push("}".to_owned());
        lines.join("\n")
    }
}

fn is_of_an_event(relation: Relation) -> bool {
    matches!(relation, Relation::Publishes | Relation::Notifies)
}

/// The ids of the nodes with this name or id.
fn named<'a>(picture: &'a Picture, name: &str) -> Outcome<BTreeSet<&'a String>> {
    let nodes = picture
        .nodes
        .iter()
        .filter(|node| node.kind != Kind::Setting);
    let found = nodes
        .clone()
        .filter(|node| node.name == name || node.id == name);
    let found: BTreeSet<_> = found.map(|node| &node.id).collect();
    if found.is_empty() {
        let ending = format!("::{name}");
        let names = nodes.map(|node| node.name.as_str());
        let longer = names.clone().find(|own| own.ends_with(&ending));
        return Err(with_suggestion(
            Failure::new(format!("there is no module or bean named `{name}`")),
            longer.or_else(|| nearest(name, names)),
            "give a bean's name, or a module's whole path such as `shop::orders`",
        ));
    }
    Ok(found)
}
