//! Compares two versions of a file, to tell whether every name still means what it did.
//!
//! It does if both declare and import the same names, in the same order and under the same
//! conditions. Signatures, fields, bodies, comments and most attributes may then differ, as no name
//! is resolved through them. Whatever else an item holds must have the same text.

use std::mem::discriminant;

use rustc_hash::FxHashMap;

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

/// The new version of each old node.
pub(crate) type Counterparts<'a> = FxHashMap<NodeId, &'a Node>;

/// Pairs the nodes of two texts, unless a name may have changed its meaning.
pub(crate) fn counterparts<'a>(
    (old_text, old): (&str, &Contents),
    (new_text, new): (&str, &'a Contents),
) -> Option<Counterparts<'a>> {
    let mut comparison = Comparison {
        old_text,
        new_text,
        pairs: Counterparts::default(),
    };
    comparison.contents(old, new).then_some(comparison.pairs)
}

struct Comparison<'t, 'a> {
    old_text: &'t str,
    new_text: &'t str,
    pairs: Counterparts<'a>,
}

impl<'a> Comparison<'_, 'a> {
    /// A loaded module has copies of its inner attributes and docs, so not even a span may differ.
    fn contents(&mut self, old: &Contents, new: &'a Contents) -> bool {
        old.attributes == new.attributes
            && old.docs == new.docs
            && self.nodes(&old.nodes, &new.nodes)
    }

    fn nodes(&mut self, old: &[Node], new: &'a [Node]) -> bool {
        pairwise(old, new, |old, new| {
            self.pairs.insert(old.id(), new);
            self.item(&old.item, &new.item) && self.detail(&old.detail, &new.detail)
        })
    }

    fn detail(&mut self, old: &Detail, new: &'a Detail) -> bool {
        match (old, new) {
            (Detail::Members(old), Detail::Members(new)) => self.nodes(old, new),
            (Detail::InlineModule(old), Detail::InlineModule(new)) => self.contents(old, new),
            (Detail::MacroCall(old), Detail::MacroCall(new)) => {
                pairwise(&old.branches, &new.branches, |old, new| {
                    self.nodes(&old.1, &new.1)
                })
            }
            (Detail::MacroRules(old), Detail::MacroRules(new)) => match (&**old, &**new) {
                (MacroShape::Fixed(old), MacroShape::Fixed(new)) => self.nodes(old, new),
                (old, new) => discriminant(old) == discriminant(new),
            },
            _ => discriminant(old) == discriminant(new),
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

fn same_visibility(old: &Visibility, new: &Visibility) -> bool {
    match (old, new) {
        (Visibility::Restricted(old), Visibility::Restricted(new)) => {
            pairwise(&old.segments, &new.segments, |old, new| {
                old.name.text == new.name.text
            })
        }
        _ => old == new,
    }
}

fn pairwise<'a, T>(old: &[T], new: &'a [T], mut agree: impl FnMut(&T, &'a T) -> bool) -> bool {
    old.len() == new.len() && old.iter().zip(new).all(|(old, new)| agree(old, new))
}
