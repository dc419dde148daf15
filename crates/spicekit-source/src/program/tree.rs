//! Loads one module: finds its file, applies `cfg`, and records its items and names.
//!
//! Loading resolves no name, so it does not depend on what was asked before. A child module is
//! only declared, and loads when something looks inside it. The exception is a `#[macro_use]`
//! child, whose macros the rest of the parent needs.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::configure::Configuration;
use super::declarations::path_attribute;
use super::scope::{MacroScope, Scope};
use super::{Module, ModuleData, Program};
use crate::summary::Contents;
use crate::{Crate, CrateId, FileId, ItemId, Location, ModuleId, SourceProblemKind};

/// How deep modules, includes and macro calls may nest.
const DEPTH_LIMIT: usize = 64;
/// How many of them a crate may have. With `#[path]`, a few files can declare billions.
const EXPANSION_LIMIT: usize = 100_000;

/// What is known of a module before it loads.
pub(super) struct Declaration {
    pub(super) krate: CrateId,
    pub(super) parent: Option<ModuleId>,
    pub(super) path: String,
    pub(super) item: Option<ItemId>,
    pub(super) body: Body,
    pub(super) macros: MacroScope,
}

pub(super) enum Body {
    Root,
    Inline(Arc<Contents>, Place),
    /// `mod name;`, written at this place.
    File(Place),
}

/// Where a run of items stands.
#[derive(Clone)]
pub(super) struct Place {
    pub(super) file: FileId,
    /// The files that lead here, this one included.
    pub(super) open_files: Arc<[FileId]>,
    /// The folder in which `mod name;` looks.
    pub(super) directory: PathBuf,
    /// The folder that `#[path]` is relative to.
    pub(super) path_base: PathBuf,
    pub(super) depth: usize,
    pub(super) certainty: Certainty,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Certainty {
    Written,
    /// A macro that we understand emits the items.
    Expanded,
    /// They are the input of a macro that we do not understand.
    Guessed,
}

pub(super) struct Loaded {
    pub(super) module: Module,
    pub(super) items: Vec<ItemId>,
    pub(super) children: Vec<ModuleId>,
    pub(super) scope: Scope,
    /// False after `#![cfg(false)]`.
    enabled: bool,
}

impl Declaration {
    pub(super) fn root(id: CrateId, krate: &Crate) -> Self {
        Declaration {
            krate: id,
            parent: None,
            path: krate.name.clone(),
            item: None,
            body: Body::Root,
            macros: MacroScope::default(),
        }
    }
}

impl Place {
    /// Where the file of `mod name;` can be: `name.rs`, or `name/mod.rs`.
    pub(super) fn module_paths(&self, name: &str) -> [PathBuf; 2] {
        [
            self.directory.join(format!("{name}.rs")),
            self.directory.join(name).join("mod.rs"),
        ]
    }

    /// The top of a file that, like `mod.rs`, has its child modules beside it.
    pub(super) fn top_of(file: FileId, path: &Path, outer: Option<&Place>) -> Place {
        let directory = path.parent().unwrap_or(path).to_owned();
        let open_files = outer
            .iter()
            .flat_map(|outer| outer.open_files.iter().copied())
            .chain([file])
            .collect();
        Place {
            file,
            open_files,
            path_base: directory.clone(),
            directory,
            depth: outer.map_or(0, |outer| outer.depth + 1),
            certainty: Certainty::Written,
        }
    }
}

impl Program {
    pub(super) fn add_module(&self, declaration: Declaration) -> ModuleId {
        self.modules.push(Box::new(ModuleData {
            declaration,
            loaded: OnceCell::new(),
        }));
        ModuleId(self.modules.len() as u32 - 1)
    }

    pub(super) fn declaration(&self, module: ModuleId) -> &Declaration {
        &self.modules[module.0 as usize].declaration
    }

    pub(super) fn loaded(&self, module: ModuleId) -> &Loaded {
        self.modules[module.0 as usize]
            .loaded
            .get_or_init(|| self.load_module(module))
    }

    pub(crate) fn is_enabled(&self, module: ModuleId) -> bool {
        self.loaded(module).enabled
    }

