//! Resolves what a module itself declares or imports under a name.

use smol_str::SmolStr;

use super::{Answer, Found, MacroResolution, Namespace, Target, namespace_of};
use crate::program::{Binding, Source};
use crate::summary::Import;
use crate::{ModuleId, Origin, Program};

/// Whether a binding leads to no further lookup, so that it meets no cycle and its answer is not
/// worth remembering.
fn is_direct(binding: &Binding, namespace: Namespace) -> bool {
    matches!(binding.source, Source::Item(_) | Source::Module(_))
        || (namespace == Namespace::Type && binding.imported_type.get().is_some())
}

impl Program {
    pub(super) fn declared(
        &self,
        module: ModuleId,
        name: &SmolStr,
        namespace: Namespace,
    ) -> Option<Found> {
        let scope = self.scope(module);
        let bindings = scope.bindings.get(name)?;
        let only = match &bindings[..] {
            [only] if scope.contested.is_empty() => Some(only),
            _ => None,
        };
        if let Some(only) = only
            && is_direct(only, namespace)
        {
            return self.found(module, name, only, namespace);
        }
        let (state, question) = (&self.resolver, (module, name.clone(), namespace));
        match state.declared.borrow().get(&question) {
            Some(Answer::Known(found)) => return found.clone(),
            Some(Answer::Pending(depth)) => {
                state.meet_cycle(*depth);
                return None;
            }
            None => {}
        }
        state
            .declared
            .borrow_mut()
            .insert(question.clone(), Answer::Pending(state.depth.get()));
        let (found, is_final) = state.tracked(|| self.choose(module, name, namespace, bindings));
        let mut answers = state.declared.borrow_mut();
        match (only, found.as_ref().map(|found| &found.target)) {
            _ if !is_final => answers.remove(&question),
            (Some(only), Some(Target::Item(item))) if namespace == Namespace::Type => {
                only.imported_type.set(Some(*item));
                answers.remove(&question)
            }
            _ => answers.insert(question, Answer::Known(found.clone())),
        };
        found
    }

    /// Whether `declared` has its answer already.
    pub(super) fn is_answered(
        &self,
        module: ModuleId,
        name: &SmolStr,
        namespace: Namespace,
    ) -> bool {
        match self.scope(module).bindings.get(name).map(|it| &it[..]) {
            Some([only]) if is_direct(only, namespace) => true,
            _ => {
                let answers = self.resolver.declared.borrow();
                matches!(
                    answers.get(&(module, name.clone(), namespace)),
                    Some(Answer::Known(_))
                )
            }
        }
    }

    /// Valid Rust has one binding in each namespace, but ours include guesses, which rank lower.
    fn choose(
        &self,
        module: ModuleId,
        name: &SmolStr,
        namespace: Namespace,
        bindings: &[Binding],
    ) -> Option<Found> {
        let resolved = |guessed: bool| {
            let candidates = bindings
                .iter()
                .filter(move |binding| binding.guessed == guessed);
            candidates.filter_map(|binding| self.found(module, name, binding, namespace))
        };
        let mut is_unsure = self.scope(module).contested.contains(name);
        let mut written = resolved(false);
        let first = written.next().map(|first| match first.target {
            // An import that is only thought to give a type yields to one that does.
            Target::Opaque(..) => written
                .find(|other| !matches!(other.target, Target::Opaque(..)))
                .unwrap_or(first),
            _ => first,
        });
        let mut found = first.or_else(|| {
            let mut guesses = resolved(true);
            let first = guesses.next()?;
            is_unsure |= guesses.any(|other| other.target != first.target);
            Some(first)
        });
        if namespace == Namespace::Type {
            match &mut found {
                Some(found) if is_unsure => found.target = Target::Opaque(module, name.clone()),
                Some(_) => {}
                None => {
                    return bindings
                        .iter()
                        .find_map(|binding| self.failed_import(module, name, binding));
                }
            }
        }
        found
    }

    fn found(
        &self,
        module: ModuleId,
        name: &SmolStr,
        binding: &Binding,
        namespace: Namespace,
    ) -> Option<Found> {
        Some(Found {
            target: self.binding_target(module, name, binding, namespace)?,
            reach: binding.reach,
            hidden: binding.hidden,
        })
    }

    fn binding_target(
        &self,
        module: ModuleId,
        name: &SmolStr,
        binding: &Binding,
        namespace: Namespace,
    ) -> Option<Target> {
        if let (Some(item), Namespace::Type) = (binding.imported_type.get(), namespace) {
            return Some(Target::Item(item));
        }
        let krate = self.crate_of(module);
        match (&binding.source, namespace) {
            (Source::Item(item), _) => {
                (namespace_of(self.item(*item)) == Some(namespace)).then_some(Target::Item(*item))
            }
            (Source::Module(child), Namespace::Type) => {
                self.is_enabled(*child).then_some(Target::Module(*child))
            }
            (Source::ExternCrate(own), Namespace::Type) if own == "self" => {
                Some(Target::Module(self.root(krate)))
            }
            (Source::ExternCrate(other), Namespace::Type) => self.dependency(krate, other),
            (Source::Opaque, Namespace::Type) => Some(Target::Opaque(module, name.clone())),
            (Source::Generated, Namespace::Type) => Some(Target::Generated),
            (Source::ProcMacro, Namespace::Macro) => Some(self.own_macro(module, name)),
            (Source::Import(import), _) if namespace == Namespace::Type || !import.types_only => {
                Some(
                    self.import_target(module, import, namespace)?
                        .through(module, name),
                )
            }
            _ => None,
        }
    }

    pub(super) fn own_macro(&self, module: ModuleId, name: &SmolStr) -> Target {
        Target::Macro(MacroResolution {
            krate: self.crate_of(module),
            name: name.clone(),
            chain: vec![(module, name.clone())],
        })
    }

    /// An import that gives nothing in any namespace may still be a type that shadows globs and
    /// the prelude, so the search must not go on to those.
    fn failed_import(&self, module: ModuleId, name: &SmolStr, binding: &Binding) -> Option<Found> {
        let Source::Import(import) = &binding.source else {
            return None;
        };
        let krate = self.crate_of(module);
        // `use anyhow::anyhow` is common, and need not cost a search of the crate for the macro.
        if binding.guessed
            || self.dependency(krate, name).is_some()
            || self.imports_value_or_macro(module, import)
        {
            return None;
        }
        let target = match self.graph().get(krate).package.origin {
            Origin::Path => Target::Broken(import.segments.join("::").into()),
            // A published crate compiles, so the name exists.
            _ => Target::Opaque(module, name.clone()),
        };
        Some(Found {
            target,
            reach: binding.reach,
            hidden: binding.hidden,
        })
    }

    fn imports_value_or_macro(&self, module: ModuleId, import: &Import) -> bool {
        !import.types_only
            && [Namespace::Value, Namespace::Macro]
                .into_iter()
                .any(|namespace| self.import_target(module, import, namespace).is_some())
    }
}

impl Target {
    /// Records that a macro was reached under `name` in `module`.
    pub(super) fn through(mut self, module: ModuleId, name: &SmolStr) -> Target {
        if let Target::Macro(resolution) = &mut self {
            let link = (module, name.clone());
            if resolution.chain.first() != Some(&link) {
                resolution.chain.insert(0, link);
            }
        }
        self
    }
}
