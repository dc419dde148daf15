//! Bounds how deep a parser can recurse on a file, before one runs.
//!
//! Brackets are not the only nesting: each link of `&&&&T`, `fn() -> fn() -> T`, `a::b::c`,
//! `- - -1` or `if a {} else if b {}` costs a frame to parse or to drop. So the depth at a token is
//! the number of open brackets, angle brackets included, plus the operators, keywords and closed
//! groups since each one's last separator. That is never less than the true depth.

use std::ops::Range;

use spicekit_lexical::{Delimiter, TokenKind};

use super::Fault;
use super::outline::Outline;
use crate::SourceProblemKind;

pub(super) const NESTING_LIMIT: usize = 256;

#[derive(Default)]
struct Level {
    /// The token that opened it; none for an angle bracket and for the outermost level.
    opener: Option<usize>,
    /// The depth on entry.
    base: usize,
    /// Links since the last comma.
    links: usize,
    /// Bars since the last statement, since a comma does not end the closure `|a, b| ..`.
    bars: usize,
}

/// Hides the input of each macro that is too deep, since it need not be Rust, and refuses the rest.
pub(super) fn enforce(outline: &mut Outline<'_>) -> Result<(), Fault> {
    let mut hidden = Vec::new();
    let excess = first_excess(outline, 0..outline.tokens.len(), Some(&mut hidden));
    hidden.into_iter().for_each(|run| outline.hide(run));
    excess.map_or(Ok(()), |index| {
        Err(Fault {
            kind: SourceProblemKind::Limit,
            message: format!("this is nested more than {NESTING_LIMIT} levels deep"),
            help: "split it up, with type aliases or more files".to_owned(),
            span: outline.span(index),
        })
    })
}

/// Whether a hidden run is shallow enough to parse.
pub(super) fn is_shallow(outline: &Outline<'_>, run: Range<usize>) -> bool {
    first_excess(outline, run, None).is_none()
}

/// With `hidden`, the scan skips hidden runs and adds the inputs of deep macros to it.
fn first_excess(
    outline: &Outline<'_>,
    run: Range<usize>,
    mut hidden: Option<&mut Vec<Range<usize>>>,
) -> Option<usize> {
    let mut outer: Vec<Level> = Vec::new();
    let mut level = Level::default();
    let mut index = run.start;
    while index < run.end {
        if let Some(skipped) = outline.hidden_at(index).filter(|_| hidden.is_some()) {
            index = skipped.end;
            continue;
        }
        let kind = outline.tokens[index].kind;
        let depth = level.base + level.links + level.bars;
        if depth > NESTING_LIMIT {
            outer.push(level);
            let is_macro = |opener: usize| {
                outline.is_macro_input(opener)
                    || outline.word(opener.wrapping_sub(3)) == "macro_rules"
            };
            let found = outer
                .iter()
                .rposition(|level| level.opener.is_some_and(is_macro));
            let (Some(found), Some(hidden)) = (found, hidden.as_deref_mut()) else {
                return Some(index);
            };
            let opener = outer.drain(found..).next()?.opener?;
            index = outline.after(opener) - 1;
            hidden.push(opener + 1..index);
            level = Level {
                opener: Some(opener),
                ..Level::default()
            };
            continue;
        }
        // A `<` that is still open at one of these was a comparison.
        if matches!(kind, TokenKind::Close(_) | TokenKind::Punctuation(b';')) {
            while level.opener.is_none()
                && let Some(enclosing) = outer.pop()
            {
                level = enclosing;
            }
        }
        match kind {
            TokenKind::Punctuation(b'<') if is_operator(outline, index) => level.links += 1,
            TokenKind::Open(_) | TokenKind::Punctuation(b'<') => {
                let opener = matches!(kind, TokenKind::Open(_)).then_some(index);
                outer.push(std::mem::replace(
                    &mut level,
                    Level {
                        opener,
                        base: depth + 1,
                        links: 0,
                        bars: 0,
                    },
                ));
            }
            TokenKind::Close(delimiter) => {
                let opener = level.opener.unwrap_or(0);
                level = outer.pop().unwrap_or_default();
                let marker =
                    opener.wrapping_sub(1 + usize::from(outline.is(opener.wrapping_sub(1), b'!')));
                if delimiter == Delimiter::Brace && starts_statement(outline, index + 1) {
                    while level.opener.is_none()
                        && let Some(enclosing) = outer.pop()
                    {
                        level = enclosing;
                    }
                    (level.links, level.bars) = (0, 0);
                } else if !outline.is(marker, b'#') {
                    level.links += 1;
                }
            }
            TokenKind::Punctuation(b'>')
                if level.opener.is_none() && outline.closes_angle(index) =>
            {
                level = outer.pop().unwrap_or(level);
                level.links += 1;
            }
            TokenKind::Punctuation(b';') => (level.links, level.bars) = (0, 0),
            TokenKind::Punctuation(b',') if level.bars > 0 => {}
            TokenKind::Punctuation(b',') => level.links = 0,
            TokenKind::Punctuation(b'|')
                if level.bars > 0 || !ends_operand(outline, index.wrapping_sub(1)) =>
            {
                level.bars += 1
            }
            TokenKind::Punctuation(b'#') => {}
            TokenKind::Punctuation(b'!') if outline.is(index.wrapping_sub(1), b'#') => {}
            TokenKind::Punctuation(b':') if outline.is(index + 1, b':') => {}
            TokenKind::Punctuation(_) => level.links += 1,
            TokenKind::Identifier => level.links += usize::from(can_nest(outline.word(index))),
            _ => {}
        }
        index += 1;
    }
    None
}

/// Whether a `<` is surely a comparison or half of a shift, as in `Flag = 1 << 4`.
fn is_operator(outline: &Outline<'_>, index: usize) -> bool {
    let before = index.wrapping_sub(1);
    let first = if outline.is(before, b'<') {
        before
    } else {
        index
    };
    let is_shift_by_number =
        outline.is(first + 1, b'<') && outline.kind(first + 2) == Some(TokenKind::Number);
    is_shift_by_number
        || matches!(
            outline.kind(first.wrapping_sub(1)),
            Some(TokenKind::Number | TokenKind::Close(Delimiter::Parenthesis))
        )
}

/// Whether the token after a `}` cannot continue an expression.
fn starts_statement(outline: &Outline<'_>, index: usize) -> bool {
    match outline.kind(index) {
        Some(TokenKind::Identifier) => !matches!(outline.word(index), "else" | "as" | "in" | "if"),
        Some(TokenKind::OuterDoc | TokenKind::Punctuation(b'#')) => true,
        Some(TokenKind::Punctuation(b':')) => outline.is(index + 1, b':'),
        _ => false,
    }
}

fn can_nest(word: &str) -> bool {
    matches!(
        word,
        "as" | "become"
            | "box"
            | "break"
            | "dyn"
            | "else"
            | "fn"
            | "for"
            | "if"
            | "impl"
            | "let"
            | "match"
            | "return"
            | "while"
            | "yield"
    )
}

/// Whether a `|` after this token is an operator, as in `Both = A | B`, and starts no closure.
fn ends_operand(outline: &Outline<'_>, index: usize) -> bool {
    match outline.kind(index) {
        Some(TokenKind::Number | TokenKind::Close(Delimiter::Parenthesis)) => true,
        _ => outline.word(index).starts_with(char::is_uppercase),
    }
}
