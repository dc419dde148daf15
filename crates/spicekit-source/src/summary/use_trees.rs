//! Reads a `use` declaration from tokens, where syn does not look: in bodies and macros.

use spicekit_lexical::{Delimiter, TokenKind};

use super::outline::Outline;
use super::plain;
use crate::syntax::{Name, Span};

/// How many names a path may have. Every leaf of a tree copies its prefix.
pub(super) const PATH_LIMIT: usize = 64;

/// One import of a `use` tree.
pub(super) struct Leaf {
    pub(super) global: bool,
    pub(super) names: Vec<Name>,
    /// The name that it binds; none for a glob.
    pub(super) binding: Option<Name>,
    /// Whether it is `a::{self}` or `a::*`, where `a` is no value.
    pub(super) types_only: bool,
    /// The part that no other leaf shares, without a new name.
    pub(super) span: Span,
}

impl Outline<'_> {
    /// Whether `::` starts at `index`. The colons of `field: ::path` are not one.
    pub(super) fn is_separator(&self, index: usize) -> bool {
        self.is(index, b':') && self.is(index + 1, b':') && self.touches_previous(index + 1)
    }

    /// Whether nothing stands between the token and the one before it.
    pub(super) fn touches_previous(&self, index: usize) -> bool {
        index > 0 && self.tokens[index - 1].end == self.tokens[index].start
    }

    /// The identifier at `index`. A macro's variable, other than `$crate`, keeps its `$`.
    pub(super) fn name_at(&self, index: usize) -> Option<Name> {
        let word = Some(self.word(index)).filter(|word| !word.is_empty())?;
        let is_variable = self.is(index.wrapping_sub(1), b'$') && word != "crate";
        Some(Name {
            text: match is_variable {
                true => format!("${word}").into(),
                false => plain(word),
            },
            span: self.span(index),
        })
    }

    /// Whether a `use` declaration starts at `index`, and not the bound `use<..>`.
    pub(super) fn starts_use(&self, index: usize) -> bool {
        self.word(index) == "use" && !self.is(index + 1, b'<')
    }
}

/// The imports of the declaration at `keyword`, and the index at which it stops making sense.
pub(super) fn leaves(outline: &Outline<'_>, keyword: usize) -> (Vec<Leaf>, usize) {
    let mut leaves = Vec::new();
    let (mut names, mut groups) = (Vec::<Name>::new(), Vec::new());
    let mut global = false;
    let mut index = keyword + 1;
    let mut branch = index;
    while let Some(kind) = outline.kind(index).filter(|_| names.len() < PATH_LIMIT) {
        let span = outline.span(branch).to(outline.span(index));
        let mut add = |names: &[Name], binding, types_only| {
            leaves.push(Leaf {
                global,
                names: names.to_vec(),
                binding,
                types_only,
                span,
            })
        };
        match kind {
            TokenKind::Open(Delimiter::Brace) => {
                groups.push((names.len(), global));
                branch = index + 1;
            }
            TokenKind::Close(Delimiter::Brace) if !groups.is_empty() => {
                groups.pop();
            }
            TokenKind::Punctuation(b',') if !groups.is_empty() => {
                let (shared, was_global) = groups[groups.len() - 1];
                names.truncate(shared);
                (global, branch) = (was_global, index + 1);
            }
            TokenKind::Punctuation(b':') => global |= names.is_empty(),
            // A macro's repetition can import anything, as a glob does.
            TokenKind::Punctuation(b'$')
                if outline.opens(index + 1, Delimiter::Parenthesis) && !names.is_empty() =>
            {
                add(&names, None, true)
            }
            TokenKind::Punctuation(b'$') => {}
            TokenKind::Punctuation(b'*') => add(&names, None, true),
            TokenKind::Identifier if outline.is_separator(index + 1) => {
                names.extend(outline.name_at(index))
            }
            TokenKind::Identifier => {
                let is_self = outline.word(index) == "self" && !names.is_empty();
                names.extend(outline.name_at(index).filter(|_| !is_self));
                let mut binding = names.last().cloned();
                if outline.word(index + 1) == "as" && !outline.word(index + 2).is_empty() {
                    index += 2;
                    binding = outline.name_at(index);
                }
                add(&names, binding, is_self);
            }
            _ => break,
        }
        index += 1;
    }
    (leaves, index)
}
