//! Follows a path: its first name through the scopes and preludes, the rest a step at a time.

use smol_str::{SmolStr, format_smolstr};

use super::globs::Visited;
use super::{Namespace, Target};
use crate::program::Source;
use crate::standard::{self, Entry};
use crate::summary::Import;
use crate::syntax::Path;
use crate::{CrateId, ModuleId, Program};

/// The index of the segment that was not found.
pub(super) type Missing = usize;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Position {
    Import,
    Item,
}

pub(super) fn standard_crate(name: &str) -> Option<Target> {
    let path = ["std", "core", "alloc"]
        .into_iter()
        .find(|known| *known == name)?;
    Some(Target::Standard(Entry::Module { path }))
}

pub(super) fn primitive(name: &SmolStr) -> Option<Target> {
    let is_primitive = matches!(
        name.as_str(),
        "bool"
            | "char"
            | "str"
            | "f32"
            | "f64"
            | "i8"
            | "i16"
            | "i32"
            | "i64"
            | "i128"
            | "isize"
            | "u8"
            | "u16"
            | "u32"
            | "u64"
            | "u128"
            | "usize"
    );
    is_primitive.then(|| Target::Primitive(name.clone()))
}

impl Program {
    pub(super) fn written_path(
        &self,
        module: ModuleId,
        path: &Path,
        namespace: Namespace,
    ) -> Result<Target, Missing> {
        if let [only] = &path.segments[..] {
            let names = std::slice::from_ref(&only.name.text);
            return self.follow(module, path.global, names, namespace, Position::Item);
        }
        let names: Vec<SmolStr> = path
            .segments
            .iter()
            .map(|segment| segment.name.text.clone())
            .collect();
        self.follow(module, path.global, &names, namespace, Position::Item)
    }

    pub(super) fn import_target(
        &self,
        module: ModuleId,
        import: &Import,
        namespace: Namespace,
    ) -> Option<Target> {
        self.follow(
            module,
            import.global,
            &import.segments,
            namespace,
            Position::Import,
        )
        .ok()
    }

    /// What a name means at the start of a longer path.
    pub(super) fn first_name(
        &self,
        module: ModuleId,
        global: bool,
        name: &SmolStr,
    ) -> Option<Target> {
        let names = std::slice::from_ref(name);
        self.follow(module, global, names, Namespace::Type, Position::Item)
            .ok()
    }

    fn follow(
        &self,
        module: ModuleId,
        global: bool,
        names: &[SmolStr],
        last: Namespace,
        position: Position,
    ) -> Result<Target, Missing> {
        let namespace = |index: usize| {
            if index + 1 == names.len() {
                last
            } else {
                Namespace::Type
            }
        };
        let krate = self.crate_of(module);
        let starts_at_root =
            self.graph().get(krate).edition == 2015 && (global || position == Position::Import);
        let root = || Target::Module(self.root(krate));
        let mut target = match names.first() {
            // This is `use *;`.
            None => starts_at_root.then(root),
            Some(first) if matches!(first.as_str(), "crate" | "self" | "super") => {
                match first.as_str() {
                    _ if namespace(0) != Namespace::Type => None,
                    "crate" => Some(root()),
                    _ => self.step(&Target::Module(module), first, Namespace::Type),
                }
            }
            Some(first) if starts_at_root => standard_crate(first)
                .or_else(|| self.step(&root(), first, namespace(0)))
                .or_else(|| self.dependency(krate, first)),
            Some(first) if global => self
                .extern_prelude(krate, first)
                .filter(|_| namespace(0) == Namespace::Type),
            Some(first) if position == Position::Import => {
                self.in_scope(module, first, namespace(0), position)
            }
            Some(first) => self.remembered_in_scope(module, first, namespace(0)),
        }
        .ok_or(0_usize)?;
        for (index, name) in names.iter().enumerate().skip(1) {
            let imports_type =
                position == Position::Import && index + 1 == names.len() && last == Namespace::Type;
            if imports_type && self.is_private_namesake(module, &target, name) {
                return Err(index);
            }
            target = self.step(&target, name, namespace(index)).ok_or(index)?;
        }
        Ok(target)
    }

    /// Whether an import of `owner::name` means a function or macro, and not the private module or
    /// type that has the same name.
    fn is_private_namesake(&self, importer: ModuleId, owner: &Target, name: &SmolStr) -> bool {
        let Target::Module(owner) = *owner else {
            return false;
        };
        let is_visible = |namespace| {
            self.visible_member(owner, name, namespace, Some(importer))
                .is_some()
        };
        let declared = self.declared(owner, name, Namespace::Type);
        declared.is_some_and(|found| !self.reaches(found.reach, Some(importer)))
            && (is_visible(Namespace::Value) || is_visible(Namespace::Macro))
    }

