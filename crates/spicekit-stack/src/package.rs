//! The manifest as a package writes it: a constant that is read and never run.

use serde::{Deserialize, Serialize};
use spicekit_sdk::{Argument, Handler};

use crate::Literal;

/// The version of the manifest's contract that this Spicekit reads.
pub const CONTRACT: u32 = 1;

/// The version that a manifest's `spicekit` requirement is held against.
pub const SPICEKIT_VERSION: &str = env!("CARGO_PKG_VERSION");

/// The manifest of an installable crate or module, which declares it as `pub const PACKAGE`.
///
/// End the literal with `..Package::DEFAULT`, so that it compiles when fields are added.
///
/// ```
/// use spicekit_stack::{Dependency, Package, Provides};
///
/// pub const PACKAGE: Package = Package {
///     id: "mailer",
///     version: env!("CARGO_PKG_VERSION"),
///     provides: &[Provides::Service("mail")],
///     requires: &[Dependency::Package("sql", "^0.1")],
///     resources: &["smtp_connection"],
///     ..Package::DEFAULT
/// };
/// # spicekit_stack::verify_installable(&PACKAGE).unwrap();
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Package {
    /// Its name in a Stack, and the default prefix of the settings that its forms fill.
    pub id: &'static str,
    /// Its semantic version.
    pub version: &'static str,
    /// The version of the contract that it was written for. See [`CONTRACT`].
    pub contract: u32,
    /// The versions of Spicekit that it works with, as a requirement in Cargo's syntax.
    pub spicekit: &'static str,
    /// The contracts that it fulfils and the services that it owns.
    pub provides: &'static [Provides],
    /// What has to be installed with it.
    pub requires: &'static [Dependency],
    /// What must not be installed with it.
    pub conflicts: &'static [Dependency],
    /// The operations that it owns, each as `namespace.name`.
    pub operations: &'static [&'static str],
    /// The actions that it owns, each as `provider.action`.
    pub actions: &'static [&'static str],
    /// The names of its beans that provide `dyn Resource`, in the order in which they start.
    pub resources: &'static [&'static str],
    /// The names of its beans that every agent on the Stack gets, in order.
    pub agent_extensions: &'static [&'static str],
    /// What its `install` block may hold.
    pub forms: &'static [Form],
    /// What turns its checked forms into further data, if they need logic.
    pub handler: Option<Handler>,
    /// Data for whoever reads the Stack.
    pub metadata: &'static [(&'static str, Literal)],
    /// Makes every literal end in `..Package::DEFAULT`, so that fields can be added.
    #[doc(hidden)]
    pub __non_exhaustive: (),
}

impl Package {
    /// A package that works with any Spicekit and offers nothing. It lacks an id and a version.
    pub const DEFAULT: Self = Self {
        id: "",
        version: "",
        // Not `CONTRACT`: a later Spicekit must not change the digest of a package that exists.
        contract: 1,
        spicekit: "*",
        provides: &[],
        requires: &[],
        conflicts: &[],
        operations: &[],
        actions: &[],
        resources: &[],
        agent_extensions: &[],
        forms: &[],
        handler: None,
        metadata: &[],
        __non_exhaustive: (),
    };
}

/// Something that other packages can require without naming the package.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Provides<Text = &'static str> {
    /// A contract's id and semantic version. Any number of packages may fulfil it.
    Contract(Text, Text),
    /// A service's id. One package of a Stack owns it.
    Service(Text),
}

/// What a package requires, or conflicts with. Version requirements are in Cargo's syntax.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Dependency<Text = &'static str> {
    /// A package's id, and a requirement on its version.
    Package(Text, Text),
    /// A contract's id, and a requirement on its version.
    Contract(Text, Text),
    /// A service's id.
    Service(Text),
}

/// A statement that a package accepts in its `install` block.
///
/// ```
/// use spicekit_sdk::{Argument, ValueKind};
/// use spicekit_stack::{Form, Reference};
///
/// // Accepts `model(fast, provider = local, id = "small-model");`.
/// const MODEL: Form = Form {
///     name: "model",
///     named: true,
///     repeatable: true,
///     arguments: &[
///         Argument { name: "provider", kind: ValueKind::Word, ..Argument::DEFAULT },
///         Argument { name: "id", required: true, ..Argument::DEFAULT },
///     ],
///     references: &[Reference { argument: "provider", form: "provider" }],
///     ..Form::DEFAULT
/// };
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Form {
    /// What is written before the parentheses.
    pub name: &'static str,
    /// What it is for, in a sentence.
    pub about: &'static str,
    /// Whether each use begins with a name of the application's choosing.
    pub named: bool,
    /// Whether one block may hold it more than once.
    pub repeatable: bool,
    /// Whether the block has to hold it.
    pub required: bool,
    /// What it accepts in parentheses, after the name.
    pub arguments: &'static [Argument],
    /// The arguments whose values are the names of other forms of the block.
    pub references: &'static [Reference],
    /// The settings that its values are the defaults of.
    pub settings: FormSettings,
    /// Makes every literal end in `..Form::DEFAULT`, so that fields can be added.
    #[doc(hidden)]
    pub __non_exhaustive: (),
}

impl Form {
    /// An optional, unnamed form that is written once and takes nothing.
    pub const DEFAULT: Self = Self {
        name: "",
        about: "",
        named: false,
        repeatable: false,
        required: false,
        arguments: &[],
        references: &[],
        settings: FormSettings::Package,
        __non_exhaustive: (),
    };
}

/// Says that an argument's value must be the name of another form of the same block.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Reference<Text = &'static str> {
    /// An argument that takes a bare name.
    pub argument: Text,
    /// The named form that it refers to.
    pub form: Text,
}

/// The settings that a form's values are the defaults of.
///
/// A key is the prefix, the name of a named form, and the argument, with `-` for each `_`. A form
/// that repeats without a name fills no setting.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum FormSettings<Text = &'static str> {
    /// The prefix is the package's id.
    #[default]
    Package,
    /// The prefix is this one.
    Under(Text),
    /// The values are data for the package's beans, and fill no setting.
    Nowhere,
}
