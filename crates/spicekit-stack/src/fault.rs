//! What can be wrong with a Stack, and where.

use std::fmt;

/// One broken rule.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fault {
    /// Which rule.
    pub kind: FaultKind,
    /// What is wrong.
    pub message: String,
    /// What to do about it.
    pub help: String,
    /// Where it is wrong.
    #[doc(hidden)]
    pub place: Place,
    /// The other places that are involved, each with its part in the fault.
    #[doc(hidden)]
    pub related: Vec<(Place, String)>,
    /// The name that was probably meant, to replace the one at `place`.
    pub suggestion: Option<String>,
}

/// A part of a [`Declaration`](crate::Declaration).
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[doc(hidden)]
pub struct Place {
    /// The index of the `install` statement.
    pub install: usize,
    /// The part of that statement, or of its package's manifest.
    pub part: Part,
}

/// A part of an `install` statement, or of its package's manifest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[doc(hidden)]
pub enum Part {
    /// The statement's path.
    Install,
    /// The field of [`Package`](crate::Package) with this name and, in a list, the entry's index.
    Manifest(&'static str, Option<usize>),
    /// The name of the written form with this index.
    Form(usize),
    /// The name of an argument, or its value if it has none: the form's index, then its own.
    Argument(usize, usize),
    /// The value of an argument: the form's index, then the argument's.
    Value(usize, usize),
}

macro_rules! kinds {
    ($($kind:ident $code:literal $explanation:literal)*) => {
        /// The rules of a Stack.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum FaultKind {
            $(#[doc = $explanation] $kind,)*
        }

        impl FaultKind {
            /// Every kind.
            pub const ALL: &[Self] = &[$(Self::$kind),*];

            /// The diagnostic's code.
            pub const fn code(self) -> &'static str {
                match self {
                    $(Self::$kind => concat!("spice.stack.", $code),)*
                }
            }

            /// Why it is reported and what to do, in Markdown.
            pub const fn explanation(self) -> &'static str {
                match self {
                    $(Self::$kind => $explanation,)*
                }
            }
        }
    };
}

kinds! {
    InvalidManifest "invalid-manifest"
        "A field of a package's `PACKAGE` is malformed: an id, a version, a requirement or a form. \
        The package's author has to correct it. `verify_installable` finds it in their tests."
    UnsupportedContract "unsupported-contract"
        "The manifest's `contract` is a version that this Spicekit cannot read. Use a release of \
        the package that was written for this Spicekit, or upgrade Spicekit."
    IncompatibleSpicekit "incompatible-spicekit"
        "This Spicekit's version does not meet the manifest's `spicekit` requirement. Change the \
        version of one of the two."
    DuplicatePackage "duplicate-package"
        "Two `install` statements name packages with the same id. Keep one, and put all the forms \
        in its block."
    DuplicateOwner "duplicate-owner"
        "A service, operation, action or resource has one owner in a Stack, so that its Ref means \
        one thing. Install one of the packages, or put them in different Stacks."
    MissingDependency "missing-dependency"
        "A package requires a package, service or contract that the Stack does not have. Nothing \
        is installed by itself: add an `install` statement for it, at any position."
    IncompatibleDependency "incompatible-dependency"
        "A required package or contract is installed, but its version does not meet the \
        requirement. Change the version of one of the two packages."
    Conflict "conflict"
        "A package lists, under `conflicts`, something that another package of the Stack is or \
        provides. Install one of them, or put them in different Stacks."
    Cycle "cycle"
        "Packages require each other, so none of them can start first. One of them has to drop \
        its requirement."
    UnknownForm "unknown-form"
        "An `install` block holds only the forms that its own package declares. The message lists \
        them."
    DuplicateForm "duplicate-form"
        "A form that does not repeat is written twice, two named forms have one name, or two \
        forms give the default of one setting. Remove or rename one."
    MissingForm "missing-form"
        "The package cannot be installed without this form. Add it to the `install` block."
    UnknownArgument "unknown-argument"
        "The form has no argument of this name. The message lists those it has."
    InvalidArgument "invalid-argument"
        "An argument of a form is missing, is given twice, or has a value of the wrong kind. \
        Values are literals and bare names: they are read from source, never computed."
    DanglingReference "dangling-reference"
        "The argument takes the name of another form of the same `install` block, and no such \
        form has this name. Correct the name, or add the form."
    HandlerFailed "handler-failed"
        "The package's compile handler refused its forms, or could not be run."
    NotPortable "not-portable"
        "A compile handler's result becomes part of a digest and of generated code, so it must be \
        a map of strings, flags, whole numbers, lists and maps, of bounded size. The package's \
        author has to correct the handler."
}

impl Fault {
    pub(crate) fn new(
        kind: FaultKind,
        place: Place,
        message: impl Into<String>,
        help: impl Into<String>,
    ) -> Self {
        Self {
            kind,
            message: message.into(),
            help: help.into(),
            place,
            related: Vec::new(),
            suggestion: None,
        }
    }

    pub(crate) fn related(mut self, place: Place, role: impl Into<String>) -> Self {
        self.related.push((place, role.into()));
        self
    }

    pub(crate) fn suggest(mut self, name: Option<&str>) -> Self {
        if let Some(name) = name {
            self.help = format!("did you mean `{name}`?");
            self.suggestion = Some(name.into());
        }
        self
    }
}

impl Part {
    pub(crate) fn of(self, install: usize) -> Place {
        Place {
            install,
            part: self,
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (code, message, help) = (self.kind.code(), &self.message, &self.help);
        write!(formatter, "error[{code}]: {message}\n  help: {help}")
    }
}

impl std::error::Error for Fault {}
