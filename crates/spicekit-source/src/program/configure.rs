//! Applies a crate's `cfg` options to summaries.

use std::cell::OnceCell;
use std::sync::Arc;

use smol_str::SmolStr;

use super::{ItemData, Program};
use crate::cfg::Predicate;
use crate::summary::{Detail, Node, StoredItem};
use crate::syntax::{Attribute, Fields, Gate, Item, ItemKind};
use crate::{CrateId, FileId, ItemId, Location, ModuleId, SourceProblemKind};

impl Program {
    /// None if the predicate is malformed.
    pub(super) fn evaluate(&self, krate: CrateId, predicate: &SmolStr) -> Option<bool> {
        let mut known = self.crates[krate.index()].predicates.borrow_mut();
        *known
            .entry(predicate.clone())
            .or_insert_with(|| self.graph.evaluate(krate, predicate))
    }

    /// Registers a node as an item, unless the configuration leaves it out.
    pub(super) fn add_item(
        &self,
        node: &Node,
        module: ModuleId,
        file: FileId,
        parent: Option<ItemId>,
    ) -> Option<ItemId> {
        let item = self.configured_item(node, module, file, parent)?;
        self.items.push(Box::new(item));
        Some(ItemId(self.items.len() as u32 - 1))
    }

    pub(super) fn configured_item(
        &self,
        node: &Node,
        module: ModuleId,
        file: FileId,
        parent: Option<ItemId>,
    ) -> Option<ItemData> {
        let configuration = Configuration {
            program: self,
            krate: self.crate_of(module),
            file,
        };
        let item = match &node.item {
            StoredItem::Decoded(written) => StoredItem::Decoded(configuration.item(written)?),
            plain => plain.clone(),
        };
        let members = match &node.detail {
            Detail::Members(members) => Some(members.clone()),
            _ => None,
        };
        Some(ItemData {
            item,
            node: node.id(),
            module,
            file,
            parent,
            members,
            children: OnceCell::new(),
            buried: node.buried.clone(),
            definition: OnceCell::new(),
            keys: Default::default(),
        })
    }

    /// Whether an item that is configured out might be in, by an option that a build script sets.
    pub(super) fn build_script_may_enable(&self, krate: CrateId, item: &Item) -> bool {
        let may_hold = |attribute: &Attribute| match &attribute.gate {
            Gate::Requires(text) if self.evaluate(krate, text) != Some(true) => {
                Predicate::parse(text)
                    .is_some_and(|predicate| self.decide(krate, &predicate) != Some(false))
            }
            _ => true,
        };
        let script = || self.graph.get(krate).package.directory.join("build.rs");
        let is_gated = item
            .attributes
            .iter()
            .any(|attribute| matches!(attribute.gate, Gate::Requires(_)));
        is_gated
            && *self.crates[krate.index()]
                .has_build_script
                .get_or_init(|| self.file_exists(&script()))
            && item.attributes.iter().all(may_hold)
    }

    /// Evaluates in three values, with none for what only a build script knows.
    fn decide(&self, krate: CrateId, predicate: &Predicate) -> Option<bool> {
        let fold = |list: &[Predicate], decisive: bool| {
            let values: Vec<_> = list.iter().map(|inner| self.decide(krate, inner)).collect();
            if values.contains(&Some(decisive)) {
                Some(decisive)
            } else {
                (!values.contains(&None)).then_some(!decisive)
            }
        };
        match predicate {
            Predicate::Not(inner) => self.decide(krate, inner).map(|value| !value),
            Predicate::All(list) => fold(list, false),
            Predicate::Any(list) => fold(list, true),
            Predicate::Name(name) | Predicate::Pair(name, _) if !is_set_by_tools(name) => {
                self.graph.holds(krate, predicate).then_some(true)
            }
            _ => Some(self.graph.holds(krate, predicate)),
        }
    }
}

