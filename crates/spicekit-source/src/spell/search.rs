//! Finds a path by which generated code can name a definition.
//!
//! Nearly every type is public somewhere along its own definition path, and those few places are
//! tried first because they load no further file. After that comes a breadth-first walk over the
//! visible modules of the crates that could re-export it: first by its own name, then by any.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use super::writer::escaped;
use crate::program::{Binding, Reach, Source};
use crate::resolve::{Namespace, Target};
use crate::standard::Entry;
use crate::{CrateId, Definition, ModuleId, Program};

/// From where a path must work.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Vantage {
    pub(super) from: CrateId,
    pub(super) allow_hidden: bool,
}

/// A module, and the path that reaches it.
pub(super) type Route = (String, ModuleId);

fn joined(path: &str, name: &str) -> String {
    [path, "::", &escaped(name)].concat()
}

impl Program {
    pub(super) fn definition_path(
        &self,
        definition: &Definition,
        vantage: Vantage,
    ) -> Option<String> {
        let key = (definition.clone(), vantage);
        if let Some(known) = self.spelling.paths.borrow().get(&key) {
            return known.clone();
        }
        let path = match self.origin(definition)? {
            Target::Standard(Entry::Type { spelling, .. } | Entry::Trait { spelling, .. }) => {
                Some(spelling.to_owned())
            }
            target @ Target::Item(item) => self.find_path(
                &target,
                self.module_of(item),
                &self.item(item).name.text,
                Namespace::Type,
                vantage,
            ),
            Target::Opaque(module, path) => self.opaque_path(module, &path, vantage),
            _ => None,
        };
        self.spelling.paths.borrow_mut().insert(key, path.clone());
        path
    }

    /// Tries the whole of an opaque path, then finds its owner and appends the last name.
    fn opaque_path(&self, module: ModuleId, path: &str, vantage: Vantage) -> Option<String> {
        let (owner, name) = path
            .rsplit_once("::")
            .map_or((None, path), |(owner, name)| (Some(owner), name));
        let whole = self.find_path(
            &Target::Opaque(module, path.into()),
            module,
            &name.into(),
            Namespace::Type,
            vantage,
        );
        whole.or_else(|| {
            let first = owner?.split("::").next()?;
            let rest: String = path
                .split("::")
                .skip(1)
                .map(|name| format!("::{}", escaped(name)))
                .collect();
            Some(self.opaque_path(module, first, vantage)? + &rest)
        })
    }

    pub(super) fn find_path(
        &self,
        target: &Target,
        module: ModuleId,
        name: &SmolStr,
        namespace: Namespace,
        vantage: Vantage,
    ) -> Option<String> {
        let owner = self.crate_of(module);
        let (own, others): (Vec<Route>, Vec<Route>) = self
            .starts(vantage.from)
            .into_iter()
            .partition(|(_, root)| self.crate_of(*root) == owner);
        let others = others
            .into_iter()
            .filter(|(_, root)| self.crate_of(*root) != vantage.from)
            .collect();
        own.first()
            .and_then(|start| {
                self.along_definition(start, target, module, name, namespace, vantage)
            })
            .or_else(|| {
                [own, others].into_iter().find_map(|starts| {
                    self.anywhere(&starts, target, owner, name, namespace, vantage)
                })
            })
    }

    /// The path in the definition's own crate, whether or not that is a dependency.
    pub(super) fn public_path(
        &self,
        target: &Target,
        module: ModuleId,
        name: &SmolStr,
        namespace: Namespace,
        vantage: Vantage,
    ) -> Option<String> {
        let owner = self.crate_of(module);
        let start = (self.graph().get(owner).name.clone(), self.root(owner));
        self.along_definition(&start, target, module, name, namespace, vantage)
            .or_else(|| self.anywhere(&[start], target, owner, name, namespace, vantage))
    }

    /// `crate`, and each dependency.
    pub(super) fn starts(&self, from: CrateId) -> Vec<Route> {
        let dependencies = self
            .graph()
            .get(from)
            .dependencies
            .iter()
            .map(|dependency| (escaped(&dependency.name), self.root(dependency.id)));
        std::iter::once(("crate".to_owned(), self.root(from)))
            .chain(dependencies)
            .collect()
    }

    fn along_definition(
        &self,
        start: &Route,
        target: &Target,
        module: ModuleId,
        name: &SmolStr,
        namespace: Namespace,
        vantage: Vantage,
    ) -> Option<String> {
        let mut ancestors: Vec<ModuleId> = self.ancestors(module).collect();
        ancestors.pop();
        let mut routes = vec![start.clone()];
        for &child in ancestors.iter().rev() {
            let (path, parent) = &routes[routes.len() - 1];
            let name = &self.item(self.module(child).declaration?).name.text;
            if self.reachable(*parent, name, Namespace::Type, vantage)
                != Some(Target::Module(child))
            {
                break;
            }
            routes.push((joined(path, name), child));
        }
        // In the user's crates a module that is not private is the name's home. In a library the
        // shortest re-export is the one that its docs show.
        let is_exposed = |&module: &ModuleId| {
            self.module(module).declaration.is_some_and(|item| {
                self.item(item).visibility != crate::syntax::Visibility::Private
            })
        };
        if self.is_eager(self.crate_of(module)) && ancestors.iter().all(is_exposed) {
            routes.rotate_right(1);
        }
        routes
            .iter()
            .find_map(|route| self.path_through(route, name, target, namespace, vantage))
    }

