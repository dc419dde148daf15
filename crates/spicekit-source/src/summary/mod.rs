//! Turns the text of one file into a summary that depends on nothing else.
//!
//! A lexical pass ([`outline`]) matches delimiters and overwrites function bodies and initializers
//! with spaces, which keeps every offset and spares syn most of the text. [`depth`] then bounds
//! how deep syn can recurse. What syn parses is lowered at once into [`crate::syntax`], with each
//! `cfg` kept as a [`Gate`](crate::syntax::Gate) for the program to apply.

mod attributes;
mod buried;
mod counterparts;
mod depth;
mod expressions;
mod gates;
mod imports;
mod items;
mod macros;
mod outline;
mod parts;
mod recovery;
pub(crate) mod serde_attributes;
mod stack;
mod store;
mod stored;
mod types;
mod use_trees;
mod written_paths;

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use smol_str::SmolStr;
use syn::parse::{ParseStream, Parser};

use crate::SourceProblemKind;
use crate::concurrency::{join, spawn};
use crate::syntax::{Attribute, Name, Path, Segment, Span};
pub(crate) use buried::is_built_in_attribute;
pub(crate) use counterparts::{Difference, NodeId, counterparts, same_visibility};
pub(crate) use macros::{INNER_CONDITION, MacroInput, MacroShape};
use outline::Outline;
pub(crate) use stack::parse_stack;
pub use store::Summaries;
pub(crate) use store::SummaryStore;
pub(crate) use stored::StoredItem;
pub(crate) use written_paths::{Block, Role, WrittenPath, WrittenPaths};

/// The largest file that is read, in bytes.
pub(crate) const FILE_SIZE_LIMIT: usize = 8 << 20;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Summary {
    pub(crate) contents: Contents,
    pub(crate) faults: Vec<Fault>,
}

/// What a file or an inline module holds.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Contents {
    pub(crate) attributes: Vec<Attribute>,
    pub(crate) docs: String,
    pub(crate) nodes: Arc<[Node]>,
}

/// An item, with what only the module tree and the resolver need of it.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Node {
    pub(crate) item: StoredItem,
    pub(crate) detail: Detail,
    /// Attributes in the item's body, each with the span of the whole attribute.
    pub(crate) buried: Vec<(Path, Span)>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Detail {
    None,
    Members(Arc<[Node]>),
    InlineModule(Arc<Contents>),
    Use(Vec<Arc<Import>>),
    ExternCrate(SmolStr),
    MacroRules(Arc<MacroShape>),
    MacroCall(Box<MacroInput>),
    /// Text that does not parse, but seems to declare a type of this name.
    Unparsed,
}

/// One leaf of a `use` tree.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Import {
    pub(crate) global: bool,
    pub(crate) segments: Vec<SmolStr>,
    /// The name that it binds; none for a glob.
    pub(crate) binding: Option<SmolStr>,
    /// `a::{self}` imports no value or macro named `a`.
    pub(crate) types_only: bool,
}

/// A [`crate::SourceProblem`] that does not know its file yet.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Fault {
    pub(crate) kind: SourceProblemKind,
    pub(crate) message: String,
    pub(crate) help: String,
    pub(crate) span: Span,
}

impl Fault {
    fn syntax(message: impl Into<String>, help: impl Into<String>, span: Span) -> Fault {
        Fault {
            kind: SourceProblemKind::Syntax,
            message: message.into(),
            help: help.into(),
            span,
        }
    }
}

/// Lowers what syn parsed from the part of the file that starts at `base`.
#[derive(Clone, Copy)]
struct Lowerer<'a> {
    outline: &'a Outline<'a>,
    /// None for text that is in no file.
    base: Option<u32>,
}

impl Lowerer<'_> {
    fn span(self, span: proc_macro2::Span) -> Span {
        let range = span.byte_range();
        let span = |base| Span {
            start: base + range.start as u32,
            end: base + range.end as u32,
        };
        self.base.map(span).unwrap_or_default()
    }

    fn name(self, identifier: &proc_macro2::Ident) -> Name {
        let span = self.span(identifier.span());
        let text = match self.base {
            Some(_) => plain(&self.outline.text[span.range()]),
            None => plain(&identifier.to_string()),
        };
        Name { text, span }
    }

    fn fault(self, error: &syn::Error) -> Fault {
        let mut span = self.span(error.span());
        if span.start == span.end && span.end > 0 {
            span = self
                .outline
                .indices(Span {
                    start: span.start,
                    end: u32::MAX,
                })
                .next()
                .map_or(span, |index| self.outline.span(index));
        } else if span.end == 0 {
            // An error at the end of the input has no span of its own.
            span = self.outline.last_span();
        }
        Fault::syntax(
            error.to_string(),
            "correct the syntax here; `cargo check` may say more",
            span,
        )
    }
}

fn plain(identifier: &str) -> SmolStr {
    identifier.strip_prefix("r#").unwrap_or(identifier).into()
}

/// Runs `parse` on a thread of its own. The stack is then of a known size, and proc-macro2's
/// table of spans, which is thread-local and only ever grows, goes with the thread.
fn on_parser_thread<T: Send>(parse: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| join(spawn(scope, parse)))
}

pub(crate) fn summarize(text: &str) -> Summary {
    let summary = Outline::of(text).map(|outline| on_parser_thread(|| lower_file(&outline)));
    summary.unwrap_or_else(|fault| Summary {
        contents: Contents::default(),
        faults: vec![fault],
    })
}

fn lower_file(outline: &Outline<'_>) -> Summary {
    let lowerer = Lowerer {
        outline,
        base: Some(0),
    };
    let mut contents = Contents::default();
    let mut errors = Vec::new();
    let parse = |input: ParseStream<'_>| {
        (contents.attributes, contents.docs) =
            lowerer.attributes(&input.call(syn::Attribute::parse_inner)?);
        contents.nodes = lowerer.nodes(input, &mut errors)?.into();
        Ok(())
    };
    let outcome = match outline.blanked().parse::<proc_macro2::TokenStream>() {
        Ok(tokens) => parse.parse2(tokens),
        Err(error) => Err(syn::Error::new(
            error.span(),
            "this character or literal is not valid in Rust",
        )),
    };
    // What follows the first error is too often its echo.
    let first = errors.first().or(outcome.as_ref().err());
    Summary {
        contents,
        faults: first
            .map(|error| lowerer.fault(error))
            .into_iter()
            .collect(),
    }
}

/// Parses a path that may have generic arguments. Its spans are zero.
pub(crate) fn parse_path(text: &str) -> Option<Path> {
    // `Self` is asked for once a bean, and is not worth a thread. No other keyword has a capital.
    if text.starts_with(char::is_uppercase) && text.bytes().all(|byte| byte.is_ascii_alphanumeric())
    {
        let span = Span::default();
        let name = Name {
            text: text.into(),
            span,
        };
        return Some(Path {
            global: false,
            segments: vec![Segment {
                name,
                arguments: Vec::new(),
            }],
            span,
        });
    }
    let outline = Outline::of(text).ok()?;
    let lowerer = Lowerer {
        outline: &outline,
        base: None,
    };
    on_parser_thread(|| {
        syn::parse_str(&outline.blanked())
            .ok()
            .map(|path| lowerer.path(&path))
    })
}

#[cfg(test)]
mod tests {
    use super::parse_path;

    #[test]
    fn a_lone_name_is_what_the_parser_makes_of_it() {
        for name in ["Self", "Order2"] {
            let parsed = parse_path(&format!(" {name}")).unwrap();
            assert_eq!(parse_path(name), Some(parsed));
        }
    }
}
