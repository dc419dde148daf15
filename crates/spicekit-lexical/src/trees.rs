//! One level of tokens at a time: a bracketed group is a single tree until it is opened.

use crate::tokenizer::{Delimiter, TokenKind, Tokens, tokens};

/// How deep anything here recurses into groups or modules.
pub(crate) const MAX_DEPTH: usize = 128;

/// A token, or a whole group if its kind is [`TokenKind::Open`].
#[derive(Debug, Clone, Copy)]
pub(crate) struct Tree<'a> {
    source: &'a str,
    pub(crate) kind: TokenKind,
    pub(crate) start: usize,
    pub(crate) end: usize,
    /// Where the content of a group ends, which is `end` if the group is never closed.
    content_end: usize,
}

/// The top-level trees of a file.
pub(crate) fn trees(source: &str) -> Vec<Tree<'_>> {
    collect(source, tokens(source))
}

fn collect<'a>(source: &'a str, mut tokens: Tokens<'a>) -> Vec<Tree<'a>> {
    let mut trees = Vec::new();
    while let Some(token) = tokens.next() {
        let (content_end, end) = match token.kind {
            TokenKind::Open(_) => tokens.skip_group(),
            _ => (token.end, token.end),
        };
        trees.push(Tree {
            source,
            kind: token.kind,
            start: token.start,
            end,
            content_end,
        });
    }
    trees
}

impl<'a> Tree<'a> {
    pub(crate) fn text(&self) -> &'a str {
        &self.source[self.start..self.end]
    }

    /// The trees inside a group. Anything else has none.
    pub(crate) fn content(&self) -> Vec<Tree<'a>> {
        match self.kind {
            TokenKind::Open(_) => collect(
                self.source,
                Tokens::within(self.source, self.start + 1, self.content_end),
            ),
            _ => Vec::new(),
        }
    }

    /// An identifier without its `r#`.
    pub(crate) fn name(&self) -> Option<&'a str> {
        let TokenKind::Identifier = self.kind else {
            return None;
        };
        let text = self.text();
        Some(match text.as_bytes() {
            [b'r', b'#', ..] => &text[2..],
            _ => text,
        })
    }

    pub(crate) fn is_word(&self, word: &str) -> bool {
        matches!(self.kind, TokenKind::Identifier) && self.text() == word
    }

    #[inline(always)]
    pub(crate) fn is_mark(&self, mark: u8) -> bool {
        matches!(self.kind, TokenKind::Punctuation(found) if found == mark)
    }

    #[inline(always)]
    pub(crate) fn is_group(&self, delimiter: Delimiter) -> bool {
        matches!(self.kind, TokenKind::Open(found) if found as u8 == delimiter as u8)
    }

    /// The value of a plain or raw string literal.
    pub(crate) fn string_value(&self) -> Option<String> {
        let TokenKind::String = self.kind else {
            return None;
        };
        match self.text().strip_prefix('r') {
            Some(raw) => Some(unquote(raw.trim_matches('#'))?.to_owned()),
            None => unescape(unquote(self.text())?),
        }
    }
}

/// The non-empty parts of a list, between its commas.
pub(crate) fn comma_separated<'t, 'a>(
    trees: &'t [Tree<'a>],
) -> impl Iterator<Item = &'t [Tree<'a>]> {
    trees
        .split(|tree| tree.is_mark(b','))
        .filter(|part| !part.is_empty())
}

/// Reads the path at the start of `trees`, without a leading `::`, and returns what follows it.
pub(crate) fn split_path<'t, 'a>(mut trees: &'t [Tree<'a>]) -> (String, &'t [Tree<'a>]) {
    let mut path = String::new();
    loop {
        let (segment, rest) = match trees {
            [first, second, segment, rest @ ..] if first.is_mark(b':') && second.is_mark(b':') => {
                (segment, rest)
            }
            [segment, rest @ ..] if path.is_empty() => (segment, rest),
            _ => return (path, trees),
        };
        let Some(name) = segment.name() else {
            return (path, trees);
        };
        if !path.is_empty() {
            path.push_str("::");
        }
        path.push_str(name);
        trees = rest;
    }
}

pub(crate) fn first_segment(path: &str) -> &str {
    path.split_once(':').map_or(path, |(first, _)| first)
}

pub(crate) fn last_segment(path: &str) -> &str {
    path.rsplit_once(':').map_or(path, |(_, last)| last)
}

fn unquote(text: &str) -> Option<&str> {
    text.strip_prefix('"')?.strip_suffix('"')
}

fn unescape(mut text: &str) -> Option<String> {
    let from_hex = |digits: &str| char::from_u32(u32::from_str_radix(digits, 16).ok()?);
    let mut value = String::new();
    while let Some((plain, escaped)) = text.split_once('\\') {
        value.push_str(plain);
        let (escape, rest) = escaped.split_at_checked(1)?;
        let (character, rest) = match escape {
            "n" => (Some('\n'), rest),
            "r" => (Some('\r'), rest),
            "t" => (Some('\t'), rest),
            "0" => (Some('\0'), rest),
            "\n" | "\r" => (None, rest.trim_ascii_start()),
            "x" => (Some(from_hex(rest.get(..2)?)?), &rest[2..]),
            "u" => {
                let (digits, rest) = rest.strip_prefix('{')?.split_once('}')?;
                (Some(from_hex(&digits.replace('_', ""))?), rest)
            }
            _ => (escape.chars().next(), rest),
        };
        value.extend(character);
        text = rest;
    }
    value.push_str(text);
    Some(value)
}
