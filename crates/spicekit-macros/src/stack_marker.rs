//! Expands `stack!` to its marker type and a mention of each installed path.

use proc_macro::{Delimiter, Ident, TokenStream, TokenTree};

use crate::item::{content, is_punctuation};
use crate::output::{code, compile_error, group, mark};

const SHAPE: &str = "expected `pub Name { install some_package; }`; `spice verify` says more";

pub(crate) fn expand(input: TokenStream) -> TokenStream {
    let trees: Vec<TokenTree> = input.into_iter().collect();
    let [
        header @ ..,
        name @ TokenTree::Ident(_),
        TokenTree::Group(body),
    ] = trees.as_slice()
    else {
        return compile_error(SHAPE);
    };
    if body.delimiter() != Delimiter::Brace || !is_header(header) {
        return compile_error(SHAPE);
    }
    let mut output = code("#[derive(Debug, Clone, Copy)] #[allow(dead_code)]");
    output.extend(header.iter().cloned());
    output.extend([Ident::new("struct", name.span()).into(), name.clone()]);
    output.extend([mark(';')]);
    output.extend(code("#[allow(unused_imports)] const _: () ="));
    output.extend([group(Delimiter::Brace, imports(&content(body))), mark(';')]);
    output
}

/// Whether the trees are attributes and a visibility.
fn is_header(mut trees: &[TokenTree]) -> bool {
    while is_punctuation(trees.first(), '#') && trees.len() >= 2 {
        trees = &trees[2..];
    }
    match trees {
        [] => true,
        [word] | [word, TokenTree::Group(_)] => word.to_string() == "pub",
        _ => false,
    }
}

/// `use path as _;` for each statement that is well formed.
fn imports(statements: &[TokenTree]) -> TokenStream {
    let ends_statement = |tree: &TokenTree| match tree {
        TokenTree::Group(_) => true,
        other => is_punctuation(Some(other), ';'),
    };
    let mut imports = TokenStream::new();
    for statement in statements.split(ends_statement) {
        if let [TokenTree::Ident(keyword), path @ ..] = statement
            && keyword.to_string() == "install"
            && let (Some(first), Some(last)) = (path.first(), path.last())
        {
            // With the path's own span, a misspelled name is reported where it stands.
            imports.extend([TokenTree::from(Ident::new("use", first.span()))]);
            imports.extend(path.iter().cloned());
            imports.extend(["as", "_"].map(|word| TokenTree::from(Ident::new(word, last.span()))));
            imports.extend([mark(';')]);
        }
    }
    imports
}