    fn load_module(&self, id: ModuleId) -> Loaded {
        let Declaration {
            krate,
            parent,
            ref path,
            item,
            ref body,
            ref macros,
        } = *self.declaration(id);
        let mut builder = Builder {
            program: self,
            id,
            krate,
            items: Vec::new(),
            children: Vec::new(),
            scope: Scope {
                macros: macros.clone(),
                ..Scope::default()
            },
        };
        let missing = Contents::default();
        let (contents, place) = match body {
            Body::Inline(contents, place) => (&**contents, place.clone()),
            Body::Root => {
                let path = &self.graph.get(krate).root_file;
                let place = Place::top_of(self.open(krate, path), path, None);
                (builder.file_contents(place.file), place)
            }
            Body::File(outer) => match item.and_then(|item| builder.module_file(item, outer)) {
                Some(place) => (builder.file_contents(place.file), place),
                None => {
                    builder.scope.is_open = true;
                    (&missing, outer.clone())
                }
            },
        };
        let mut attributes = contents.attributes.clone();
        let enabled = Configuration {
            program: self,
            krate,
            file: place.file,
        }
        .keeps(&mut attributes);
        if enabled {
            builder.add_nodes(&contents.nodes, &place);
        }
        let docs = [
            item.map_or("", |item| &self.item(item).docs),
            &contents.docs,
        ];
        let docs = docs
            .into_iter()
            .filter(|docs| !docs.is_empty())
            .collect::<Vec<_>>()
            .join("\n");
        let module = Module {
            krate,
            parent,
            path: path.clone(),
            file: place.file,
            attributes,
            docs,
            declaration: item,
        };
        Loaded {
            module,
            items: builder.items,
            children: builder.children,
            scope: builder.scope,
            enabled,
        }
    }
}

/// A module while it loads.
pub(super) struct Builder<'a> {
    pub(super) program: &'a Program,
    pub(super) id: ModuleId,
    pub(super) krate: CrateId,
    pub(super) items: Vec<ItemId>,
    pub(super) children: Vec<ModuleId>,
    pub(super) scope: Scope,
}

impl<'a> Builder<'a> {
    pub(super) fn file_contents(&mut self, file: FileId) -> &'a Contents {
        let summary = self.program.summary(file);
        self.scope.is_open |= !summary.faults.is_empty();
        &summary.contents
    }

    /// Reports a problem at an item, unless the item is only a guess.
    pub(super) fn report(
        &self,
        item: ItemId,
        place: &Place,
        kind: SourceProblemKind,
        message: String,
        help: String,
    ) {
        if place.certainty != Certainty::Guessed {
            let location = Location {
                file: place.file,
                span: self.program.item(item).span,
            };
            self.program
                .report(self.krate, kind, location, message, help);
        }
    }

    /// Whether a module, an include or a macro call at `place` is within the limits.
    pub(super) fn may_enter(&mut self, item: ItemId, place: &Place) -> bool {
        let expansions = &self.program.crates[self.krate.index()].expansions;
        let count = expansions.replace(expansions.get() + 1);
        if count < EXPANSION_LIMIT && place.depth < DEPTH_LIMIT {
            return true;
        }
        self.scope.is_open = true;
        let message = match count {
            ..EXPANSION_LIMIT => {
                format!("modules, includes and macro calls nest more than {DEPTH_LIMIT} deep here")
            }
            EXPANSION_LIMIT => format!(
                "the crate has more than {EXPANSION_LIMIT} modules, includes and macro calls"
            ),
            _ => return false,
        };
        self.report(
            item,
            place,
            SourceProblemKind::Limit,
            message,
            "flatten the module tree, or split the crate".to_owned(),
        );
        false
    }

    /// Opens the file that a `#[path]` or an `include!` names.
    pub(super) fn enter_file(&self, item: ItemId, path: &Path, outer: &Place) -> Option<Place> {
        if !self.program.file_exists(path) {
            self.report(
                item,
                outer,
                SourceProblemKind::MissingModule,
                format!("`{}` does not exist", self.program.shown(self.krate, path)),
                "create the file, or correct the path".to_owned(),
            );
            return None;
        }
        self.enter_existing_file(item, path, outer)
    }

    fn enter_existing_file(&self, item: ItemId, path: &Path, outer: &Place) -> Option<Place> {
        let file = self.program.open(self.krate, path);
        if outer.open_files.contains(&file) {
            self.report(
                item,
                outer,
                SourceProblemKind::ModuleCycle,
                format!("`{}` contains itself", self.program.shown(self.krate, path)),
                "name another file here".to_owned(),
            );
            return None;
        }
        Some(Place::top_of(file, path, Some(outer)))
    }

    fn module_file(&self, item: ItemId, outer: &Place) -> Option<Place> {
        let program = self.program;
        if let Some(path) = path_attribute(program.item(item)) {
            return self.enter_file(item, &outer.path_base.join(path), outer);
        }
        let name = &program.item(item).name.text;
        let directory = outer.directory.join(name.as_str());
        let [beside, inside] = outer.module_paths(name);
        let both = |joint: &str| {
            format!(
                "`{}` {joint} `{}`",
                program.shown(self.krate, &beside),
                program.shown(self.krate, &inside)
            )
        };
        let (kind, message, help) =
            match (program.file_exists(&beside), program.file_exists(&inside)) {
                (true, false) => {
                    return Some(Place {
                        directory,
                        ..self.enter_existing_file(item, &beside, outer)?
                    });
                }
                (false, true) => return self.enter_existing_file(item, &inside, outer),
                (true, true) => (
                    SourceProblemKind::AmbiguousModule,
                    format!("module `{name}` has two files, {}", both("and")),
                    "delete or rename one of them".to_owned(),
                ),
                (false, false) => (
                    SourceProblemKind::MissingModule,
                    format!("module `{name}` has no file"),
                    format!("create {}", both("or")),
                ),
            };
        self.report(item, outer, kind, message, help);
        None
    }
}
