//! Writes one level of a type as Rust syntax.

use smol_str::SmolStr;

use super::Spelled;
use crate::{Bound, CrateId, Definition, Program, Type};

pub(super) struct Writer<'a> {
    pub(super) program: &'a Program,
    pub(super) from: CrateId,
    /// What to write for a lifetime; messages have none.
    pub(super) lifetime: Option<&'static str>,
    pub(super) path: &'a dyn Fn(&Definition) -> Spelled,
    /// Writes a type inside this one. The flag says whether it elides lifetimes, if that changes.
    pub(super) part: &'a dyn Fn(&Type, Option<bool>) -> Spelled,
}

/// An identifier as source text, in any edition.
pub(super) fn escaped(name: &str) -> String {
    if matches!(
        name,
        "abstract"
            | "as"
            | "async"
            | "await"
            | "become"
            | "box"
            | "break"
            | "const"
            | "continue"
            | "do"
            | "dyn"
            | "else"
            | "enum"
            | "extern"
            | "false"
            | "final"
            | "fn"
            | "for"
            | "gen"
            | "if"
            | "impl"
            | "in"
            | "let"
            | "loop"
            | "macro"
            | "match"
            | "mod"
            | "move"
            | "mut"
            | "override"
            | "priv"
            | "pub"
            | "ref"
            | "return"
            | "static"
            | "struct"
            | "trait"
            | "true"
            | "try"
            | "type"
            | "typeof"
            | "unsafe"
            | "unsized"
            | "use"
            | "virtual"
            | "where"
            | "while"
            | "yield"
    ) {
        format!("r#{name}")
    } else {
        name.to_owned()
    }
}

impl Writer<'_> {
    pub(super) fn ty(&self, ty: &Type) -> Spelled {
        let part = |ty: &Type| (self.part)(ty, None);
        Ok(match ty {
            Type::Named {
                definition,
                arguments,
            } => self.applied(definition, arguments, &[])?,
            Type::Dyn(bounds) => {
                let bounds: Result<Vec<_>, _> =
                    bounds.iter().map(|bound| self.bound(bound)).collect();
                format!("dyn {}", bounds?.join(" + "))
            }
            Type::Reference { mutable, inner } => {
                let lifetime = if self.lifetime == Some("'static") {
                    "'static "
                } else {
                    ""
                };
                format!(
                    "&{lifetime}{}{}",
                    if *mutable { "mut " } else { "" },
                    self.operand(inner, None)?
                )
            }
            Type::Pointer { mutable, inner } => format!(
                "*{} {}",
                if *mutable { "mut" } else { "const" },
                self.operand(inner, None)?
            ),
            Type::Tuple(elements) => format!(
                "({}{})",
                self.list(elements, None)?.join(", "),
                if elements.len() == 1 { "," } else { "" }
            ),
            Type::Slice(element) => format!("[{}]", part(element)?),
            Type::Array { element, length } => format!("[{}; {}]", part(element)?, part(length)?),
            Type::Function {
                qualifiers,
                inputs,
                output,
            } => format!("{qualifiers}fn{}", self.signature(inputs, output)?),
            Type::Static(inner) => {
                // Only the outermost lifetime is static; the parts go on as before.
                Writer {
                    lifetime: Some("'static"),
                    ..*self
                }
                .ty(inner)?
            }
            Type::Projection {
                base,
                bound: Some(bound),
                name,
            } => format!(
                "<{} as {}>::{}",
                part(base)?,
                self.bound(bound)?,
                escaped(name)
            ),
            Type::Projection {
                base,
                bound: None,
                name,
            } => format!("{}::{}", part(base)?, escaped(name)),
            Type::Primitive(text) | Type::Parameter(text) | Type::Const(text) => text.to_string(),
        })
    }

    fn list(&self, types: &[Type], elide: Option<bool>) -> Result<Vec<String>, Definition> {
        types.iter().map(|ty| (self.part)(ty, elide)).collect()
    }

    /// A type in a place where a `+` would be ambiguous.
    fn operand(&self, ty: &Type, elide: Option<bool>) -> Spelled {
        let text = (self.part)(ty, elide)?;
        Ok(if matches!(ty, Type::Dyn(bounds) if bounds.len() > 1) {
            format!("({text})")
        } else {
            text
        })
    }

    fn signature(&self, inputs: &[Type], output: &Type) -> Spelled {
        let inputs = self.list(inputs, Some(true))?.join(", ");
        Ok(if *output == Type::unit() {
            format!("({inputs})")
        } else {
            format!("({inputs}) -> {}", self.operand(output, Some(true))?)
        })
    }

    fn bound(
        &self,
        Bound {
            definition,
            arguments,
            bindings,
        }: &Bound,
    ) -> Spelled {
        match (&**arguments, &**bindings) {
            ([Type::Tuple(inputs)], [(_, output)])
                if definition.package().is_none() && definition.name().contains("Fn") =>
            {
                Ok(format!(
                    "{}{}",
                    (self.path)(definition)?,
                    self.signature(inputs, output)?
                ))
            }
            _ => self.applied(definition, arguments, bindings),
        }
    }

    fn applied(
        &self,
        definition: &Definition,
        arguments: &[Type],
        bindings: &[(SmolStr, Type)],
    ) -> Spelled {
        let arguments = self
            .program
            .without_defaults(definition, arguments, self.from);
        self.with_arguments(
            (self.path)(definition)?,
            self.program.definition_lifetimes(definition),
            arguments,
            bindings,
        )
    }

    pub(super) fn with_arguments(
        &self,
        path: String,
        lifetimes: usize,
        arguments: &[Type],
        bindings: &[(SmolStr, Type)],
    ) -> Spelled {
        let mut parts: Vec<String> = self
            .lifetime
            .map_or(Vec::new(), |lifetime| vec![lifetime.to_owned(); lifetimes]);
        parts.extend(self.list(arguments, None)?);
        for (name, ty) in bindings {
            parts.push(format!("{} = {}", escaped(name), (self.part)(ty, None)?));
        }
        Ok(if parts.is_empty() {
            path
        } else {
            format!("{path}<{}>", parts.join(", "))
        })
    }
}
