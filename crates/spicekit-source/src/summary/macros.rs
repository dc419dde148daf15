//! What can be told of macros without expanding them.
//!
//! A definition is sorted into a few shapes that real crates use to declare items, and the input
//! of a call is read as items in case the macro passes it on. The module tree joins the two.

use std::sync::Arc;

use proc_macro2::TokenTree::{self, Group, Ident, Punct};
use proc_macro2::{Delimiter, TokenStream};
use serde::{Deserialize, Serialize};
use smol_str::{SmolStr, format_smolstr};
use syn::parse::{ParseStream, Parser};

use super::{Lowerer, Node, plain};
use crate::syntax::{Path, Span};

/// In a wrapper's predicates, this stands for the `#![predicate]` that starts the call's input.
pub(crate) const INNER_CONDITION: &str = "__inner_condition";

/// What a `macro_rules!` definition does.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum MacroShape {
    /// Emits its input if all the predicates hold.
    Wrapper(Vec<SmolStr>),
    /// Hands its input to another macro, with this `#![predicate]`.
    Forward {
        to: SmolStr,
        inner_condition: Option<SmolStr>,
    },
    /// Takes no input and emits these items.
    Fixed(Arc<[Node]>),
    /// Anything else. It may declare types with fixed names, or named by arguments at these positions.
    Other {
        names: Vec<SmolStr>,
        naming_arguments: Vec<usize>,
    },
}

/// The input of a macro call in item position.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct MacroInput {
    /// The input as items. `cfg_if!` has a branch for each arm, with its predicate; others have one.
    pub(crate) branches: Vec<(Option<SmolStr>, Arc<[Node]>)>,
    pub(crate) inner_condition: Option<SmolStr>,
    /// Every identifier in it, sorted.
    pub(crate) mentions: Arc<[SmolStr]>,
}

impl Lowerer<'_> {
    pub(super) fn macro_input(self, path: &Path, tokens: TokenStream, body: Span) -> MacroInput {
        let words = self
            .outline
            .indices(body)
            .map(|index| self.outline.word(index));
        let mut mentions: Vec<SmolStr> = words.filter(|word| !word.is_empty()).map(plain).collect();
        mentions.sort_unstable();
        mentions.dedup();
        let trees = trees(tokens);
        let (inner_condition, rest) = split_inner_condition(&trees);
        let arms = if path.last_name() == "cfg_if" {
            cfg_if_arms(rest)
        } else {
            None
        };
        let branches = arms.unwrap_or_else(|| vec![(None, rest.iter().cloned().collect())]);
        MacroInput {
            branches: branches
                .into_iter()
                .map(|(predicate, tokens)| (predicate, self.as_items(tokens)))
                .collect(),
            inner_condition: inner_condition.map(|predicate| predicate.to_string().into()),
            mentions: mentions.into(),
        }
    }

    fn as_items(self, tokens: TokenStream) -> Arc<[Node]> {
        let mut nodes = Vec::new();
        let parse = |input: ParseStream<'_>| {
            self.nodes(input, &mut Vec::new())
                .map(|parsed| nodes = parsed)
        };
        // The input need not be Rust, so an error in it is no fault.
        let _ = parse.parse2(tokens);
        nodes.into()
    }

    pub(super) fn macro_shape(self, tokens: TokenStream) -> MacroShape {
        let unknown = || MacroShape::Other {
            names: Vec::new(),
            naming_arguments: Vec::new(),
        };
        let rules = trees(tokens);
        let ([Group(pattern), _, _, Group(body)] | [Group(pattern), _, _, Group(body), _]) =
            rules.as_slice()
        else {
            return unknown();
        };
        if pattern.stream().is_empty() {
            return MacroShape::Fixed(self.as_items(substitute(body.stream(), "crate", "crate")));
        }
        let pattern = trees(pattern.stream());
        wrapper(&pattern, body.stream())
            .unwrap_or_else(|| declarations(&pattern, &trees(body.stream())))
    }
}

pub(super) fn declares_type(keyword: &proc_macro2::Ident) -> bool {
    ["struct", "enum", "union", "trait", "type"]
        .iter()
        .any(|word| keyword == word)
}

fn trees(tokens: TokenStream) -> Vec<TokenTree> {
    tokens.into_iter().collect()
}

fn is(tree: &TokenTree, character: char) -> bool {
    matches!(tree, Punct(mark) if mark.as_char() == character)
}

/// Replaces each `$variable` with the identifier `replacement`.
fn substitute(tokens: TokenStream, variable: &str, replacement: &str) -> TokenStream {
    let mut replaced: Vec<TokenTree> = Vec::new();
    for tree in tokens {
        match tree {
            Ident(name) if name == variable && replaced.pop_if(|last| is(last, '$')).is_some() => {
                replaced.push(proc_macro2::Ident::new(replacement, name.span()).into());
            }
            Group(group) => {
                let mut inner = proc_macro2::Group::new(
                    group.delimiter(),
                    substitute(group.stream(), variable, replacement),
                );
                inner.set_span(group.span());
                replaced.push(inner.into());
            }
            other => replaced.push(other),
        }
    }
    replaced.into_iter().collect()
}

