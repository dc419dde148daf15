//! Follows a written path for as long as its names are modules.
//!
//! The resolver says which module a name is. What it does not keep is the way there, which decides
//! whose API a path uses, so each name that is an import is retraced through the import's own path.
//! A first name is looked for among the imports of the blocks around it before the module's.

use std::cell::Cell;

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::{Namespace, Target};
use crate::program::{Reach, Source};
use crate::summary::{Block, Role, WrittenPath};
use crate::syntax::{Name, Span};
use crate::{CrateId, FileId, Location, ModuleId, Program};

/// How many imports are retraced for one path. Globs can form cycles.
const IMPORT_LIMIT: usize = 128;
/// How many of the blocks around a path are searched for imports.
const BLOCK_LIMIT: usize = 256;

/// A path in the source that leads into a module.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Reference {
    /// The module in which it is written.
    pub from: ModuleId,
    /// Where. In a `use` tree, this is the part that no other import shares.
    pub location: Location,
    /// The last module that it names.
    pub to: ModuleId,
    /// Each of its names that is a module, the last of which is `to`.
    pub modules: Vec<(Span, ModuleId)>,
    /// The name after those, unless it imports the module itself or all that is in it.
    pub item: Option<Name>,
    /// Whether it is an import that gives `to` a name.
    pub imports_module: bool,
    /// The modules whose imports it passes through on the way to `to`, in order.
    pub importers: Vec<ModuleId>,
}

/// What the blocks of one file add to the names of their modules.
pub(crate) struct LocalScopes<'a> {
    program: &'a Program,
    crates: &'a [CrateId],
    blocks: &'a [Block],
    /// For each block, that of the module that it is in.
    tops: &'a [usize],
    /// An import, or with none a module that is declared in a body.
    names: FxHashMap<(usize, &'a str), Option<&'a WrittenPath>>,
    globs: FxHashMap<usize, Vec<&'a WrittenPath>>,
    imports_left: Cell<usize>,
}

/// A module, and the modules whose imports led to it.
type Way = (ModuleId, Vec<ModuleId>);

