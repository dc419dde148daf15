//! Emits `spice_new`, through which generated code builds a struct with private fields.

use proc_macro::{Delimiter, Ident, Span, TokenStream, TokenTree};

use crate::item::{
    Item, ItemKind, as_group, content, generic_parameter_name, is_punctuation, is_word,
    split_attributes, split_outside_angles,
};
use crate::output::{code, group, mark};
use crate::stripping::{Filtered, filter_attribute};

/// The last name of the attribute that tells a second provider on the same struct that the
/// constructor exists. rustc accepts, and ignores, any attribute under a tool's name.
const MARKER_NAME: &str = "spice_constructed";
const MARKER: &str = "#[rustfmt::spice_constructed]";

/// The field types keep the user's spans, so their lints would be reported a second time, out of
/// reach of an `allow` on the struct.
const HEAD: &str = "
    #[doc(hidden)]
    #[allow(
        dead_code, deprecated, private_bounds, private_interfaces, unreachable_pub,
        clippy::all, clippy::pedantic
    )]";

struct Field<'a> {
    /// Its `cfg` attributes, which the parameter and the initializer repeat.
    conditions: Vec<TokenTree>,
    name: Option<&'a TokenTree>,
    ty: &'a [TokenTree],
}

/// Marks the struct and returns its constructor, unless it has one or does not parse.
pub(crate) fn add_constructor(item: &mut Item) -> Option<TokenStream> {
    if item.kind != ItemKind::Struct || is_marked(item) {
        return None;
    }
    let constructor = constructor(item)?;
    let position = split_attributes(&item.trees).0.len() * 2;
    item.trees.splice(position..position, code(MARKER));
    item.keyword += 2;
    item.is_changed = true;
    Some(constructor)
}

fn is_marked(item: &Item) -> bool {
    let (attributes, _) = split_attributes(&item.trees);
    attributes
        .iter()
        .any(|attribute| is_word(content(attribute).last(), MARKER_NAME))
}

fn constructor(item: &Item) -> Option<TokenStream> {
    let name @ TokenTree::Ident(_) = item.trees.get(item.keyword + 1)? else {
        return None;
    };
    let (delimiter, list, where_start) = match item.fields() {
        Some((index, fields)) if fields.delimiter() == Delimiter::Parenthesis => {
            (Delimiter::Parenthesis, content(fields), index + 1)
        }
        Some((_, fields)) => (Delimiter::Brace, content(fields), item.after_generics()),
        None => (Delimiter::Brace, Vec::new(), item.after_generics()),
    };
    let where_clause = item.trees.get(where_start..item.trees.len() - 1)?;
    if !where_clause.is_empty() && !is_word(where_clause.first(), "where") {
        return None;
    }

    let (mut parameters, mut initializers) = (Vec::new(), Vec::new());
    for (index, trees) in split_outside_angles(&list, ',').into_iter().enumerate() {
        let field = parse_field(trees, delimiter == Delimiter::Brace)?;
        // The field's own name would be a pattern if a constant or a unit struct shared it.
        let variable = Ident::new(&format!("spice_field_{index}"), Span::mixed_site());
        parameters.extend_from_slice(&field.conditions);
        parameters.extend([variable.clone().into(), mark(':')]);
        parameters.extend_from_slice(field.ty);
        parameters.push(mark(','));
        initializers.extend(field.conditions);
        if let Some(name) = field.name {
            initializers.extend([name.clone(), mark(':')]);
        }
        initializers.extend([variable.into(), mark(',')]);
    }
    let mut value = code("Self");
    value.extend([group(delimiter, initializers.into_iter().collect())]);
    let mut function = code("pub fn spice_new");
    function.extend([group(
        Delimiter::Parenthesis,
        parameters.into_iter().collect(),
    )]);
    function.extend(code("-> Self"));
    function.extend([group(Delimiter::Brace, value)]);

    let (mut declared, mut applied) = (Vec::new(), Vec::new());
    for parameter in item.generic_parameters() {
        declared.extend_from_slice(split_outside_angles(parameter, '=').first()?);
        declared.push(mark(','));
        applied.extend_from_slice(generic_parameter_name(parameter));
        applied.push(mark(','));
    }
    let mut block = vec![Ident::new("impl", Span::call_site()).into()];
    block.extend(in_angles(declared));
    block.push(name.clone());
    block.extend(in_angles(applied));
    block.extend_from_slice(where_clause);
    block.push(group(Delimiter::Brace, function));
    let mut output = code(HEAD);
    output.extend(block);
    Some(output)
}

fn parse_field(trees: &[TokenTree], is_named: bool) -> Option<Field<'_>> {
    let (attributes, rest) = split_attributes(trees);
    let mut conditions = Vec::new();
    for attribute in attributes {
        match filter_attribute(attribute, &|name| name == "cfg") {
            Filtered::Whole => conditions.extend([mark('#'), attribute.clone().into()]),
            Filtered::Part(part) => conditions.extend([mark('#'), part]),
            Filtered::Nothing => {}
        }
    }
    let (name, ty) = match skip_visibility(rest) {
        [name @ TokenTree::Ident(_), colon, ty @ ..]
            if is_named && is_punctuation(Some(colon), ':') =>
        {
            (Some(name), ty)
        }
        _ if is_named => return None,
        ty => (None, ty),
    };
    (!ty.is_empty()).then_some(Field {
        conditions,
        name,
        ty,
    })
}

fn skip_visibility(trees: &[TokenTree]) -> &[TokenTree] {
    // A `$vis` fragment of a declarative macro arrives in invisible brackets.
    if let Some(fragment) = as_group(trees.first(), Delimiter::None)
        && skip_visibility(&content(fragment)).is_empty()
    {
        return &trees[1..];
    }
    if !is_word(trees.first(), "pub") {
        return trees;
    }
    // In a tuple struct, the parentheses of `pub (u8, u8)` are the type.
    let is_restricted = as_group(trees.get(1), Delimiter::Parenthesis).is_some_and(|scope| {
        match content(scope).as_slice() {
            [only] => matches!(only.to_string().as_str(), "crate" | "self" | "super"),
            several => is_word(several.first(), "in"),
        }
    });
    &trees[if is_restricted { 2 } else { 1 }..]
}

fn in_angles(mut trees: Vec<TokenTree>) -> Vec<TokenTree> {
    if !trees.is_empty() {
        trees.insert(0, mark('<'));
        trees.push(mark('>'));
    }
    trees
}
