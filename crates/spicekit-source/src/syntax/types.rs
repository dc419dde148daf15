//! Paths and types as they are written.

use std::fmt::{self, Display, Formatter};

use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use super::{Expr, ExprKind, Name, Span};

/// A path such as `a::B<C>`.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Path {
    /// Whether it starts with `::`.
    pub global: bool,
    /// The segments; there is at least one.
    pub segments: Vec<Segment>,
    /// Where it is written.
    pub span: Span,
}

impl Path {
    /// The path of these names, of which there must be one. An empty first name makes it global.
    pub fn of_names<'a>(names: impl IntoIterator<Item = &'a str>) -> Self {
        let span = Span::default();
        let segment = |name: &str| Segment {
            name: Name {
                text: name.into(),
                span,
            },
            arguments: Vec::new(),
        };
        let mut segments = Vec::from_iter(names.into_iter().map(segment));
        let global = segments.len() > 1 && segments[0].name.text.is_empty();
        segments.drain(..usize::from(global));
        Self {
            global,
            segments,
            span,
        }
    }

    /// The path's only name, if it is one identifier without arguments.
    pub fn as_ident(&self) -> Option<&str> {
        match self.segments.as_slice() {
            [only] if !self.global && only.arguments.is_empty() => Some(&only.name.text),
            _ => None,
        }
    }

    /// The name of the last segment.
    pub fn last_name(&self) -> &str {
        self.segments.last().map_or("", |last| &last.name.text)
    }
}

/// One name of a [`Path`], with its generic arguments.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Segment {
    /// The name.
    pub name: Name,
    /// The generic arguments.
    pub arguments: Vec<GenericArgument>,
}

/// What stands between a path's angle brackets.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum GenericArgument {
    /// `'a`.
    Lifetime(Name),
    /// A type, or the path of a constant.
    Type(TypeSyntax),
    /// A literal or a block.
    Const(Expr),
    /// `Item = T`.
    Binding {
        /// The associated type.
        name: Name,
        /// Its value.
        ty: TypeSyntax,
    },
    /// The `(A, B) -> C` of `Fn(A, B) -> C`.
    Signature {
        /// The parameter types.
        inputs: Vec<TypeSyntax>,
        /// The return type.
        output: Option<TypeSyntax>,
    },
    /// A constraint such as `Item: Send`.
    Other(Span),
}

/// A type as it is written. Parentheses around it are dropped.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TypeSyntax {
    /// Its form.
    pub kind: TypeSyntaxKind,
    /// Where it is written.
    pub span: Span,
}

impl From<Path> for TypeSyntax {
    fn from(path: Path) -> Self {
        TypeSyntax {
            span: path.span,
            kind: TypeSyntaxKind::Path(path),
        }
    }
}

/// The forms of [`TypeSyntax`].
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum TypeSyntaxKind {
    /// `a::B<C>`.
    Path(Path),
    /// `&'a mut T`.
    Reference {
        /// Whether it is `&mut`.
        mutable: bool,
        /// The referent.
        inner: Box<TypeSyntax>,
        /// The lifetime, if one is written.
        lifetime: Option<SmolStr>,
    },
    /// `*const T` or `*mut T`.
    Pointer {
        /// Whether it is `*mut`.
        mutable: bool,
        /// The pointee.
        inner: Box<TypeSyntax>,
    },
    /// `(A, B)` or `()`.
    Tuple(Vec<TypeSyntax>),
    /// `[T]`.
    Slice(Box<TypeSyntax>),
    /// `[T; N]`.
    Array {
        /// The element type.
        element: Box<TypeSyntax>,
        /// The length.
        length: Box<Expr>,
    },
    /// `dyn A + B + 'a`.
    Dyn {
        /// The traits, in source order.
        bounds: Vec<Path>,
        /// The lifetime bound, if one is written.
        lifetime: Option<SmolStr>,
        /// Whether a bound has `for<'a>`.
        higher_ranked: bool,
    },
    /// `impl A + B`.
    ImplTrait(Vec<Path>),
    /// `unsafe extern "C" fn(A) -> B`.
    Function {
        /// What precedes `fn`, with a space after each word.
        qualifiers: SmolStr,
        /// The parameter types.
        inputs: Vec<TypeSyntax>,
        /// The return type.
        output: Option<Box<TypeSyntax>>,
    },
    /// `<T as Trait>::Name`.
    Projection {
        /// The `T`.
        base: Box<TypeSyntax>,
        /// The trait, if one is written.
        trait_path: Option<Box<Path>>,
        /// What follows the angle brackets.
        segments: Vec<Segment>,
    },
    /// `!`.
    Never,
    /// `_`.
    Infer,
    /// A macro call.
    Macro(Path),
    /// Syntax that stable Rust does not have.
    Other,
}

