//! The macros that divide an application into modules.

use spicekit_sdk::{Definition, Kind, Target, Template, fields};

pub use spicekit_macros::accept as module;
/// Makes this Rust module the root of an application module, whose boundary is checked.
pub const MODULE: Definition = Definition {
    targets: &[Target::Invocation],
    arguments: &[fields::ALLOWED_DEPENDENCIES],
    contributes: &[Template {
        kind: Kind::Module,
        fields: &[],
    }],
    ..Definition::DEFAULT
};

pub use spicekit_macros::accept as named_interface;
/// Exposes this Rust module, which is below a root, to the modules that are allowed to use it.
pub const NAMED_INTERFACE: Definition = Definition {
    targets: &[Target::Invocation],
    arguments: &[fields::INTERFACE_NAME],
    contributes: &[Template {
        kind: Kind::NamedInterface,
        fields: &[],
    }],
    repeatable: true,
    ..Definition::DEFAULT
};
