//! Attributes, and the expressions in their arguments and in constants.

use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use super::{Name, Path, Span};

/// An attribute other than `cfg` or a doc comment.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Attribute {
    /// The attribute's path.
    pub path: Path,
    /// The arguments of `#[a(x, y)]`.
    pub arguments: Vec<Expr>,
    /// The value of `#[a = x]`.
    pub value: Option<Expr>,
    /// From `#[` to `]`. One that came from `cfg_attr` has the span of its own part.
    pub span: Span,
    pub(crate) gate: Gate,
}

/// How an attribute depends on the configuration, until that is applied.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Gate {
    Always,
    /// The attribute is present only if the predicate holds.
    When(SmolStr),
    /// The attribute is a `cfg`: its owner is present only if the predicate holds.
    Requires(SmolStr),
}

/// An attribute's argument or a constant's initializer.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Expr {
    /// What is written. A leading `&` is dropped.
    pub kind: ExprKind,
    /// Where it is written.
    pub span: Span,
}

/// The forms of [`Expr`] that can be read without running code.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ExprKind {
    /// A string literal's value.
    Text(String),
    /// An integer literal, with its sign.
    Integer(i128),
    /// A floating-point literal, with its sign and without a suffix.
    Float(String),
    /// `true` or `false`.
    Bool(bool),
    /// `primary`, `a::B` or `Repository<Order, u8>`.
    Path(Path),
    /// `[a, b]`.
    List(Vec<Expr>),
    /// `(a, b)`.
    Tuple(Vec<Expr>),
    /// `implements(A, B<C>)` or `Some(x)`.
    Call {
        /// What is called.
        path: Path,
        /// Its arguments.
        arguments: Vec<Expr>,
    },
    /// `name = value`.
    Assign {
        /// The name, which may be a keyword.
        name: Name,
        /// The value.
        value: Box<Expr>,
    },
    /// `Path { field: value, ..rest }`.
    Struct {
        /// The struct or variant.
        path: Path,
        /// The fields, in source order.
        fields: Vec<(Name, Expr)>,
        /// What follows `..`.
        rest: Option<Box<Expr>>,
    },
    /// `env!("NAME")`.
    Macro {
        /// The macro.
        path: Path,
        /// Its arguments.
        arguments: Vec<Expr>,
    },
    /// Anything else.
    Other,
}