fn write_list(
    formatter: &mut Formatter<'_>,
    list: &[impl Display],
    separator: &str,
) -> fmt::Result {
    for (index, element) in list.iter().enumerate() {
        write!(
            formatter,
            "{}{element}",
            if index == 0 { "" } else { separator }
        )?;
    }
    Ok(())
}

fn write_signature(
    formatter: &mut Formatter<'_>,
    inputs: &[TypeSyntax],
    output: Option<&TypeSyntax>,
) -> fmt::Result {
    formatter.write_str("(")?;
    write_list(formatter, inputs, ", ")?;
    formatter.write_str(")")?;
    output.map_or(Ok(()), |output| write!(formatter, " -> {output}"))
}

fn write_constant(formatter: &mut Formatter<'_>, constant: &Expr) -> fmt::Result {
    match &constant.kind {
        ExprKind::Integer(value) => value.fmt(formatter),
        ExprKind::Bool(value) => value.fmt(formatter),
        ExprKind::Path(path) => path.fmt(formatter),
        _ => formatter.write_str("_"),
    }
}

fn write_pointee(formatter: &mut Formatter<'_>, pointee: &TypeSyntax) -> fmt::Result {
    match &pointee.kind {
        TypeSyntaxKind::Dyn {
            bounds, lifetime, ..
        } if bounds.len() > 1 || lifetime.is_some() => {
            write!(formatter, "({pointee})")
        }
        _ => pointee.fmt(formatter),
    }
}

impl Display for Path {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        if self.global {
            formatter.write_str("::")?;
        }
        write_list(formatter, &self.segments, "::")
    }
}

impl Display for Segment {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        self.name.fmt(formatter)?;
        match self.arguments.as_slice() {
            [] => Ok(()),
            [signature @ GenericArgument::Signature { .. }] => signature.fmt(formatter),
            arguments => {
                formatter.write_str("<")?;
                write_list(formatter, arguments, ", ")?;
                formatter.write_str(">")
            }
        }
    }
}

impl Display for GenericArgument {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Lifetime(name) => name.fmt(formatter),
            Self::Type(ty) => ty.fmt(formatter),
            Self::Const(constant) => write_constant(formatter, constant),
            Self::Binding { name, ty } => write!(formatter, "{name} = {ty}"),
            Self::Signature { inputs, output } => {
                write_signature(formatter, inputs, output.as_ref())
            }
            Self::Other(_) => formatter.write_str("_"),
        }
    }
}

impl Display for TypeSyntax {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        match &self.kind {
            TypeSyntaxKind::Path(path) => path.fmt(formatter),
            TypeSyntaxKind::Reference {
                mutable,
                inner,
                lifetime,
            } => {
                formatter.write_str("&")?;
                if let Some(lifetime) = lifetime {
                    write!(formatter, "{lifetime} ")?;
                }
                formatter.write_str(if *mutable { "mut " } else { "" })?;
                write_pointee(formatter, inner)
            }
            TypeSyntaxKind::Pointer { mutable, inner } => {
                formatter.write_str(if *mutable { "*mut " } else { "*const " })?;
                write_pointee(formatter, inner)
            }
            TypeSyntaxKind::Tuple(elements) => {
                formatter.write_str("(")?;
                write_list(formatter, elements, ", ")?;
                formatter.write_str(if elements.len() == 1 { ",)" } else { ")" })
            }
            TypeSyntaxKind::Slice(element) => write!(formatter, "[{element}]"),
            TypeSyntaxKind::Array { element, length } => {
                write!(formatter, "[{element}; ")?;
                write_constant(formatter, length)?;
                formatter.write_str("]")
            }
            TypeSyntaxKind::Dyn {
                bounds, lifetime, ..
            } => {
                formatter.write_str("dyn ")?;
                write_list(formatter, bounds, " + ")?;
                lifetime
                    .as_ref()
                    .map_or(Ok(()), |lifetime| write!(formatter, " + {lifetime}"))
            }
            TypeSyntaxKind::ImplTrait(bounds) => {
                formatter.write_str("impl ")?;
                write_list(formatter, bounds, " + ")
            }
            TypeSyntaxKind::Function {
                qualifiers,
                inputs,
                output,
            } => {
                write!(formatter, "{qualifiers}fn")?;
                write_signature(formatter, inputs, output.as_deref())
            }
            TypeSyntaxKind::Projection {
                base,
                trait_path,
                segments,
            } => {
                match trait_path {
                    Some(trait_path) => write!(formatter, "<{base} as {trait_path}>::")?,
                    None => write!(formatter, "<{base}>::")?,
                }
                write_list(formatter, segments, "::")
            }
            TypeSyntaxKind::Never => formatter.write_str("!"),
            TypeSyntaxKind::Macro(path) => write!(formatter, "{path}!(..)"),
            TypeSyntaxKind::Infer | TypeSyntaxKind::Other => formatter.write_str("_"),
        }
    }
}