impl<'a> LocalScopes<'a> {
    pub(crate) fn new(
        program: &'a Program,
        crates: &'a [CrateId],
        blocks: &'a [Block],
        tops: &'a [usize],
        paths: &[&'a WrittenPath],
    ) -> Self {
        let mut names = FxHashMap::default();
        let mut globs: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for &path in paths {
            match &path.role {
                Role::Import { binding, .. } => {
                    names.insert((path.block, binding.as_str()), Some(path));
                }
                Role::Glob => globs.entry(path.block).or_default().push(path),
                Role::Mention | Role::Call => {}
            }
        }
        for block in blocks {
            let name = block.module.as_ref();
            names.extend(name.map(|name| ((block.parent, name.text.as_str()), None)));
        }
        Self {
            program,
            crates,
            blocks,
            tops,
            names,
            globs,
            imports_left: Cell::new(0),
        }
    }

    pub(crate) fn follow(
        &self,
        from: ModuleId,
        file: FileId,
        path: &WrittenPath,
    ) -> Option<Reference> {
        self.program.resolver.begin();
        self.imports_left.set(IMPORT_LIMIT);
        let (modules, importers) = self.walk(from, path)?;
        let item = path.names.get(modules.len()).cloned();
        Some(Reference {
            from,
            location: Location {
                file,
                span: path.span,
            },
            to: *modules.last()?,
            modules: path
                .names
                .iter()
                .map(|name| name.span)
                .zip(modules)
                .collect(),
            imports_module: item.is_none() && matches!(path.role, Role::Import { .. }),
            item,
            importers,
        })
    }

    /// The modules that the first names of a path are, and the importers on the way.
    fn walk(&self, from: ModuleId, path: &WrittenPath) -> Option<(Vec<ModuleId>, Vec<ModuleId>)> {
        // A module in a body has no id, so the `super`s that leave one stay where they are.
        let is_module = |&block: &usize| self.blocks[block].module.is_some();
        let in_bodies = self.around(path.block).filter(is_module).count();
        let stays = |index: usize| index < in_bodies && path.names[index].text == "super";
        let (first, mut importers) = match &path.names.first()?.text {
            _ if stays(0) => (from, Vec::new()),
            name if path.global => self.start(from, true, name)?,
            name => self.start_in_block(from, path, name)?,
        };
        let mut modules = vec![first];
        for (index, name) in path.names.iter().enumerate().skip(1) {
            let (owner, name) = (modules[index - 1], &name.text);
            if stays(index) {
                modules.push(owner);
                continue;
            }
            // A function often has the name of the module that it is re-exported from.
            let is_value = || {
                [Namespace::Value, Namespace::Macro]
                    .into_iter()
                    .any(|namespace| {
                        let found = self
                            .program
                            .visible_member(owner, name, namespace, Some(from));
                        found.is_some()
                    })
            };
            let is_item = index + 1 == path.names.len()
                && match path.role {
                    // A macro may have made the function, and then it cannot be found.
                    Role::Call => true,
                    Role::Mention => is_value(),
                    Role::Import { types_only, .. } => !types_only && is_value(),
                    Role::Glob => false,
                };
            let Some((next, passed)) = (!is_item).then(|| self.enter(owner, name)).flatten() else {
                break;
            };
            modules.push(next);
            importers.extend(passed);
        }
        Some((modules, importers))
    }

    /// A block and those around it, up to that of its module, which is left out.
    fn around(&self, block: usize) -> impl Iterator<Item = usize> {
        let blocks = std::iter::successors(Some(block), |&block| Some(self.blocks[block].parent));
        blocks
            .take_while(|&block| self.tops[block] != block)
            .take(BLOCK_LIMIT)
    }

    fn start_in_block(&self, from: ModuleId, path: &WrittenPath, name: &SmolStr) -> Option<Way> {
        let imported = |import: &WrittenPath| {
            self.spend()?;
            let (modules, importers) = self.walk(from, import)?;
            (modules.len() == import.names.len()).then_some((*modules.last()?, importers))
        };
        let is_other = |import: &&WrittenPath| !std::ptr::eq(*import, path);
        let is_keyword = matches!(name.as_str(), "crate" | "self" | "super");
        for block in self.around(path.block).filter(|_| !is_keyword) {
            match self.names.get(&(block, name.as_str())) {
                Some(None) => return None,
                Some(Some(import)) if is_other(import) => return imported(import),
                _ => {}
            }
            // Two globs of a block would otherwise each look for their first name in the other.
            let is_sibling = matches!(path.role, Role::Glob) && block == path.block;
            let globs = self.globs.get(&block).into_iter().flatten();
            let mut globs = globs.filter(|glob| !is_sibling || glob.span < path.span);
            if let Some(way) = globs.find_map(|glob| self.through_glob(imported(glob)?, name, from))
            {
                return Some(way);
            }
        }
        self.start(from, false, name)
    }

    /// The module that the first name of a path is, among the items of `from`.
    fn start(&self, from: ModuleId, global: bool, name: &SmolStr) -> Option<Way> {
        let target = self.program.first_name(from, global, name)?;
        let module = self.own_module(target)?;
        Some((module, self.importers(from, name, module)))
    }

    /// The module that `owner::name` is.
    fn enter(&self, owner: ModuleId, name: &SmolStr) -> Option<Way> {
        let target = self
            .program
            .step(&Target::Module(owner), name, Namespace::Type)?;
        let module = self.own_module(target)?;
        Some((module, self.importers(owner, name, module)))
    }

    fn through_glob(&self, source: Way, name: &SmolStr, viewer: ModuleId) -> Option<Way> {
        let (owner, mut importers) = source;
        self.program
            .visible_member(owner, name, Namespace::Type, Some(viewer))?;
        let (module, passed) = self.enter(owner, name)?;
        importers.extend(passed);
        Some((module, importers))
    }

    /// The modules whose imports make `name` mean `module` in `owner`.
    fn importers(&self, owner: ModuleId, name: &SmolStr, module: ModuleId) -> Vec<ModuleId> {
        let scope = self.program.scope(owner);
        let imported = |global: bool, names: &[SmolStr]| {
            self.spend()?;
            let (first, rest) = names.split_first()?;
            rest.iter()
                .try_fold(self.start(owner, global, first)?, |mut way, name| {
                    let (next, passed) = self.enter(way.0, name)?;
                    way.1.extend(passed);
                    Some((next, way.1))
                })
        };
        // Nothing can import another meaning for these.
        let is_plain = matches!(name.as_str(), "crate" | "self" | "super")
            || self.program.dependency(self.program.crate_of(owner), name)
                == Some(Target::Module(module));
        let is_right = |way: &Way| way.0 == module;
        let way = match scope.bindings.get(name) {
            _ if is_plain => None,
            Some(bindings) => bindings.iter().find_map(|binding| match &binding.source {
                Source::Import(import) => {
                    imported(import.global, &import.segments).filter(is_right)
                }
                _ => None,
            }),
            None => scope.globs.iter().find_map(|glob| {
                let source = imported(glob.import.global, &glob.import.segments)?;
                self.through_glob(source, name, owner).filter(is_right)
            }),
        };
        way.map_or_else(Vec::new, |(_, passed)| {
            [owner].into_iter().chain(passed).collect()
        })
    }

    /// Leaving the crates would only load the files of dependencies.
    fn own_module(&self, target: Target) -> Option<ModuleId> {
        match target {
            Target::Module(module) if self.crates.contains(&self.program.crate_of(module)) => {
                Some(module)
            }
            _ => None,
        }
    }

    fn spend(&self) -> Option<()> {
        self.imports_left
            .set(self.imports_left.get().checked_sub(1)?);
        Some(())
    }
}

impl Program {
    /// Whether `name` means the same in `shorter` as in `module`, and code in `viewer` may use it.
    pub fn offers_the_same(
        &self,
        shorter: ModuleId,
        module: ModuleId,
        name: &SmolStr,
        viewer: ModuleId,
    ) -> bool {
        self.resolver.begin();
        let meanings = |owner| {
            [Namespace::Type, Namespace::Value].map(|namespace| {
                let found = self.visible_member(owner, name, namespace, Some(viewer));
                found.map(|found| found.target)
            })
        };
        let meant = meanings(module);
        meant
            .iter()
            .any(|target| matches!(target, Some(Target::Item(_))))
            && meant == meanings(shorter)
    }

    /// Whether `name` is visible in `shorter` wherever it is in `module`. If it is not, a
    /// re-export of the one may not compile as a re-export of the other.
    pub fn offers_as_widely(
        &self,
        shorter: ModuleId,
        module: ModuleId,
        name: &SmolStr,
        viewer: ModuleId,
    ) -> bool {
        self.resolver.begin();
        [Namespace::Type, Namespace::Value]
            .into_iter()
            .all(|namespace| {
                let reach = |owner| {
                    Some(
                        self.visible_member(owner, name, namespace, Some(viewer))?
                            .reach,
                    )
                };
                match (reach(module), reach(shorter)) {
                    (Some(Reach::Within(inner)), Some(reach)) => self.reaches(reach, Some(inner)),
                    (Some(Reach::Everywhere), reach) => reach == Some(Reach::Everywhere),
                    (needed, _) => needed.is_none(),
                }
            })
    }
}
