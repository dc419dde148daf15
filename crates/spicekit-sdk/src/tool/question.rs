//! What a handler is asked. None of it depends on the machine or on positions in a file.
//!
//! A tool ignores members that it does not know, so a newer `spice` can add some.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::Target;

/// One value of an argument, or of a contribution's field.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(
    untagged,
    expecting = "expected a string, a whole number, `true` or `false`"
)]
#[non_exhaustive]
pub enum Value {
    /// `true` or `false`.
    Flag(bool),
    /// A whole number.
    Integer(i64),
    /// A string, a word, a duration or a path, as it is written.
    Text(String),
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self::Flag(flag)
    }
}

impl From<i64> for Value {
    fn from(number: i64) -> Self {
        Self::Integer(number)
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

/// One use of an annotation, whose target and arguments fit its descriptor.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Usage {
    /// The arguments that are written, by name. A single value is a list of one.
    pub arguments: BTreeMap<String, Vec<Value>>,
    /// What the annotation is written on.
    pub target: Item,
}

impl Usage {
    /// A use without arguments.
    pub fn new(target: Item) -> Self {
        Self {
            arguments: BTreeMap::new(),
            target,
        }
    }

    /// Adds a value to an argument.
    #[must_use]
    pub fn with(mut self, argument: &str, value: impl Into<Value>) -> Self {
        self.arguments
            .entry(argument.to_owned())
            .or_default()
            .push(value.into());
        self
    }

    /// Whether a flag is given and true.
    pub fn flag(&self, argument: &str) -> bool {
        self.values(argument).contains(&Value::Flag(true))
    }

    /// The number given for an argument.
    pub fn integer(&self, argument: &str) -> Option<i64> {
        match self.values(argument).first()? {
            Value::Integer(number) => Some(*number),
            _ => None,
        }
    }

    /// The string, word, duration or path given for an argument.
    pub fn text(&self, argument: &str) -> Option<&str> {
        self.texts(argument).next()
    }

    /// [`text`](Self::text) for an argument that takes several values.
    pub fn texts(&self, argument: &str) -> impl Iterator<Item = &str> + use<'_> {
        self.values(argument)
            .iter()
            .filter_map(|value| match value {
                Value::Text(text) => Some(text.as_str()),
                _ => None,
            })
    }

    fn values(&self, argument: &str) -> &[Value] {
        self.arguments.get(argument).map_or(&[], Vec::as_slice)
    }
}

/// An annotated item. Its types are text, as they are written.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Item {
    /// Its stable identity, which is not meant to be read.
    pub symbol: String,
    /// What it is.
    pub kind: Target,
    /// Its name. An impl block has that of its type.
    pub name: String,
    /// The path of its module, from the crate's name.
    pub module: String,
    /// Its doc comment.
    pub docs: String,
    /// The type that a method belongs to.
    pub owner: Option<String>,
    /// Whether a function is `async`.
    pub is_async: bool,
    /// A method's `self` parameter, such as `&self`.
    pub receiver: Option<String>,
    /// A function's other parameters.
    pub parameters: Vec<Member>,
    /// A function's return type.
    pub output: Option<String>,
    /// A struct's fields.
    pub fields: Vec<Member>,
    /// The names of an enum's variants.
    pub variants: Vec<String>,
}

impl Item {
    /// An item with nothing but a name. Set the rest through its fields.
    pub fn new(kind: Target, name: impl Into<String>) -> Self {
        Self {
            symbol: String::new(),
            kind,
            name: name.into(),
            module: String::new(),
            docs: String::new(),
            owner: None,
            is_async: false,
            receiver: None,
            parameters: Vec::new(),
            output: None,
            fields: Vec::new(),
            variants: Vec::new(),
        }
    }
}

/// A parameter or a field.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Member {
    /// Its name, or its position from 0 if it has no single name.
    pub name: String,
    /// Its type.
    #[serde(rename = "type")]
    pub ty: String,
    /// A field's doc comment.
    pub docs: String,
}

impl Member {
    /// A member without a doc comment.
    pub fn new(name: impl Into<String>, ty: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            ty: ty.into(),
            docs: String::new(),
        }
    }
}

/// The forms of one installation of a package.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Forms {
    /// The package's id.
    pub package: String,
    /// The checked values of its forms.
    pub values: serde_json::Value,
}

impl Forms {
    /// The forms of the package with this id.
    pub fn new(package: impl Into<String>, values: serde_json::Value) -> Self {
        Self {
            package: package.into(),
            values,
        }
    }
}
