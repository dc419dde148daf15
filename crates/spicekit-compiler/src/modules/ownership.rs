//! Reads the roots and named interfaces, which say whose each Rust module is.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use spicekit_sdk::Kind;
use spicekit_source::{ModuleId, Program};

use super::Api;
use crate::{annotations::Contribution, codes::Code, context::Context, diagnostic::Diagnostic};

pub(super) const DECLARATION: Code = Code {
    id: "spice.modules.declaration",
    explanation: "A Rust module calls `module!` once, and no two roots have the same path. \
        `named_interface!` stands in a Rust module below a root. Its name is unique in that \
        module, and is made of lower-case letters, digits, `_` and `-`, a letter first.",
};

/// A Rust module, and the macro call that makes it an API.
type Marked<'a> = (ModuleId, &'a Contribution);

/// An application module goes by the id of its root.
pub(super) struct Ownership<'a> {
    program: &'a Program,
    /// By path.
    pub(super) roots: BTreeMap<&'a str, Marked<'a>>,
    /// By root and name.
    interfaces: BTreeMap<(ModuleId, &'a str), Marked<'a>>,
    /// The name that reports use for an interface, which is the least of its names.
    names: FxHashMap<ModuleId, &'a str>,
}

impl<'a> Ownership<'a> {
    pub(super) fn read(context: &Context<'a>, markers: &'a [Contribution]) -> Self {
        let mut ownership = Self {
            program: context.program,
            roots: BTreeMap::new(),
            interfaces: BTreeMap::new(),
            names: FxHashMap::default(),
        };
        let of_kind = |kind| markers.iter().filter(move |marker| marker.kind == kind);
        for marker in of_kind(Kind::Module).chain(of_kind(Kind::NamedInterface)) {
            let module = context.program.module_of(marker.item);
            let fault = match marker.kind {
                Kind::Module => ownership.add_root(module, marker),
                _ => ownership.add_interface(module, marker),
            };
            fault.into_iter().for_each(|fault| context.report(fault));
        }
        ownership
    }

    fn add_root(&mut self, module: ModuleId, marker: &'a Contribution) -> Option<Diagnostic> {
        let path = self.path(module);
        let Some(&(other, first)) = self.roots.get(path) else {
            self.roots.insert(path, (module, marker));
            return None;
        };
        let help = match other == module {
            true => "keep one, with all the allowed dependencies",
            false => "two crates have this name: declare the module in only one of them",
        };
        let fault = DECLARATION.error(
            &marker.site,
            format!("the module `{path}` is declared twice"),
        );
        Some(
            fault
                .related(&first.site, "it is also declared here")
                .help(help),
        )
    }

    fn add_interface(&mut self, module: ModuleId, marker: &'a Contribution) -> Option<Diagnostic> {
        let (path, name) = (self.path(module), marker.values.text("name")?);
        let Some(root) = self.owner(module) else {
            let fault = DECLARATION.error(&marker.site, format!("`{path}` is in no module"));
            return Some(fault.help("call `spicekit::module!` in a Rust module above it"));
        };
        if root == module {
            let message = format!("`{path}` is a root, and so is its module's API already");
            let fault = DECLARATION.error(&marker.site, message);
            return Some(fault.help("move this to a Rust module below the root, or remove it"));
        }
        let fits = |letter| matches!(letter, 'a'..='z' | '0'..='9' | '_' | '-');
        if !name.starts_with(|first: char| first.is_ascii_lowercase()) || !name.chars().all(fits) {
            let message = format!("{name:?} is no name for an interface");
            let fault = DECLARATION.error(&marker.site_of("name"), message);
            return Some(fault.help("use lower-case letters, digits, `_` and `-`, a letter first"));
        }
        if let Some((_, first)) = self.interfaces.get(&(root, name)) {
            let message = format!("`{}` has two interfaces named `{name}`", self.path(root));
            let fault = DECLARATION.error(&marker.site_of("name"), message);
            return Some(
                fault
                    .related(&first.site, "this is the other")
                    .help("rename one"),
            );
        }
        self.interfaces.insert((root, name), (module, marker));
        let least = self.names.entry(module).or_insert(name);
        *least = name.min(least);
        None
    }

    pub(super) fn path(&self, module: ModuleId) -> &'a str {
        &self.program.module(module).path
    }

    /// The call of `module!` in a Rust module, if it is a root.
    pub(super) fn marker(&self, module: ModuleId) -> Option<&'a Contribution> {
        let &(root, marker) = self.roots.get(self.path(module))?;
        (root == module).then_some(marker)
    }

    /// The nearest root at or above a Rust module.
    pub(super) fn owner(&self, module: ModuleId) -> Option<ModuleId> {
        self.program
            .ancestors(module)
            .find(|&outer| self.marker(outer).is_some())
    }

    /// Whether a Rust module is a root or a named interface.
    pub(super) fn is_api(&self, module: ModuleId) -> bool {
        self.marker(module).is_some() || self.names.contains_key(&module)
    }

    /// What reports call a root or a named interface.
    pub(super) fn api(&self, module: ModuleId) -> Api {
        Api {
            module: self.path(self.owner(module).unwrap_or(module)).to_owned(),
            interface: self.names.get(&module).map(|&name| name.to_owned()),
        }
    }

    /// A module's interfaces, by name.
    pub(super) fn interfaces_of(
        &self,
        root: ModuleId,
    ) -> impl Iterator<Item = (&'a str, ModuleId, &'a Contribution)> {
        let own = self
            .interfaces
            .range((root, "")..)
            .take_while(move |((of, _), _)| *of == root);
        own.map(|(&(_, name), &(module, marker))| (name, module, marker))
    }
}
