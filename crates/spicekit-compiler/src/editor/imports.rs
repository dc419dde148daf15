//! Finds the names that can be written at the cursor, and imports those that cannot yet.

use spicekit_lexical::{Token, TokenKind};
use spicekit_source::{ModuleId, Program, syntax::Path};

use super::{Completion, TextEdit, cursor::Cursor};

/// The names that may follow the segments before the cursor, each with its whole path.
pub(super) fn names_at(
    program: &Program,
    cursor: &Cursor<'_>,
    module: ModuleId,
) -> Vec<(String, Path)> {
    let prefix = Vec::from_iter(cursor.qualifier().into_iter().flat_map(segments));
    let scope = match prefix.is_empty() {
        true => Some(module),
        false => program.resolve_module(module, &Path::of_names(prefix.iter().copied())),
    };
    let names = scope.into_iter().flat_map(|scope| program.names_in(scope));
    let with_path = |name: String| {
        let path = Path::of_names(prefix.iter().copied().chain([name.as_str()]));
        (name, path)
    };
    names.map(with_path).collect()
}

/// A path as it is written, without generic arguments.
pub(super) fn path_of(written: &str) -> Path {
    Path::of_names(segments(written))
}

fn segments(written: &str) -> impl Iterator<Item = &str> {
    written
        .split("::")
        .map(|name| name.trim().trim_start_matches("r#"))
}

/// Makes a completion import `path`, or write it out if its name is among those `taken`.
pub(super) fn bring_into_scope(
    mut completion: Completion,
    cursor: &Cursor<'_>,
    taken: &[(String, Path)],
    path: String,
) -> Completion {
    let name = path.rsplit("::").next();
    match taken.iter().any(|(other, _)| Some(other.as_str()) == name) {
        true => completion.text.clone_from(&path),
        false => completion.additional_edits.push(import(cursor, &path)),
    }
    completion.detail = path;
    completion
}

/// Puts a `use` before the module's first, or else before its first item.
fn import(cursor: &Cursor<'_>, path: &str) -> TextEdit {
    let (text, body) = (cursor.text, cursor.module_body());
    let mut items = &body.tokens[..];
    loop {
        items = match items {
            [doc, rest @ ..] if doc.kind == TokenKind::InnerDoc => rest,
            [hash, bang, _, _, rest @ ..] if hash.text(text) == "#" && bang.text(text) == "!" => {
                rest
            }
            _ => break,
        };
    }
    // Any other `use` has an attribute or a visibility, which must stay with it.
    let is_plain_use =
        |pair: &&[Token]| matches!(pair[0].text(text), ";" | "}") && pair[1].text(text) == "use";
    let leading = items.first().filter(|first| first.text(text) == "use");
    let first_use = leading.or_else(|| items.windows(2).find(is_plain_use).map(|pair| &pair[1]));
    let at = first_use
        .or(items.first())
        .map_or(body.start, |token| token.start);
    let line = text[..at].rsplit('\n').next().unwrap_or_default();
    let indentation = &line[line.trim_end_matches([' ', '\t']).len()..];
    let line_break = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let breaks = line_break.repeat(if first_use.is_some() { 1 } else { 2 });
    TextEdit {
        range: at..at,
        text: format!("use {path};{breaks}{indentation}"),
    }
}
