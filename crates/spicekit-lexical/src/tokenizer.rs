//! Splits Rust source into tokens, byte by byte.
//!
//! Procedural macros are built without optimisation, where every iterator adapter and every
//! `Option` method is a real call. The loops here therefore index and match on bytes directly.

/// One of the three kinds of bracket.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Delimiter {
    /// `(` and `)`.
    Parenthesis,
    /// `[` and `]`.
    Bracket,
    /// `{` and `}`.
    Brace,
}

/// What a [`Token`] is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum TokenKind {
    /// A name, a keyword or `_`. A raw identifier includes its `r#`.
    Identifier,
    /// A lifetime or a label, with its quote.
    Lifetime,
    /// A string in any form (plain, raw, byte, C), with its prefix and quotes.
    String,
    /// A character or byte literal.
    Character,
    /// An integer or a float, with its suffix.
    Number,
    /// A `///` or `/** */` comment, without the line ending.
    OuterDoc,
    /// A `//!` or `/*! */` comment, without the line ending.
    InnerDoc,
    /// Any other single ASCII character: `::` and `->` are two tokens each.
    Punctuation(u8),
    /// An opening bracket.
    Open(Delimiter),
    /// A closing bracket.
    Close(Delimiter),
    /// A string or block comment that runs to the end of the text, or a stray `'`.
    Unterminated,
}

/// A token and its place in the text. Both offsets are in bytes and on character boundaries.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Token {
    /// What the token is.
    pub kind: TokenKind,
    /// The offset of its first byte.
    pub start: usize,
    /// The offset after its last byte.
    pub end: usize,
}

impl Token {
    /// The token as it is written in `text`, which must be the text that it came from.
    pub fn text<'a>(&self, text: &'a str) -> &'a str {
        &text[self.start..self.end]
    }
}

/// Splits any text into tokens, skipping a byte-order mark, a shebang and ordinary comments.
///
/// Brackets are not matched, and text that is not Rust still gives tokens.
///
/// ```
/// let text = "fn f<'a>() { '}' } // done";
/// let words: Vec<_> = spicekit_lexical::tokens(text).map(|token| token.text(text)).collect();
/// assert_eq!(words, ["fn", "f", "<", "'a", ">", "(", ")", "{", "'}'", "}"]);
/// ```
pub fn tokens(text: &str) -> Tokens<'_> {
    let mut tokens = Tokens {
        bytes: text.as_bytes(),
        length: text.len(),
        position: if text.starts_with('\u{feff}') { 3 } else { 0 },
    };
    if text[tokens.position..].starts_with("#!") {
        let mut after = tokens.clone();
        after.position += 2;
        if after.next().map(|token| token.kind) != Some(TokenKind::Open(Delimiter::Bracket)) {
            tokens.position = tokens.line_end(tokens.position);
        }
    }
    tokens
}

/// The iterator that [`tokens`] returns.
#[derive(Debug, Clone)]
pub struct Tokens<'a> {
    bytes: &'a [u8],
    length: usize,
    position: usize,
}

impl Iterator for Tokens<'_> {
    type Item = Token;

    fn next(&mut self) -> Option<Token> {
        let (bytes, length) = (self.bytes, self.length);
        let mut start = self.position;
        while start < length {
            let (kind, end) = match bytes[start] {
                b' ' | b'\t'..=b'\r' => {
                    start += 1;
                    continue;
                }
                b'b' | b'c' | b'r' => self.prefixed(start),
                b'a'..=b'z' | b'A'..=b'Z' | b'_' => (TokenKind::Identifier, self.word_end(start)),
                b'(' => (TokenKind::Open(Delimiter::Parenthesis), start + 1),
                b')' => (TokenKind::Close(Delimiter::Parenthesis), start + 1),
                b'[' => (TokenKind::Open(Delimiter::Bracket), start + 1),
                b']' => (TokenKind::Close(Delimiter::Bracket), start + 1),
                b'{' => (TokenKind::Open(Delimiter::Brace), start + 1),
                b'}' => (TokenKind::Close(Delimiter::Brace), start + 1),
                b'0'..=b'9' => (TokenKind::Number, self.number_end(start)),
                b'"' => self.string(start + 1),
                b'\'' => self.quoted(start),
                b'/' if matches!(self.at(start + 1), b'/' | b'*') => match self.comment(start) {
                    (Some(kind), end) => (kind, end),
                    (None, end) => {
                        start = end;
                        continue;
                    }
                },
                0x80.. => match self.wide_space_length(start) {
                    0 => (TokenKind::Identifier, self.word_end(start)),
                    space => {
                        start += space;
                        continue;
                    }
                },
                other => (TokenKind::Punctuation(other), start + 1),
            };
            self.position = end;
            return Some(Token { kind, start, end });
        }
        self.position = length;
        None
    }
}

