//! Where a default comes from, and what became of those that the application does not get.

use std::fmt;

use serde::Serialize;

use super::{Declaration, Dependency, TypeName};
use crate::site::Site;

/// A place among an application's Stacks.
pub type StackId = usize;

/// The installation that a default comes from.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Provenance {
    /// The name of its Stack.
    pub stack: String,
    /// The place of that Stack.
    #[serde(skip)]
    pub stack_id: StackId,
    /// Whether that Stack's beans are offered to the whole application.
    pub is_main: bool,
    /// The installation's place in the Stack.
    #[serde(skip)]
    pub installation: usize,
    /// The package's id.
    pub package: String,
    /// The package's version.
    pub version: String,
    /// Whether the package has no manifest.
    pub legacy: bool,
    /// Where it is installed.
    #[serde(skip)]
    pub site: Site,
}

/// A default that is not offered as one of its types, or a package's route that is not served.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Omission {
    /// The bean's name, or the route's method and path.
    pub name: String,
    /// The provider or handler.
    pub declaration: Declaration,
    /// Its installation.
    pub provenance: Provenance,
    /// The type. A route has none.
    pub ty: Option<TypeName>,
    /// The bean's qualifiers.
    pub qualifiers: Vec<String>,
    /// Why it is left out.
    pub reason: Reason,
}

/// Why a default is left out.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Reason {
    /// It backed off: the application has a bean or a route in its place.
    Replaced(Rival),
    /// It is a fallback, and a regular default is there.
    Yielded(Rival),
    /// It was dropped: no bean fits this dependency.
    Dropped(Box<Dependency>),
    /// It is a route of this controller, which backed off or was dropped.
    Controller(Rival),
    /// Nothing asks for it, and it does nothing by itself.
    Unused,
}

/// The bean or route that a [`Reason`] points to.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Rival {
    /// The bean's name, or the handler's path.
    pub name: String,
    /// Where it is declared.
    pub site: Site,
}

impl Provenance {
    /// Its Stack, unless that is the main one.
    pub fn further_stack(&self) -> Option<StackId> {
        (!self.is_main).then_some(self.stack_id)
    }
}

impl fmt::Display for Provenance {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            package,
            version,
            stack,
            ..
        } = self;
        let legacy = if self.legacy { " (legacy)" } else { "" };
        write!(
            formatter,
            "`{package}` {version}{legacy} in the Stack `{stack}`"
        )
    }
}

/// Completes a sentence that starts with the default's name.
impl fmt::Display for Reason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Replaced(rival) => {
                write!(
                    formatter,
                    "backed off for the application's `{}`",
                    rival.name
                )
            }
            Self::Yielded(rival) => {
                write!(formatter, "is a fallback, and yields to `{}`", rival.name)
            }
            Self::Dropped(dependency) => {
                write!(
                    formatter,
                    "was dropped, because no bean provides `{}`",
                    dependency.ty.display
                )?;
                let mut qualifiers = dependency.qualifiers.iter();
                qualifiers.try_for_each(|qualifier| write!(formatter, " {qualifier:?}"))
            }
            Self::Controller(rival) => {
                write!(formatter, "went with its controller `{}`", rival.name)
            }
            Self::Unused => formatter.write_str("is not built, because nothing needs it"),
        }
    }
}