    fn anywhere(
        &self,
        starts: &[Route],
        target: &Target,
        owner: CrateId,
        name: &SmolStr,
        namespace: Namespace,
        vantage: Vantage,
    ) -> Option<String> {
        self.walk(starts, owner, vantage, &mut |route| {
            self.path_through(route, name, target, namespace, vantage)
        })
        .or_else(|| {
            self.walk(starts, owner, vantage, &mut |route| {
                let renames = self.names(route.1, vantage, &|_, binding| {
                    matches!(binding.source, Source::Import(_))
                });
                renames
                    .iter()
                    .find_map(|name| self.path_through(route, name, target, namespace, vantage))
            })
        })
    }

    fn path_through(
        &self,
        (path, module): &Route,
        name: &SmolStr,
        target: &Target,
        namespace: Namespace,
        vantage: Vantage,
    ) -> Option<String> {
        let is_undeclared = || {
            matches!(target, Target::Opaque(..))
                && self
                    .visible_member(*module, name, namespace, Some(*module))
                    .is_none()
        };
        let found = self
            .reachable(*module, name, namespace, vantage)
            .or_else(|| {
                // A guess may have come through a private glob, unless it is this module's own.
                let guess = is_undeclared().then(|| self.guess_member(*module, name))??;
                matches!(guess, Target::Opaque(owner, _) if self.exposes(*module, owner, vantage))
                    .then_some(guess)
            });
        (found.as_ref() == Some(target)).then(|| joined(path, name))
    }

    fn exposes(&self, module: ModuleId, source: ModuleId, vantage: Vantage) -> bool {
        self.glob_sources(module, vantage).contains(&source)
    }

    /// What generated code gets for `module::name`.
    pub(super) fn reachable(
        &self,
        module: ModuleId,
        name: &SmolStr,
        namespace: Namespace,
        vantage: Vantage,
    ) -> Option<Target> {
        self.resolver.begin();
        let root = self.root(vantage.from);
        let found = self.visible_member(module, name, namespace, Some(root))?;
        (vantage.allow_hidden || !found.hidden).then_some(found.target)
    }

    /// The module, and those whose names it shows through globs.
    fn glob_sources(&self, module: ModuleId, vantage: Vantage) -> Vec<ModuleId> {
        let mut sources = vec![module];
        let mut seen = FxHashSet::from_iter([module]);
        let mut next = 0;
        while let Some(&source) = sources.get(next) {
            self.resolver.begin();
            for edge in self.glob_edges(source, Some(self.root(vantage.from))) {
                if let Target::Module(further) = edge.target
                    && seen.insert(further)
                {
                    sources.push(further);
                }
            }
            next += 1;
        }
        sources
    }

    /// The names that may be visible in a module and that have a binding which passes `filter`.
    pub(super) fn names(
        &self,
        module: ModuleId,
        vantage: Vantage,
        filter: &dyn Fn(&str, &Binding) -> bool,
    ) -> BTreeSet<SmolStr> {
        let is_visible = |reach: Reach| self.reaches(reach, Some(self.root(vantage.from)));
        let bindings = self
            .glob_sources(module, vantage)
            .into_iter()
            .flat_map(|source| &self.scope(source).bindings);
        let passes = |name: &str, binding: &Binding| {
            is_visible(binding.reach)
                && (vantage.allow_hidden || !binding.hidden)
                && filter(name, binding)
        };
        bindings
            .filter(|(name, bindings)| bindings.iter().any(|binding| passes(name, binding)))
            .map(|(name, _)| name.clone())
            .collect()
    }

    /// Visits the modules that `starts` lead to, nearest first and preludes late, until one gives
    /// an answer. Crates that do not depend on `owner` cannot name it and are left out.
    pub(super) fn walk(
        &self,
        starts: &[Route],
        owner: CrateId,
        vantage: Vantage,
        visit: &mut dyn FnMut(&Route) -> Option<String>,
    ) -> Option<String> {
        let dependents = self.dependents(owner);
        let mut level: BTreeSet<Route> = starts.iter().cloned().collect();
        let (mut preludes, mut seen) = (BTreeSet::new(), FxHashSet::default());
        let may_be_module = |name: &str, binding: &Binding| match binding.source {
            Source::Module(_) | Source::ExternCrate(_) => true,
            Source::Import(_) => !name.starts_with(char::is_uppercase),
            _ => false,
        };
        loop {
            level.retain(|(_, module)| {
                dependents[self.crate_of(*module).index()] && seen.insert(*module)
            });
            if level.is_empty() && preludes.is_empty() {
                return None;
            }
            if let Some(found) = level.iter().find_map(&mut *visit) {
                return Some(found);
            }
            let mut next = std::mem::take(&mut preludes);
            for (path, module) in &level {
                for name in self.names(*module, vantage, &may_be_module) {
                    if let Some(Target::Module(child)) =
                        self.reachable(*module, &name, Namespace::Type, vantage)
                    {
                        let route = (joined(path, &name), child);
                        if name == "prelude" {
                            &mut preludes
                        } else {
                            &mut next
                        }
                        .insert(route);
                    }
                }
            }
            level = next;
        }
    }

    fn dependents(&self, owner: CrateId) -> Arc<[bool]> {
        let compute = || {
            let graph = self.graph();
            let mut marked: Vec<bool> = graph.ids().map(|id| id == owner).collect();
            loop {
                let depends = |&id: &CrateId| {
                    !marked[id.index()]
                        && graph
                            .get(id)
                            .dependencies
                            .iter()
                            .any(|dependency| marked[dependency.id.index()])
                };
                let added: Vec<CrateId> = graph.ids().filter(depends).collect();
                if added.is_empty() {
                    return marked.into();
                }
                added.into_iter().for_each(|id| marked[id.index()] = true);
            }
        };
        self.spelling
            .dependents
            .borrow_mut()
            .entry(owner)
            .or_insert_with(compute)
            .clone()
    }
}