fn split_inner_condition(trees: &[TokenTree]) -> (Option<TokenStream>, &[TokenTree]) {
    match trees {
        [hash, bang, Group(inside), rest @ ..] if is(hash, '#') && is(bang, '!') => {
            (Some(inside.stream()), rest)
        }
        _ => (None, trees),
    }
}

/// The predicate of an attribute's brackets, if it is a `cfg`.
fn cfg_predicate(brackets: &proc_macro2::Group) -> Option<SmolStr> {
    match trees(brackets.stream()).as_slice() {
        [Ident(name), Group(predicate)] if name == "cfg" => Some(
            predicate
                .stream()
                .to_string()
                .trim_end_matches([',', ' '])
                .into(),
        ),
        _ => None,
    }
}

/// The inside of `$( .. )*`, if that is all there is.
fn repeated(tokens: &[TokenTree]) -> Option<Vec<TokenTree>> {
    match tokens {
        [dollar, Group(inside), times] if is(dollar, '$') && (is(times, '*') || is(times, '+')) => {
            Some(trees(inside.stream()))
        }
        _ => None,
    }
}

/// Recognises `($($item:item)*) => { $(#[cfg(..)] $item)* }` and its variations.
fn wrapper(pattern: &[TokenTree], mut body: TokenStream) -> Option<MacroShape> {
    let (inner, pattern) = split_inner_condition(pattern);
    if let Some(inner) = inner {
        let [_, Ident(variable), _, _] = &*trees(inner) else {
            return None;
        };
        body = substitute(body, &variable.to_string(), INNER_CONDITION);
    }
    let [_, Ident(item), _, Ident(fragment)] = &*repeated(pattern)? else {
        return None;
    };
    let predicates = |tokens: &[TokenTree]| {
        let inside = repeated(tokens)?;
        let [attributes @ .., dollar, Ident(emitted)] = inside.as_slice() else {
            return None;
        };
        let mut predicates = Vec::new();
        for attribute in attributes.chunks(2) {
            match attribute {
                [hash, Group(brackets)] if is(hash, '#') => {
                    predicates.extend(cfg_predicate(brackets))
                }
                _ => return None,
            }
        }
        (is(dollar, '$') && emitted == item).then_some(predicates)
    };
    match trees(body).as_slice() {
        _ if fragment != "item" && fragment != "tt" => None,
        [] => Some(MacroShape::Wrapper(vec!["any()".into()])),
        [Ident(to), bang, Group(input)] | [Ident(to), bang, Group(input), Punct(_)]
            if is(bang, '!') =>
        {
            let input = trees(input.stream());
            let (inner, rest) = split_inner_condition(&input);
            let inner_condition = inner.map(|predicate| predicate.to_string().into());
            predicates(rest)?.is_empty().then(|| MacroShape::Forward {
                to: plain(&to.to_string()),
                inner_condition,
            })
        }
        body => predicates(body).map(MacroShape::Wrapper),
    }
}

/// Finds `struct Name` and `struct $name` at the top of a rule's body.
fn declarations(pattern: &[TokenTree], body: &[TokenTree]) -> MacroShape {
    let (mut names, mut naming_arguments) = (Vec::new(), Vec::new());
    for window in body.windows(3) {
        match window {
            [Ident(keyword), Ident(name), _] if declares_type(keyword) => {
                names.push(plain(&name.to_string()))
            }
            [Ident(keyword), dollar, Ident(variable)]
                if declares_type(keyword) && is(dollar, '$') =>
            {
                let binds = |argument: &[TokenTree]| matches!(argument, [_, Ident(name), _, _] if name == variable);
                naming_arguments.extend(pattern.split(|tree| is(tree, ',')).position(binds));
            }
            _ => {}
        }
    }
    MacroShape::Other {
        names,
        naming_arguments,
    }
}

/// The arms of `if #[cfg(a)] { .. } else { .. }`, each with the predicate that selects it.
fn cfg_if_arms(mut rest: &[TokenTree]) -> Option<Vec<(Option<SmolStr>, TokenStream)>> {
    let (mut arms, mut earlier) = (Vec::new(), Vec::new());
    loop {
        let (predicate, body, after) = match rest {
            [Ident(keyword), _, Group(brackets), Group(body), after @ ..] if keyword == "if" => {
                (cfg_predicate(brackets)?, body, after)
            }
            [Group(body)] if body.delimiter() == Delimiter::Brace => {
                (SmolStr::default(), body, &rest[1..])
            }
            _ => return None,
        };
        arms.push((
            Some(format_smolstr!(
                "all(not(any({})), all({predicate}))",
                earlier.join(", ")
            )),
            body.stream(),
        ));
        earlier.push(format!("all({predicate})"));
        match after {
            [] => return Some(arms),
            [Ident(keyword), after @ ..] if keyword == "else" => rest = after,
            _ => return None,
        }
    }
}
