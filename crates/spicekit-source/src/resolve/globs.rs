//! Looks a name up through glob imports.
//!
//! A glob imports only what the importing module may see, and passes it on only as far as the
//! glob's own visibility goes. So a name comes through a chain of globs if each link, and the name,
//! is visible from every module before it, which is to say from their closest common ancestor.
//! The walk carries that ancestor as its viewer, and has none once it has left the crate.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use super::{Found, Namespace, Target};
use crate::program::Reach;
use crate::{CrateKind, ModuleId, Program};

pub(crate) type Visited = FxHashSet<(ModuleId, Option<ModuleId>)>;

/// What each glob of a module imports from, as far as that is known.
#[derive(Default)]
pub(crate) struct GlobTargets {
    targets: RefCell<Arc<[Option<Target>]>>,
    progress: Cell<Progress>,
}

#[derive(Clone, Copy, Default)]
enum Progress {
    #[default]
    Unfinished,
    Pending(usize),
    Finished,
}

/// A glob that the viewer can look through.
pub(crate) struct Edge {
    pub(crate) target: Target,
    pub(crate) viewer: Option<ModuleId>,
    hidden: bool,
}

impl Program {
    /// What `module::name` is to code in `viewer`, or with no viewer to another crate.
    pub(crate) fn visible_member(
        &self,
        module: ModuleId,
        name: &SmolStr,
        namespace: Namespace,
        viewer: Option<ModuleId>,
    ) -> Option<Found> {
        self.search(module, name, namespace, viewer, &mut Visited::default())
    }

    fn search(
        &self,
        module: ModuleId,
        name: &SmolStr,
        namespace: Namespace,
        viewer: Option<ModuleId>,
        visited: &mut Visited,
    ) -> Option<Found> {
        // Siblings that each import a name through their parent's globs would ask each other in
        // every order. So a name that the viewer cannot see is resolved only if it may hide one.
        if let Some(bindings) = self.scope(module).bindings.get(name)
            && !bindings.iter().any(|it| self.reaches(it.reach, viewer))
            && !self.is_answered(module, name, namespace)
        {
            let mut globs = self.scope(module).globs.iter();
            let has_edges = globs.any(|glob| self.reaches(glob.reach, viewer));
            let before = has_edges.then(|| visited.clone());
            let found = self.undeclared(module, name, namespace, viewer, visited)?;
            if self.declared(module, name, namespace).is_none() {
                return Some(found);
            }
            // What it hides may still come through another glob.
            if let Some(before) = before {
                *visited = before;
            }
            return None;
        }
        if let Some(found) = self.declared(module, name, namespace) {
            // Even a name that the viewer cannot see shadows the module's globs.
            return self.reaches(found.reach, viewer).then_some(found);
        }
        self.undeclared(module, name, namespace, viewer, visited)
    }

    fn undeclared(
        &self,
        module: ModuleId,
        name: &SmolStr,
        namespace: Namespace,
        viewer: Option<ModuleId>,
        visited: &mut Visited,
    ) -> Option<Found> {
        self.through_globs(module, name, namespace, viewer, visited)
            .or_else(|| {
                let is_macro = namespace == Namespace::Macro && self.is_crate_macro(module, name);
                is_macro.then(|| Found {
                    target: self.own_macro(module, name),
                    reach: Reach::Everywhere,
                    hidden: false,
                })
            })
    }

    /// Whether `module` is a crate's root, and has a macro that no item in it declares.
    fn is_crate_macro(&self, module: ModuleId, name: &SmolStr) -> bool {
        let krate = self.crate_of(module);
        module == self.root(krate)
            && match self.graph().get(krate).kind {
                CrateKind::ProcMacro => self.mentions(module, name),
                _ => self.exports_macro(krate, name),
            }
    }

    pub(super) fn through_globs(
        &self,
        module: ModuleId,
        name: &SmolStr,
        namespace: Namespace,
        viewer: Option<ModuleId>,
        visited: &mut Visited,
    ) -> Option<Found> {
        if self.scope(module).globs.is_empty() || !visited.insert((module, viewer)) {
            return None;
        }
        let mut doubtful = None;
        for edge in self.glob_edges(module, viewer) {
            let found = match &edge.target {
                Target::Module(source) => self
                    .resolver
                    .nested(|| self.search(*source, name, namespace, edge.viewer, visited)),
                standard @ Target::Standard(_) if namespace == Namespace::Type => {
                    let target = self
                        .step(standard, name, namespace)
                        .filter(|target| *target != Target::Other);
                    target.map(|target| Found {
                        target,
                        reach: Reach::Everywhere,
                        hidden: false,
                    })
                }
                _ => None,
            };
            let Some(found) = found else { continue };
            let found = Found {
                hidden: found.hidden || edge.hidden,
                target: found.target.through(module, name),
                ..found
            };
            match found.target {
                // Two globs that disagree are an error in rustc, so a sure answer is the only one.
                Target::Broken(_) | Target::Opaque(..) => doubtful = doubtful.or(Some(found)),
                _ => return Some(found),
            }
        }
        doubtful
    }

    pub(crate) fn glob_edges(&self, module: ModuleId, viewer: Option<ModuleId>) -> Vec<Edge> {
        let globs = &self.scope(module).globs;
        if !globs.iter().any(|glob| self.reaches(glob.reach, viewer)) {
            return Vec::new();
        }
        let targets = self.glob_targets(module);
        let narrowed = self
            .ancestors(module)
            .find(|&ancestor| self.reaches(Reach::Within(ancestor), viewer));
        let visible = globs
            .iter()
            .zip(targets.iter())
            .filter(|(glob, _)| self.reaches(glob.reach, viewer));
        visible
            .filter_map(|(glob, target)| {
                Some(Edge {
                    target: target.clone()?,
                    viewer: narrowed,
                    hidden: glob.hidden,
                })
            })
            .collect()
    }

    /// One glob's path may start with a name that another supplies, so they resolve in rounds.
    fn glob_targets(&self, module: ModuleId) -> Arc<[Option<Target>]> {
        let (scope, state) = (self.scope(module), &self.resolver);
        let GlobTargets { targets, progress } = &scope.glob_targets;
        match progress.get() {
            Progress::Finished => {}
            Progress::Pending(depth) => state.meet_cycle(depth),
            Progress::Unfinished => {
                progress.set(Progress::Pending(state.depth.get()));
                let mut known = targets.borrow().to_vec();
                known.resize(scope.globs.len(), None);
                let mut guesses = Vec::new();
                let mut round = || {
                    guesses.clear();
                    let mut advanced = false;
                    for (index, glob) in scope.globs.iter().enumerate() {
                        match known[index]
                            .is_none()
                            .then(|| self.import_target(module, &glob.import, Namespace::Type))
                            .flatten()
                        {
                            Some(guess @ Target::Opaque(..)) => guesses.push((index, guess)),
                            None | Some(Target::Broken(_)) => {}
                            sure => {
                                known[index] = sure;
                                *targets.borrow_mut() = known.as_slice().into();
                                advanced = true;
                            }
                        }
                    }
                    advanced
                };
                let (_, is_final) = state.tracked(|| {
                    while round() {}
                    Some(())
                });
                if is_final {
                    guesses
                        .into_iter()
                        .for_each(|(index, guess)| known[index] = Some(guess));
                    *targets.borrow_mut() = known.as_slice().into();
                }
                let is_finished = is_final || known.iter().all(Option::is_some);
                progress.set(if is_finished {
                    Progress::Finished
                } else {
                    Progress::Unfinished
                });
            }
        }
        targets.borrow().clone()
    }
}
