//! A Stack as it is written, before any rule has been applied.

use crate::{Manifest, Package};

/// The input of [`compile`](crate::compile).
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Declaration {
    /// The Stack's name, such as `Ai`.
    pub id: String,
    /// The path of the module that declares it, starting with the crate's name.
    pub owner: String,
    /// Its `install` statements, in any order.
    pub installs: Vec<Install>,
    /// Whether statements were left out because they could not be read. Nothing is then reported
    /// as missing, since one of them may hold it.
    #[doc(hidden)]
    pub incomplete: bool,
}

impl Declaration {
    /// A Stack with these statements.
    pub fn new(
        id: impl Into<String>,
        owner: impl Into<String>,
        installs: impl IntoIterator<Item = impl Into<Install>>,
    ) -> Self {
        Self {
            id: id.into(),
            owner: owner.into(),
            installs: installs.into_iter().map(Into::into).collect(),
            incomplete: false,
        }
    }
}

/// One `install` statement.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Install {
    /// The package's manifest.
    pub manifest: Manifest,
    /// Whether the manifest was made up for something that has none.
    pub legacy: bool,
    /// What its block holds, in any order.
    pub forms: Vec<WrittenForm>,
}

impl Install {
    /// Installs a package, with an empty block.
    pub fn new(manifest: impl Into<Manifest>) -> Self {
        Self {
            manifest: manifest.into(),
            legacy: false,
            forms: Vec::new(),
        }
    }

    /// Installs a crate that has no manifest, or a single provider. The id is its path, and the
    /// version its crate's.
    pub fn legacy(id: impl Into<String>, version: impl Into<String>) -> Self {
        let manifest = Manifest {
            id: id.into(),
            version: version.into(),
            ..Manifest::default()
        };
        Self {
            legacy: true,
            ..Self::new(manifest)
        }
    }

    /// Adds a form to the block.
    #[must_use]
    pub fn form(mut self, form: WrittenForm) -> Self {
        self.forms.push(form);
        self
    }
}

impl From<&Package> for Install {
    fn from(package: &Package) -> Self {
        Self::new(package)
    }
}

impl From<Package> for Install {
    fn from(package: Package) -> Self {
        Self::new(&package)
    }
}

/// One statement of an `install` block.
///
/// ```
/// use spicekit_stack::{Written, WrittenForm};
///
/// // model(fast, provider = local, id = "small-model");
/// let form = WrittenForm::new("model")
///     .positional(Written::word("fast"))
///     .with("provider", Written::word("local"))
///     .with("id", "small-model");
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct WrittenForm {
    /// What stands before the parentheses.
    pub name: String,
    /// What stands between them.
    pub arguments: Vec<WrittenArgument>,
}

impl WrittenForm {
    /// A form without arguments.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            arguments: Vec::new(),
        }
    }

    /// Adds a value that has no `name =` before it.
    #[must_use]
    pub fn positional(mut self, value: impl Into<Written>) -> Self {
        let value = value.into();
        self.arguments.push(WrittenArgument { name: None, value });
        self
    }

    /// Adds `name = value`.
    #[must_use]
    pub fn with(mut self, name: impl Into<String>, value: impl Into<Written>) -> Self {
        let (name, value) = (Some(name.into()), value.into());
        self.arguments.push(WrittenArgument { name, value });
        self
    }
}

/// One argument of a written form. `name(a, b)` is `name = [a, b]`.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct WrittenArgument {
    /// What stands before the `=`, if there is one.
    pub name: Option<String>,
    /// The value.
    pub value: Written,
}

/// A value as it is written.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Written {
    /// `true` or `false`.
    Flag(bool),
    /// A whole number.
    Integer(i64),
    /// A string literal.
    Text(String),
    /// A bare identifier.
    Word(String),
    /// Values in brackets.
    List(Vec<Written>),
    /// Anything else, such as a path, a call or a fraction. No form accepts it.
    Other,
}

impl Written {
    /// A bare identifier.
    pub fn word(word: impl Into<String>) -> Self {
        Self::Word(word.into())
    }
}

impl From<&str> for Written {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<bool> for Written {
    fn from(flag: bool) -> Self {
        Self::Flag(flag)
    }
}

impl From<i64> for Written {
    fn from(number: i64) -> Self {
        Self::Integer(number)
    }
}
