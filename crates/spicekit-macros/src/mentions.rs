//! Makes rustc count the paths in an annotation's arguments as used.
//!
//! A macro cannot tell a trait from a type or a constant, and the one construct that takes them
//! all is an import. So each path becomes `use Path as _;` in an unnamed constant. A path is cut
//! after its first capitalised name, since what follows may be an associated item, which cannot
//! be imported. A lone lower-case name is a word, and is left alone.

use proc_macro::{Delimiter, Ident, Spacing, TokenStream, TokenTree};

use crate::item::{Item, ItemKind, content, generic_parameter_name, is_punctuation};
use crate::output::{code, group, mark, refill};

/// Names that need no import. Importing one is an error where a glob also supplies it.
const ALWAYS_IN_SCOPE: &[&str] = &[
    "Self", "Box", "Option", "Result", "String", "Vec", "Some", "None", "Ok", "Err", "Send",
    "Sync", "bool", "char", "str", "f32", "f64", "i8", "i16", "i32", "i64", "i128", "isize", "u8",
    "u16", "u32", "u64", "u128", "usize",
];

/// Returns the mentions to put beside the item. A function may be a method, beside which no
/// unnamed constant can stand, so its mentions go into its body.
pub(crate) fn add_mentions(arguments: TokenStream, item: &mut Item) -> Option<TokenStream> {
    let mut paths = Vec::new();
    collect_paths(
        &arguments.into_iter().collect::<Vec<_>>(),
        false,
        &mut paths,
    );
    if paths.is_empty() {
        return None;
    }
    for parameter in item.generic_parameters() {
        if let [name] = generic_parameter_name(parameter) {
            paths.retain(|path| path[0].to_string() != name.to_string());
        }
    }
    let mut imports: Vec<TokenTree> = Vec::new();
    for path in paths {
        // With the path's own span, a misspelled name is reported where it stands.
        let (first, last) = (path[0].span(), path[path.len() - 1].span());
        imports.push(Ident::new("use", first).into());
        imports.extend(path);
        imports.extend(["as", "_"].map(|word| Ident::new(word, last).into()));
        imports.push(mark(';'));
    }
    let mut mentions = code("#[allow(unused_imports)] const _: () =");
    mentions.extend([group(Delimiter::Brace, imports.into_iter().collect())]);
    mentions.extend([mark(';')]);

    match item.kind {
        ItemKind::Struct | ItemKind::Impl | ItemKind::Free => Some(mentions),
        ItemKind::MaybeAssociated => None,
        ItemKind::Function => {
            let (index, body) = item.body()?;
            let mut statements = content(body);
            let inner_attributes = statements
                .chunks_exact(3)
                .take_while(|trees| {
                    is_punctuation(trees.first(), '#') && is_punctuation(trees.get(1), '!')
                })
                .count();
            statements.splice(inner_attributes * 3..inner_attributes * 3, mentions);
            let body = refill(body, statements.into_iter().collect());
            item.replace(index, body);
            None
        }
    }
}

/// `in_call` says that `trees` are the inside of something like `implements(..)`.
fn collect_paths(trees: &[TokenTree], in_call: bool, paths: &mut Vec<Vec<TokenTree>>) {
    let mut index = 0;
    while index < trees.len() {
        match &trees[index] {
            TokenTree::Group(inner) => {
                let in_call = in_call || inner.delimiter() == Delimiter::Parenthesis;
                collect_paths(&content(inner), in_call, paths);
            }
            TokenTree::Ident(_) if !is_keyword(&trees[index]) => {
                let start = index;
                while is_separator(trees, index + 1)
                    && matches!(trees.get(index + 3), Some(TokenTree::Ident(_)))
                {
                    index += 3;
                }
                paths.extend(importable_part(trees, start, index + 1, in_call).map(<[_]>::to_vec));
            }
            _ => {}
        }
        index += 1;
    }
}

/// The part to import of the path in `trees[start..end]`.
fn importable_part(
    trees: &[TokenTree],
    start: usize,
    end: usize,
    in_call: bool,
) -> Option<&[TokenTree]> {
    let before = trees[..start].last();
    // After `::` come a global path, which uses no import, and the tail of `<A as B>::C`.
    let is_continuation = is_punctuation(before, '.')
        || is_punctuation(before, '\'')
        || (start >= 2 && is_separator(trees, start - 2));
    let is_key = is_punctuation(trees.get(end), '=')
        || (is_punctuation(trees.get(end), ':') && !is_separator(trees, end));
    let first = trees[start].to_string();
    if is_continuation || is_key || ALWAYS_IN_SCOPE.contains(&first.as_str()) {
        return None;
    }
    let capitalised = (start..end).step_by(3).find(|&index| {
        // In a script without case, only the place tells a type from a word.
        trees[index].to_string().starts_with(|letter: char| {
            letter.is_uppercase() || (in_call && letter.is_alphabetic() && !letter.is_lowercase())
        })
    });
    let is_relative = matches!(first.as_str(), "crate" | "$crate" | "self" | "super");
    match capitalised {
        Some(last) => Some(&trees[start..=last]),
        None if end > start + 1 && !is_relative => Some(&trees[start..=start]),
        None => None,
    }
}

/// Whether the word can stand right before a global path, as in `dyn ::std::fmt::Debug`.
fn is_keyword(word: &TokenTree) -> bool {
    matches!(
        word.to_string().as_str(),
        "as" | "const" | "dyn" | "impl" | "mut"
    )
}

fn is_separator(trees: &[TokenTree], index: usize) -> bool {
    matches!(trees.get(index), Some(TokenTree::Punct(mark)) if mark.as_char() == ':' && mark.spacing() == Spacing::Joint)
        && is_punctuation(trees.get(index + 1), ':')
}
