//! Reads a constant's value from its source, without running anything.
//!
//! The value becomes JSON in the shape that serde gives the same Rust value: a struct is an object,
//! `Enum::Variant` a string, and `Enum::Variant(x)` an object with one member. Fields that
//! `..Type::DEFAULT` fills are left out. A path to another constant is followed.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use spicekit_source::{
    ItemId,
    syntax::{Expr, ExprKind, ItemKind, Path},
};

use crate::{codes::Code, context::Context};

pub(crate) const NOT_LITERAL: Code = Code {
    id: "spice.annotation.not-literal",
    explanation: "Descriptors and manifests are read from source and never run. They may hold \
        literals, arrays, struct literals, enum variants, other such constants, `..Type::DEFAULT` \
        and `env!(\"CARGO_PKG_VERSION\")`. Write the value out instead of computing it.",
};

const MAX_DEPTH: usize = 64;
const MAX_VALUES: usize = 100_000;

/// Decodes a constant, or reports why it cannot be. Struct fields named in `skip` are not read.
pub(crate) fn decode<T: DeserializeOwned>(
    context: &Context<'_>,
    constant: ItemId,
    skip: &[&str],
) -> Option<T> {
    let value = Reader {
        context,
        root: constant,
        skip,
        values: 0,
    }
    .constant(constant, 0)?;
    serde_json::from_value(value)
        .map(Some)
        .unwrap_or_else(|error| {
            let site = context.name_site(constant);
            let message = format!(
                "`{}` does not have the form that its type needs",
                site.text()
            );
            context.reject(
                NOT_LITERAL
                    .error(&site, message)
                    .label(error.to_string())
                    .help(
                        "correct the constant; `cargo check` shows where it departs from its type",
                    ),
            )
        })
}

struct Reader<'a> {
    context: &'a Context<'a>,
    root: ItemId,
    skip: &'a [&'a str],
    values: usize,
}

impl Reader<'_> {
    fn constant(&mut self, item: ItemId, depth: usize) -> Option<Value> {
        match &self.context.program.item(item).kind {
            ItemKind::Const { value, .. } => self.value(item, value, depth),
            _ => self.refuse(
                item,
                self.context.program.item(item).name.span,
                "this is not a constant",
            ),
        }
    }

    fn value(&mut self, item: ItemId, expr: &Expr, depth: usize) -> Option<Value> {
        self.values += 1;
        if depth > MAX_DEPTH || self.values > MAX_VALUES {
            let label =
                format!("this nests deeper than {MAX_DEPTH} or holds over {MAX_VALUES} values");
            return self.refuse(item, expr.span, &label);
        }
        let depth = depth + 1;
        let value = match &expr.kind {
            ExprKind::Text(text) => Some(text.as_str().into()),
            ExprKind::Bool(flag) => Some((*flag).into()),
            ExprKind::Integer(number) => i64::try_from(*number).ok().map(Value::from),
            ExprKind::Float(number) => number.parse::<f64>().ok().map(Value::from),
            ExprKind::List(parts) | ExprKind::Tuple(parts) => {
                Some(self.values(item, parts, depth)?.into())
            }
            ExprKind::Path(path) => {
                let program = self.context.program;
                match program.resolve_value(program.module_of(item), path) {
                    Some(other) => Some(self.constant(other, depth)?),
                    None if last(path) == "None" => Some(Value::Null),
                    None if last(path) == "DEFAULT" => Some(Map::new().into()),
                    None => variant(path).map(Value::from),
                }
            }
            ExprKind::Call { path, arguments } if variant(path).is_some() => {
                let mut parts = self.values(item, arguments, depth)?;
                let inner = if parts.len() == 1 {
                    parts.remove(0)
                } else {
                    parts.into()
                };
                Some(match last(path) {
                    "Some" => inner,
                    name => Map::from_iter([(name.to_owned(), inner)]).into(),
                })
            }
            ExprKind::Struct { fields, rest, .. } => {
                let mut members = match rest {
                    Some(rest) => self
                        .value(item, rest, depth)?
                        .as_object()
                        .cloned()
                        .unwrap_or_default(),
                    None => Map::new(),
                };
                for (name, value) in fields {
                    if !self.skip.contains(&name.text.as_str()) {
                        members.insert(name.text.to_string(), self.value(item, value, depth)?);
                    }
                }
                Some(members.into())
            }
            ExprKind::Macro { path, arguments } if last(path) == "env" => {
                self.cargo_variable(item, arguments)
            }
            _ => None,
        };
        value.or_else(|| self.refuse(item, expr.span, "this would have to be computed"))
    }

    fn values(&mut self, item: ItemId, parts: &[Expr], depth: usize) -> Option<Vec<Value>> {
        parts
            .iter()
            .map(|part| self.value(item, part, depth))
            .collect()
    }

    fn cargo_variable(&self, item: ItemId, arguments: &[Expr]) -> Option<Value> {
        let package = &self
            .context
            .program
            .graph()
            .get(self.context.crate_of(item))
            .package;
        match &arguments.first()?.kind {
            ExprKind::Text(name) if name == "CARGO_PKG_VERSION" => {
                Some(package.version.as_str().into())
            }
            ExprKind::Text(name) if name == "CARGO_PKG_NAME" => Some(package.name.as_str().into()),
            _ => None,
        }
    }

    fn refuse(
        &self,
        item: ItemId,
        span: spicekit_source::syntax::Span,
        label: &str,
    ) -> Option<Value> {
        let name = &self.context.program.item(self.root).name.text;
        self.context.reject(
            NOT_LITERAL
                .error(
                    &self.context.site(item, span),
                    format!("`{name}` is not a plain literal"),
                )
                .label(label)
                .help("write the value out: `spice` reads this constant without running it"),
        )
    }
}

fn last(path: &Path) -> &str {
    path.segments
        .last()
        .map_or("", |segment| &segment.name.text)
}

/// The last name of a path, if it is written like an enum variant.
fn variant(path: &Path) -> Option<&str> {
    let name = last(path);
    (name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase)).then_some(name)
}
