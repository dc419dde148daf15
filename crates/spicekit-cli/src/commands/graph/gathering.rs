//! Turns the compiler's model into a picture.
//!
//! Two kinds of bean are drawn as what they stand for: a topic's publisher as the event, and the
//! bean of a single injected setting as that setting.

use std::collections::{BTreeMap, BTreeSet};

use spicekit_compiler::Application;
use spicekit_compiler::model::{
    Absent, Bean, Declaration, Dependency, Facility, Model, Policy, Provenance, Recipe, Route,
    Schedule, Setting, Trigger,
};
use spicekit_compiler::selection::{Candidates, Outcome};
use spicekit_compiler::site::Site;

use super::groups::FRAMEWORK;
use super::picture::{Edge, Kind, Need, Node, Picture, Rejection, Relation, SCHEMA};
use crate::analysis::application_name;
use crate::commands::explain::{origin_of, reason_for_choice, traits_of};

pub(super) struct Gatherer<'a> {
    pub(super) model: &'a Model,
    pub(super) nodes: BTreeMap<String, Node>,
    edges: BTreeSet<Edge>,
    package: &'a str,
    candidates: Candidates,
}

pub(super) fn gather(application: &Application) -> Picture {
    let model = &*application.model;
    let mut gatherer = Gatherer {
        model,
        nodes: BTreeMap::new(),
        edges: BTreeSet::new(),
        package: &application.package,
        candidates: Candidates::new(model),
    };
    gatherer.add_declared_modules();
    gatherer.add_installations();
    model.beans.iter().for_each(|bean| gatherer.add_bean(bean));
    model
        .routes
        .iter()
        .for_each(|route| gatherer.add_route(route));
    gatherer.add_features();
    for setting in &model.settings {
        gatherer.add_setting(setting, FRAMEWORK);
    }
    let Gatherer {
        nodes, mut edges, ..
    } = gatherer;
    // A further Stack's installation may depend on a package that only the main Stack has.
    edges.retain(|edge| nodes.contains_key(&edge.to));
    let mut nodes: Vec<Node> = nodes.into_values().collect();
    nodes.sort_by(|a, b| (a.kind, &a.name).cmp(&(b.kind, &b.name)));
    Picture {
        schema: SCHEMA,
        application: application_name(application),
        declares_modules: !model.modules.is_empty(),
        nodes,
        edges: edges.into_iter().collect(),
    }
}

