//! Compares two versions of a file, and pairs the items through which names resolve alike.
//!
//! Two items do if they declare or import the same names under the same conditions. Signatures,
//! fields, bodies, comments and most attributes may differ, as no name is resolved through them.
//! Whatever else an item holds must have the same text. Pairs keep their order, and an item of a
//! module that finds no partner counts as removed or added.

use std::mem::discriminant;

use super::{Contents, Detail, MacroShape, Node};
use crate::syntax::{Attribute, Gate, Item, ItemKind, Span, Visibility};

/// Tells a node from every other, for as long as its summary lives.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct NodeId(usize);

impl Node {
    pub(crate) fn id(&self) -> NodeId {
        NodeId(std::ptr::from_ref(self).addr())
    }
}

/// How many items a module may lose in one edit. Each costs a search through the rest.
const REMOVAL_LIMIT: usize = 64;

/// How two versions of a file correspond.
#[derive(Default)]
pub(crate) struct Counterparts<'a> {
    /// The new version of each old node that has one.
    pub(crate) pairs: Vec<(NodeId, &'a Node)>,
    pub(crate) differences: Vec<Difference<'a>>,
}

/// The items that one module has lost and gained.
pub(crate) struct Difference<'a> {
    /// The old node of the inline module; none for the top of the file.
    pub(crate) inside: Option<NodeId>,
    pub(crate) removed: Vec<&'a Node>,
    pub(crate) added: Vec<&'a Node>,
}

/// Pairs the nodes of two texts, unless they differ in more than their items.
pub(crate) fn counterparts<'a>(
    (old_text, old): (&str, &'a Contents),
    (new_text, new): (&str, &'a Contents),
) -> Option<Counterparts<'a>> {
    let mut comparison = Comparison {
        old_text,
        new_text,
        found: Counterparts::default(),
    };
    (comparison.contents(None, old, new)).then_some(comparison.found)
}

struct Comparison<'t, 'a> {
    old_text: &'t str,
    new_text: &'t str,
    found: Counterparts<'a>,
}

impl<'a> Comparison<'_, 'a> {
    fn contents(&mut self, inside: Option<NodeId>, old: &'a Contents, new: &'a Contents) -> bool {
        // A loaded module has copies of its inner attributes and docs, so not even a span may differ.
        if old.attributes != new.attributes || old.docs != new.docs {
            return false;
        }
        let (mut removed, mut added, mut rest) = (Vec::new(), Vec::new(), &*new.nodes);
        for old in &*old.nodes {
            match rest.iter().position(|new| self.pair(old, new)) {
                Some(index) => {
                    added.extend(&rest[..index]);
                    rest = &rest[index + 1..];
                }
                None if removed.len() < REMOVAL_LIMIT => removed.push(old),
                None => return false,
            }
        }
        added.extend(rest);
        if !(removed.is_empty() && added.is_empty()) {
            self.found.differences.push(Difference {
                inside,
                removed,
                added,
            });
        }
        true
    }

    /// Records nothing unless the two correspond.
    fn pair(&mut self, old: &'a Node, new: &'a Node) -> bool {
        let (pairs, differences) = (self.found.pairs.len(), self.found.differences.len());
        let is_pair = self.item(&old.item, &new.item) && self.detail(old, new);
        if is_pair {
            self.found.pairs.push((old.id(), new));
        } else {
            self.found.pairs.truncate(pairs);
            self.found.differences.truncate(differences);
        }
        is_pair
    }

    fn nodes(&mut self, old: &'a [Node], new: &'a [Node]) -> bool {
        pairwise(old, new, |old, new| self.pair(old, new))
    }

    fn detail(&mut self, node: &'a Node, new: &'a Node) -> bool {
        match (&node.detail, &new.detail) {
            (Detail::Members(old), Detail::Members(new)) => self.nodes(old, new),
            (Detail::InlineModule(old), Detail::InlineModule(new)) => {
                self.contents(Some(node.id()), old, new)
            }
            (Detail::MacroCall(old), Detail::MacroCall(new)) => {
                pairwise(&old.branches, &new.branches, |old, new| {
                    self.nodes(&old.1, &new.1)
                })
            }
            (Detail::MacroRules(old), Detail::MacroRules(new)) => match (&**old, &**new) {
                (MacroShape::Fixed(old), MacroShape::Fixed(new)) => self.nodes(old, new),
                (old, new) => discriminant(old) == discriminant(new),
            },
            (old, new) => discriminant(old) == discriminant(new),
        }
    }

    fn item(&self, old: &Item, new: &Item) -> bool {
        let is_generic = [old, new]
            .iter()
            .any(|item| !item.generics.parameters.is_empty());
        let is_alike = old.name.text == new.name.text
            && discriminant(&old.kind) == discriminant(&new.kind)
            && same_visibility(&old.visibility, &new.visibility);
        let attributes = |counts| self.attributes(old, new, counts);
        is_alike
            && match old.kind {
                ItemKind::Function(_) | ItemKind::Impl(_) | ItemKind::Static => {
                    attributes(bears_on_names)
                }
                // Parameters and their defaults are part of the key of a generic type.
                ItemKind::Struct(_) | ItemKind::Enum(_) | ItemKind::Union | ItemKind::Trait(_)
                    if !is_generic =>
                {
                    attributes(bears_on_names)
                }
                ItemKind::Module => old.docs == new.docs && attributes(|_| true),
                _ => self.same_text(old.span, new.span) && attributes(|_| true),
            }
    }

    fn attributes(&self, old: &Item, new: &Item, counts: fn(&Attribute) -> bool) -> bool {
        let [old, new] = [old, new].map(|item| item.attributes.iter().filter(|one| counts(one)));
        let old = old.map(|one| (&one.gate, &self.old_text[one.span.range()]));
        old.eq(new.map(|one| (&one.gate, &self.new_text[one.span.range()])))
    }

    fn same_text(&self, old: Span, new: Span) -> bool {
        self.old_text[old.range()] == self.new_text[new.range()]
    }
}

/// A `cfg` or a `test` can leave an item out, and a derive can make further names.
fn bears_on_names(attribute: &Attribute) -> bool {
    attribute.gate != Gate::Always || matches!(attribute.path.last_name(), "test" | "derive")
}

pub(crate) fn same_visibility(old: &Visibility, new: &Visibility) -> bool {
    match (old, new) {
        (Visibility::Restricted(old), Visibility::Restricted(new)) => {
            pairwise(&old.segments, &new.segments, |old, new| {
                old.name.text == new.name.text
            })
        }
        _ => old == new,
    }
}

fn pairwise<'a, T>(
    old: &'a [T],
    new: &'a [T],
    mut agree: impl FnMut(&'a T, &'a T) -> bool,
) -> bool {
    old.len() == new.len() && old.iter().zip(new).all(|(old, new)| agree(old, new))
}
