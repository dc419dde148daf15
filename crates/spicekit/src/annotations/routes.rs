//! Annotations for HTTP.

use spicekit_sdk::{Definition, Field, Kind, Source, Target, Template, fields};

pub use spicekit_macros::provider as controller;
/// A component whose methods can be routes.
pub const CONTROLLER: Definition = Definition {
    targets: &[Target::Struct, Target::Impl],
    arguments: &[
        fields::ROUTE_PREFIX,
        fields::NAME,
        fields::ALIASES,
        fields::IMPLEMENTS,
        fields::QUALIFIER,
        fields::PRIMARY,
        fields::FALLBACK,
        fields::ORDER,
        fields::SCOPE,
        fields::CLONE,
        fields::CONSTRUCTOR,
    ],
    contributes: &[
        Template {
            kind: Kind::Provider,
            fields: &[],
        },
        Template {
            kind: Kind::Controller,
            fields: &[],
        },
    ],
    ..Definition::DEFAULT
};

pub use spicekit_macros::provider as get;
/// Serves `GET` requests with a controller's method or a free function.
pub const GET: Definition = Definition {
    targets: &[Target::Method, Target::Function],
    arguments: &[fields::ROUTE_PATH, fields::ROUTE_STATE],
    contributes: &[Template {
        kind: Kind::Route,
        fields: &[Field {
            name: "method",
            value: Source::Text("GET"),
        }],
    }],
    ..Definition::DEFAULT
};

pub use spicekit_macros::provider as post;
/// Serves `POST` requests with a controller's method or a free function.
pub const POST: Definition = Definition {
    targets: &[Target::Method, Target::Function],
    arguments: &[fields::ROUTE_PATH, fields::ROUTE_STATE],
    contributes: &[Template {
        kind: Kind::Route,
        fields: &[Field {
            name: "method",
            value: Source::Text("POST"),
        }],
    }],
    ..Definition::DEFAULT
};

pub use spicekit_macros::provider as put;
/// Serves `PUT` requests with a controller's method or a free function.
pub const PUT: Definition = Definition {
    targets: &[Target::Method, Target::Function],
    arguments: &[fields::ROUTE_PATH, fields::ROUTE_STATE],
    contributes: &[Template {
        kind: Kind::Route,
        fields: &[Field {
            name: "method",
            value: Source::Text("PUT"),
        }],
    }],
    ..Definition::DEFAULT
};

pub use spicekit_macros::provider as patch;
/// Serves `PATCH` requests with a controller's method or a free function.
pub const PATCH: Definition = Definition {
    targets: &[Target::Method, Target::Function],
    arguments: &[fields::ROUTE_PATH, fields::ROUTE_STATE],
    contributes: &[Template {
        kind: Kind::Route,
        fields: &[Field {
            name: "method",
            value: Source::Text("PATCH"),
        }],
    }],
    ..Definition::DEFAULT
};

pub use spicekit_macros::provider as delete;
/// Serves `DELETE` requests with a controller's method or a free function.
pub const DELETE: Definition = Definition {
    targets: &[Target::Method, Target::Function],
    arguments: &[fields::ROUTE_PATH, fields::ROUTE_STATE],
    contributes: &[Template {
        kind: Kind::Route,
        fields: &[Field {
            name: "method",
            value: Source::Text("DELETE"),
        }],
    }],
    ..Definition::DEFAULT
};

pub use spicekit_macros::inert as authorize;
/// Says who may call a route. It is checked before the body is read.
pub const AUTHORIZE: Definition = Definition {
    targets: &[Target::Method, Target::Function],
    arguments: fields::POLICY,
    contributes: &[Template {
        kind: Kind::Authorization,
        fields: &[],
    }],
    ..Definition::DEFAULT
};

pub use spicekit_macros::inert as transactional;
/// Runs a route in a transaction, which it takes as `&mut`. It commits if the route succeeds.
pub const TRANSACTIONAL: Definition = Definition {
    targets: &[Target::Method, Target::Function],
    arguments: fields::TRANSACTION,
    contributes: &[Template {
        kind: Kind::Transaction,
        fields: &[],
    }],
    ..Definition::DEFAULT
};

pub use spicekit_macros::inert as cacheable;
/// Keeps the successful responses of a `GET` route, by its path, query and principal.
pub const CACHEABLE: Definition = Definition {
    targets: &[Target::Method, Target::Function],
    arguments: fields::CACHE,
    contributes: &[Template {
        kind: Kind::Cache,
        fields: &[],
    }],
    ..Definition::DEFAULT
};
