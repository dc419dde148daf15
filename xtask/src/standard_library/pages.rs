//! Reads rustdoc's HTML. A page is named by its path under the documentation's root, such as
//! `std/sync/struct.Arc.html`.

use std::{fs, path::PathBuf};

use anyhow::{Context, Result};

pub(super) struct Documentation {
    pub(super) root: PathBuf,
}

/// One line of a module's page that brings names into the type namespace.
#[derive(Debug, PartialEq)]
pub(super) enum Listing {
    /// A module, type or trait that is documented here, or a `pub use` of one.
    Named { name: String, page: String },
    /// A `pub use module::*`.
    Glob { page: String },
}

/// What the page of a type, trait or alias says about it.
pub(super) struct ItemPage {
    /// The page itself, after redirects.
    pub(super) page: String,
    /// The file and first line of the definition, such as `alloc/sync.rs.html#264`. The last
    /// line differs between the pages of one item.
    pub(super) source: String,
    /// The declaration, as HTML.
    pub(super) declaration: String,
}

impl Documentation {
    /// The stable listings of a module's page.
    pub(super) fn listings(&self, page: &str) -> Result<Vec<Listing>> {
        let (page, html) = self.read(page)?;
        let terms = html
            .split("<dt")
            .skip(1)
            .filter_map(|rest| between(rest, "", "</dt>"));
        Ok(terms.filter_map(|term| listing(&page, term)).collect())
    }

    pub(super) fn item(&self, page: &str) -> Result<ItemPage> {
        let (page, html) = self.read(page)?;
        let source = between(&html, "<a class=\"src\" href=\"", "\"")
            .and_then(|link| link.split_once("src/"))
            .map(|(_, link)| match link.rsplit_once('-') {
                Some((start, _)) if start.contains('#') => start.to_owned(),
                _ => link.to_owned(),
            })
            .with_context(|| format!("{page} has no source link"))?;
        let declaration = between(&html, "item-decl\"><code>", "</code></pre>")
            .with_context(|| format!("{page} has no declaration"))?;
        Ok(ItemPage {
            source,
            declaration: declaration.to_owned(),
            page,
        })
    }

    fn read(&self, page: &str) -> Result<(String, String)> {
        let file = self.root.join(page);
        let html =
            fs::read_to_string(&file).with_context(|| format!("cannot read {}", file.display()))?;
        match between(&html, "http-equiv=\"refresh\" content=\"0;URL=", "\"") {
            Some(link) => self.read(&follow(page, link)),
            None => Ok((page.to_owned(), html)),
        }
    }
}

fn listing(page: &str, term: &str) -> Option<Listing> {
    if term.contains("stab unstable") {
        return None;
    }
    let class = between(term, "<a class=\"", "\"")?;
    if ![
        "mod",
        "struct",
        "enum",
        "union",
        "trait",
        "type",
        "primitive",
    ]
    .contains(&class)
    {
        return None;
    }
    let page = follow(page, between(term, "href=\"", "\"")?);
    if page.contains("#variant.") {
        None
    } else if term.contains("::*;") {
        Some(Listing::Glob { page })
    } else if let Some(name) = between(term, "id=\"reexport.", "\"") {
        // Rustdoc numbers the anchors of a name that is exported in two namespaces.
        let name = name.split('-').next()?.to_owned();
        Some(Listing::Named { name, page })
    } else if class == "primitive" {
        // A crate's front page documents the primitive types, but does not export them.
        None
    } else {
        Some(Listing::Named {
            name: name_of(&page).to_owned(),
            page,
        })
    }
}

/// The page that a relative link on `page` leads to.
pub(super) fn follow(page: &str, link: &str) -> String {
    let mut segments: Vec<&str> = page.split('/').collect();
    segments.pop();
    for segment in link.split('/') {
        if segment == ".." {
            segments.pop();
        } else {
            segments.push(segment);
        }
    }
    segments.join("/")
}

/// The path of the module that a page documents or stands in.
pub(super) fn module_of(page: &str) -> String {
    page.rsplit_once('/')
        .map_or("", |(folder, _)| folder)
        .replace('/', "::")
}

/// `index` for a module, and otherwise `struct`, `trait`, `type`, `primitive` and so on.
pub(super) fn kind_of(page: &str) -> &str {
    page.rsplit('/')
        .next()
        .and_then(|file| file.split('.').next())
        .unwrap_or(page)
}

pub(super) fn name_of(page: &str) -> &str {
    let stem = page.trim_end_matches(".html").trim_end_matches("/index");
    stem.rsplit(['/', '.']).next().unwrap_or(stem)
}

pub(super) fn between<'a>(text: &'a str, start: &str, end: &str) -> Option<&'a str> {
    Some(text.split_once(start)?.1.split_once(end)?.0)
}
