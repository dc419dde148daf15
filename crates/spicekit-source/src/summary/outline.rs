//! The lexical pass before syn: matches delimiters and finds what syn need not see.

use std::ops::Range;

use spicekit_lexical::{Delimiter, Token, TokenKind};

use super::Fault;
use crate::syntax::Span;

pub(super) struct Outline<'a> {
    pub(super) text: &'a str,
    pub(super) tokens: Vec<Token>,
    /// For each token, the index after it, or after the group that it opens.
    after: Vec<u32>,
    /// For a token that starts a hidden run, the index after the run; otherwise zero.
    hidden_until: Vec<u32>,
}

impl<'a> Outline<'a> {
    pub(super) fn of(text: &'a str) -> Result<Self, Fault> {
        let tokens: Vec<Token> = spicekit_lexical::tokens(text).collect();
        let mut outline = Outline {
            text,
            after: Vec::new(),
            hidden_until: vec![0; tokens.len()],
            tokens,
        };
        outline.after = outline.match_delimiters()?;
        outline.hide_bodies();
        super::depth::enforce(&mut outline)?;
        Ok(outline)
    }

    pub(super) fn kind(&self, index: usize) -> Option<TokenKind> {
        self.tokens.get(index).map(|token| token.kind)
    }

    /// The token's text if it is an identifier, and otherwise nothing.
    pub(super) fn word(&self, index: usize) -> &'a str {
        match self.tokens.get(index) {
            Some(token) if token.kind == TokenKind::Identifier => token.text(self.text),
            _ => "",
        }
    }

    pub(super) fn is(&self, index: usize, punctuation: u8) -> bool {
        self.kind(index) == Some(TokenKind::Punctuation(punctuation))
    }

    pub(super) fn opens(&self, index: usize, delimiter: Delimiter) -> bool {
        self.kind(index) == Some(TokenKind::Open(delimiter))
    }

    /// Whether the token is a `>` that is not the end of `->` or `=>`.
    pub(super) fn closes_angle(&self, index: usize) -> bool {
        let previous = index.wrapping_sub(1);
        self.is(index, b'>') && !self.is(previous, b'-') && !self.is(previous, b'=')
    }

    pub(super) fn after(&self, index: usize) -> usize {
        self.after[index] as usize
    }

    pub(super) fn span(&self, index: usize) -> Span {
        let Token { start, end, .. } = self.tokens[index];
        Span {
            start: start as u32,
            end: end as u32,
        }
    }

    pub(super) fn last_span(&self) -> Span {
        self.tokens
            .len()
            .checked_sub(1)
            .map(|last| self.span(last))
            .unwrap_or_default()
    }

    /// The index of the first token that starts at or after `offset`.
    pub(super) fn index_at(&self, offset: u32) -> usize {
        self.tokens
            .partition_point(|token| token.start < offset as usize)
    }

    pub(super) fn indices(&self, span: Span) -> Range<usize> {
        self.index_at(span.start)..self.index_at(span.end)
    }

    /// The hidden run that starts at `index`.
    pub(super) fn hidden_at(&self, index: usize) -> Option<Range<usize>> {
        let end = *self.hidden_until.get(index)? as usize;
        (end > index).then_some(index..end)
    }

    pub(super) fn hide(&mut self, run: Range<usize>) {
        if !run.is_empty() {
            self.hidden_until[run.start] = run.end as u32;
        }
    }

    /// The text for syn. A hidden run becomes `0` and spaces, which is a fine body or initializer.
    pub(super) fn blanked(&self) -> String {
        let mut blanked = String::with_capacity(self.text.len());
        let pad_to =
            |blanked: &mut String, end: usize| blanked.push_str(&" ".repeat(end - blanked.len()));
        // This drops a byte-order mark and a shebang.
        pad_to(
            &mut blanked,
            self.tokens
                .first()
                .map_or(self.text.len(), |first| first.start),
        );
        let mut index = 0;
        while index < self.tokens.len() {
            let Some(run) = self.hidden_at(index) else {
                index += 1;
                continue;
            };
            blanked.push_str(&self.text[blanked.len()..self.tokens[run.start].start]);
            blanked.push('0');
            pad_to(&mut blanked, self.tokens[run.end - 1].end);
            index = run.end;
        }
        blanked.push_str(&self.text[blanked.len()..]);
        blanked
    }

    fn match_delimiters(&self) -> Result<Vec<u32>, Fault> {
        let mut after: Vec<u32> = (1..=self.tokens.len() as u32).collect();
        let mut open = Vec::new();
        for (index, token) in self.tokens.iter().enumerate() {
            match token.kind {
                TokenKind::Open(delimiter) => open.push((index, delimiter)),
                TokenKind::Close(delimiter) => match open.pop() {
                    Some((opener, expected)) if expected == delimiter => {
                        after[opener] = index as u32 + 1
                    }
                    Some((opener, expected)) => {
                        let line = self.text[..token.start].matches('\n').count() + 1;
                        let place =
                            format!("before the `{}` on line {line}", token.text(self.text));
                        return Err(self.unclosed(opener, expected, &place));
                    }
                    None => {
                        let message = format!("this `{}` closes nothing", token.text(self.text));
                        return Err(Fault::syntax(
                            message,
                            "remove it, or add the delimiter that it should close",
                            self.span(index),
                        ));
                    }
                },
                TokenKind::Unterminated => return Err(self.unterminated(token)),
                _ => {}
            }
        }
        match open.pop() {
            Some((opener, expected)) => {
                Err(self.unclosed(opener, expected, "to it, or to a group inside it"))
            }
            None => Ok(after),
        }
    }

    fn unclosed(&self, opener: usize, delimiter: Delimiter, place: &str) -> Fault {
        let closer = match delimiter {
            Delimiter::Parenthesis => ')',
            Delimiter::Bracket => ']',
            Delimiter::Brace => '}',
        };
        let message = format!(
            "this `{}` is never closed",
            self.tokens[opener].text(self.text)
        );
        Fault::syntax(
            message,
            format!("add the missing `{closer}` {place}"),
            self.span(opener),
        )
    }

    fn unterminated(&self, token: &Token) -> Fault {
        let (what, closer) = match token.text(self.text).as_bytes() {
            [b'/', ..] => ("comment", "*/"),
            [b'\'', ..] | [b'b', b'\'', ..] => ("character literal", "'"),
            _ => ("string", "\""),
        };
        let start = token.start as u32;
        Fault::syntax(
            format!("this {what} never ends"),
            format!("add the closing `{closer}`, here or to an earlier {what}"),
            Span {
                start,
                end: start + 1,
            },
        )
    }

    fn hide_bodies(&mut self) {
        let mut index = 0;
        while index < self.tokens.len() {
            index = match self.word(index) {
                "fn" if !self.word(index + 1).is_empty() => self.hide_function_body(index + 2),
                "const" | "static" => self.hide_initializer(index),
                _ => index + 1,
            };
        }
    }

    /// Scans the signature from `index`, and returns where to go on.
    fn hide_function_body(&mut self, mut index: usize) -> usize {
        let mut angles = 0_usize;
        while let Some(kind) = self.kind(index) {
            match kind {
                TokenKind::Punctuation(b'<') => angles += 1,
                TokenKind::Punctuation(b'>') if self.closes_angle(index) => {
                    angles = angles.saturating_sub(1)
                }
                TokenKind::Open(Delimiter::Brace) if angles == 0 && !self.is_macro_input(index) => {
                    self.hide(index + 1..self.after(index) - 1);
                    return self.after(index);
                }
                TokenKind::Punctuation(b';') | TokenKind::Close(_) => break,
                _ => {}
            }
            index = self.after(index);
        }
        index
    }

    /// Whether the group that opens at `index` follows `name!`.
    pub(super) fn is_macro_input(&self, index: usize) -> bool {
        index >= 2 && self.is(index - 1, b'!') && !self.word(index - 2).is_empty()
    }

    /// Scans what may be a `const` or `static` item from its keyword, and returns where to go on.
    fn hide_initializer(&mut self, keyword: usize) -> usize {
        let name = keyword + 1 + usize::from(self.word(keyword + 1) == "mut");
        let is_part_of_a_type = b"*<,"
            .iter()
            .any(|&before| self.is(keyword.wrapping_sub(1), before));
        if is_part_of_a_type || self.word(name).is_empty() || !self.is(name + 1, b':') {
            return keyword + 1;
        }
        let (mut index, mut angles, mut start) = (name + 2, 0_usize, None);
        while let Some(kind) = self.kind(index) {
            match (kind, start) {
                (TokenKind::Punctuation(b';'), Some(start)) => {
                    self.hide(start..index);
                    break;
                }
                (TokenKind::Punctuation(b';') | TokenKind::Close(_), _) => break,
                (TokenKind::Punctuation(b'<'), None) => angles += 1,
                (TokenKind::Punctuation(b'>'), None) if self.closes_angle(index) => match angles {
                    0 => break,
                    _ => angles -= 1,
                },
                (TokenKind::Punctuation(b'='), None) if angles == 0 => start = Some(index + 1),
                // The `;` is missing. Hiding up to the next one would lose an item silently.
                _ if self.starts_item(index) => break,
                _ => {}
            }
            index = self.after(index);
        }
        index
    }

    fn starts_item(&self, index: usize) -> bool {
        match self.word(index) {
            "pub" | "struct" | "enum" | "trait" | "impl" | "mod" | "use" | "type" | "static" => {
                true
            }
            "fn" => !self.word(index + 1).is_empty(),
            "const" => self.is(index + 2, b':') && !self.is(index - 1, b'*'),
            _ => false,
        }
    }
}
