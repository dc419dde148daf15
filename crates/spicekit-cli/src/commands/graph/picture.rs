//! An application as nodes and edges. Every format is drawn from this, and it is the JSON.

use serde::Serialize;

pub(super) const SCHEMA: &str = "spice.graph/v1";

#[derive(Serialize)]
pub(super) struct Picture {
    pub(super) schema: &'static str,
    pub(super) application: String,
    /// Otherwise the modules are Rust modules.
    pub(super) declares_modules: bool,
    /// Sorted by kind, and then by name.
    pub(super) nodes: Vec<Node>,
    pub(super) edges: Vec<Edge>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Kind {
    Module,
    Installation,
    Route,
    Bean,
    Event,
    Feature,
    Setting,
}

#[derive(Serialize)]
pub(super) struct Node {
    pub(super) id: String,
    pub(super) kind: Kind,
    pub(super) name: String,
    /// The module or installation that it is in. Those are in none.
    pub(super) group: Option<String>,
    pub(super) r#type: Option<String>,
    pub(super) source: Option<String>,
    pub(super) doc: String,
    pub(super) facts: Vec<Fact>,
    pub(super) needs: Vec<Need>,
}

/// A row about a node, for people.
#[derive(Serialize)]
pub(super) struct Fact {
    label: &'static str,
    text: String,
}

/// A dependency, and what selection made of it.
#[derive(Serialize)]
pub(super) struct Need {
    pub(super) name: Option<String>,
    pub(super) r#type: String,
    pub(super) source: String,
    pub(super) gets: Vec<String>,
    /// None if it gets nothing.
    pub(super) reason: Option<&'static str>,
    pub(super) rejected: Vec<Rejection>,
}

/// A candidate that lost.
#[derive(Serialize)]
pub(super) struct Rejection {
    pub(super) id: String,
    pub(super) reason: String,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(super) struct Edge {
    pub(super) from: String,
    pub(super) to: String,
    pub(super) kind: Relation,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Relation {
    /// Takes a bean.
    Needs,
    /// Takes a setting.
    Reads,
    /// Takes an event's publisher.
    Publishes,
    /// From an event to a listener's bean.
    Notifies,
    /// A declared module names another in its source, or an installation depends on another.
    Uses,
}

impl Node {
    pub(super) fn new(kind: Kind, id: String, name: &str) -> Self {
        Self {
            id,
            kind,
            name: name.to_owned(),
            group: None,
            r#type: None,
            source: None,
            doc: String::new(),
            facts: Vec::new(),
            needs: Vec::new(),
        }
    }

    pub(super) fn note(&mut self, label: &'static str, text: impl ToString) {
        let text = text.to_string();
        self.facts.push(Fact { label, text });
    }
}