impl Gatherer<'_> {
    pub(super) fn add(&mut self, node: Node) {
        self.nodes.insert(node.id.clone(), node);
    }

    pub(super) fn connect(&mut self, from: &str, to: &str, kind: Relation) {
        let (from, to) = (from.to_owned(), to.to_owned());
        self.edges.insert(Edge { from, to, kind });
    }

    /// A page is passed around, so this holds nothing of the machine that made it.
    pub(super) fn position(&self, site: &Site) -> String {
        let file = match site.file.package == self.package {
            true => site.file.relative.clone(),
            false => site.file.portable_name(),
        };
        let start = site.locate().range.start;
        format!("{file}:{}:{}", start.line, start.column)
    }

    /// The node of a bean, and how something that takes the bean relates to it.
    fn target(&self, bean: &Bean) -> (String, Relation) {
        match (&bean.recipe, &bean.facility) {
            (Recipe::Setting(id), _) => (setting_id(&self.model.settings[*id]), Relation::Reads),
            (_, Some(Facility::Publisher(_))) => {
                (format!("event:{}", bean.slot()), Relation::Publishes)
            }
            _ => (format!("bean:{}", bean.slot()), Relation::Needs),
        }
    }

    fn locate(&mut self, node: &mut Node, declaration: &Declaration, origin: Option<&Provenance>) {
        node.group = Some(self.group(&declaration.symbol.module, origin));
        node.source = Some(self.position(&declaration.site));
        node.doc.clone_from(&declaration.docs);
    }

    fn add_bean(&mut self, bean: &Bean) {
        let (model, symbol) = (self.model, &bean.declaration.symbol);
        if let Recipe::Setting(id) = bean.recipe {
            return self.add_setting(&model.settings[id], &symbol.module);
        }
        let (id, _) = self.target(bean);
        let (mut node, listeners) = match &bean.facility {
            Some(Facility::Publisher(listeners)) => {
                (Node::new(Kind::Event, id, &symbol.name), &listeners[..])
            }
            _ => (Node::new(Kind::Bean, id, &bean.name), &[][..]),
        };
        self.locate(&mut node, &bean.declaration, bean.provenance.as_ref());
        node.r#type = Some(bean.ty().display.clone());
        node.note("Is", traits_of(bean));
        for exposure in &bean.exposures[1..] {
            node.note("Provides", format!("`{}`", exposure.ty.display));
        }
        for line in origin_of(model, bean, &|site| self.position(site)) {
            node.note("Stack", line.trim_start());
        }
        note_duties(&mut node, bean);
        let first_listener = bean.dependencies.len().saturating_sub(listeners.len());
        let (taken, notified) = bean.dependencies.split_at(first_listener);
        taken
            .iter()
            .for_each(|dependency| self.add_need(&mut node, dependency));
        for (listener, dependency) in listeners.iter().zip(notified) {
            node.note("Listener", format!("`{}`", listener.name));
            for offer in &dependency.chosen {
                let (to, _) = self.target(&model.beans[offer.bean]);
                self.connect(&node.id, &to, Relation::Notifies);
            }
        }
        if let Recipe::Settings { fields, .. } = &bean.recipe {
            for setting in fields.iter().map(|id| &model.settings[*id]) {
                self.add_setting(setting, &symbol.module);
                self.connect(&node.id, &setting_id(setting), Relation::Reads);
            }
        }
        self.add(node);
    }

    fn add_route(&mut self, route: &Route) {
        let name = format!("{} {}", route.method, route.path);
        let mut node = Node::new(Kind::Route, format!("route:{name}"), &name);
        self.locate(&mut node, &route.declaration, route.provenance.as_ref());
        node.note("Handler", format!("`{}`", route.declaration.symbol.label()));
        if let Some(policy) = &route.policy {
            node.note("Access", access(policy));
        }
        route
            .dependencies()
            .for_each(|dependency| self.add_need(&mut node, dependency));
        self.add(node);
    }

    fn add_features(&mut self) {
        for requirement in &self.model.requirements {
            let name = requirement.purpose.description().trim_start_matches("the ");
            let id = format!("feature:{name}");
            let earlier = self.nodes.remove(&id);
            let mut node = earlier.unwrap_or_else(|| Node::new(Kind::Feature, id, name));
            node.group = Some(self.group(FRAMEWORK, None));
            self.add_need(&mut node, &requirement.dependency);
            self.add(node);
        }
    }

    /// A setting is in the module of the first bean that binds it.
    fn add_setting(&mut self, setting: &Setting, rust_module: &str) {
        let mut node = Node::new(Kind::Setting, setting_id(setting), &setting.key);
        if self.nodes.contains_key(&node.id) {
            return;
        }
        node.group = Some(self.group(rust_module, setting.provenance.as_ref()));
        node.r#type = Some(setting.type_name.clone());
        node.source = setting.site.as_ref().map(|site| self.position(site));
        node.doc.clone_from(&setting.about);
        node.note("Variable", format!("`{}`", setting.variable));
        let default = match &setting.absent {
            Absent::Required => "none; it must be set".to_owned(),
            Absent::Optional => "none".to_owned(),
            Absent::TypeDefault => "its type's".to_owned(),
            Absent::Text(_) if setting.secret => "not shown".to_owned(),
            Absent::Text(text) => format!("{text:?}"),
        };
        node.note("Default", default);
        if setting.secret {
            node.note("Secret", "yes");
        }
        self.add(node);
    }

    fn add_need(&mut self, node: &mut Node, dependency: &Dependency) {
        let model = self.model;
        let mut gets = Vec::new();
        for offer in &dependency.chosen {
            let (id, relation) = self.target(&model.beans[offer.bean]);
            self.connect(&node.id, &id, relation);
            gets.push(id);
        }
        let selection = self.candidates.select(model, dependency);
        let reason = match selection.outcome {
            Outcome::Chosen(_, rule) if !gets.is_empty() => Some(reason_for_choice(
                rule,
                dependency,
                selection.candidates.len(),
            )),
            _ => None,
        };
        let losers = selection.losers(model, dependency).into_iter();
        let rejected = losers.map(|(bean, reason)| Rejection {
            id: self.target(bean).0,
            reason,
        });
        node.needs.push(Need {
            name: dependency.name.clone(),
            r#type: dependency.ty.display.clone(),
            source: self.position(&dependency.site),
            gets,
            reason,
            rejected: rejected.collect(),
        });
    }
}

fn setting_id(setting: &Setting) -> String {
    format!("setting:{}", setting.key)
}

fn note_duties(node: &mut Node, bean: &Bean) {
    let hooks = [
        ("On start", &bean.on_start),
        ("On stop", &bean.on_stop),
        ("Runner", &bean.runner),
    ];
    for (label, method) in hooks {
        if let Some(method) = method {
            node.note(label, format!("`{}`", method.declaration.symbol.name));
        }
    }
    for duty in &bean.duties {
        let name = &duty.name;
        match &duty.trigger {
            Trigger::Job(job) => match &job.schedule {
                Schedule::FixedDelay(delay) => {
                    node.note("Job", format!("`{name}`, {delay:?} apart"))
                }
                Schedule::Cron(times) => node.note("Job", format!("`{name}`, at `{times}`")),
            },
            Trigger::Event { .. } => node.note("Listener", format!("`{name}`")),
            _ => node.note("Worker", format!("`{name}`")),
        }
    }
}

fn access(policy: &Policy) -> String {
    let rules = [
        ("any of the roles", &policy.any_roles),
        ("the roles", &policy.all_roles),
        ("any of the scopes", &policy.any_scopes),
        ("the scopes", &policy.all_scopes),
    ];
    let rules = rules.iter().filter(|(_, names)| !names.is_empty());
    let rules = rules.map(|(words, names)| format!(", with {words} {}", names.join(", ")));
    let caller = if policy.public { "anyone" } else { "signed in" };
    caller.to_owned() + &rules.collect::<String>()
}
