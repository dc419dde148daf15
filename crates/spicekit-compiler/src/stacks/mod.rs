//! From `stack!` declarations to checked Stacks, whose packages the catalog then reads.

#![allow(dead_code, reason = "the catalog does not read Stacks yet")]

use std::collections::BTreeMap;

use spicekit_source::{CrateId, ItemId, ModuleId, Type};

use crate::{context::Context, model::Declaration, site::Site};

/// The Stacks that one application or library declares.
#[derive(Debug, Default, Clone)]
pub(crate) struct Stacks {
    /// By the path of their marker types.
    pub(crate) stacks: Vec<CompiledStack>,
}

/// A Stack that breaks no rule.
#[derive(Debug, Clone)]
pub(crate) struct CompiledStack {
    /// The name of its marker type.
    pub(crate) name: String,
    /// The `S` of `Stack<S>`.
    pub(crate) marker: Type,
    /// The `stack!` call.
    pub(crate) item: ItemId,
    /// The marker type, where `stack!` names it.
    pub(crate) declaration: Declaration,
    /// Whether `#[application(stack = …)]` names it.
    pub(crate) is_main: bool,
    /// Its packages, dependencies first.
    pub(crate) installations: Vec<Install>,
}

/// One `install` of a Stack.
#[derive(Debug, Clone)]
pub(crate) struct Install {
    /// The package's id.
    pub(crate) id: String,
    pub(crate) version: String,
    /// The installation's digest.
    pub(crate) digest: String,
    /// The path after `install`.
    pub(crate) site: Site,
    pub(crate) source: Source,
    /// The `PACKAGE` constant. A legacy installation has none.
    pub(crate) manifest: Option<ItemId>,
    /// The names of the beans that its manifest lists as agent extensions.
    pub(crate) extensions: Vec<String>,
    /// The defaults that its forms give to settings: by key, the text and where it is written.
    pub(crate) setting_defaults: BTreeMap<String, (String, Site)>,
}

/// What an `install` names.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Source {
    /// A crate's root, or a module.
    Module(ModuleId),
    /// A single provider: an annotated function, struct or impl block.
    Provider(ItemId),
}

impl Source {
    pub(crate) fn krate(self, context: &Context<'_>) -> CrateId {
        match self {
            Self::Module(module) => context.program.module(module).krate,
            Self::Provider(item) => context.crate_of(item),
        }
    }
}

/// The `PACKAGE` constant that makes this module, or crate root, a package.
pub(crate) fn manifest_in(context: &Context<'_>, module: ModuleId) -> Option<ItemId> {
    context.program.manifest_in(module)
}
