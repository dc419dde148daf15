//! Tells from the tokens before the cursor what is being written there.
//!
//! What follows the cursor may be anything while one types, so it decides nothing but where the
//! word at the cursor ends.

use std::ops::Range;

use spicekit_lexical::{Delimiter, Token, TokenKind, tokens};

/// A position in Rust source, outside comments.
pub(super) struct Cursor<'a> {
    pub(super) text: &'a str,
    /// The name at the cursor, which may be empty, or what stands between the quotes around it.
    pub(super) word: Range<usize>,
    /// The word, with the segments before it.
    pub(super) path: Range<usize>,
    pub(super) is_in_string: bool,
    /// The file, and then each bracket that is open at the cursor.
    groups: Vec<Group>,
}

/// A bracket that is open at the cursor.
#[derive(Default)]
pub(super) struct Group {
    /// Where its content starts.
    pub(super) start: usize,
    /// Its tokens up to the next group or the cursor's path. Of a closed group, only the brackets.
    pub(super) tokens: Vec<Token>,
    delimiter: Option<Delimiter>,
}

/// The attribute or macro call that the cursor is in.
pub(super) struct Call<'a> {
    /// Its path, as written.
    pub(super) name: &'a str,
    pub(super) is_attribute: bool,
    /// Its arguments, and the groups open in them. There are none while the cursor is on its name.
    pub(super) groups: &'a [Group],
    start: usize,
}

impl<'a> Cursor<'a> {
    pub(super) fn at(text: &'a str, offset: usize) -> Option<Self> {
        let mut before = Vec::from_iter(tokens(&text[..offset]));
        let last = before.last().copied();
        let gap = &text[last.map_or(0, |token| token.end)..offset];
        if gap.rsplit('\n').next()?.contains("//") {
            return None;
        }
        let rest = &text[offset..];
        let name_end = offset
            + rest
                .find(|letter| !is_of_name(letter))
                .unwrap_or(rest.len());
        let touched = last.filter(|token| token.end == offset);
        let word = match touched.map(|token| (token.kind, token.start)) {
            Some((TokenKind::OuterDoc | TokenKind::InnerDoc, _)) => return None,
            Some((TokenKind::Unterminated, start)) => {
                let typed = text[start..offset].strip_prefix('"');
                typed.filter(|typed| !typed.contains('\n'))?;
                let end = rest.find(['"', '\n']);
                let closed = end.filter(|&end| rest[end..].starts_with('"'));
                start + 1..closed.map_or(offset, |end| offset + end)
            }
            Some((TokenKind::Identifier, start)) => start..name_end,
            _ => offset..name_end,
        };
        let is_in_string = touched.is_some_and(|token| token.kind == TokenKind::Unterminated);
        if is_in_string || word.start < offset {
            before.pop();
        }
        let segments = before.split_off(before.len() - qualifying(&before));
        let start = segments.first().map_or(word.start, |first| first.start);
        // A completion replaces text on one line.
        let is_one_line = !text[start..word.start].contains('\n');
        is_one_line.then(|| Self {
            text,
            path: start..word.end,
            word,
            is_in_string,
            groups: open_groups(&before),
        })
    }

