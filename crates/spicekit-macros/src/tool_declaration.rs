//! Emits the constant metadata of a tool: its name, description, effect and capabilities.
//!
//! Only spelling is checked here. The rules that relate the parts belong to the run time, and the
//! emitted code has rustc evaluate them.

use heck::{ToSnakeCase, ToUpperCamelCase};
use proc_macro::{Delimiter, Ident, Literal, Span, TokenStream, TokenTree};

use crate::item::{
    Item, ItemKind, content, is_punctuation, is_word, split_attributes, split_outside_angles,
};
use crate::output::{code, compile_error, group, mark};

const EFFECT: &str = "a tool needs `effect = read_only` or `effect = mutating`";
const REPLAY: &str = "a tool needs `replay = safe` if it is read-only, and otherwise \
    `replay = idempotent` or `replay = unsafe`";
const CAPABILITY: &str = "a capability is a string such as \"filesystem.read\"";
const ON_FACTORY: &str = "a factory's tool brings its own definition, so `effect`, `replay` and \
    `capabilities` would be ignored here; remove them";

pub(crate) fn declare(arguments: &TokenStream, item: &Item) -> Option<TokenStream> {
    let arguments = Vec::from_iter(arguments.clone());
    let arguments = split_outside_angles(&arguments, ',');
    let ty = match item.kind {
        ItemKind::Struct => item.trees.get(item.keyword + 1..item.keyword + 2)?,
        ItemKind::Impl => item.trees.get(item.after_generics()..item.body()?.0)?,
        _ => {
            let has_metadata = ["effect", "replay", "capabilities"]
                .iter()
                .any(|name| !values(&arguments, name).is_empty());
            return has_metadata.then(|| compile_error(ON_FACTORY));
        }
    };
    // A fault takes the place of the value, so that the trait is implemented and no error follows.
    let declaration = declaration(&arguments, item, ty).unwrap_or_else(compile_error);
    let mut constant = code("const DECLARATION: ::spicekit::agent::ToolDeclaration<'static> =");
    constant.extend(declaration);
    constant.extend([mark(';')]);
    let mut output = code("impl ::spicekit::agent::DeclaredTool for");
    output.extend(ty.iter().cloned());
    output.extend([group(Delimiter::Brace, constant)]);
    output.extend(code("const _: () = <"));
    output.extend(ty.iter().cloned());
    output.extend(code(
        "as ::spicekit::agent::DeclaredTool>::DECLARATION.check();",
    ));
    Some(output)
}

fn declaration(
    arguments: &[&[TokenTree]],
    item: &Item,
    ty: &[TokenTree],
) -> Result<TokenStream, &'static str> {
    let word = |name, allowed: &[&str]| match values(arguments, name).as_slice() {
        [word] if allowed.contains(&word.to_string().as_str()) => variant(word),
        _ => None,
    };
    let effect = word("effect", &["read_only", "mutating"]).ok_or(EFFECT)?;
    let replay = word("replay", &["safe", "idempotent", "unsafe"]).ok_or(REPLAY)?;
    let mut capabilities = TokenStream::new();
    for capability in values(arguments, "capabilities") {
        capabilities.extend(code("::spicekit::agent::Capability::"));
        capabilities.extend([variant(&capability).ok_or(CAPABILITY)?, mark(',')]);
    }
    let name = values(arguments, "name").pop();

    let mut fields = code("name:");
    fields.extend([name.unwrap_or_else(|| bean_name(ty))]);
    fields.extend(code(", description: ::core::concat!"));
    fields.extend([group(Delimiter::Parenthesis, documentation(item))]);
    fields.extend(code(", effect: ::spicekit::agent::Effect::"));
    fields.extend([effect]);
    fields.extend(code(", replay_safety: ::spicekit::agent::ReplaySafety::"));
    fields.extend([replay]);
    fields.extend(code(", capabilities: &"));
    fields.extend([group(Delimiter::Bracket, capabilities)]);
    let mut declaration = code("::spicekit::agent::ToolDeclaration");
    declaration.extend([group(Delimiter::Brace, fields)]);
    Ok(declaration)
}

/// What is given for `name`, as `name = a`, `name = [a, b]` or `name(a, b)`, however often.
fn values(arguments: &[&[TokenTree]], name: &str) -> Vec<TokenTree> {
    fn flatten(trees: &[TokenTree], leaves: &mut Vec<TokenTree>) {
        for tree in trees {
            match tree {
                TokenTree::Group(inner) => flatten(&content(inner), leaves),
                TokenTree::Punct(_) => {}
                leaf => leaves.push(leaf.clone()),
            }
        }
    }
    let mut leaves = Vec::new();
    for argument in arguments.iter().filter(|each| is_word(each.first(), name)) {
        flatten(&argument[1..], &mut leaves);
    }
    leaves
}

/// The variant that a word or a string spells. rustc reports a wrong one where it was written.
fn variant(value: &TokenTree) -> Option<TokenTree> {
    let name = value.to_string().to_upper_camel_case();
    let is_identifier = name.is_ascii() && name.starts_with(char::is_alphabetic);
    let span = Span::call_site().located_at(value.span());
    is_identifier.then(|| Ident::new(&name, span).into())
}

/// The name that the `spice` command gives to a bean of this type.
fn bean_name(ty: &[TokenTree]) -> TokenTree {
    let path = ty
        .iter()
        .take_while(|tree| !is_punctuation(Some(tree), '<'));
    let name = path.last().map(ToString::to_string).unwrap_or_default();
    Literal::string(&name.trim_start_matches("r#").to_snake_case()).into()
}

/// The arguments of a `concat!` that gives the item's doc comment.
fn documentation(item: &Item) -> TokenStream {
    let mut lines = TokenStream::new();
    for attribute in split_attributes(&item.trees).0 {
        let attribute = content(attribute);
        if is_word(attribute.first(), "doc") && is_punctuation(attribute.get(1), '=') {
            lines.extend(attribute.into_iter().skip(2));
            lines.extend(code(r#", "\n","#));
        }
    }
    lines
}
