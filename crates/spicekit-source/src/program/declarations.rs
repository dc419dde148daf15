//! Records the names that the items of a loading module declare.

use std::cell::Cell;
use std::sync::Arc;

use super::GENERATED_MODULE;
use super::scope::{Binding, Glob, Reach, Source};
use super::tree::{Body, Builder, Certainty, Declaration, Place};
use crate::summary::{Detail, Import, Node};
use crate::syntax::{Attribute, Expr, ExprKind, Item, ItemKind, Visibility};
use crate::{CrateKind, ItemId};
use smol_str::SmolStr;

impl Builder<'_> {
    pub(super) fn add_nodes(&mut self, nodes: &[Node], place: &Place) {
        self.items.reserve(nodes.len());
        self.scope.bindings.reserve(nodes.len());
        for node in nodes {
            match self.program.add_item(node, self.id, place.file, None) {
                Some(item) => self.add_node(item, &node.detail, place),
                None => self.note_contested(node),
            }
        }
    }

    fn note_contested(&mut self, node: &Node) {
        let is_indirect =
            matches!(node.detail, Detail::Use(_)) || matches!(node.item.kind, ItemKind::Alias(_));
        if is_indirect && self.program.build_script_may_enable(self.krate, &node.item) {
            match &node.detail {
                Detail::Use(imports) => self
                    .scope
                    .contested
                    .extend(imports.iter().filter_map(|import| import.binding.clone())),
                _ => self.scope.contested.push(node.item.name.text.clone()),
            }
        }
    }

    pub(super) fn bind(
        &mut self,
        name: &SmolStr,
        source: Source,
        reach: Reach,
        guessed: bool,
        hidden: bool,
    ) {
        if !name.is_empty() {
            self.scope
                .bindings
                .entry(name.clone())
                // Nearly every name has one binding.
                .or_insert_with(|| Vec::with_capacity(1))
                .push(Binding {
                    source,
                    reach,
                    guessed,
                    hidden,
                    imported_type: Cell::new(None),
                });
        }
    }

    fn add_node(&mut self, id: ItemId, detail: &Detail, place: &Place) {
        let item = &self.program.item_data(id).item;
        let (name, reach) = (item.name(), self.program.reach_of(id));
        let guessed = place.certainty == Certainty::Guessed;
        if place.certainty == Certainty::Written && !matches!(detail, Detail::Unparsed) {
            self.items.push(id);
        }
        if let Detail::Use(imports) = detail {
            // Generated code can see the root's private imports, but removing one would break it.
            let hidden =
                *item.visibility() == Visibility::Private || (!item.is_plain() && is_hidden(item));
            return self.add_imports(imports, reach, guessed, hidden);
        }
        let is_macro_crate = self.program.graph.get(self.krate).kind == CrateKind::ProcMacro;
        if item.is_plain() && !is_macro_crate {
            return self.bind(name, Source::Item(id), reach, guessed, false);
        }
        match (detail, &item.kind) {
            (_, ItemKind::Module) => self.add_child(id, detail, place),
            (Detail::ExternCrate(krate), _) => {
                self.scope
                    .macro_use_crates
                    .extend(attribute(&item.attributes, "macro_use").map(|_| krate.clone()));
                self.bind(
                    name,
                    Source::ExternCrate(krate.clone()),
                    reach,
                    guessed,
                    is_hidden(item),
                );
            }
            (Detail::MacroRules(shape), _) => {
                self.scope
                    .macros
                    .define(name.clone(), shape.clone(), place.file);
                if attribute(&item.attributes, "macro_export").is_some() {
                    self.program.crates[self.krate.index()]
                        .exported_macros
                        .borrow_mut()
                        .insert(name.clone());
                }
            }
            (Detail::MacroCall(input), _) => self.add_macro_call(id, input, place),
            (Detail::Unparsed, _) => self.bind(name, Source::Opaque, reach, true, false),
            // The macro may put it in an impl block, where it is no alias.
            (_, ItemKind::Alias(_)) if guessed => {
                self.bind(name, Source::Opaque, reach, true, false)
            }
            (_, ItemKind::Function(_)) if is_macro_crate => {
                if let Some(name) = procedural_macro_name(item) {
                    self.bind(&name, Source::ProcMacro, Reach::Everywhere, guessed, false);
                }
            }
            _ => self.bind(name, Source::Item(id), reach, guessed, false),
        }
    }

    fn add_imports(&mut self, imports: &[Arc<Import>], reach: Reach, guessed: bool, hidden: bool) {
        for import in imports {
            match &import.binding {
                Some(name) => {
                    self.bind(name, Source::Import(import.clone()), reach, guessed, hidden)
                }
                None => self.scope.globs.push(Glob {
                    import: import.clone(),
                    reach,
                    hidden,
                }),
            }
        }
    }

    fn add_child(&mut self, id: ItemId, detail: &Detail, place: &Place) {
        let program = self.program;
        let item = program.item(id);
        let (name, reach) = (&item.name.text, program.reach_of(id));
        if name == GENERATED_MODULE {
            let at_root = program.declaration(self.id).parent.is_none();
            let is_plain = matches!(detail, Detail::None)
                && path_attribute(item).is_none()
                && place.open_files.len() == 1;
            program.crates[self.krate.index()]
                .generated_modules
                .borrow_mut()
                .push((id, at_root && is_plain));
            if at_root
                || (matches!(detail, Detail::None)
                    && !program.file_exists(&place.directory.join("spicegen.rs")))
            {
                return self.bind(name, Source::Generated, reach, false, false);
            }
        }
        if !self.may_enter(id, place) {
            return;
        }
        let mut exports_macros = attribute(&item.attributes, "macro_use").is_some();
        let body = match detail {
            Detail::InlineModule(contents) => {
                exports_macros |= attribute(&contents.attributes, "macro_use").is_some();
                let directory = path_attribute(item).map_or_else(
                    || place.directory.join(name.as_str()),
                    |path| place.path_base.join(path),
                );
                Body::Inline(
                    contents.clone(),
                    Place {
                        path_base: directory.clone(),
                        directory,
                        depth: place.depth + 1,
                        ..place.clone()
                    },
                )
            }
            _ => Body::File(place.clone()),
        };
        let path = format!("{}::{name}", program.module_path(self.id));
        let child = program.add_module(Declaration {
            krate: self.krate,
            parent: Some(self.id),
            path,
            item: Some(id),
            body,
            macros: self.scope.macros.clone(),
        });
        self.children.push(child);
        self.bind(
            name,
            Source::Module(child),
            reach,
            place.certainty == Certainty::Guessed,
            is_hidden(item),
        );
        if exports_macros {
            self.scope.macros = program.scope(child).macros.clone();
        }
    }
}

