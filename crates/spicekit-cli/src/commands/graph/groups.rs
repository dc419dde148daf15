//! The modules and installations that the other nodes are in.

use spicekit_compiler::model::{Model, Provenance, StackId};

use super::gathering::Gatherer;
use super::picture::{Kind, Node, Relation};

/// The module of the built-in settings and features.
pub(super) const FRAMEWORK: &str = "spicekit";

impl Gatherer<'_> {
    /// The group of an item. A Rust module gets its node with its first member.
    pub(super) fn group(&mut self, rust_module: &str, origin: Option<&Provenance>) -> String {
        if let Some(origin) = origin {
            return installation_id(self.model, origin.stack_id, &origin.package);
        }
        let path = self.model.modules.label(rust_module);
        let id = module_id(path);
        if !self.nodes.contains_key(&id) {
            let mut node = Node::new(Kind::Module, id.clone(), path);
            if path == FRAMEWORK {
                node.doc = "Spicekit's own features and settings.".to_owned();
            } else if !self.model.modules.is_empty() {
                node.note("Unassigned", "a Rust module under no `module!`");
            }
            self.add(node);
        }
        id
    }

    pub(super) fn add_declared_modules(&mut self) {
        for module in &self.model.modules.modules {
            let mut node = Node::new(Kind::Module, module_id(&module.id), &module.id);
            node.source = Some(self.position(&module.site));
            node.doc.clone_from(&module.doc);
            for interface in &module.interfaces {
                node.note("Interface", &interface.name);
            }
            for api in &module.allowed {
                node.note("May use", api);
            }
            for observed in &module.observed {
                self.connect(&node.id, &module_id(&observed.api.module), Relation::Uses);
            }
            self.add(node);
        }
    }

    pub(super) fn add_installations(&mut self) {
        let model = self.model;
        for (stack_id, stack) in model.stacks.iter().enumerate() {
            let installations = stack.definition.installations.iter().zip(&stack.sources);
            for (place, (installation, source)) in installations.enumerate() {
                let id = installation_id(model, stack_id, &installation.id);
                let mut node = Node::new(Kind::Installation, id, &installation.id);
                node.source = Some(self.position(&source.site));
                node.note("Version", &installation.version);
                let role = if stack.is_main { "main" } else { "further" };
                node.note("Stack", format!("`{}` ({role})", stack.definition.id));
                for omission in &model.omissions {
                    let origin = &omission.provenance;
                    if (origin.stack_id, origin.installation) == (stack_id, place) {
                        let ty = omission.ty.as_ref();
                        let ty = ty.map(|ty| format!(" as `{}`", ty.display));
                        let (name, reason) = (&omission.name, &omission.reason);
                        node.note(
                            "Left out",
                            format!("`{name}`{} {reason}", ty.unwrap_or_default()),
                        );
                    }
                }
                for needed in &installation.depends_on {
                    let needed = installation_id(model, stack_id, needed);
                    self.connect(&node.id, &needed, Relation::Uses);
                }
                self.add(node);
            }
        }
    }
}

fn module_id(path: &str) -> String {
    format!("module:{path}")
}

fn installation_id(model: &Model, stack: StackId, package: &str) -> String {
    format!("installation:{}/{package}", model.stacks[stack].identifier)
}
