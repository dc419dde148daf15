//! The attributes and the staleness guard of Spicekit.
//!
//! Use them through `spicekit`. This crate is internal, and any release may change it.
//!
//! An annotation is data for the `spice` command, so these macros do very little. Every
//! annotation is [`macro@inert`] or [`macro@provider`] re-exported under another name, which means
//! that a macro never knows which annotation it is and leaves its arguments to `spice verify`.
//! The exception is [`macro@tool_provider`], whose arguments the run time needs too.
//!
//! Procedural macros are built without optimisation, so the code here works on plain tokens and
//! never looks into a function body.

mod constructor;
mod host;
mod item;
mod mentions;
mod output;
mod provenance;
mod stack_marker;
mod staleness;
mod stripping;
mod tool_declaration;

use proc_macro::TokenStream;

use crate::item::Item;

/// An annotation that leaves its item as it is.
///
/// Declare one with `pub use spicekit::inert as audited;`. The types and traits that its
/// arguments name count as used, so importing one only for the annotation gives no warning.
/// Lower-case words, such as `primary` or `scope = request`, need not name anything.
///
/// Outside tests, an annotation in a function body or in a macro's output is a compile error,
/// since the `spice` command would not see it.
///
/// ```
/// use spicekit_macros::inert as audited;
/// use std::fmt::Display;
///
/// #[audited(through = Display, level = high)]
/// fn refund() {}
/// # refund();
/// ```
#[proc_macro_attribute]
pub fn inert(arguments: TokenStream, input: TokenStream) -> TokenStream {
    expand(arguments, input, |_| None)
}

/// An annotation whose item is built by generated code.
///
/// It does what [`macro@inert`] does, and removes the `#[qualifier(..)]` and `#[setting(..)]`
/// helpers from fields and parameters. A struct also gets a hidden `spice_new`, which takes its
/// fields in order, so that they can stay private.
///
/// ```
/// use spicekit_macros::provider as service;
///
/// #[service(primary)]
/// struct Greeter {
///     #[qualifier("formal")]
///     greeting: String,
/// }
///
/// assert_eq!(Greeter::spice_new("Good day".into()).greeting, "Good day");
/// ```
#[proc_macro_attribute]
pub fn provider(arguments: TokenStream, input: TokenStream) -> TokenStream {
    expand(arguments, input, |item| {
        stripping::strip_helpers(item);
        constructor::add_constructor(item)
    })
}

/// A [`macro@provider`] that also implements `DeclaredTool` from its arguments and doc comment.
///
/// It is `spicekit::tool`. Its output names the crate `spicekit`, so a package that renames that
/// dependency adds `extern crate new_name as spicekit;` to its root.
#[proc_macro_attribute]
pub fn tool_provider(arguments: TokenStream, input: TokenStream) -> TokenStream {
    let declaration =
        Item::parse(input.clone()).and_then(|item| tool_declaration::declare(&arguments, &item));
    let mut output = provider(arguments, input);
    output.extend(declaration);
    output
}

/// Expands to nothing. Markers that only the `spice` command reads are re-exports of it.
///
/// Like an attribute, it is a compile error where that command would not see it.
///
/// ```
/// use spicekit_macros::accept as named_interface;
///
/// named_interface!("spi");
/// ```
#[proc_macro]
pub fn accept(_input: TokenStream) -> TokenStream {
    provenance::refuse_hidden_marker().unwrap_or_default()
}

/// Declares the marker type of a Stack, and leaves the rest to the `spice` command.
///
/// Each installed path counts as used, and must name something. Forms are not looked at.
///
/// ```
/// mod jobs {}
///
/// spicekit_macros::stack! {
///     /// What the agents can use.
///     pub Ai {
///         install jobs { queue(mail, workers = 2); }
///     }
/// }
///
/// assert_eq!(format!("{Ai:?}"), "Ai");
/// ```
#[proc_macro]
pub fn stack(input: TokenStream) -> TokenStream {
    stack_marker::expand(input)
}

/// Fails the build if an annotated item has changed since `spice generate` wrote this call.
///
/// The arguments are the digests of [`spicekit_lexical::guard`], with paths from the package's
/// folder:
///
/// ```text
/// version 1;
/// foreign "other::get";
/// manifest "Cargo.toml" "0123456789abcdef";
/// crate "src/main.rs" {
///     "orders.rs" "0123456789abcdef";
/// }
/// ```
#[proc_macro]
pub fn guard(arguments: TokenStream) -> TokenStream {
    staleness::guard(&arguments)
}

/// Does what both attributes share. `rewrite` may change the item and return code to go beside it.
fn expand(
    arguments: TokenStream,
    input: TokenStream,
    rewrite: impl FnOnce(&mut Item) -> Option<TokenStream>,
) -> TokenStream {
    let Some(mut item) = Item::parse(input.clone()) else {
        return input;
    };
    let beside = [
        provenance::refuse_if_hidden(&item),
        rewrite(&mut item),
        mentions::add_mentions(arguments, &mut item),
    ];
    let mut output = if item.is_changed {
        item.trees.into_iter().collect()
    } else {
        input
    };
    output.extend(beside.into_iter().flatten());
    output
}
