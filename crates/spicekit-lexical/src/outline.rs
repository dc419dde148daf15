//! Cuts the trees of a module, an impl block or a trait into items.
//!
//! An item is its attributes and then everything up to a `;` or to the braces that end it. Braces
//! do not end a constant, a static, an alias or an import, nor anything between angle brackets.

use crate::attributes::{Attribute, read_attributes};
use crate::tokenizer::{Delimiter, TokenKind};
use crate::trees::{Tree, split_path};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum ItemKind {
    Function,
    Struct,
    /// An impl block or a trait: something with members.
    Container,
    Module,
    Constant,
    /// A `use` or an `extern crate`.
    Import,
    MacroCall,
    /// A static or a type alias.
    Assignment,
    Other,
}

pub(crate) struct Item<'t, 'a> {
    /// Where its first attribute starts, or the item if it has none.
    pub(crate) start: usize,
    pub(crate) attributes: Vec<Attribute<'a>>,
    pub(crate) kind: ItemKind,
    /// Everything after the attributes, up to the final `;`. Never empty.
    pub(crate) trees: &'t [Tree<'a>],
    /// The index in `trees` of the keyword that gave the kind, or of a macro's path.
    pub(crate) keyword: usize,
}

#[derive(Default)]
pub(crate) struct Outline<'t, 'a> {
    pub(crate) inner_attributes: Vec<Attribute<'a>>,
    pub(crate) items: Vec<Item<'t, 'a>>,
}

pub(crate) fn outline<'t, 'a>(mut trees: &'t [Tree<'a>]) -> Outline<'t, 'a> {
    let mut outline = Outline::default();
    let mut attributes = Vec::new();
    let mut start = None;
    while let [first, rest @ ..] = trees {
        trees = match (first.kind, rest) {
            (TokenKind::InnerDoc | TokenKind::OuterDoc | TokenKind::Punctuation(b';'), _) => rest,
            (TokenKind::Punctuation(b'#'), [brackets, rest @ ..])
                if brackets.is_group(Delimiter::Bracket) =>
            {
                start.get_or_insert(first.start);
                read_attributes(brackets, &mut attributes);
                rest
            }
            (TokenKind::Punctuation(b'#'), [bang, brackets, rest @ ..]) if bang.is_mark(b'!') => {
                read_attributes(brackets, &mut outline.inner_attributes);
                rest
            }
            _ => {
                let (kind, keyword) = classify(trees);
                let (item, rest) = trees.split_at(item_length(trees, kind));
                outline.items.push(Item {
                    start: start.take().unwrap_or(first.start),
                    attributes: std::mem::take(&mut attributes),
                    kind,
                    trees: item,
                    keyword,
                });
                rest
            }
        };
    }
    outline
}

fn classify(trees: &[Tree<'_>]) -> (ItemKind, usize) {
    let mut index = 0;
    while index < trees.len() {
        let tree = &trees[index];
        let kind = match (tree.kind, &trees[index + 1..]) {
            // The scope of a visibility, and the ABI of an `extern`.
            (TokenKind::Open(Delimiter::Parenthesis) | TokenKind::String, _) => None,
            (TokenKind::Identifier | TokenKind::Punctuation(b':'), rest) => {
                match (tree.text(), rest) {
                    ("fn", _) => Some(ItemKind::Function),
                    ("const", [_, colon, ..]) if colon.is_mark(b':') => Some(ItemKind::Constant),
                    ("extern", [next, ..]) if next.is_word("crate") => Some(ItemKind::Import),
                    ("pub" | "async" | "const" | "unsafe" | "extern", _) => None,
                    ("use", _) => Some(ItemKind::Import),
                    ("struct", _) => Some(ItemKind::Struct),
                    ("impl" | "trait", _) => Some(ItemKind::Container),
                    ("mod", _) => Some(ItemKind::Module),
                    ("static" | "type", _) => Some(ItemKind::Assignment),
                    _ => Some(match split_path(&trees[index..]).1 {
                        [
                            bang,
                            Tree {
                                kind: TokenKind::Open(_),
                                ..
                            },
                            ..,
                        ] if bang.is_mark(b'!') => ItemKind::MacroCall,
                        _ => ItemKind::Other,
                    }),
                }
            }
            _ => break,
        };
        if let Some(kind) = kind {
            return (kind, index);
        }
        index += 1;
    }
    (ItemKind::Other, 0)
}

/// How many trees the item at the start of `trees` has, without its `;`. At least one.
fn item_length(trees: &[Tree<'_>], kind: ItemKind) -> usize {
    let ends_with_braces = !matches!(
        kind,
        ItemKind::Constant | ItemKind::Import | ItemKind::Assignment
    );
    let has_types = matches!(kind, ItemKind::Function | ItemKind::Container);
    let mut angles = 0_usize;
    let mut index = 1;
    while index < trees.len() {
        match trees[index].kind {
            TokenKind::Punctuation(b';') => return index,
            TokenKind::Punctuation(b'<') => angles += 1,
            TokenKind::Punctuation(b'>') if angles > 0 && !trees[index - 1].is_mark(b'-') => {
                angles -= 1
            }
            TokenKind::Open(Delimiter::Brace) if ends_with_braces && angles == 0 => {
                let is_type_macro = has_types
                    && matches!(&trees[..index], [.., name, bang] if bang.is_mark(b'!') && name.name().is_some_and(|name| name != "for"));
                if !is_type_macro {
                    return index + 1;
                }
            }
            _ => {}
        }
        index += 1;
    }
    trees.len()
}

impl<'t, 'a> Item<'t, 'a> {
    /// The name after the keyword. An impl block gives nothing meaningful.
    pub(crate) fn name(&self) -> Option<&'a str> {
        self.trees.get(self.keyword + 1)?.name()
    }

    pub(crate) fn last(&self) -> &'t Tree<'a> {
        &self.trees[self.trees.len() - 1]
    }

    /// The braces that end the item.
    pub(crate) fn body(&self) -> Option<&'t Tree<'a>> {
        Some(self.last()).filter(|last| last.is_group(Delimiter::Brace))
    }

    /// The item without the braces that end it.
    pub(crate) fn header(&self) -> &'t [Tree<'a>] {
        &self.trees[..self.trees.len() - usize::from(self.body().is_some())]
    }

    pub(crate) fn is_test_only(&self) -> bool {
        self.attributes.iter().any(Attribute::is_test_only)
    }
}