fn attribute<'a>(attributes: &'a [Attribute], name: &str) -> Option<&'a Attribute> {
    attributes
        .iter()
        .find(|attribute| attribute.path.as_ident() == Some(name))
}

pub(super) fn path_attribute(item: &Item) -> Option<&str> {
    match &attribute(&item.attributes, "path")?.value.as_ref()?.kind {
        ExprKind::Text(path) => Some(path),
        _ => None,
    }
}

pub(super) fn as_word(expression: &Expr) -> Option<&str> {
    match &expression.kind {
        ExprKind::Path(path) => path.as_ident(),
        _ => None,
    }
}

fn is_hidden(item: &Item) -> bool {
    item.attributes
        .iter()
        .any(|attribute| match attribute.path.as_ident() {
            Some("doc") => attribute
                .arguments
                .iter()
                .any(|argument| as_word(argument) == Some("hidden")),
            name => name == Some("deprecated"),
        })
}

fn procedural_macro_name(function: &Item) -> Option<SmolStr> {
    function
        .attributes
        .iter()
        .find_map(|attribute| match attribute.path.as_ident()? {
            "proc_macro" | "proc_macro_attribute" => Some(function.name.text.clone()),
            "proc_macro_derive" => as_word(attribute.arguments.first()?).map(SmolStr::from),
            _ => None,
        })
}
