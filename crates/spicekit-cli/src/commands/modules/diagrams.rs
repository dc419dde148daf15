//! The modules as Mermaid and PlantUML. A node's id is its place in the sorted list, and never a name.

use std::collections::BTreeMap;

use super::View;
use crate::diagram;

const ROOT_LABEL: &str = "root API";

pub(super) fn mermaid(view: &View) -> String {
    let mut lines = vec!["flowchart LR".to_owned()];
    for (node, module) in view.graph.modules.iter().enumerate() {
        lines.push(format!("  m{node}[\"{}\"]", diagram::mermaid(&module.id)));
    }
    for (from, to, label) in arrows(view, diagram::mermaid) {
        lines.push(format!("  m{from} -->|\"{label}\"| m{to}"));
    }
    if let Some(node) = focused_node(view) {
        lines.push("  classDef focus fill:#ffe9a8,color:#000,stroke-width:3px".to_owned());
        lines.push(format!("  class m{node} focus"));
    }
    lines.join("\n")
}

pub(super) fn plantuml(view: &View) -> String {
    let mut lines = vec!["@startuml".to_owned()];
    let focused = focused_node(view);
    for (node, module) in view.graph.modules.iter().enumerate() {
        let name = diagram::plantuml(&module.id);
        let colour = if focused == Some(node) {
            " #ffe9a8"
        } else {
            ""
        };
        lines.push(format!("component \"{name}\" as m{node}{colour}"));
    }
    for (from, to, label) in arrows(view, diagram::plantuml) {
        lines.push(format!("m{from} --> m{to} : {label}"));
    }
    lines.push("@enduml".to_owned());
    lines.join("\n")
}

/// One arrow for each pair of modules, labelled with every API that the first uses of the second.
fn arrows(view: &View, escape: fn(&str) -> String) -> impl Iterator<Item = (usize, usize, String)> {
    let mut labels: BTreeMap<_, Vec<String>> = BTreeMap::new();
    for (from, module) in view.graph.modules.iter().enumerate() {
        for used in &module.observed {
            if let Some(to) = node(view, &used.api.module) {
                let label = escape(used.api.interface.as_deref().unwrap_or(ROOT_LABEL));
                labels.entry((from, to)).or_default().push(label);
            }
        }
    }
    (labels.into_iter()).map(|((from, to), labels)| (from, to, labels.join(", ")))
}

fn focused_node(view: &View) -> Option<usize> {
    node(view, &view.focus.as_ref()?.id)
}

fn node(view: &View, id: &str) -> Option<usize> {
    let modules = &view.graph.modules;
    let place = modules.binary_search_by(|module| module.id.as_str().cmp(id));
    place.ok()
}
