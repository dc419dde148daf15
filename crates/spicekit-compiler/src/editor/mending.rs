//! Makes unfinished source readable, and moves no byte.
//!
//! The parser goes on after a faulty item, but gives up on a file whose brackets do not match. In
//! such a file, indentation tells which bracket was left open: it is the one whose content is
//! followed by a line that is indented no further than its own. That bracket is emptied and closed.

use std::ops::Range;

use spicekit_lexical::{Delimiter, Token, TokenKind, tokens};

/// Each takes another pass over the file, and more of them are no slip of typing.
const MOST_UNTERMINATED_LITERALS: usize = 8;

struct Opener {
    delimiter: Delimiter,
    start: usize,
    /// That of its line.
    indentation: usize,
    is_of_attribute: bool,
}

/// The text without its `unfinished` part, and with brackets that match.
pub(super) fn mend(text: &str, unfinished: Option<Range<usize>>) -> String {
    let mut text = text.to_owned();
    if let Some(range) = unfinished {
        blank(&mut text, range);
    }
    for _ in 0..MOST_UNTERMINATED_LITERALS {
        let Some(token) = tokens(&text).find(|token| token.kind == TokenKind::Unterminated) else {
            break;
        };
        let length = text[token.start..].find('\n');
        let end = length.map_or(text.len(), |length| token.start + length);
        blank(&mut text, token.start..end);
    }
    match brackets_match(&text) {
        true => text,
        false => close_brackets(&text),
    }
}

fn brackets_match(text: &str) -> bool {
    let mut open = Vec::new();
    let closers_match = tokens(text).all(|token| match token.kind {
        TokenKind::Open(delimiter) => {
            open.push(delimiter);
            true
        }
        TokenKind::Close(delimiter) => open.pop() == Some(delimiter),
        _ => true,
    });
    closers_match && open.is_empty()
}

fn close_brackets(text: &str) -> String {
    let mut mended = text.to_owned();
    let mut open: Vec<Opener> = Vec::new();
    let (mut indentation, mut previous) = (0, None::<Token>);
    for token in tokens(text) {
        let closes = match token.kind {
            TokenKind::Close(delimiter) => Some(delimiter),
            _ => None,
        };
        let gap = &text[previous.map_or(0, |previous| previous.end)..token.start];
        if let Some((_, line)) = gap.rsplit_once('\n') {
            indentation = line.len();
            let least = indentation + usize::from(closes.is_some());
            let ended = open.partition_point(|opener| opener.indentation < least);
            abandon(&mut mended, &mut open, ended, token.start);
        }
        if let TokenKind::Open(delimiter) = token.kind {
            let follows_hash = previous.is_some_and(|previous| {
                previous.end == token.start && previous.kind == TokenKind::Punctuation(b'#')
            });
            open.push(Opener {
                delimiter,
                start: token.start,
                indentation,
                is_of_attribute: follows_hash,
            });
        } else if let Some(delimiter) = closes {
            match open
                .iter()
                .rposition(|opener| opener.delimiter == delimiter)
            {
                Some(index) => {
                    abandon(&mut mended, &mut open, index + 1, token.start);
                    open.pop();
                }
                None => blank(&mut mended, token.start..token.end),
            }
        }
        previous = Some(token);
    }
    abandon(&mut mended, &mut open, 0, text.len());
    mended
}

/// Gives up the openers from `first` on, whose content ends at `end`.
fn abandon(text: &mut String, open: &mut Vec<Opener>, first: usize, end: usize) {
    let Some(opener) = open.drain(first..).next() else {
        return;
    };
    blank(
        text,
        opener.start - usize::from(opener.is_of_attribute)..end,
    );
    if !opener.is_of_attribute && end - opener.start >= 2 {
        let pair = match opener.delimiter {
            Delimiter::Parenthesis => "()",
            Delimiter::Bracket => "[]",
            Delimiter::Brace => "{}",
        };
        text.replace_range(opener.start..opener.start + 2, pair);
    }
}

/// Line breaks stay, because indentation is still to be read.
fn blank(text: &mut String, range: Range<usize>) {
    let bytes = text[range.clone()].bytes();
    let spaces = String::from_iter(bytes.map(|byte| if byte == b'\n' { '\n' } else { ' ' }));
    text.replace_range(range, &spaces);
}
