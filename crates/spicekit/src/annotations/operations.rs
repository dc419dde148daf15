//! Annotations that go beside `application`, for those who run it.

use spicekit_sdk::{Definition, Kind, Target, Template, fields};

pub use spicekit_macros::inert as management;
/// Serves the listed endpoints under `/actuator`.
pub const MANAGEMENT: Definition = Definition {
    targets: &[Target::Function],
    arguments: &[fields::EXPOSE],
    contributes: &[Template {
        kind: Kind::Management,
        fields: &[],
    }],
    ..Definition::DEFAULT
};

pub use spicekit_macros::inert as logging;
/// Logs through `tracing`: readable on a terminal, and JSON otherwise.
pub const LOGGING: Definition = Definition {
    targets: &[Target::Function],
    contributes: &[Template {
        kind: Kind::Logging,
        fields: &[],
    }],
    ..Definition::DEFAULT
};
