//! The imports of a module, as far as they decide what an attribute's path means.

use std::collections::{BTreeMap, BTreeSet};

use crate::outline::{Item, ItemKind};
use crate::tokenizer::Delimiter;
use crate::trees::{MAX_DEPTH, Tree, comma_separated, first_segment, last_segment, split_path};

/// The name under which globs are kept.
pub(super) const GLOB: &str = "*";

#[derive(Clone, Default)]
pub(super) struct Imports {
    /// What each name is imported from. A name has several sources under `cfg`, or across
    /// namespaces.
    pub(super) sources: BTreeMap<String, BTreeSet<String>>,
    /// The globs that other modules can see through.
    pub(super) exported_globs: BTreeSet<String>,
    /// The modules that this one declares.
    children: BTreeSet<String>,
}

impl Imports {
    pub(super) fn add(&mut self, items: &[Item<'_, '_>]) {
        for item in items {
            match item.kind {
                ItemKind::Import if !item.is_test_only() => {
                    let keywords = if item.trees[item.keyword].is_word("use") {
                        1
                    } else {
                        2
                    };
                    let tree = item
                        .trees
                        .get(item.keyword + keywords..)
                        .unwrap_or_default();
                    self.add_tree("", tree, item.trees[0].is_word("pub"), 0);
                }
                ItemKind::Module => self.children.extend(item.name().map(str::to_owned)),
                _ => {}
            }
        }
    }

    fn add_tree(&mut self, prefix: &str, trees: &[Tree<'_>], is_exported: bool, depth: usize) {
        let (path, rest) = split_path(trees);
        let source = match (prefix, path.as_str()) {
            ("", _) => path,
            (_, "" | "self") => prefix.to_owned(),
            _ => format!("{prefix}::{path}"),
        };
        let name = match rest {
            [.., list] if list.is_group(Delimiter::Brace) => {
                if depth < MAX_DEPTH {
                    for part in comma_separated(&list.content()) {
                        self.add_tree(&source, part, is_exported, depth + 1);
                    }
                }
                return;
            }
            // The standard library has no attribute that could be taken for an annotation.
            _ if matches!(first_segment(&source), "std" | "core" | "alloc") => return,
            [.., star] if star.is_mark(b'*') => GLOB,
            [.., rename] => rename.name().unwrap_or("_"),
            [] => last_segment(&source),
        };
        if name == GLOB && is_exported {
            self.exported_globs.insert(source.clone());
        }
        if name != "_" {
            self.sources
                .entry(name.to_owned())
                .or_default()
                .insert(source);
        }
    }

    /// `path` with its first name replaced by each import of that name. Empty if there is none.
    pub(super) fn expand(&self, path: &str) -> Vec<String> {
        let first = first_segment(path);
        let sources = self.sources.get(first).into_iter().flatten();
        sources
            .map(|source| format!("{source}{}", &path[first.len()..]))
            .collect()
    }

    /// Whether the last name of `path`, before or after its imports, is one of `names`.
    pub(super) fn ends_in(&self, path: &str, names: &[&str]) -> bool {
        names.contains(&last_segment(path))
            || self
                .expand(path)
                .iter()
                .any(|path| names.contains(&last_segment(path)))
    }

    /// Whether `path` leads to a module of the same crate.
    pub(super) fn is_local(&self, path: &str) -> bool {
        let first = first_segment(path);
        matches!(first, "crate" | "self" | "super") || self.children.contains(first)
    }
}
