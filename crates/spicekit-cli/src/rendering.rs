//! Diagnostics as text, in the manner of rustc.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Element, Group, Level, Origin, Patch, Renderer, Snippet};
use spicekit_compiler::diagnostic::{Diagnostic, Fix, Location};

/// The text of each file that diagnostics point into.
pub type Texts = BTreeMap<PathBuf, Arc<str>>;

/// A suggestion prints whole lines, so one on a longer line than this gives only its title.
const LONGEST_SUGGESTED_LINE: usize = 400;

/// Renders a diagnostic, with colours as ANSI sequences and paths relative to `working_directory`.
pub fn render(diagnostic: &Diagnostic, texts: &Texts, working_directory: &Path) -> String {
    let level = match diagnostic.is_error() {
        true => Level::ERROR,
        false => Level::WARNING,
    };
    let title = level.primary_title(printable(&diagnostic.message));
    let mut group = Group::with_title(title.id(diagnostic.code));

    let primary = (AnnotationKind::Primary, diagnostic.label.as_deref());
    let related = diagnostic.related.iter().map(|related| {
        let mark = (AnnotationKind::Context, Some(related.message.as_str()));
        (&related.location, mark)
    });
    let marks = [(&diagnostic.location, primary)].into_iter().chain(related);
    for (path, marks) in by_file(marks) {
        let name = printable(&relative_path(path, working_directory));
        let Some(excerpt) = Excerpt::covering(texts.get(path), &marks) else {
            for (location, (_, label)) in marks {
                let start = location.range.start;
                let origin = Origin::path(name.clone()).line(start.line);
                group = group
                    .element(origin.char_column(start.column))
                    .elements(label.map(|label| Level::NOTE.message(printable(label))));
            }
            continue;
        };
        let annotations = marks.iter().map(|(location, (kind, label))| {
            kind.span(excerpt.span(location))
                .label(label.map(printable))
        });
        group = group.element(excerpt.snippet(name).annotations(annotations));
    }

    let notes = diagnostic.notes.iter().map(|text| (Level::NOTE, text));
    let help = diagnostic.help.iter().map(|text| (Level::HELP, text));
    let footer = notes.chain(help);
    let mut groups =
        vec![group.elements(footer.map(|(level, text)| level.message(printable(text))))];
    let fixes = diagnostic.fixes.iter();
    groups.extend(fixes.map(|fix| suggestion(fix, texts, working_directory)));

    // The renderer shows the ASCII control characters of source text, but not those above them.
    let is_high_control = |letter: char| letter.is_control() && !letter.is_ascii();
    let text = Renderer::styled().render(&groups);
    text.replace(is_high_control, "\u{fffd}")
}

fn suggestion<'a>(fix: &'a Fix, texts: &'a Texts, working_directory: &Path) -> Group<'a> {
    let edits = fix.edits.iter().map(|edit| (&edit.location, &edit.text));
    let snippets = by_file(edits).into_iter().map(|(path, edits)| {
        let excerpt = Excerpt::covering(texts.get(path), &edits)?;
        let mut lines = excerpt.text.lines();
        if lines.any(|line| line.len() > LONGEST_SUGGESTED_LINE) {
            return None;
        }
        let patches = edits
            .iter()
            .map(|(location, text)| Patch::new(excerpt.span(location), printable(text)));
        let name = printable(&relative_path(path, working_directory));
        Some(Element::from(excerpt.snippet(name).patches(patches)))
    });
    // Part of a fix would mislead, so it is shown whole or not at all.
    let snippets: Option<Vec<Element<'a>>> = snippets.collect();
    let title = Level::HELP.secondary_title(printable(&fix.title));
    title.elements(snippets.unwrap_or_default())
}

type Located<'a, T> = (&'a Location, T);

/// Groups by file, in the order of first mention.
fn by_file<'a, T>(
    items: impl Iterator<Item = Located<'a, T>>,
) -> Vec<(&'a Path, Vec<Located<'a, T>>)> {
    let mut files: Vec<(&Path, Vec<_>)> = Vec::new();
    for item in items {
        match files.iter_mut().find(|(path, _)| *path == item.0.path) {
            Some((_, items)) => items.push(item),
            None => files.push((&item.0.path, vec![item])),
        }
    }
    files
}

/// The whole lines that hold some locations. The renderer's time grows with the text it is given.
struct Excerpt<'a> {
    text: &'a str,
    offset: usize,
    first_line: usize,
}

impl<'a> Excerpt<'a> {
    fn covering<T>(file: Option<&'a Arc<str>>, items: &[Located<'_, T>]) -> Option<Self> {
        let file: &str = file?;
        let ranges = || items.iter().map(|(location, _)| location.range);
        let first = ranges().map(|range| range.start).min()?;
        let last = ranges().map(|range| range.end).max()?;
        let start = match file.get(..first.offset)?.rfind('\n') {
            Some(line_end) => line_end + 1,
            None => file.len() - file.trim_start_matches('\u{feff}').len(),
        };
        let line_end = file.get(last.offset..)?.find('\n');
        let end = line_end.map_or(file.len(), |distance| last.offset + distance + 1);
        Some(Self {
            text: file.get(start..end)?,
            offset: start,
            first_line: first.line,
        })
    }

    fn span(&self, location: &Location) -> Range<usize> {
        let within = |offset: usize| {
            self.text
                .floor_char_boundary(offset.saturating_sub(self.offset))
        };
        let start = within(location.range.start.offset);
        start..within(location.range.end.offset).max(start)
    }

    fn snippet<T: Clone>(&self, name: String) -> Snippet<'a, T> {
        Snippet::source(self.text)
            .line_start(self.first_line)
            .path(name)
    }
}

/// Replaces what a terminal would obey, or what would reorder the text, with a visible sign.
pub(crate) fn printable(text: &str) -> String {
    let visible = |letter: char| match letter {
        '\n' | '\t' => letter,
        // Unicode has a picture for each of these, in the same order.
        '\0'..' ' => char::from_u32(0x2400 + u32::from(letter)).unwrap_or('\u{fffd}'),
        '\u{7f}'..='\u{9f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => '\u{fffd}',
        _ => letter,
    };
    text.replace("\r\n", "\n").chars().map(visible).collect()
}

/// The way from `base` to `path`; or `path` itself, if that is the shorter to read.
pub(crate) fn relative_path(path: &Path, base: &Path) -> String {
    let pairs = path.components().zip(base.components());
    let shared = pairs.take_while(|(left, right)| left == right).count();
    let ascents = base.components().count() - shared;
    if shared == 0 || ascents >= shared {
        return path.display().to_string();
    }
    let mut relative: PathBuf = std::iter::repeat_n("..", ascents).collect();
    relative.extend(path.components().skip(shared));
    match relative.as_os_str().is_empty() {
        true => ".".to_owned(),
        false => relative.display().to_string(),
    }
}
