//! What is kept of items, attributes and constants.

use std::fmt::Write;

use expect_test::expect;
use spicekit_source::syntax::{Attribute, Expr, ExprKind, ItemKind, Span};

use crate::fixture::load_file;

fn list(expressions: &[Expr], text: &str) -> String {
    expressions
        .iter()
        .map(|expression| show(expression, text))
        .collect::<Vec<_>>()
        .join(", ")
}

fn show(expression: &Expr, text: &str) -> String {
    match &expression.kind {
        ExprKind::Path(path) => path.to_string(),
        ExprKind::List(elements) => format!("[{}]", list(elements, text)),
        ExprKind::Tuple(elements) => format!("({})", list(elements, text)),
        ExprKind::Call { path, arguments } => format!("{path}({})", list(arguments, text)),
        ExprKind::Macro { path, arguments } => format!("{path}!({})", list(arguments, text)),
        ExprKind::Assign { name, value } => format!("{name} = {}", show(value, text)),
        ExprKind::Struct { path, fields, rest } => {
            let fields: String = fields
                .iter()
                .map(|(name, value)| format!("{name}: {}, ", show(value, text)))
                .collect();
            format!(
                "{path} {{ {fields}..{} }}",
                rest.as_ref().map_or(String::new(), |rest| show(rest, text))
            )
        }
        ExprKind::Other => format!("Other`{}`", &text[expression.span.range()]),
        literal => format!("{literal:?}`{}`", &text[expression.span.range()]),
    }
}

fn outline(text: &str) -> String {
    let (program, app) = load_file(text);
    assert_eq!(program.problems(), []);
    let at = |span: Span| text[span.range()].replace('\r', "");
    let attributes = |attributes: &[Attribute]| -> String {
        let one = |it: &Attribute| {
            format!(
                " #[{}({}{})]",
                it.path,
                list(&it.arguments, text),
                list(it.value.as_slice(), text)
            )
        };
        attributes.iter().map(one).collect()
    };
    let root = program.root(app);
    let mut outline = format!(
        "{:?}{}\n",
        program.module(root).docs,
        attributes(&program.module(root).attributes)
    );
    for &id in program
        .items(root)
        .iter()
        .flat_map(|item| std::iter::once(item).chain(program.children(*item)))
    {
        let item = program.item(id);
        writeln!(
            outline,
            "{} `{}` `{}` {:?}{}",
            item.name,
            at(item.name.span),
            at(item.span),
            item.docs,
            attributes(&item.attributes)
        )
        .unwrap();
        let parts: Vec<String> = match &item.kind {
            ItemKind::Const { value, .. } => vec![show(value, text)],
            ItemKind::MacroCall {
                arguments, body, ..
            } => vec![list(arguments, text), at(*body)],
            ItemKind::Struct(own) => own
                .fields
                .iter()
                .map(|field| {
                    format!(
                        "`{}` {:?}{}",
                        at(field.span),
                        field.docs,
                        attributes(&field.attributes)
                    )
                })
                .collect(),
            ItemKind::Enum(variants) => variants
                .iter()
                .map(|variant| format!("`{}` {}", at(variant.span), variant.fields.fields.len()))
                .collect(),
            ItemKind::Function(signature) => {
                let receiver = signature
                    .receiver
                    .iter()
                    .map(|receiver| format!("`{}` {:?}", at(receiver.span), receiver.kind));
                let parameters = signature.parameters.iter().map(|it| {
                    let bindings: Vec<_> = it.bindings.iter().map(ToString::to_string).collect();
                    format!(
                        "`{}` {bindings:?} {}{}",
                        at(it.span),
                        it.name.is_some(),
                        attributes(&it.attributes)
                    )
                });
                receiver.chain(parameters).collect()
            }
            _ => Vec::new(),
        };
        parts
            .iter()
            .for_each(|part| writeln!(outline, "    {part}").unwrap());
    }
    outline
}