    /// The segments before the word, without the last `::`.
    pub(super) fn qualifier(&self) -> Option<&'a str> {
        let before = &self.text[self.path.start..self.word.start];
        before.trim_end().strip_suffix("::")
    }

    pub(super) fn call(&self) -> Option<Call<'_>> {
        let after = &self.text[self.word.end..];
        if after.starts_with('!') && !self.word.is_empty() && !self.is_in_string {
            return Some(self.on_name(false, self.path.start));
        }
        (1..self.groups.len()).rev().find_map(|index| {
            let outer = &self.groups[index - 1].tokens;
            let (mark, before) = outer.split_last()?;
            match (mark.kind, self.groups[index].delimiter?) {
                (TokenKind::Punctuation(b'#'), Delimiter::Bracket) => {
                    self.attribute(index, mark.start)
                }
                (TokenKind::Punctuation(b'!'), _) => self.named(before, index),
                _ => None,
            }
        })
    }

    fn attribute(&self, mut index: usize, start: usize) -> Option<Call<'_>> {
        let mut written = &self.groups[index].tokens[..];
        if let ([only], Some(inner)) = (written, self.groups.get(index + 1))
            && only.text(self.text) == "cfg_attr"
        {
            written = inner.pieces(b',').skip(1).last()?;
            index += 1;
        }
        if index + 1 == self.groups.len() {
            return (written.is_empty() && !self.is_in_string).then(|| self.on_name(true, start));
        }
        Some(Call {
            is_attribute: true,
            start,
            ..self.named(written, index + 1)?
        })
    }

    fn on_name(&self, is_attribute: bool, start: usize) -> Call<'_> {
        Call {
            name: &self.text[self.path.clone()],
            is_attribute,
            groups: &[],
            start,
        }
    }

    /// The macro call whose path ends these tokens, and whose arguments are a group.
    fn named(&self, tokens: &[Token], group: usize) -> Option<Call<'_>> {
        let path = trailing_path(tokens)?;
        Some(Call {
            start: path.start,
            name: &self.text[path],
            is_attribute: false,
            groups: &self.groups[group..],
        })
    }

    /// All of a call if its brackets match, and otherwise as much as has been typed.
    pub(super) fn extent(&self, call: &Call<'_>) -> Range<usize> {
        let mut open = Vec::new();
        for token in tokens(&self.text[call.start..]) {
            match token.kind {
                TokenKind::Open(delimiter) => open.push(delimiter),
                TokenKind::Close(delimiter) => match open.pop() == Some(delimiter) {
                    true if open.is_empty() => return call.start..call.start + token.end,
                    true => {}
                    false => break,
                },
                _ => {}
            }
        }
        let is_closed = self.is_in_string && self.text[self.word.end..].starts_with('"');
        call.start..self.word.end + usize::from(is_closed)
    }

    /// The inline modules around the cursor, outermost first.
    pub(super) fn inline_modules(&self) -> impl Iterator<Item = (&'a str, &Group)> {
        self.groups.windows(2).filter_map(|pair| {
            let [keyword, name] = pair[0].tokens.last_chunk()?;
            let name = name.text(self.text).trim_start_matches("r#");
            (keyword.text(self.text) == "mod").then_some((name, &pair[1]))
        })
    }

    /// The body of the module that the cursor is in.
    pub(super) fn module_body(&self) -> &Group {
        let inline = self.inline_modules().last();
        inline.map_or(&self.groups[0], |(_, group)| group)
    }
}

impl Group {
    /// Its tokens between separators, of which generic arguments hold none. The last has the cursor.
    pub(super) fn pieces(&self, separator: u8) -> impl Iterator<Item = &[Token]> {
        let mut depth = 0_usize;
        self.tokens.split(move |token| {
            match token.kind {
                TokenKind::Punctuation(b'<') => depth += 1,
                TokenKind::Punctuation(b'>') => depth = depth.saturating_sub(1),
                _ => {}
            }
            depth == 0 && token.kind == TokenKind::Punctuation(separator)
        })
    }
}

fn is_of_name(letter: char) -> bool {
    unicode_ident::is_xid_continue(letter)
}

/// How many of the last tokens are segments that each end in `::`.
fn qualifying(tokens: &[Token]) -> usize {
    let colon = TokenKind::Punctuation(b':');
    let segments = tokens.rchunks_exact(3).take_while(|segment| {
        let kinds = segment.iter().map(|token| token.kind);
        kinds.eq([TokenKind::Identifier, colon, colon])
    });
    segments.count() * 3
}

/// Where the path stands that these tokens end in.
pub(super) fn trailing_path(tokens: &[Token]) -> Option<Range<usize>> {
    let (last, before) = tokens.split_last()?;
    let first = tokens[before.len() - qualifying(before)];
    (last.kind == TokenKind::Identifier).then_some(first.start..last.end)
}

fn open_groups(tokens: &[Token]) -> Vec<Group> {
    let (mut outer, mut current) = (Vec::new(), Group::default());
    for &token in tokens {
        match token.kind {
            TokenKind::Open(delimiter) => {
                let inner = Group {
                    start: token.end,
                    tokens: Vec::new(),
                    delimiter: Some(delimiter),
                };
                outer.push(std::mem::replace(&mut current, inner));
            }
            // A brace also ends what was left open inside it.
            TokenKind::Close(delimiter) => {
                while (delimiter == Delimiter::Brace || current.delimiter == Some(delimiter))
                    && let Some(parent) = outer.pop()
                {
                    let closed = std::mem::replace(&mut current, parent);
                    if closed.delimiter == Some(delimiter) {
                        let open = Token {
                            kind: TokenKind::Open(delimiter),
                            start: closed.start - 1,
                            end: closed.start,
                        };
                        current.tokens.extend([open, token]);
                        break;
                    }
                }
            }
            _ => current.tokens.push(token),
        }
    }
    outer.push(current);
    outer
}
