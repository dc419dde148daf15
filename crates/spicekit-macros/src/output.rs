//! Builds the tokens that the macros emit.

use proc_macro::{Delimiter, Group, Literal, Punct, Spacing, TokenStream, TokenTree};

/// The tokens of a fixed piece of our own code.
pub(crate) fn code(text: &'static str) -> TokenStream {
    text.parse().expect("a fixed piece of code is balanced")
}

pub(crate) fn mark(character: char) -> TokenTree {
    Punct::new(character, Spacing::Alone).into()
}

pub(crate) fn group(delimiter: Delimiter, content: TokenStream) -> TokenTree {
    Group::new(delimiter, content).into()
}

/// `original` with other content, still pointing at the user's code.
pub(crate) fn refill(original: &Group, content: TokenStream) -> TokenTree {
    let mut group = Group::new(original.delimiter(), content);
    group.set_span(original.span());
    group.into()
}

/// An item that fails the build at the macro's call.
pub(crate) fn compile_error(message: &str) -> TokenStream {
    let message = TokenTree::from(Literal::string(message));
    let mut output = code("::core::compile_error!");
    output.extend([group(Delimiter::Brace, message.into())]);
    output
}