const SAMPLE: &str = r##"//! The café.
#![cfg_attr(unix, recursion_limit = "256")]
/// Größe.
///
///     indented
#[service(implements(Repository<Order, u8>, a::B), type = "é\n", order = -3, primary, ratio = 0.5, wait = 5s, 1 + 2, all = [true, (1,), (2)])]
#[cfg_attr(unix, cfg_attr(not(windows), first, second(x)))]
#[cfg_attr(windows, never)]
pub struct Größe { /** One. */ #[setting(default = r#"5s"#)] pub r#type: u8, #[cfg(windows)] gone: u8, last: Vec<u8> }
enum E { #[cfg(test)] Gone, Kept(u8, #[cfg(any())] u8) }
#[test] fn gone() {}
#[cfg_attr(unix, cfg(windows))] fn gone_too() {}
impl Größe {
    #[get("/{id}")]
    pub async fn find(&mut self, Path((a, b)): Path<(u8, u8)>, #[qualifier("x")] mut c: &'static str, #[cfg(windows)] d: u8) -> A<{ 1 }> { let _ = '}'; }
    #[cfg(test)] fn gone() {}
    const unsafe extern "C" fn raw() {}
}
pub const AUDITED: Definition = Definition { name: env!("NAME"), targets: &[Target::Method], size: 1 << 4, short, ..Definition::DEFAULT };
spicekit::module! { allowed = [crate::a] }
"##;

#[test]
fn items_are_lowered_with_cfg_applied() {
    expect![[r##"
        "The café." #[recursion_limit(Text("256")`"256"`)]
        Größe `Größe` `pub struct Größe { /** One. */ #[setting(default = r#"5s"#)] pub r#type: u8, #[cfg(windows)] gone: u8, last: Vec<u8> }` "Größe.\n\n    indented" #[service(implements(Repository<Order, u8>, a::B), type = Text("é\n")`"é\n"`, order = Integer(-3)`-3`, primary, ratio = Float("0.5")`0.5`, wait = Other`5s`, Other`1 + 2`, all = [Bool(true)`true`, (Integer(1)`1`), Integer(2)`(2)`])] #[first()] #[second(x)]
            `pub r#type: u8` "One. " #[setting(default = Text("5s")`r#"5s"#`)]
            `last: Vec<u8>` ""
        E `E` `enum E { #[cfg(test)] Gone, Kept(u8, #[cfg(any())] u8) }` ""
            `Kept(u8, #[cfg(any())] u8)` 1
         `impl` `impl Größe {
            #[get("/{id}")]
            pub async fn find(&mut self, Path((a, b)): Path<(u8, u8)>, #[qualifier("x")] mut c: &'static str, #[cfg(windows)] d: u8) -> A<{ 1 }> { let _ = '}'; }
            #[cfg(test)] fn gone() {}
            const unsafe extern "C" fn raw() {}
        }` ""
        find `find` `pub async fn find(&mut self, Path((a, b)): Path<(u8, u8)>, #[qualifier("x")] mut c: &'static str, #[cfg(windows)] d: u8) -> A<{ 1 }> { let _ = '}'; }` "" #[get(Text("/{id}")`"/{id}"`)]
            `&mut self` Mutable
            `Path((a, b)): Path<(u8, u8)>` ["a", "b"] false
            `mut c: &'static str` ["c"] true #[qualifier(Text("x")`"x"`)]
        raw `raw` `const unsafe extern "C" fn raw() {}` ""
        AUDITED `AUDITED` `pub const AUDITED: Definition = Definition { name: env!("NAME"), targets: &[Target::Method], size: 1 << 4, short, ..Definition::DEFAULT };` ""
            Definition { name: env!(Text("NAME")`"NAME"`), targets: [Target::Method], size: Other`1 << 4`, short: short, ..Definition::DEFAULT }
         `spicekit::module` `spicekit::module! { allowed = [crate::a] }` ""
            allowed = [crate::a]
             allowed = [crate::a] 
    "##]].assert_eq(&outline(SAMPLE));
}

#[test]
fn line_endings_a_byte_order_mark_and_a_shebang_change_only_offsets() {
    assert_eq!(
        outline(&format!("\u{feff}{}", SAMPLE.replace('\n', "\r\n"))),
        outline(SAMPLE)
    );
    assert_eq!(
        outline(&format!("#!/usr/bin/env run\n{SAMPLE}")),
        outline(SAMPLE)
    );
}

#[test]
fn a_raw_string_has_the_same_value_with_either_line_ending() {
    let (program, app) = load_file("const TEXT: &str = r\"a\r\nb\";");
    let constant = program.item(program.items(program.root(app))[0]);
    let ItemKind::Const { value, .. } = &constant.kind else {
        panic!("{constant:?}");
    };
    assert_eq!(value.kind, ExprKind::Text("a\nb".into()));
}
