//! The macro that installs packages.

use spicekit_sdk::{Definition, Kind, Target, Template};

pub use spicekit_macros::stack;
/// Declares a Stack: a marker type, and the packages that are installed together under it.
pub const STACK: Definition = Definition {
    targets: &[Target::Invocation],
    contributes: &[Template {
        kind: Kind::Stack,
        fields: &[],
    }],
    ..Definition::DEFAULT
};
