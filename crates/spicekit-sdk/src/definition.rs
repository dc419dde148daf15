//! What an annotation accepts, and how that becomes contributions.

use serde::{Deserialize, Serialize};

use crate::{Handler, Kind};

/// Describes an annotation. The constant's doc comment is the annotation's documentation.
///
/// End the literal with `..Definition::DEFAULT`, so that it compiles when fields are added.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Definition {
    /// What it may be written on.
    pub targets: &'static [Target],
    /// What it accepts in parentheses.
    pub arguments: &'static [Argument],
    /// What each use adds to the application.
    pub contributes: &'static [Template],
    /// Whether one item may carry it more than once.
    pub repeatable: bool,
    /// The logic that adds further contributions, or refuses a use.
    pub handler: Option<Handler>,
    /// Makes every literal end in `..Definition::DEFAULT`, so that fields can be added.
    #[doc(hidden)]
    pub __non_exhaustive: (),
}

impl Definition {
    /// An annotation that goes nowhere, takes nothing and does nothing.
    pub const DEFAULT: Self = Self {
        targets: &[],
        arguments: &[],
        contributes: &[],
        repeatable: false,
        handler: None,
        __non_exhaustive: (),
    };
}

/// What an annotation is written on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Target {
    /// A function of a module.
    Function,
    /// A function of an inherent `impl` block.
    Method,
    /// A struct.
    Struct,
    /// An enum.
    Enum,
    /// An inherent `impl` block.
    Impl,
    /// A trait.
    Trait,
    /// Nothing: the annotation is called like a macro, among a module's items.
    Invocation,
}

impl Target {
    /// How messages name it.
    pub const fn description(self) -> &'static str {
        match self {
            Self::Function => "a free function",
            Self::Method => "a method",
            Self::Struct => "a struct",
            Self::Enum => "an enum",
            Self::Impl => "an impl block",
            Self::Trait => "a trait",
            Self::Invocation => "a macro call",
        }
    }
}

/// One argument of an annotation, or one field of a contribution.
///
/// End the literal with `..Argument::DEFAULT`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Argument {
    /// Its name.
    pub name: &'static str,
    /// What it is for, in a sentence.
    pub about: &'static str,
    /// The kind of its value.
    pub kind: ValueKind,
    /// Whether it takes several values: `name = [a, b]`, `name(a, b)` or `name = a, name = b`.
    pub many: bool,
    /// Whether it must be given.
    pub required: bool,
    /// Whether its name may be left out.
    pub positional: bool,
    /// The only values that it takes. Empty allows any.
    pub allowed: &'static [&'static str],
    /// Makes every literal end in `..Argument::DEFAULT`, so that fields can be added.
    #[doc(hidden)]
    pub __non_exhaustive: (),
}

impl Argument {
    /// An optional, named, single string.
    pub const DEFAULT: Self = Self {
        name: "",
        about: "",
        kind: ValueKind::Text,
        many: false,
        required: false,
        positional: false,
        allowed: &[],
        __non_exhaustive: (),
    };
}

/// The kind of an argument's value.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum ValueKind {
    /// A string literal.
    #[default]
    Text,
    /// The bare name, or `name = true` or `false`.
    Flag,
    /// A whole number.
    Integer,
    /// A string literal such as `"30s"` or `"1h 15m"`.
    Duration,
    /// A bare identifier.
    Word,
    /// A path, resolved where the annotation is written.
    Path,
    /// The path of a trait, with its generic arguments.
    Trait,
}

impl ValueKind {
    /// How messages name it.
    pub const fn description(self) -> &'static str {
        match self {
            Self::Text => "a string",
            Self::Flag => "`true` or `false`",
            Self::Integer => "a whole number",
            Self::Duration => "a duration such as \"30s\"",
            Self::Word => "a bare name",
            Self::Path => "a path",
            Self::Trait => "a trait",
        }
    }
}

/// One contribution that an annotation makes.
///
/// An argument that is named like a field of the contribution fills that field, unless `fields`
/// sends it elsewhere.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Template {
    /// What is contributed.
    pub kind: Kind,
    /// The fields that no argument of the same name fills.
    pub fields: &'static [Field],
}

/// Fills one field of a contribution.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Field {
    /// One of [`Kind::fields`].
    pub name: &'static str,
    /// Where its value comes from.
    pub value: Source,
}

/// Where the value of a field comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Source {
    /// The annotation's argument of this name, if it was given.
    Argument(&'static str),
    /// Fixed text: a string, a word, a duration or a path, as the field needs.
    Text(&'static str),
    /// A fixed number.
    Integer(i64),
    /// A fixed flag.
    Flag(bool),
}
