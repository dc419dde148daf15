//! Takes items out of a loaded module and puts others in.

use smol_str::SmolStr;

use super::Program;
use super::tree::{Body, Builder, Place};
use crate::resolve::has_unknown_derive;
use crate::summary::{Detail, Difference, Import, Node, same_visibility};
use crate::syntax::{Attribute, Gate, ItemKind};
use crate::{FileId, ModuleId};

/// A change to one module that is known to give what loading it again would.
pub(super) struct Splice<'a> {
    module: ModuleId,
    added: Vec<&'a Node>,
    unbound: Vec<Declared<'a>>,
    bound: Vec<Declared<'a>>,
}

/// One name of an item, or of a `use`.
struct Declared<'a> {
    name: &'a SmolStr,
    node: &'a Node,
    import: Option<&'a Import>,
}

impl Declared<'_> {
    fn is_same_import(&self, other: &Self) -> bool {
        let [one, another] = [self, other].map(|declared| &declared.node.item);
        self.import.is_some()
            && self.import == other.import
            && one.is_plain()
            && another.is_plain()
            && same_visibility(one.visibility(), another.visibility())
    }
}

impl Splice<'_> {
    /// The names that mean something else afterwards. A `use` that gains a name keeps its others.
    pub(super) fn changed_names(&self) -> impl Iterator<Item = &SmolStr> {
        let sides = [(&self.unbound, &self.bound), (&self.bound, &self.unbound)];
        sides.into_iter().flat_map(|(own, others)| {
            let is_only = |one: &Declared<'_>| {
                let mut namesakes = others.iter().filter(|other| other.name == one.name);
                namesakes
                    .next()
                    .is_some_and(|other| one.is_same_import(other))
                    && namesakes.next().is_none()
            };
            own.iter()
                .filter(move |one| !is_only(one))
                .map(|one| one.name)
        })
    }
}

/// The names that nodes bind. None if one of them bears on more than those names.
fn declared_by<'a>(nodes: &[&'a Node]) -> Option<Vec<Declared<'a>>> {
    let mut declared = Vec::new();
    for &node in nodes {
        let item = &*node.item;
        let is_conditional =
            |one: &Attribute| one.gate != Gate::Always || one.path.last_name() == "test";
        if item.attributes.iter().any(is_conditional) || has_unknown_derive(item) {
            return None;
        }
        let mut add = |name, import| declared.push(Declared { name, node, import });
        match (&node.detail, &item.kind) {
            (Detail::Use(imports), _) => {
                for import in imports {
                    add(import.binding.as_ref()?, Some(&**import));
                }
            }
            (_, ItemKind::Module) => return None,
            (Detail::None | Detail::Members(_), _) if item.name.text.is_empty() => {}
            (Detail::None | Detail::Members(_), _) => add(&item.name.text, None),
            _ => return None,
        }
    }
    Some(declared)
}

impl Program {
    /// None if the program must be loaded again, and no splice if `cfg` leaves the module out.
    pub(super) fn plan_splice<'a>(
        &self,
        file: FileId,
        difference: Difference<'a>,
    ) -> Option<Option<Splice<'a>>> {
        let &[krate] = &self.files[file.0 as usize].crates.borrow()[..] else {
            return None;
        };
        let holds_it = |&module: &ModuleId| {
            let declaration = self.declaration(module);
            let inside = match declaration.body {
                Body::Inline(..) => declaration.item.map(|item| self.item_data(item).node),
                _ => None,
            };
            self.module(module).file == file && inside == difference.inside
        };
        let Some(module) = self.all_modules(krate).iter().copied().find(holds_it) else {
            // The items at the top of a file that is no module's are those of an `include!`.
            return difference.inside.map(|_| None);
        };
        let unbound = declared_by(&difference.removed)?;
        let bound = declared_by(&difference.added)?;
        // The order of a name's bindings counts, so none of them may stay.
        let loses_all = |touched: &Declared<'_>| {
            let bindings = self.scope(module).bindings.get(touched.name);
            let lost = unbound.iter().filter(|one| one.name == touched.name);
            bindings.map_or(0, Vec::len) == lost.count()
        };
        let is_own = |&item| self.file_of(item) == file;
        let configures = |node: &&Node| self.configured_item(node, module, file, None).is_some();
        let is_possible = unbound.iter().chain(&bound).all(loses_all)
            && self.items(module).iter().all(is_own)
            && difference.added.iter().all(configures);
        is_possible.then_some(Some(Splice {
            module,
            added: difference.added,
            unbound,
            bound,
        }))
    }

    /// The items that stay must have their new syntax, and those that go must be in `removed`.
    pub(super) fn splice(&mut self, splice: Splice<'_>) {
        let index = splice.module.0 as usize;
        let Some(mut loaded) = self.modules.as_mut()[index].loaded.take() else {
            return;
        };
        loaded.items.retain(|item| !self.removed.contains(item));
        for declared in &splice.unbound {
            loaded.scope.bindings.remove(declared.name);
        }
        let mut builder = Builder {
            program: self,
            id: splice.module,
            krate: loaded.module.krate,
            items: loaded.items,
            children: Vec::new(),
            scope: loaded.scope,
        };
        let file = loaded.module.file;
        let place = Place::top_of(file, self.path(file), None);
        for node in splice.added {
            builder.add_nodes(std::slice::from_ref(node), &place);
        }
        (loaded.items, loaded.scope) = (builder.items, builder.scope);
        loaded.items.sort_by_key(|&item| self.item(item).span);
        self.modules.as_mut()[index].loaded = loaded.into();
    }
}
