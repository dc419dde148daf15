//! Finds attributes where items are not lowered: in bodies, initializers and macros.

use std::ops::Range;

use spicekit_lexical::{Delimiter, TokenKind};

use super::depth::NESTING_LIMIT;
use super::outline::Outline;
use super::{plain, use_trees};
use crate::syntax::{Name, Path, Segment, Span};

/// Whether the language gives the attribute its meaning, so that no import can.
pub(crate) fn is_built_in_attribute(name: &str) -> bool {
    matches!(
        name,
        "allow"
            | "automatically_derived"
            | "cfg"
            | "cfg_attr"
            | "cold"
            | "deny"
            | "deprecated"
            | "derive"
            | "doc"
            | "expect"
            | "forbid"
            | "inline"
            | "macro_export"
            | "macro_use"
            | "must_use"
            | "non_exhaustive"
            | "repr"
            | "track_caller"
            | "unsafe"
            | "warn"
    )
}

/// The attributes in `run`, apart from built-in ones and those of test-only items.
pub(super) fn attributes(outline: &Outline<'_>, run: Range<usize>) -> Vec<(Path, Span)> {
    let mut found = Vec::new();
    let mut index = run.start;
    while index < run.end {
        let (first, kept) = (index, found.len());
        let mut is_test = false;
        while outline.is(index, b'#') && outline.opens(index + 1, Delimiter::Bracket) {
            let end = outline.after(index + 1);
            is_test |= marks_test(outline, index + 2);
            let span = outline.span(index).to(outline.span(end - 1));
            found.extend(
                paths(outline, index + 2..end - 1)
                    .into_iter()
                    .map(|path| (path, span)),
            );
            index = end;
        }
        if is_test {
            found.truncate(kept);
            index = end_of_item(outline, index);
        }
        index = index.max(first + 1);
    }
    if found.is_empty() {
        found
    } else {
        through_local_imports(found, &local_imports(outline, run))
    }
}

fn marks_test(outline: &Outline<'_>, start: usize) -> bool {
    match path_at(outline, start) {
        Some(path) if path.last_name() == "cfg" => {
            let first = if outline.word(start + 2) == "all" {
                start + 4
            } else {
                start + 2
            };
            outline.word(first) == "test"
        }
        Some(path) => path.last_name() == "test",
        None => false,
    }
}

fn end_of_item(outline: &Outline<'_>, mut index: usize) -> usize {
    while let Some(kind) = outline.kind(index) {
        match kind {
            TokenKind::Close(_) => break,
            TokenKind::Open(Delimiter::Brace) | TokenKind::Punctuation(b';') => {
                return outline.after(index);
            }
            _ => index = outline.after(index),
        }
    }
    index
}

/// The path of the attribute in `inside`, or those that its `cfg_attr` holds.
fn paths(outline: &Outline<'_>, inside: Range<usize>) -> Vec<Path> {
    let mut paths = Vec::new();
    let mut starts = vec![inside.start];
    while let Some(start) = starts.pop() {
        if outline.word(start) == "cfg_attr" && outline.opens(start + 1, Delimiter::Parenthesis) {
            let (mut index, end) = (start + 2, outline.after(start + 1));
            while index < end && outline.word(start + 2) != "test" {
                starts.extend(outline.is(index, b',').then_some(index + 1));
                index = outline.after(index);
            }
        } else {
            paths.extend(
                path_at(outline, start)
                    .filter(|path| !path.as_ident().is_some_and(is_built_in_attribute)),
            );
        }
    }
    paths
}

fn segment_at(outline: &Outline<'_>, index: usize) -> Option<Segment> {
    let word = Some(outline.word(index)).filter(|word| !word.is_empty())?;
    Some(Segment {
        name: Name {
            text: plain(word),
            span: outline.span(index),
        },
        arguments: Vec::new(),
    })
}

fn path_at(outline: &Outline<'_>, start: usize) -> Option<Path> {
    let global = outline.is_separator(start);
    let is_own_crate = outline.is(start, b'$') && outline.word(start + 1) == "crate";
    let mut index = start + 2 * usize::from(global) + usize::from(is_own_crate);
    let mut segments = vec![segment_at(outline, index)?];
    while outline.is_separator(index + 1) {
        index += 3;
        segments.push(segment_at(outline, index)?);
    }
    Some(Path {
        global,
        segments,
        span: outline.span(start).to(outline.span(index)),
    })
}

/// The name that each `use` in `run` binds, none for a glob, and the path that it imports.
fn local_imports(outline: &Outline<'_>, run: Range<usize>) -> Vec<(Option<Name>, Vec<Segment>)> {
    let segment = |name| Segment {
        name,
        arguments: Vec::new(),
    };
    let mut imports = Vec::new();
    let mut index = run.start;
    while let Some(keyword) = (index..run.end).find(|&index| outline.starts_use(index)) {
        let (leaves, end) = use_trees::leaves(outline, keyword);
        for leaf in leaves {
            imports.push((leaf.binding, leaf.names.into_iter().map(segment).collect()));
        }
        index = end;
    }
    imports
}

/// Rewrites each path through the import of its first name. Without one, any glob may supply it.
fn through_local_imports(
    found: Vec<(Path, Span)>,
    imports: &[(Option<Name>, Vec<Segment>)],
) -> Vec<(Path, Span)> {
    let mut rewritten = Vec::new();
    for (path, span) in found {
        let joined = |prefix: &[Segment], skipped: usize| {
            (
                Path {
                    segments: [prefix, &path.segments[skipped..]].concat(),
                    ..path.clone()
                },
                span,
            )
        };
        let binds = |name: &Option<Name>| {
            name.as_ref()
                .is_some_and(|name| name.text == path.segments[0].name.text)
        };
        match imports.iter().find(|(name, _)| binds(name)) {
            _ if path.global => rewritten.push((path, span)),
            Some((_, prefix)) => rewritten.push(joined(prefix, 1)),
            None => {
                rewritten.push(joined(&[], 0));
                let globs = imports.iter().filter(|(name, _)| name.is_none());
                rewritten.extend(
                    globs
                        .take(NESTING_LIMIT)
                        .map(|(_, prefix)| joined(prefix, 0)),
                );
            }
        }
    }
    rewritten
}
