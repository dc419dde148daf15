//! Items and their parts.

use serde::{Deserialize, Serialize};

use super::{Attribute, Expr, ExprKind, GenericArgument, Name, Path, Span, TypeSyntax};

/// An item of a module, or a member of an impl block or a trait.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Item {
    /// Empty for impl blocks, `_` constants, `use` and macro calls, where
    /// the span is that of the keyword or of the macro's path.
    pub name: Name,
    /// What it is.
    pub kind: ItemKind,
    /// Its visibility as written.
    pub visibility: Visibility,
    /// Its own generic parameters.
    pub generics: Generics,
    /// Its attributes, in source order.
    pub attributes: Vec<Attribute>,
    /// Its doc comment: lines joined with `\n`, less one leading space each.
    pub docs: String,
    /// The whole item, without its attributes.
    pub span: Span,
}

impl Item {
    /// The arguments of its `derive` attributes.
    pub fn derives(&self) -> impl Iterator<Item = &Expr> {
        let attributes = self.attributes.iter();
        attributes
            .filter(|attribute| attribute.path.as_ident() == Some("derive"))
            .flat_map(|derive| &derive.arguments)
    }

    /// The path of its derive that has this last name.
    pub fn derive(&self, name: &str) -> Option<&Path> {
        self.derives().find_map(|derived| match &derived.kind {
            ExprKind::Path(path) if path.last_name() == name => Some(path),
            _ => None,
        })
    }
}

/// A visibility as it is written.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Visibility {
    /// None is written.
    Private,
    /// `pub`.
    Public,
    /// `pub(crate)`, `pub(super)`, `pub(self)` or `pub(in path)`.
    Restricted(Path),
}

/// The generic parameters of an item, without their bounds.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Generics {
    /// The parameters, in source order.
    pub parameters: Vec<GenericParameter>,
    /// Whether a `where` clause says `Self: Sized`.
    pub requires_sized_self: bool,
}

/// One generic parameter.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct GenericParameter {
    /// Its name.
    pub name: Name,
    /// What it stands for.
    pub kind: GenericKind,
    /// Its default.
    pub default: Option<GenericArgument>,
    /// Its attributes.
    pub attributes: Vec<Attribute>,
}

/// What a generic parameter stands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum GenericKind {
    /// `'a`.
    Lifetime,
    /// `T`.
    Type,
    /// `const N: usize`.
    Const,
}

/// The kinds of [`Item`].
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ItemKind {
    /// A function or a method.
    Function(Signature),
    /// A struct.
    Struct(Fields),
    /// An enum.
    Enum(Vec<Variant>),
    /// A union.
    Union,
    /// A trait. Its members are child items.
    Trait(Trait),
    /// An impl block. Its members are child items.
    Impl(Impl),
    /// A type alias, or an associated type with a value.
    Alias(TypeSyntax),
    /// An associated type of a trait.
    AssociatedType,
    /// A constant. One that a trait declares without a value has `ExprKind::Other`.
    Const {
        /// Its type.
        ty: TypeSyntax,
        /// Its initializer.
        value: Expr,
    },
    /// A static.
    Static,
    /// A `mod` declaration.
    Module,
    /// A macro call.
    MacroCall {
        /// The macro.
        path: Path,
        /// Its input, read as an attribute's arguments are.
        arguments: Vec<Expr>,
        /// What stands between the delimiters.
        body: Span,
    },
    /// `use`, `extern crate`, `macro_rules!` and the rest.
    Other,
}

/// A function's signature.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Signature {
    /// Whether it is `async`.
    pub is_async: bool,
    /// Whether it is `unsafe`.
    pub is_unsafe: bool,
    /// Its `self` parameter.
    pub receiver: Option<Receiver>,
    /// Its other parameters.
    pub parameters: Vec<Parameter>,
    /// Its return type.
    pub output: Option<TypeSyntax>,
}

/// A `self` parameter.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Receiver {
    /// Its form.
    pub kind: ReceiverKind,
    /// Where it is written.
    pub span: Span,
}

/// The forms of [`Receiver`].
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ReceiverKind {
    /// `&self`.
    Shared,
    /// `&mut self`.
    Mutable,
    /// `self` or `mut self`.
    Value,
    /// `self: Arc<Self>`.
    Typed(TypeSyntax),
}

/// A function's parameter.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Parameter {
    /// Its name, if the pattern is one identifier.
    pub name: Option<Name>,
    /// Every name that the pattern binds.
    pub bindings: Vec<Name>,
    /// Its type.
    pub ty: TypeSyntax,
    /// Its attributes.
    pub attributes: Vec<Attribute>,
    /// The pattern and the type.
    pub span: Span,
}

/// The fields of a struct or a variant.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Fields {
    /// How they are written.
    pub style: FieldStyle,
    /// The fields, in source order.
    pub fields: Vec<Field>,
}

/// How fields are written.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum FieldStyle {
    /// In braces.
    Named,
    /// In parentheses.
    Tuple,
    /// Not at all.
    Unit,
}

/// One field.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Field {
    /// Its name, unless it is positional.
    pub name: Option<Name>,
    /// Its type.
    pub ty: TypeSyntax,
    /// Its visibility.
    pub visibility: Visibility,
    /// Its attributes.
    pub attributes: Vec<Attribute>,
    /// Its doc comment.
    pub docs: String,
    /// The field, without its attributes.
    pub span: Span,
}

/// One variant of an enum.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Variant {
    /// Its name.
    pub name: Name,
    /// Its fields.
    pub fields: Fields,
    /// Its attributes.
    pub attributes: Vec<Attribute>,
    /// Its doc comment.
    pub docs: String,
    /// The name and the fields.
    pub span: Span,
}

/// The header of an impl block.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Impl {
    /// The type that it is for.
    pub self_type: TypeSyntax,
    /// The trait, unless the block is inherent.
    pub trait_path: Option<Path>,
}

/// The header of a trait.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Trait {
    /// The traits after the colon.
    pub supertraits: Vec<Path>,
}
