//! Lists every path in a file that could lead through a module, bodies and macros included.
//!
//! This reads tokens, so comments and strings hold no path, and a macro's input needs no grammar.
//! A lone name is left out: whatever it means came in through an import, which is listed.

use serde::{Deserialize, Serialize};
use smol_str::SmolStr;
use spicekit_lexical::{Delimiter, TokenKind};

use super::outline::Outline;
use super::{gates, use_trees};
use crate::syntax::{Name, Span};

/// The paths of a file, whatever the configuration.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct WrittenPaths {
    /// By position.
    pub(crate) paths: Vec<WrittenPath>,
    /// The file itself, then each pair of braces, and so a block before those in it.
    pub(crate) blocks: Vec<Block>,
    /// Code that exists only if a `cfg` predicate holds.
    pub(crate) gates: Vec<(Span, SmolStr)>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Block {
    pub(crate) parent: usize,
    /// The name of the module, if these are its braces.
    pub(crate) module: Option<Name>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct WrittenPath {
    pub(crate) block: usize,
    pub(crate) global: bool,
    pub(crate) names: Vec<Name>,
    pub(crate) role: Role,
    /// In a `use` tree, only the part that no other import shares.
    pub(crate) span: Span,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Role {
    /// It stands in a type, an expression, a pattern or an attribute.
    Mention,
    /// A mention that is called, and so does not end in a module.
    Call,
    Import {
        binding: SmolStr,
        types_only: bool,
    },
    Glob,
}

/// A file whose delimiters do not match has no paths. Its summary reports the fault.
pub(crate) fn scan(text: &str) -> WrittenPaths {
    let mut found = WrittenPaths {
        paths: Vec::new(),
        blocks: vec![Block::default()],
        gates: Vec::new(),
    };
    if let Ok(outline) = Outline::of(text) {
        found.gates = gates::find(&outline);
        found.read(&outline);
    }
    found
}

impl WrittenPaths {
    fn read(&mut self, outline: &Outline<'_>) {
        // Each open block, with the index after its closing brace.
        let mut open: Vec<(usize, usize)> = Vec::new();
        let mut index = 0;
        while let Some(kind) = outline.kind(index) {
            while open.pop_if(|(_, end)| *end <= index).is_some() {}
            let block = open.last().map_or(0, |(block, _)| *block);
            index = match (kind, outline.word(index)) {
                (TokenKind::Open(Delimiter::Brace), _) => {
                    let is_module = outline.word(index.wrapping_sub(2)) == "mod";
                    open.push((self.blocks.len(), outline.after(index)));
                    self.blocks.push(Block {
                        parent: block,
                        module: is_module.then(|| outline.name_at(index - 1)).flatten(),
                    });
                    index + 1
                }
                _ if outline.starts_use(index) => self.imports(outline, index, block, false),
                (_, "crate") if outline.word(index.wrapping_sub(1)) == "extern" => {
                    self.imports(outline, index, block, true)
                }
                // The path of a visibility names an ancestor, and uses nothing of it.
                (TokenKind::Open(Delimiter::Parenthesis), _) if outline.word(index + 1) == "in" => {
                    outline.after(index)
                }
                (TokenKind::Identifier, word) if !is_keyword(word) => {
                    self.mention(outline, index, block)
                }
                _ => index + 1,
            };
        }
    }

    fn imports(
        &mut self,
        outline: &Outline<'_>,
        keyword: usize,
        block: usize,
        is_crate: bool,
    ) -> usize {
        let (leaves, end) = use_trees::leaves(outline, keyword);
        self.paths
            .extend(leaves.into_iter().map(|leaf| WrittenPath {
                block,
                global: leaf.global || is_crate,
                names: leaf.names,
                role: leaf.binding.map_or(Role::Glob, |binding| Role::Import {
                    binding: binding.text,
                    types_only: leaf.types_only || is_crate,
                }),
                span: leaf.span,
            }));
        end
    }

    fn mention(&mut self, outline: &Outline<'_>, first: usize, block: usize) -> usize {
        let mut last = first;
        while outline.is_separator(last + 1) && !outline.word(last + 3).is_empty() {
            last += 3;
        }
        let global = first >= 2 && outline.is_separator(first - 2);
        // In `<T as Trait>::Name::new`, the path goes on from a type.
        let follows_type = global
            && outline.closes_angle(first.wrapping_sub(3))
            && outline.touches_previous(first - 2);
        // In `internal::$name`, a macro's variable stands for the item.
        let is_open = outline.is_separator(last + 1) && outline.is(last + 3, b'$');
        if (last > first || is_open) && !follows_type && outline.word(first) != "Self" {
            let indices = (first..=last).step_by(3).take(use_trees::PATH_LIMIT);
            let names = indices.filter_map(|index| outline.name_at(index));
            let variable = is_open.then(|| Name {
                text: "$".into(),
                span: outline.span(last + 3),
            });
            let start = if global { first - 2 } else { first };
            let is_called = outline.opens(last + 1, Delimiter::Parenthesis)
                || outline.is(last + 1, b'!')
                || outline.is_separator(last + 1);
            self.paths.push(WrittenPath {
                block,
                global,
                names: names.chain(variable).collect(),
                role: if is_called { Role::Call } else { Role::Mention },
                span: outline.span(start).to(outline.span(last)),
            });
        }
        last + 1
    }
}

/// Whether a word can stand before `::path` without being a part of it.
fn is_keyword(word: &str) -> bool {
    const KEYWORDS: [&str; 15] = [
        "as", "break", "const", "dyn", "for", "if", "impl", "in", "let", "match", "mut", "pub",
        "return", "where", "while",
    ];
    KEYWORDS.contains(&word)
}
