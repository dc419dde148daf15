//! Reads attributes, with `cfg_attr` unfolded, and knows which ones are never annotations.

use crate::tokenizer::{Delimiter, TokenKind};
use crate::trees::{MAX_DEPTH, Tree, comma_separated, first_segment, last_segment, split_path};

#[derive(Debug)]
pub(crate) struct Attribute<'a> {
    pub(crate) path: String,
    /// What follows the path: one group, or `=` and a value.
    pub(crate) rest: Vec<Tree<'a>>,
    /// The predicates of the `cfg_attr`s around it.
    pub(crate) wrappers: Vec<String>,
    pub(crate) start: usize,
    pub(crate) end: usize,
}

/// Appends the attributes between `brackets`, apart from those that only tests get.
pub(crate) fn read_attributes<'a>(brackets: &Tree<'a>, found: &mut Vec<Attribute<'a>>) {
    unfold(&brackets.content(), &mut Vec::new(), found);
}

fn unfold<'a>(trees: &[Tree<'a>], wrappers: &mut Vec<String>, found: &mut Vec<Attribute<'a>>) {
    let (path, rest) = split_path(trees);
    if path == "cfg_attr" && wrappers.len() < MAX_DEPTH {
        let content = rest.first().map(Tree::content).unwrap_or_default();
        let mut parts = comma_separated(&content);
        if let Some(predicate) = parts.next().filter(|part| !requires_test(part, 0)) {
            wrappers.push(predicate_text(predicate, 0));
            parts.for_each(|part| unfold(part, wrappers, found));
            wrappers.pop();
        }
    } else if !path.is_empty() {
        found.push(Attribute {
            path,
            rest: rest.to_vec(),
            wrappers: wrappers.clone(),
            start: trees[0].start,
            end: trees[trees.len() - 1].end,
        });
    }
}

impl<'a> Attribute<'a> {
    pub(crate) fn arguments(&self) -> Vec<Tree<'a>> {
        self.rest.first().map(Tree::content).unwrap_or_default()
    }

    /// The predicates that decide whether the attribute applies, and for a `cfg` its own.
    pub(crate) fn conditions(&self) -> Vec<String> {
        let mut conditions = self.wrappers.clone();
        if self.path == "cfg" && !self.is_test_only() {
            conditions.push(predicate_text(&self.arguments(), 0));
        }
        conditions
    }

    /// Whether what carries the attribute exists only in tests.
    pub(crate) fn is_test_only(&self) -> bool {
        self.wrappers.is_empty()
            && (is_test_macro(&self.path)
                || (self.path == "cfg" && requires_test(&self.arguments(), 0)))
    }
}

fn requires_test(predicate: &[Tree<'_>], depth: usize) -> bool {
    match predicate {
        [word] => word.is_word("test"),
        [word, comma] if comma.is_mark(b',') => word.is_word("test"),
        [operator, operands, ..] if depth < MAX_DEPTH => {
            let operands = operands.content();
            let mut parts = comma_separated(&operands).map(|part| requires_test(part, depth + 1));
            match operator.text() {
                "all" => parts.any(|requires| requires),
                "any" => !operands.is_empty() && parts.all(|requires| requires),
                _ => false,
            }
        }
        _ => false,
    }
}

/// A predicate, or a list of them, laid out as rustfmt does on one line.
fn predicate_text(trees: &[Tree<'_>], depth: usize) -> String {
    let tree_text = |tree: &Tree<'_>| match tree.kind {
        TokenKind::Punctuation(b'=') => " = ".to_owned(),
        TokenKind::Open(Delimiter::Parenthesis) if depth < MAX_DEPTH => {
            format!("({})", predicate_text(&tree.content(), depth + 1))
        }
        _ => tree.text().to_owned(),
    };
    let parts: Vec<String> = comma_separated(trees)
        .map(|part| part.iter().map(tree_text).collect())
        .collect();
    parts.join(", ")
}

/// Why an attribute is known not to be an annotation.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Known {
    /// It belongs to the language or one of its tools.
    BuiltIn,
    /// It is a popular attribute macro that leaves a signature meaning what it says.
    Macro,
    /// It belongs to a popular derive macro, provided that its item has a `derive`.
    DeriveHelper,
}

/// A change to these lists changes digests, and needs a new [`crate::guard::VERSION`].
pub(crate) fn known(path: &str) -> Option<Known> {
    match path {
        "derive"
        | "cfg"
        | "cfg_attr"
        | "doc"
        | "allow"
        | "expect"
        | "warn"
        | "deny"
        | "forbid"
        | "must_use"
        | "inline"
        | "cold"
        | "deprecated"
        | "non_exhaustive"
        | "repr"
        | "path"
        | "track_caller"
        | "macro_export"
        | "macro_use"
        | "unsafe"
        | "no_mangle"
        | "export_name"
        | "link"
        | "link_name"
        | "link_ordinal"
        | "link_section"
        | "no_link"
        | "used"
        | "target_feature"
        | "instruction_set"
        | "global_allocator"
        | "panic_handler"
        | "automatically_derived"
        | "collapse_debuginfo"
        | "debugger_visualizer"
        | "no_implicit_prelude"
        | "ignore"
        | "should_panic"
        | "proc_macro"
        | "proc_macro_attribute"
        | "proc_macro_derive"
        | "coverage" => Some(Known::BuiltIn),
        "instrument"
        | "tracing::instrument"
        | "async_trait"
        | "async_trait::async_trait"
        | "tonic::async_trait"
        | "tokio::main"
        | "debug_handler"
        | "axum::debug_handler"
        | "automock"
        | "mockall::automock"
        | "serde_as"
        | "serde_with::serde_as"
        | "skip_serializing_none"
        | "serde_with::skip_serializing_none"
        | "pin_project"
        | "pin_project::pin_project" => Some(Known::Macro),
        "serde" | "default" | "error" | "from" | "source" | "backtrace" | "command" | "arg"
        | "clap" | "group" | "value" | "garde" | "validate" | "schemars" | "sqlx" | "diesel"
        | "strum" | "display" | "prost" | "zeroize" => Some(Known::DeriveHelper),
        _ if is_test_macro(path) => Some(Known::Macro),
        _ => (path.contains(':')
            && matches!(
                first_segment(path),
                "rustfmt" | "clippy" | "diagnostic" | "rust_analyzer"
            ))
        .then_some(Known::BuiltIn),
    }
}

fn is_test_macro(path: &str) -> bool {
    matches!(last_segment(path), "test" | "bench" | "rstest")
}
