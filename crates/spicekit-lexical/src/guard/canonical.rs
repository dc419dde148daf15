//! Writes trees as text that depends on neither layout, comments nor lints.

use crate::attributes::{Attribute, Known, known, read_attributes};
use crate::tokenizer::{Delimiter, TokenKind};
use crate::trees::{MAX_DEPTH, Tree, comma_separated, last_segment, split_path};

/// The canonical text of some items, and the `cfg` predicates in them.
#[derive(Default)]
pub(super) struct Canonical {
    pub(super) text: String,
    pub(super) conditions: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Docs {
    Keep,
    Drop,
}

impl Canonical {
    pub(super) fn word(&mut self, word: &str) {
        self.text.push_str(word);
        self.text.push(' ');
    }

    pub(super) fn trees(&mut self, trees: &[Tree<'_>], docs: Docs) {
        self.level(trees, docs, 0);
    }

    pub(super) fn attribute(&mut self, attribute: &Attribute<'_>) {
        self.attribute_at(attribute, 0);
    }

    fn attribute_at(&mut self, attribute: &Attribute<'_>, depth: usize) {
        if attribute.path == "derive" {
            return self.derives(attribute);
        }
        self.word("#");
        attribute
            .wrappers
            .iter()
            .for_each(|wrapper| self.word(wrapper));
        self.word(&attribute.path);
        self.conditions.extend(attribute.conditions());
        self.level(&attribute.rest, Docs::Drop, depth + 1);
    }

    /// One entry a trait, since rustfmt merges lists. Printing and comparing wire nothing.
    fn derives(&mut self, attribute: &Attribute<'_>) {
        for part in comma_separated(&attribute.arguments()) {
            let (path, _) = split_path(part);
            let name = last_segment(&path);
            if !matches!(
                name,
                "Debug" | "PartialEq" | "Eq" | "PartialOrd" | "Ord" | "Hash"
            ) {
                self.word("# derive");
                attribute
                    .wrappers
                    .iter()
                    .for_each(|wrapper| self.word(wrapper));
                self.word(name);
            }
        }
    }

    fn level(&mut self, trees: &[Tree<'_>], docs: Docs, depth: usize) {
        let mut index = 0;
        while index < trees.len() {
            let tree = &trees[index];
            match (tree.kind, &trees[index + 1..]) {
                (TokenKind::Identifier, _) => match tree.text() {
                    "mut" if is_binding_mode(&trees[..index]) => {}
                    word => self.word(word),
                },
                (TokenKind::Punctuation(b','), rest) if ends_list(rest) => {}
                (TokenKind::Punctuation(b'#'), [brackets, ..])
                    if brackets.is_group(Delimiter::Bracket) && depth < MAX_DEPTH =>
                {
                    self.member_attributes(brackets, docs, depth);
                    index += 1;
                }
                (TokenKind::Open(_), _) if depth < MAX_DEPTH => {
                    self.word(&tree.text()[..1]);
                    self.level(&tree.content(), docs, depth + 1);
                    self.word(")");
                }
                (TokenKind::OuterDoc, _) if docs == Docs::Keep => {
                    tree.text().lines().for_each(|line| self.word(line.trim()));
                }
                (TokenKind::OuterDoc | TokenKind::InnerDoc, _) => {}
                (TokenKind::Punctuation(_), _) => self.word(tree.text()),
                _ => self.word(&tree.text().replace("\r\n", "\n")),
            }
            index += 1;
        }
    }

    /// The attributes of a field, a variant or a parameter.
    fn member_attributes(&mut self, brackets: &Tree<'_>, docs: Docs, depth: usize) {
        let mut attributes = Vec::new();
        read_attributes(brackets, &mut attributes);
        for attribute in &attributes {
            let is_kept = match attribute.path.as_str() {
                "cfg" => true,
                "doc" => {
                    docs == Docs::Keep
                        && attribute
                            .rest
                            .first()
                            .is_some_and(|tree| tree.is_mark(b'='))
                }
                path => known(path) != Some(Known::BuiltIn),
            };
            if is_kept {
                self.attribute_at(attribute, depth);
            }
        }
    }
}

/// Whether a comma before `rest` is one that rustfmt adds or removes.
fn ends_list(rest: &[Tree<'_>]) -> bool {
    match rest {
        [] => true,
        [next, ..] => next.is_mark(b'>') || next.is_group(Delimiter::Brace),
    }
}

/// Whether a `mut` after `before` is that of `mut name`, which only the body can observe.
fn is_binding_mode(before: &[Tree<'_>]) -> bool {
    !matches!(
        before,
        [
            ..,
            Tree {
                kind: TokenKind::Punctuation(b'&' | b'*') | TokenKind::Lifetime,
                ..
            }
        ]
    )
}