/// Whether an option comes from rustc, Cargo or another tool, and so not from a build script.
fn is_set_by_tools(name: &str) -> bool {
    name.starts_with("target_")
        || matches!(
            name,
            "clippy"
                | "debug_assertions"
                | "doc"
                | "docsrs"
                | "doctest"
                | "feature"
                | "fuzzing"
                | "kani"
                | "loom"
                | "miri"
                | "panic"
                | "test"
                | "unix"
                | "windows"
        )
}

#[derive(Clone, Copy)]
pub(super) struct Configuration<'a> {
    pub(super) program: &'a Program,
    pub(super) krate: CrateId,
    pub(super) file: FileId,
}

impl Configuration<'_> {
    fn holds(self, predicate: &SmolStr, attribute: &Attribute) -> bool {
        self.program.evaluate(self.krate, predicate).unwrap_or_else(|| {
            // A macro's input may hold anything; rustc judges what the macro makes of it.
            if !predicate.contains('$') {
                let location = Location { file: self.file, span: attribute.span };
                let help = r#"write a predicate such as `unix`, `feature = "name"` or `all(a, not(b))`"#;
                self.program.report(self.krate, SourceProblemKind::Syntax, location, "this `cfg` predicate is malformed".to_owned(), help.to_owned());
            }
            false
        })
    }

    /// Expands `cfg_attr` and removes `cfg`. Returns whether the attributes' owner stays.
    pub(super) fn keeps(self, attributes: &mut Vec<Attribute>) -> bool {
        let mut stays = true;
        attributes.retain_mut(|attribute| {
            match std::mem::replace(&mut attribute.gate, Gate::Always) {
                Gate::Always => true,
                Gate::When(predicate) => self.holds(&predicate, attribute),
                Gate::Requires(predicate) => {
                    stays &= self.holds(&predicate, attribute);
                    false
                }
            }
        });
        stays
    }

    fn item(self, written: &Arc<Item>) -> Option<Arc<Item>> {
        let mut item = written.clone();
        if is_conditional(written) {
            let fails = |attribute: &Attribute| matches!(&attribute.gate, Gate::Requires(predicate) if !self.holds(predicate, attribute));
            if written.attributes.iter().any(fails) {
                return None;
            }
            self.apply(Arc::make_mut(&mut item));
        }
        let is_test = matches!(item.kind, ItemKind::Function(_))
            && item
                .attributes
                .iter()
                .any(|attribute| attribute.path.last_name() == "test");
        (!is_test).then_some(item)
    }

    fn apply(self, item: &mut Item) {
        let fields = |fields: &mut Fields| {
            fields
                .fields
                .retain_mut(|field| self.keeps(&mut field.attributes))
        };
        self.keeps(&mut item.attributes);
        item.generics
            .parameters
            .retain_mut(|parameter| self.keeps(&mut parameter.attributes));
        match &mut item.kind {
            ItemKind::Function(signature) => signature
                .parameters
                .retain_mut(|parameter| self.keeps(&mut parameter.attributes)),
            ItemKind::Struct(own) => fields(own),
            ItemKind::Enum(variants) => variants.retain_mut(|variant| {
                fields(&mut variant.fields);
                self.keeps(&mut variant.attributes)
            }),
            _ => {}
        }
    }
}

/// Most items are not, and are then shared with their summary.
fn is_conditional(item: &Item) -> bool {
    let gated = |attributes: &[Attribute]| {
        attributes
            .iter()
            .any(|attribute| attribute.gate != Gate::Always)
    };
    let fields = |fields: &Fields| fields.fields.iter().any(|field| gated(&field.attributes));
    gated(&item.attributes)
        || item
            .generics
            .parameters
            .iter()
            .any(|parameter| gated(&parameter.attributes))
        || match &item.kind {
            ItemKind::Function(signature) => signature
                .parameters
                .iter()
                .any(|parameter| gated(&parameter.attributes)),
            ItemKind::Struct(own) => fields(own),
            ItemKind::Enum(variants) => variants
                .iter()
                .any(|variant| gated(&variant.attributes) || fields(&variant.fields)),
            _ => false,
        }
}
