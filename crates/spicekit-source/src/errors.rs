//! What can go wrong in reading source, resolving a name or spelling a type.

use serde::{Deserialize, Serialize};

use crate::Location;

/// A fault in a file or in the module tree.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct SourceProblem {
    /// What kind of fault it is.
    pub kind: SourceProblemKind,
    /// What is wrong.
    pub message: String,
    /// What to do about it.
    pub help: Option<String>,
    /// Where it is.
    pub location: Location,
}

/// The kinds of [`SourceProblem`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum SourceProblemKind {
    /// The text is not Rust.
    Syntax,
    /// The file of a `mod` or an `include!` does not exist.
    MissingModule,
    /// Both `name.rs` and `name/mod.rs` exist.
    AmbiguousModule,
    /// A file contains itself, through `#[path]` or `include!`.
    ModuleCycle,
    /// The file cannot be read, or is not UTF-8.
    Unreadable,
    /// The source is past a stated limit.
    Limit,
}

/// Why a written type has no key.
#[derive(Debug, Clone, PartialEq, Eq, Hash, thiserror::Error)]
#[error("{message}")]
pub struct ResolveError {
    /// What kind of fault it is.
    pub kind: ResolveErrorKind,
    /// What is wrong.
    pub message: String,
    /// What to do about it.
    pub help: Option<String>,
    /// Where it is.
    pub location: Location,
}

/// The kinds of [`ResolveError`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ResolveErrorKind {
    /// A name is not in scope.
    Unresolved,
    /// The path names something else, or has the wrong number of arguments.
    NotAType,
    /// The path does not name a trait.
    NotATrait,
    /// Aliases or imports expand past a stated limit.
    Limit,
    /// Only rustc can tell the type: `_`, `impl Trait`, a macro.
    Unsupported,
}

/// Why generated code cannot name a type or an item.
#[derive(Debug, Clone, PartialEq, Eq, Hash, thiserror::Error)]
pub enum Unnameable {
    /// No path to it is visible.
    #[error("`{name}` is not visible to generated code; make it `{visibility}`")]
    Private {
        /// The path of the item or module to change.
        name: String,
        /// Where that is declared.
        location: Location,
        /// What it needs: `pub(crate)` or `pub`.
        visibility: &'static str,
    },
    /// Its package is no direct dependency, and none re-exports it.
    #[error("`{package}` {version} is not a direct dependency")]
    MissingDependency {
        /// The package to add.
        package: String,
        /// The version in use.
        version: String,
    },
    /// Any other reason.
    #[error("{message}")]
    Other {
        /// The reason.
        message: String,
    },
}
