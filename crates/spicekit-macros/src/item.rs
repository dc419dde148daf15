//! Finds the parts of an item in its top-level tokens.

use proc_macro::{Delimiter, Group, Spacing, TokenStream, TokenTree};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ItemKind {
    Function,
    Struct,
    Impl,
    /// Any other item that can only stand in a module or a block.
    Free,
    /// A constant or a type alias, which may be a member of an impl block.
    MaybeAssociated,
}

pub(crate) struct Item {
    pub(crate) trees: Vec<TokenTree>,
    pub(crate) kind: ItemKind,
    /// The index of the keyword that gave the kind.
    pub(crate) keyword: usize,
    /// An unchanged item is handed back as it came, which keeps the spans of its brackets.
    pub(crate) is_changed: bool,
}

impl Item {
    pub(crate) fn parse(input: TokenStream) -> Option<Item> {
        let trees: Vec<TokenTree> = input.into_iter().collect();
        let (keyword, kind) = trees.iter().enumerate().find_map(|(index, tree)| {
            let TokenTree::Ident(word) = tree else {
                return None;
            };
            let kind = match word.to_string().as_str() {
                "fn" => ItemKind::Function,
                "struct" => ItemKind::Struct,
                "impl" => ItemKind::Impl,
                "enum" | "union" | "trait" | "mod" | "static" | "use" => ItemKind::Free,
                "type" => ItemKind::MaybeAssociated,
                "const" if is_punctuation(trees.get(index + 2), ':') => ItemKind::MaybeAssociated,
                _ => return None,
            };
            Some((index, kind))
        })?;
        Some(Item {
            trees,
            kind,
            keyword,
            is_changed: false,
        })
    }

    pub(crate) fn replace(&mut self, index: usize, tree: TokenTree) {
        self.trees[index] = tree;
        self.is_changed = true;
    }

    /// The index just after the name, which an impl block does not have.
    fn after_name(&self) -> usize {
        self.keyword + if self.kind == ItemKind::Impl { 1 } else { 2 }
    }

    pub(crate) fn after_generics(&self) -> usize {
        skip_generics(&self.trees, self.after_name())
    }

    /// The generic parameters, each with its bounds and default.
    pub(crate) fn generic_parameters(&self) -> Vec<&[TokenTree]> {
        let inside = self
            .trees
            .get(self.after_name() + 1..self.after_generics() - 1);
        split_outside_angles(inside.unwrap_or_default(), ',')
    }

    /// The braces that end the item, and their index.
    pub(crate) fn body(&self) -> Option<(usize, &Group)> {
        Some((
            self.trees.len() - 1,
            as_group(self.trees.last(), Delimiter::Brace)?,
        ))
    }

    /// The fields of a struct and their index. A unit struct has none.
    pub(crate) fn fields(&self) -> Option<(usize, &Group)> {
        let index = self.after_generics();
        match as_group(self.trees.get(index), Delimiter::Parenthesis) {
            Some(fields) => Some((index, fields)),
            None => self.body(),
        }
    }
}

pub(crate) fn is_word(tree: Option<&TokenTree>, word: &str) -> bool {
    matches!(tree, Some(TokenTree::Ident(name)) if name.to_string() == word)
}

pub(crate) fn is_punctuation(tree: Option<&TokenTree>, character: char) -> bool {
    matches!(tree, Some(TokenTree::Punct(mark)) if mark.as_char() == character)
}

pub(crate) fn as_group(tree: Option<&TokenTree>, delimiter: Delimiter) -> Option<&Group> {
    match tree {
        Some(TokenTree::Group(group)) if group.delimiter() == delimiter => Some(group),
        _ => None,
    }
}

pub(crate) fn content(group: &Group) -> Vec<TokenTree> {
    group.stream().into_iter().collect()
}

/// Splits the outer attributes off `trees`, and gives the brackets of each.
pub(crate) fn split_attributes(mut trees: &[TokenTree]) -> (Vec<&Group>, &[TokenTree]) {
    let mut attributes = Vec::new();
    while is_punctuation(trees.first(), '#')
        && let Some(attribute) = as_group(trees.get(1), Delimiter::Bracket)
    {
        attributes.push(attribute);
        trees = &trees[2..];
    }
    (attributes, trees)
}

/// The depth of angle brackets after the token at `index`, given the depth before it.
fn angle_depth(trees: &[TokenTree], index: usize, depth: usize) -> usize {
    let TokenTree::Punct(mark) = &trees[index] else {
        return depth;
    };
    match (mark.as_char(), trees[..index].last()) {
        ('<', _) => depth + 1,
        ('>', Some(TokenTree::Punct(before)))
            if before.as_char() == '-' && before.spacing() == Spacing::Joint =>
        {
            depth
        }
        ('>', _) => depth.saturating_sub(1),
        _ => depth,
    }
}

/// The index after the `<..>` that starts at `start`, or `start` if none does.
pub(crate) fn skip_generics(trees: &[TokenTree], start: usize) -> usize {
    let mut depth = 0;
    for index in start..trees.len() {
        depth = angle_depth(trees, index, depth);
        if depth == 0 {
            return if index == start { start } else { index + 1 };
        }
    }
    start
}

/// Splits at each `separator` that is not between angle brackets, and drops an empty last part.
pub(crate) fn split_outside_angles(trees: &[TokenTree], separator: char) -> Vec<&[TokenTree]> {
    let mut parts = Vec::new();
    let (mut start, mut depth) = (0, 0);
    for index in 0..trees.len() {
        depth = angle_depth(trees, index, depth);
        if depth == 0 && is_punctuation(Some(&trees[index]), separator) {
            parts.push(&trees[start..index]);
            start = index + 1;
        }
    }
    if start < trees.len() {
        parts.push(&trees[start..]);
    }
    parts
}

/// The tokens that name a generic parameter: `'a`, `T`, or the `N` of `const N: usize`.
pub(crate) fn generic_parameter_name(parameter: &[TokenTree]) -> &[TokenTree] {
    let (_, rest) = split_attributes(parameter);
    let name = if is_punctuation(rest.first(), '\'') {
        0..2
    } else if is_word(rest.first(), "const") {
        1..2
    } else {
        0..1
    };
    rest.get(name).unwrap_or_default()
}
