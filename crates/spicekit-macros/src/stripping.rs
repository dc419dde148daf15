//! Removes the helper attributes, which rustc would reject, from fields and parameters.

use proc_macro::{Delimiter, Group, TokenTree};

use crate::item::{Item, ItemKind, as_group, content, is_punctuation, is_word, skip_generics};
use crate::output::{mark, refill};

pub(crate) fn strip_helpers(item: &mut Item) {
    let replacement = match item.kind {
        ItemKind::Struct => item
            .fields()
            .and_then(|(index, fields)| Some((index, strip_list(fields)?))),
        ItemKind::Function => strip_parameters(&item.trees, item.keyword),
        ItemKind::Impl => item
            .body()
            .and_then(|(index, body)| Some((index, strip_members(body)?))),
        ItemKind::Free | ItemKind::MaybeAssociated => None,
    };
    if let Some((index, tree)) = replacement {
        item.replace(index, tree);
    }
}

/// The body of an impl block without helpers, or `None` if it has none.
fn strip_members(body: &Group) -> Option<TokenTree> {
    let mut trees = content(body);
    let mut is_changed = false;
    for keyword in 0..trees.len() {
        if is_word(trees.get(keyword), "fn")
            && let Some((index, parameters)) = strip_parameters(&trees, keyword)
        {
            trees[index] = parameters;
            is_changed = true;
        }
    }
    is_changed.then(|| refill(body, trees.into_iter().collect()))
}

/// The index and the new parameters of the function whose `fn` is at `keyword`.
fn strip_parameters(trees: &[TokenTree], keyword: usize) -> Option<(usize, TokenTree)> {
    let index = skip_generics(trees, keyword + 2);
    let parameters = as_group(trees.get(index), Delimiter::Parenthesis)?;
    Some((index, strip_list(parameters)?))
}

/// A list of fields or parameters without helpers, or `None` if it has none.
fn strip_list(list: &Group) -> Option<TokenTree> {
    let mut kept: Vec<TokenTree> = Vec::new();
    let mut is_changed = false;
    for tree in list.stream() {
        let filtered = as_group(Some(&tree), Delimiter::Bracket)
            .filter(|_| is_punctuation(kept.last(), '#'))
            .map_or(Filtered::Whole, |attribute| {
                filter_attribute(attribute, &|name| !matches!(name, "qualifier" | "setting"))
            });
        is_changed |= !matches!(filtered, Filtered::Whole);
        match filtered {
            Filtered::Whole => kept.push(tree),
            Filtered::Part(attribute) => kept.push(attribute),
            Filtered::Nothing => kept.truncate(kept.len() - 1),
        }
    }
    is_changed.then(|| refill(list, kept.into_iter().collect()))
}

/// What a filter leaves of an attribute.
pub(crate) enum Filtered<T> {
    Whole,
    Part(T),
    Nothing,
}

/// Applies `keep` to the name of an attribute, or to each name inside a `cfg_attr`.
/// A path of several segments has the empty name.
pub(crate) fn filter_attribute(
    brackets: &Group,
    keep: &dyn Fn(&str) -> bool,
) -> Filtered<TokenTree> {
    match filter_content(&content(brackets), keep) {
        Filtered::Whole => Filtered::Whole,
        Filtered::Part(trees) => Filtered::Part(refill(brackets, trees.into_iter().collect())),
        Filtered::Nothing => Filtered::Nothing,
    }
}

fn filter_content(trees: &[TokenTree], keep: &dyn Fn(&str) -> bool) -> Filtered<Vec<TokenTree>> {
    let name = match trees.first() {
        // A `$meta` fragment of a declarative macro arrives in invisible brackets.
        Some(TokenTree::Group(fragment)) => return filter_content(&content(fragment), keep),
        Some(TokenTree::Ident(name)) if !is_punctuation(trees.get(1), ':') => name.to_string(),
        _ => String::new(),
    };
    let list = match as_group(trees.get(1), Delimiter::Parenthesis) {
        Some(list) if name == "cfg_attr" => list,
        _ if keep(&name) => return Filtered::Whole,
        _ => return Filtered::Nothing,
    };
    let inside = content(list);
    let mut parts = inside.split(|tree| is_punctuation(Some(tree), ','));
    let mut kept = parts.next().unwrap_or_default().to_vec();
    let predicate_length = kept.len();
    let mut is_changed = false;
    for part in parts.filter(|part| !part.is_empty()) {
        let filtered = filter_content(part, keep);
        is_changed |= !matches!(filtered, Filtered::Whole);
        let part = match filtered {
            Filtered::Whole => part.to_vec(),
            Filtered::Part(part) => part,
            Filtered::Nothing => continue,
        };
        kept.push(mark(','));
        kept.extend(part);
    }
    if !is_changed {
        Filtered::Whole
    } else if kept.len() == predicate_length {
        Filtered::Nothing
    } else {
        Filtered::Part(vec![
            trees[0].clone(),
            refill(list, kept.into_iter().collect()),
        ])
    }
}
