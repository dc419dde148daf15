//! Walks the stable modules of `std`, `core` and `alloc`.

use std::collections::BTreeMap;

use anyhow::Result;

use super::pages::{Documentation, Listing, kind_of, module_of};

/// Stable re-exports that are `#[doc(hidden)]`, and so on no page.
const HIDDEN: &[(&str, &str)] = &[("std::collections::Bound", "std/ops/enum.Bound.html")];

/// Every public path in the type namespace, with the page that documents what it names.
pub(super) type Exports = BTreeMap<String, String>;

pub(super) fn collect(documentation: &Documentation) -> Result<Exports> {
    let mut exports: Exports = HIDDEN
        .iter()
        .map(|&(path, page)| (path.to_owned(), page.to_owned()))
        .collect();
    let mut pending = Vec::from(
        ["std", "core", "alloc"].map(|root| (root.to_owned(), format!("{root}/index.html"))),
    );
    while let Some((module, page)) = pending.pop() {
        for (name, page) in names_in(documentation, &page)? {
            let path = format!("{module}::{name}");
            // A re-exported module is walked once, under the path of its own page.
            if kind_of(&page) == "index" && module_of(&page) == path {
                pending.push((path.clone(), page.clone()));
            }
            exports.insert(path, page);
        }
    }
    Ok(exports)
}

/// The names that a module exports. Those of a glob give way to its own.
fn names_in(documentation: &Documentation, page: &str) -> Result<BTreeMap<String, String>> {
    let mut names = BTreeMap::new();
    for listing in documentation.listings(page)? {
        match listing {
            Listing::Named { name, page } => {
                names.insert(name, page);
            }
            Listing::Glob { page } => {
                for (name, page) in names_in(documentation, &page)? {
                    names.entry(name).or_insert(page);
                }
            }
        }
    }
    Ok(names)
}