    /// Resolves `name` after `owner::`. Privacy is left for rustc to enforce.
    pub(crate) fn step(
        &self,
        owner: &Target,
        name: &SmolStr,
        namespace: Namespace,
    ) -> Option<Target> {
        let is_type = namespace == Namespace::Type;
        match owner {
            Target::Module(_) if name == "self" => is_type.then(|| owner.clone()),
            Target::Module(module) if name == "super" => self
                .ancestors(*module)
                .nth(1)
                .filter(|_| is_type)
                .map(Target::Module),
            Target::Module(module) => {
                match self.visible_member(*module, name, namespace, Some(*module)) {
                    None if is_type => self.guess_member(*module, name),
                    found => found.map(|found| found.target),
                }
            }
            Target::Standard(Entry::Module { path }) if is_type => self.standard_name(path, name),
            // The table has no values or macros. By their names, these can only be one of those.
            Target::Standard(Entry::Module { .. }) => (name.starts_with(char::is_lowercase)
                || !name.contains(char::is_lowercase))
            .then_some(Target::Other),
            Target::Opaque(module, path) => {
                is_type.then(|| Target::Opaque(*module, format_smolstr!("{path}::{name}")))
            }
            Target::Broken(_) | Target::Generated => is_type.then(|| owner.clone()),
            _ => Some(Target::Other),
        }
    }

    fn standard_name(&self, module: &'static str, name: &SmolStr) -> Option<Target> {
        let mut known = self.resolver.standard_names.borrow_mut();
        let entry = known.entry((module, name.clone()));
        entry
            .or_insert_with(|| standard::lookup(module, name))
            .map(Target::Standard)
    }

    fn remembered_in_scope(
        &self,
        module: ModuleId,
        name: &SmolStr,
        namespace: Namespace,
    ) -> Option<Target> {
        if let Some(found) = self.declared(module, name, namespace) {
            return Some(found.target);
        }
        let question = (module, name.clone(), namespace);
        if let Some(known) = self.resolver.in_scope.borrow().get(&question) {
            return known.clone();
        }
        let (target, is_final) = self
            .resolver
            .tracked(|| self.in_scope(module, name, namespace, Position::Item));
        if is_final {
            self.resolver
                .in_scope
                .borrow_mut()
                .insert(question, target.clone());
        }
        target
    }

    fn in_scope(
        &self,
        module: ModuleId,
        name: &SmolStr,
        namespace: Namespace,
        position: Position,
    ) -> Option<Target> {
        if let Some(found) = self.declared(module, name, namespace) {
            return Some(found.target);
        }
        let krate = self.crate_of(module);
        let globs = || {
            Some(
                self.through_globs(
                    module,
                    name,
                    namespace,
                    Some(module),
                    &mut Visited::default(),
                )?
                .target,
            )
        };
        match namespace {
            Namespace::Value => globs(),
            Namespace::Macro if self.scope(module).macros.find(name).is_some() => {
                Some(self.own_macro(module, name))
            }
            Namespace::Macro => {
                globs().or_else(|| Some(self.macro_use_prelude(krate, name)?.through(module, name)))
            }
            Namespace::Type => {
                // In an import, a glob that shadowed a crate would be an error. So the crate can
                // go first, and most imports need no glob resolved.
                let early = if position == Position::Import {
                    self.extern_prelude(krate, name)
                } else {
                    None
                };
                early
                    .or_else(globs)
                    .or_else(|| self.extern_prelude(krate, name))
                    .or_else(|| {
                        self.standard_name(
                            standard::prelude_module(self.graph().get(krate).edition),
                            name,
                        )
                    })
                    .or_else(|| primitive(name))
                    .or_else(|| self.guess(module, name))
            }
        }
    }

    pub(super) fn dependency(&self, krate: CrateId, name: &str) -> Option<Target> {
        match self
            .graph()
            .get(krate)
            .dependencies
            .iter()
            .find(|dependency| dependency.name == name)
        {
            Some(dependency) => Some(Target::Module(self.root(dependency.id))),
            None => standard_crate(name),
        }
    }

    /// The dependencies, and the names that `extern crate` binds at the root.
    fn extern_prelude(&self, krate: CrateId, name: &SmolStr) -> Option<Target> {
        let root = self.root(krate);
        let mut bindings = self.scope(root).bindings.get(name).into_iter().flatten();
        let renamed = bindings.find_map(|binding| match &binding.source {
            Source::ExternCrate(original) => Some(original),
            _ => None,
        });
        match renamed {
            Some(original) if original == "self" => Some(Target::Module(root)),
            _ => self.dependency(krate, renamed.unwrap_or(name)),
        }
    }

    fn macro_use_prelude(&self, krate: CrateId, name: &SmolStr) -> Option<Target> {
        self.scope(self.root(krate))
            .macro_use_crates
            .iter()
            .rev()
            .find_map(|used| match self.dependency(krate, used)? {
                Target::Module(root) => Some(
                    self.visible_member(root, name, Namespace::Macro, None)?
                        .target,
                ),
                _ => None,
            })
    }
}
