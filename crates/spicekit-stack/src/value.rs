//! Data that means the same on every machine.

use std::{collections::BTreeMap, fmt};

use serde::{Deserialize, Serialize};

/// Portable data: JSON without fractions. It serializes and displays as plain JSON.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Value {
    /// Nothing.
    #[default]
    Null,
    /// True or false.
    Flag(bool),
    /// A whole number.
    Integer(i64),
    /// A string, a bare name or a duration.
    Text(String),
    /// Values in order.
    List(Vec<Value>),
    /// Values by name.
    Map(BTreeMap<String, Value>),
}

impl Value {
    /// The text, if that is what this is.
    pub fn as_text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    /// The number, if that is what this is.
    pub fn as_integer(&self) -> Option<i64> {
        match self {
            Self::Integer(number) => Some(*number),
            _ => None,
        }
    }

    /// The flag, if that is what this is.
    pub fn as_flag(&self) -> Option<bool> {
        match self {
            Self::Flag(flag) => Some(*flag),
            _ => None,
        }
    }

    /// The elements, if this is a list.
    pub fn as_list(&self) -> Option<&[Value]> {
        match self {
            Self::List(elements) => Some(elements),
            _ => None,
        }
    }

    /// The member of this name, if this is a map that has it.
    pub fn get(&self, name: &str) -> Option<&Value> {
        match self {
            Self::Map(members) => members.get(name),
            _ => None,
        }
    }

    /// Reads the data into a type of your own.
    pub fn decode<T: serde::de::DeserializeOwned>(&self) -> Result<T, serde_json::Error> {
        serde_json::from_value(serde_json::to_value(self)?)
    }
}

impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<&String> for Value {
    fn from(text: &String) -> Self {
        Self::Text(text.clone())
    }
}

/// A [`Value`] that can be written in a constant.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Literal {
    /// Nothing.
    Null,
    /// True or false.
    Flag(bool),
    /// A whole number.
    Integer(i64),
    /// A string.
    Text(&'static str),
    /// Values in order.
    List(&'static [Literal]),
    /// Values by name.
    Map(&'static [(&'static str, Literal)]),
}

impl From<&Literal> for Value {
    fn from(literal: &Literal) -> Self {
        match *literal {
            Literal::Null => Self::Null,
            Literal::Flag(flag) => Self::Flag(flag),
            Literal::Integer(number) => Self::Integer(number),
            Literal::Text(text) => text.into(),
            Literal::List(elements) => Self::List(elements.iter().map(Self::from).collect()),
            Literal::Map(pairs) => Self::Map(members(pairs)),
        }
    }
}

pub(crate) fn members<C: FromIterator<(String, Value)>>(pairs: &[(&str, Literal)]) -> C {
    let pairs = pairs.iter();
    pairs
        .map(|(key, value)| ((*key).into(), value.into()))
        .collect()
}

/// A [`Literal`] as it is read from source.
#[derive(Deserialize)]
pub(crate) enum OwnedLiteral {
    Null,
    Flag(bool),
    Integer(i64),
    Text(String),
    List(Vec<OwnedLiteral>),
    Map(Vec<(String, OwnedLiteral)>),
}

impl From<OwnedLiteral> for Value {
    fn from(literal: OwnedLiteral) -> Self {
        match literal {
            OwnedLiteral::Null => Self::Null,
            OwnedLiteral::Flag(flag) => Self::Flag(flag),
            OwnedLiteral::Integer(number) => Self::Integer(number),
            OwnedLiteral::Text(text) => Self::Text(text),
            OwnedLiteral::List(elements) => {
                Self::List(elements.into_iter().map(Self::from).collect())
            }
            OwnedLiteral::Map(pairs) => Self::Map(
                pairs
                    .into_iter()
                    .map(|(key, value)| (key, value.into()))
                    .collect(),
            ),
        }
    }
}
