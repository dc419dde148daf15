//! Annotations that make beans.

use spicekit_sdk::{Definition, Kind, Target, Template, fields};

pub use spicekit_macros::provider as bean;
/// Makes a bean of what a function, or a method of a `configuration`, returns.
pub const BEAN: Definition = Definition {
    targets: &[Target::Function, Target::Method],
    arguments: fields::BEAN,
    contributes: &[Template {
        kind: Kind::Provider,
        fields: &[],
    }],
    ..Definition::DEFAULT
};

pub use spicekit_macros::provider as component;
/// Makes a bean of a struct, whose fields are injected, or of what an impl block's `new` returns.
pub const COMPONENT: Definition = Definition {
    targets: &[Target::Struct, Target::Impl],
    arguments: fields::PROVIDER,
    contributes: &[Template {
        kind: Kind::Provider,
        fields: &[],
    }],
    ..Definition::DEFAULT
};

/// A `component` that holds business logic.
pub const SERVICE: Definition = COMPONENT;
pub use spicekit_macros::provider as service;

/// A `component` that stores data.
pub const REPOSITORY: Definition = COMPONENT;
pub use spicekit_macros::provider as repository;

pub use spicekit_macros::provider as configuration;
/// A `component` whose methods can be marked `bean`.
pub const CONFIGURATION: Definition = Definition {
    targets: &[Target::Struct, Target::Impl],
    arguments: fields::PROVIDER,
    contributes: &[
        Template {
            kind: Kind::Provider,
            fields: &[],
        },
        Template {
            kind: Kind::Configuration,
            fields: &[],
        },
    ],
    ..Definition::DEFAULT
};

pub use spicekit_macros::provider as config;
/// Makes a bean of a struct whose fields are settings.
pub const CONFIG: Definition = Definition {
    targets: &[Target::Struct],
    arguments: &[fields::SETTINGS_PREFIX],
    contributes: &[Template {
        kind: Kind::Settings,
        fields: &[],
    }],
    ..Definition::DEFAULT
};
