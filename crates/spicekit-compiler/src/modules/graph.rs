//! The checked modules, as reports and generated code read them.

use std::{collections::BTreeSet, fmt};

use crate::site::Site;

/// The modules that an application or a library declares. It has no cycle.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct ModuleGraph {
    /// The modules, by id. [`ModuleGraph::focus`] orders them otherwise.
    pub modules: Vec<Module>,
    /// The paths of the Rust modules that are under no root, sorted.
    pub unassigned: Vec<String>,
}

/// A Rust module that calls `module!`, with those below it down to the next that does.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Module {
    /// The root's path from the crate's name, such as `commerce::orders`.
    pub id: String,
    /// The call of `module!`. Its file knows the Cargo package.
    pub site: Site,
    /// The binary that it is in, unless it is in a library.
    pub binary: Option<String>,
    /// The root's doc comment.
    pub doc: String,
    /// The paths of the Rust modules that it owns, sorted, and so the root first.
    pub members: Vec<String>,
    /// Its named interfaces, by name.
    pub interfaces: Vec<Interface>,
    /// What it may use, sorted.
    pub allowed: Vec<Api>,
    /// What it does use, sorted.
    pub observed: Vec<Observed>,
}

/// A Rust module below a root that other modules can be allowed to use.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Interface {
    /// Its name, which is unique in its module.
    pub name: String,
    /// The Rust module's path.
    pub path: String,
    /// The call of `named_interface!`.
    pub site: Site,
}

/// A module's root, or one of its named interfaces. It displays as `module` or `module::name`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct Api {
    /// The module's id.
    pub module: String,
    /// The interface's name, unless this is the root.
    pub interface: Option<String>,
}

/// One module's use of an API of another.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Observed {
    /// What is used.
    pub api: Api,
    /// Each path that uses it, by Rust module and position.
    pub edges: Vec<Edge>,
}

/// A path in the source that leads into another module.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Edge {
    /// The Rust module in which it is written.
    pub from: String,
    /// The Rust module that it names, or names something of.
    pub to: String,
    /// Where it is written.
    pub site: Site,
}

impl ModuleGraph {
    /// Whether no module is declared.
    pub fn is_empty(&self) -> bool {
        self.modules.is_empty()
    }

    /// The module with this id.
    pub fn get(&self, id: &str) -> Option<&Module> {
        self.modules.iter().find(|module| module.id == id)
    }

    /// The module that owns the Rust module with this path.
    pub fn owner(&self, path: &str) -> Option<&Module> {
        self.modules.iter().find(|module| {
            let members = &module.members;
            path.starts_with(&module.id)
                && members.binary_search_by(|own| (**own).cmp(path)).is_ok()
        })
    }

    /// The id of the module that owns a Rust module, or else that Rust module's own path.
    pub fn label<'a>(&'a self, path: &'a str) -> &'a str {
        self.owner(path).map_or(path, |module| &module.id)
    }

    /// A module and all that it really depends on, dependencies first, and so itself last.
    pub fn focus(&self, id: &str) -> Option<ModuleGraph> {
        let focused = self.get(id)?;
        let mut seen = BTreeSet::from([id]);
        let mut modules = Vec::new();
        let mut open = vec![(focused, focused.observed.iter())];
        while let Some((module, rest)) = open.last_mut() {
            match rest.find(|observed| seen.insert(observed.api.module.as_str())) {
                Some(observed) => {
                    let next = self.get(&observed.api.module)?;
                    open.push((next, next.observed.iter()));
                }
                None => {
                    modules.push((*module).clone());
                    open.pop();
                }
            }
        }
        Some(ModuleGraph {
            modules,
            unassigned: Vec::new(),
        })
    }
}

impl fmt::Display for Api {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.interface {
            Some(name) => write!(formatter, "{}::{name}", self.module),
            None => formatter.write_str(&self.module),
        }
    }
}