/// The brackets, and the bytes that start something in which a bracket is only text.
static MATTERS_IN_GROUP: [bool; 256] = {
    let (mut table, mut bytes) = ([false; 256], b"()[]{}\"'/".as_slice());
    while let [byte, rest @ ..] = bytes {
        table[*byte as usize] = true;
        bytes = rest;
    }
    table
};

impl<'a> Tokens<'a> {
    /// The tokens of a part of `text` that starts and ends between tokens.
    pub(crate) fn within(text: &'a str, start: usize, end: usize) -> Self {
        Tokens {
            bytes: text.as_bytes(),
            length: end,
            position: start,
        }
    }

    /// Moves past the bracket that closes the one just read, several times faster than reading
    /// the tokens between them. Returns where the content ends and where the group ends.
    pub(crate) fn skip_group(&mut self) -> (usize, usize) {
        let (bytes, length) = (self.bytes, self.length);
        let mut index = self.position;
        let mut depth = 1_usize;
        while index < length {
            if !MATTERS_IN_GROUP[bytes[index] as usize] {
                index += 1;
                continue;
            }
            match bytes[index] {
                b'(' | b'[' | b'{' => depth += 1,
                b')' | b']' | b'}' if depth == 1 => {
                    self.position = index + 1;
                    return (index, index + 1);
                }
                b')' | b']' | b'}' => depth -= 1,
                b'"' => index = self.string_end(index) - 1,
                b'\'' => index = self.quoted(index).1 - 1,
                b'/' if matches!(self.at(index + 1), b'/' | b'*') => {
                    index = self.comment(index).1 - 1
                }
                _ => {}
            }
            index += 1;
        }
        self.position = length;
        (length, length)
    }

    /// The end of the string whose quote is at `quote`, which comes after an opening bracket.
    fn string_end(&self, quote: usize) -> usize {
        let mut prefix = quote - 1;
        while self.bytes[prefix] == b'#' {
            prefix -= 1;
        }
        match self.bytes[prefix] {
            b'r' => self.raw(prefix, prefix + 1).1,
            _ => self.string(quote + 1).1,
        }
    }

    /// The byte at `index`, or zero past the end.
    #[inline(always)]
    fn at(&self, index: usize) -> u8 {
        if index < self.length {
            self.bytes[index]
        } else {
            0
        }
    }

    /// The length of the non-ASCII white space at `index`, or zero.
    fn wide_space_length(&self, index: usize) -> usize {
        match (self.at(index), self.at(index + 1), self.at(index + 2)) {
            (0xc2, 0x85, _) => 2,
            (0xe2, 0x80, 0x8e | 0x8f | 0xa8 | 0xa9) => 3,
            _ => 0,
        }
    }

    fn word_end(&self, mut index: usize) -> usize {
        let (bytes, length) = (self.bytes, self.length);
        while index < length {
            match bytes[index] {
                b'a'..=b'z' | b'_' | b'A'..=b'Z' | b'0'..=b'9' => index += 1,
                0x80.. if self.wide_space_length(index) == 0 => index += 1,
                _ => break,
            }
        }
        index
    }

    fn line_end(&self, mut index: usize) -> usize {
        let (bytes, length) = (self.bytes, self.length);
        while index < length && bytes[index] != b'\n' {
            index += 1;
        }
        index
    }

    fn number_end(&self, start: usize) -> usize {
        let mut end = self.word_end(start);
        // `1..2` and `1.max(2)` keep their dots.
        if self.at(end) == b'.' && self.at(end + 1).is_ascii_digit() {
            end = self.word_end(end + 1);
        }
        if matches!(self.at(end), b'+' | b'-')
            && matches!(self.at(end - 1), b'e' | b'E')
            && matches!(self.at(end - 2), b'0'..=b'9' | b'_')
            && self.at(start + 1) != b'x'
        {
            end = self.word_end(end + 1);
        }
        end
    }

