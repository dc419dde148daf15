//! Finds, from tokens alone, the code that each `cfg`, `cfg_attr` and test attribute governs.

use smol_str::{SmolStr, format_smolstr};
use spicekit_lexical::{Delimiter, TokenKind};

use super::outline::Outline;
use crate::syntax::Span;

/// Code that exists only if the predicate holds.
pub(super) type Gate = (Span, SmolStr);

/// The gates of a file, in no order.
pub(super) fn find(outline: &Outline<'_>) -> Vec<Gate> {
    let mut gates = Vec::new();
    let mut groups: Vec<usize> = Vec::new();
    // The first `#` of the current run of attributes, and where the run would go on.
    let (mut first, mut next) = (0, usize::MAX);
    // The last token that the current run governs, once an attribute has asked.
    let mut last = None;
    for index in 0..outline.tokens.len() {
        match outline.tokens[index].kind {
            TokenKind::Open(_) => groups.push(index),
            TokenKind::Close(_) => {
                groups.pop();
            }
            TokenKind::Punctuation(b'#') => {
                let is_inner = outline.is(index + 1, b'!');
                let bracket = index + 1 + usize::from(is_inner);
                if !outline.opens(bracket, Delimiter::Bracket) {
                    continue;
                }
                if index != next {
                    (first, last) = (index, None);
                }
                let end = outline.after(bracket);
                next = if is_inner {
                    usize::MAX
                } else {
                    past_docs(outline, end)
                };
                let mut gate = |from, to, predicate| {
                    gates.push((outline.span(from).to(outline.span(to)), predicate))
                };
                let Some(predicate) = predicate(outline, bracket + 1) else {
                    continue;
                };
                if outline.word(bracket + 1) == "cfg_attr" {
                    gate(index, end - 1, predicate);
                } else if is_inner {
                    match groups.last() {
                        Some(&group) => gate(group, outline.after(group) - 1, predicate),
                        None => gate(0, outline.tokens.len() - 1, predicate),
                    }
                } else if is_branch(outline, index) {
                    let (own_end, chain_end) = (outline.after(end), end_of_chain(outline, end));
                    if chain_end > own_end {
                        gate(own_end, chain_end - 1, format_smolstr!("not({predicate})"));
                    }
                    gate(index, own_end - 1, predicate);
                } else {
                    let last = last.get_or_insert_with(|| end_of_owner(outline, end) - 1);
                    gate(first, *last, predicate);
                }
            }
            _ => {}
        }
    }
    gates
}

/// The predicate of the attribute whose path starts at `index`. A test's never holds.
fn predicate(outline: &Outline<'_>, mut index: usize) -> Option<SmolStr> {
    while outline.is_separator(index + 1) {
        index += 3;
    }
    match outline.word(index) {
        "test" | "bench" | "rstest" => Some("false".into()),
        "cfg" | "cfg_attr" if outline.opens(index + 1, Delimiter::Parenthesis) => {
            let (mut end, close) = (index + 2, outline.after(index + 1) - 1);
            while end < close && !outline.is(end, b',') {
                end = outline.after(end);
            }
            Some(outline.text[outline.tokens[index + 1].end..outline.tokens[end].start].into())
        }
        _ => None,
    }
}

fn past_docs(outline: &Outline<'_>, mut index: usize) -> usize {
    while outline.kind(index) == Some(TokenKind::OuterDoc) {
        index += 1;
    }
    index
}

fn is_attribute(outline: &Outline<'_>, index: usize) -> bool {
    outline.is(index, b'#') && outline.opens(index + 1, Delimiter::Bracket)
}

/// Whether the attribute at `index` is the condition of `if #[cfg(..)] { .. }`, as in `cfg_if!`.
fn is_branch(outline: &Outline<'_>, index: usize) -> bool {
    outline.word(index.wrapping_sub(1)) == "if"
        && is_attribute(outline, index)
        && outline.opens(outline.after(index + 1), Delimiter::Brace)
}

/// The index after the last `else` branch that follows the branch in these braces.
fn end_of_chain(outline: &Outline<'_>, mut braces: usize) -> usize {
    loop {
        let next = outline.after(braces);
        braces = match outline.word(next) {
            "else" if outline.opens(next + 1, Delimiter::Brace) => next + 1,
            "else" if is_branch(outline, next + 2) => outline.after(next + 3),
            _ => return next,
        };
    }
}

/// The index after the item, statement, field, variant, parameter or arm that has an attribute.
fn end_of_owner(outline: &Outline<'_>, mut index: usize) -> usize {
    index = past_docs(outline, index);
    while is_attribute(outline, index) {
        index = past_docs(outline, outline.after(index + 1));
    }
    if outline.word(index) == "pub" {
        index += 1;
        if outline.opens(index, Delimiter::Parenthesis) {
            index = outline.after(index);
        }
    }
    let needs_semicolon = match outline.word(index) {
        "use" | "let" | "static" | "type" => true,
        "const" => outline.is(index + 2, b':'),
        _ => false,
    };
    let is_item = matches!(
        outline.word(index),
        "fn" | "impl" | "trait" | "struct" | "enum" | "async" | "const" | "unsafe" | "extern"
    );
    // In a pattern, braces hold a struct's fields, and a guard or an alternative may follow.
    let mut may_be_pattern =
        outline.word(index).starts_with(char::is_uppercase) || outline.is_separator(index + 1);
    let mut angles = 0_usize;
    while let Some(kind) = outline.kind(index) {
        let next = outline.after(index);
        match kind {
            TokenKind::Close(_) => break,
            TokenKind::Punctuation(b';') => return next,
            _ if needs_semicolon => {}
            TokenKind::Punctuation(b',') if angles == 0 && !is_item => return next,
            // A comparison has a space before it, and a type's arguments have none.
            TokenKind::Punctuation(b'<') if outline.touches_previous(index) => {
                angles += usize::from(!outline.is(index - 1, b'<'))
            }
            TokenKind::Punctuation(b'>') if outline.closes_angle(index) => {
                angles = angles.saturating_sub(1)
            }
            TokenKind::Punctuation(b'>' | b'!') => may_be_pattern = false,
            TokenKind::Open(Delimiter::Brace) => {
                let goes_on = matches!(outline.word(next), "else" | "in")
                    || b".?=>,".iter().any(|&mark| outline.is(next, mark))
                    || may_be_pattern;
                if !goes_on {
                    return next;
                }
            }
            _ => {}
        }
        index = next;
    }
    index
}
