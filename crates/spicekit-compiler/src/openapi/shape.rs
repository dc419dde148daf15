//! What a type looks like on the wire, in one direction.

use serde_json::{Map, Value};
use spicekit_source::{SerdeTagging, SerdeTrait, Type};

use super::rules::Rule;

/// Whether a value is in a request or in a response.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Direction {
    Output,
    Input,
}

impl Direction {
    pub(super) fn serde_trait(self) -> (SerdeTrait, &'static str) {
        match self {
            Self::Output => (SerdeTrait::Serialize, "Serialize"),
            Self::Input => (SerdeTrait::Deserialize, "Deserialize"),
        }
    }
}

/// A type that has a schema of its own among the document's components.
pub(super) struct NamedType {
    pub(super) ty: Type,
    pub(super) direction: Direction,
    pub(super) docs: String,
    pub(super) shape: Shape,
}

#[derive(Debug, Clone)]
pub(super) enum Shape {
    /// It could not be described, and so may be anything, or missing.
    Unknown,
    /// It is `null`.
    Unit,
    /// A string that validation rules can narrow.
    Text,
    Integer {
        minimum: Option<i128>,
        maximum: Option<i128>,
        format: Option<&'static str>,
        excludes_zero: bool,
    },
    /// A floating-point number of this format.
    Number(&'static str),
    /// A schema of ours, as JSON text.
    Fixed(&'static str),
    /// What an annotation says: another shape, with further keywords.
    Described(Box<Shape>, Map<String, Value>),
    Option(Box<Shape>),
    List(Box<Shape>),
    /// Its input may repeat an element, and its output never does.
    Set(Box<Shape>, Direction),
    Array(Box<Shape>, Option<u64>),
    Map(Box<Shape>, Box<Shape>),
    Tuple(Vec<Member>),
    /// It looks like its one member. One that `is_transparent` is also missing when that may be.
    Wrapper {
        member: Box<Member>,
        is_transparent: bool,
    },
    Struct(Struct),
    Enum(Enum),
    /// A place in the list of [`NamedType`]s.
    Named(usize),
}

#[derive(Debug, Clone)]
pub(super) struct Struct {
    pub(super) members: Vec<Member>,
    pub(super) direction: Direction,
    pub(super) is_closed: bool,
}

#[derive(Debug, Clone)]
pub(super) struct Member {
    /// Its name, then its aliases.
    pub(super) names: Vec<String>,
    pub(super) docs: String,
    pub(super) shape: Shape,
    pub(super) rules: Vec<Rule>,
    pub(super) presence: Presence,
    pub(super) is_flattened: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Presence {
    Required,
    Optional,
    /// It may be missing if its type is an `Option`, or is read as one.
    ByType,
    /// It may be missing, and is then its type's `Default`, which still has to pass the rules.
    Defaulted,
}

#[derive(Debug, Clone)]
pub(super) struct Enum {
    pub(super) variants: Vec<Variant>,
    pub(super) tagging: SerdeTagging,
    pub(super) direction: Direction,
    pub(super) is_closed: bool,
}

#[derive(Debug, Clone)]
pub(super) struct Variant {
    /// Its name, then its aliases.
    pub(super) names: Vec<String>,
    pub(super) docs: String,
    /// None for a unit variant.
    pub(super) content: Option<Shape>,
    pub(super) is_untagged: bool,
    /// Whether it stands for every unknown tag.
    pub(super) is_other: bool,
}

impl Member {
    /// A required member of one of the standard library's types, which validation passes through.
    pub(super) fn plain(name: &str, shape: Shape) -> Self {
        Self {
            names: vec![name.to_owned()],
            docs: String::new(),
            shape,
            rules: vec![Rule::Dive],
            presence: Presence::Required,
            is_flattened: false,
        }
    }

    /// Its rules, which apply only if its owner's rules go into it.
    pub(super) fn rules_under(&self, owner: &[Rule]) -> &[Rule] {
        match owner.contains(&Rule::Dive) {
            true => &self.rules,
            false => &[],
        }
    }
}

impl Shape {
    /// A shape that looks like `inner`, but is another type, into which validation does not go.
    pub(super) fn converted(inner: Shape) -> Self {
        let member = Member {
            rules: Vec::new(),
            ..Member::plain("0", inner)
        };
        Self::Wrapper {
            member: member.into(),
            is_transparent: true,
        }
    }
}
