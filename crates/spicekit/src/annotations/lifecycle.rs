//! Annotations for the entry point, and for starting and stopping.

use spicekit_sdk::{Definition, Field, Kind, Source, Target, Template, fields};

pub use spicekit_macros::inert as application;
/// Marks the `main` function of an application.
pub const APPLICATION: Definition = Definition {
    targets: &[Target::Function],
    arguments: &[fields::MAIN_STACK],
    contributes: &[Template {
        kind: Kind::Application,
        fields: &[],
    }],
    ..Definition::DEFAULT
};

pub use spicekit_macros::inert as on_start;
/// Runs a method of a singleton when the application starts, after those of its dependencies.
pub const ON_START: Definition = Definition {
    targets: &[Target::Method],
    contributes: &[Template {
        kind: Kind::Hook,
        fields: &[Field {
            name: "phase",
            value: Source::Text("start"),
        }],
    }],
    ..Definition::DEFAULT
};

pub use spicekit_macros::inert as on_stop;
/// Runs a method of a singleton when the application stops, if its `on_start` succeeded.
pub const ON_STOP: Definition = Definition {
    targets: &[Target::Method],
    contributes: &[Template {
        kind: Kind::Hook,
        fields: &[Field {
            name: "phase",
            value: Source::Text("stop"),
        }],
    }],
    ..Definition::DEFAULT
};

pub use spicekit_macros::inert as runner;
/// Marks the one method of a program that runs to completion. It gets the remaining arguments.
pub const RUNNER: Definition = Definition {
    targets: &[Target::Method],
    contributes: &[Template {
        kind: Kind::Runner,
        fields: &[],
    }],
    ..Definition::DEFAULT
};