    /// Reads a token that starts with a letter that can also be a literal's prefix.
    fn prefixed(&self, start: usize) -> (TokenKind, usize) {
        match (self.bytes[start], self.at(start + 1)) {
            (b'r', b'"' | b'#') => self.raw(start, start + 1),
            (b'b' | b'c', b'r') if matches!(self.at(start + 2), b'"' | b'#') => {
                self.raw(start, start + 2)
            }
            (b'b' | b'c', b'"') => self.string(start + 2),
            (b'b', b'\'') => self.quoted(start + 1),
            _ => (TokenKind::Identifier, self.word_end(start)),
        }
    }

    /// Reads a raw string or a raw identifier, whose `r` ends at `after_prefix`.
    fn raw(&self, start: usize, after_prefix: usize) -> (TokenKind, usize) {
        let mut index = after_prefix;
        while self.at(index) == b'#' {
            index += 1;
        }
        let hashes = index - after_prefix;
        if self.at(index) != b'"' {
            let end = self.word_end(index);
            let is_raw_identifier = index == start + 2 && end > index;
            return (
                TokenKind::Identifier,
                if is_raw_identifier { end } else { after_prefix },
            );
        }
        index += 1;
        while index < self.length {
            index += 1;
            if self.bytes[index - 1] == b'"' {
                let end = index + hashes;
                while index < end && self.at(index) == b'#' {
                    index += 1;
                }
                if index == end {
                    return (TokenKind::String, end);
                }
            }
        }
        (TokenKind::Unterminated, self.length)
    }

    /// Reads the rest of a string whose content starts at `index`.
    fn string(&self, mut index: usize) -> (TokenKind, usize) {
        let (bytes, length) = (self.bytes, self.length);
        while index < length {
            match bytes[index] {
                b'"' => return (TokenKind::String, index + 1),
                b'\\' => index += 2,
                _ => index += 1,
            }
        }
        (TokenKind::Unterminated, length)
    }

    /// Reads the character or lifetime whose quote is at `quote`.
    fn quoted(&self, quote: usize) -> (TokenKind, usize) {
        let first = self.at(quote + 1);
        let width = match first {
            b'\\' => {
                // The longest escape is `\u{10FFFF}`, but underscores may pad it.
                let mut index = quote + 3;
                while matches!(self.at(index), b'0'..=b'9' | b'a'..=b'f' | b'A'..=b'F' | b'{' | b'}' | b'_')
                {
                    index += 1;
                }
                index - quote - 1
            }
            0xf0.. => 4,
            0xe0.. => 3,
            0x80.. => 2,
            _ => 1,
        };
        if self.at(quote + 1 + width) == b'\'' {
            return (TokenKind::Character, quote + width + 2);
        }
        let name = if first == b'r' && self.at(quote + 2) == b'#' {
            quote + 3
        } else {
            quote + 1
        };
        match self.word_end(name) {
            end if end > name => (TokenKind::Lifetime, end),
            _ => (TokenKind::Unterminated, quote + 1),
        }
    }

    /// Reads a comment. An ordinary one has no kind.
    fn comment(&self, start: usize) -> (Option<TokenKind>, usize) {
        let (bytes, length) = (self.bytes, self.length);
        let kind = match (bytes[start + 1], self.at(start + 2), self.at(start + 3)) {
            (_, b'!', _) => Some(TokenKind::InnerDoc),
            (b'/', b'/', b'/') | (b'*', b'*', b'*' | b'/') => None,
            (b'/', b'/', _) | (b'*', b'*', _) => Some(TokenKind::OuterDoc),
            _ => None,
        };
        if bytes[start + 1] == b'/' {
            let end = self.line_end(start);
            return (
                kind,
                if bytes[end - 1] == b'\r' {
                    end - 1
                } else {
                    end
                },
            );
        }
        let mut depth = 1_usize;
        let mut index = start + 2;
        while index + 1 < length {
            match (bytes[index], bytes[index + 1]) {
                (b'/', b'*') => {
                    depth += 1;
                    index += 2;
                }
                (b'*', b'/') if depth == 1 => return (kind, index + 2),
                (b'*', b'/') => {
                    depth -= 1;
                    index += 2;
                }
                _ => index += 1,
            }
        }
        (Some(TokenKind::Unterminated), length)
    }
}
