//! Tells whether an attribute stands where the `spice` command looks for annotations.

use std::ops::Range;

use crate::attributes::known;
use crate::outline::{ItemKind, outline};
use crate::trees::{MAX_DEPTH, Tree, trees};

/// Where the attributes of a file's items are: those of its modules, impl blocks and traits, but
/// not those inside function bodies, macro definitions or macro calls.
///
/// ```
/// let text = "#[bean]\nfn outer() {\n    #[bean]\n    fn inner() {}\n}";
/// let placements = spicekit_lexical::Placements::new(text.to_owned());
/// let is_on_item = |line, column, name| {
///     placements.is_on_item(placements.offset(line, column).unwrap(), Some(name))
/// };
/// assert!(is_on_item(1, 1, "outer"));
/// assert!(!is_on_item(3, 5, "inner"));
/// ```
#[derive(Debug)]
pub struct Placements {
    text: String,
    line_starts: Vec<usize>,
    /// In source order.
    items: Vec<AttributedItem>,
}

#[derive(Debug)]
struct AttributedItem {
    attributes: Range<usize>,
    end: usize,
    /// What a derive macro emits has a span inside one of these.
    derives: Vec<Range<usize>>,
    /// Where the first attribute that may be a macro ends, if it sees the item as written.
    first_macro_end: Option<usize>,
}

impl Placements {
    /// Reads the outline of a file's text.
    pub fn new(text: String) -> Placements {
        let mut items = Vec::new();
        collect(&trees(&text), true, 0, &mut items);
        let mut line_starts = vec![if text.starts_with('\u{feff}') { 3 } else { 0 }];
        line_starts.extend(text.match_indices('\n').map(|(index, _)| index + 1));
        Placements {
            text,
            line_starts,
            items,
        }
    }

    /// The text that was read.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The byte offset of a position as rustc counts it: from one, and in characters.
    pub fn offset(&self, line: usize, column: usize) -> Option<usize> {
        let start = *self.line_starts.get(line.checked_sub(1)?)?;
        let (within, _) = self.text[start..]
            .char_indices()
            .nth(column.checked_sub(1)?)?;
        Some(start + within)
    }

    /// Whether an attribute whose span starts at `offset`, and which was given an item called
    /// `name`, can have been written there on an item.
    pub fn is_on_item(&self, offset: usize, name: Option<&str>) -> bool {
        let after = self
            .items
            .partition_point(|item| item.attributes.start <= offset);
        let Some(item) = self.items[..after].last() else {
            return false;
        };
        // An attribute macro lends its span to what it emits, but then the name is a new one.
        let is_emitted = item.first_macro_end.is_some_and(|end| offset < end)
            && name.is_some_and(|name| {
                name.is_ascii() && !self.text[item.attributes.end..item.end].contains(name)
            });
        item.attributes.contains(&offset)
            && !item.derives.iter().any(|derive| derive.contains(&offset))
            && !is_emitted
    }

    /// Whether an item of one of the file's modules, such as a macro call, starts at `offset`.
    ///
    /// ```
    /// let text = "mod inner { marker!(); }\nfn outer() { marker!(); }";
    /// let placements = spicekit_lexical::Placements::new(text.to_owned());
    /// assert!(placements.starts_item(text.find("marker").unwrap()));
    /// assert!(!placements.starts_item(text.rfind("marker").unwrap()));
    /// ```
    pub fn starts_item(&self, offset: usize) -> bool {
        starts_item(&trees(&self.text), offset, 0)
    }
}

fn starts_item(level: &[Tree<'_>], offset: usize, depth: usize) -> bool {
    let items = outline(level).items;
    let Some(item) = items.iter().rfind(|item| item.start <= offset) else {
        return false;
    };
    match (item.kind, item.body()) {
        (ItemKind::Module, Some(body)) => {
            depth >= MAX_DEPTH || starts_item(&body.content(), offset, depth + 1)
        }
        _ => item.trees[0].start == offset,
    }
}

/// `is_untouched` says that no macro around these items can have changed them.
fn collect(level: &[Tree<'_>], is_untouched: bool, depth: usize, found: &mut Vec<AttributedItem>) {
    for item in outline(level).items {
        let first_macro = item
            .attributes
            .iter()
            .find(|attribute| known(&attribute.path).is_none());
        if item.start < item.trees[0].start {
            let derives = item
                .attributes
                .iter()
                .filter(|attribute| attribute.path == "derive");
            found.push(AttributedItem {
                attributes: item.start..item.trees[0].start,
                end: item.last().end,
                derives: derives.map(|derive| derive.start..derive.end).collect(),
                first_macro_end: first_macro.filter(|_| is_untouched).map(|first| first.end),
            });
        }
        if let (ItemKind::Module | ItemKind::Container, Some(body)) = (item.kind, item.body())
            && body.text().contains('#')
            && depth < MAX_DEPTH
        {
            collect(
                &body.content(),
                is_untouched && first_macro.is_none(),
                depth + 1,
                found,
            );
        }
    }
}
