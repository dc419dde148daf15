//! The fields of contributions. An annotation can list them as its own arguments.

use crate::{Argument, ValueKind};

/// The options of every provider.
pub const BEAN: &[Argument] = &[
    NAME, ALIASES, IMPLEMENTS, QUALIFIER, PRIMARY, FALLBACK, ORDER, SCOPE, CLONE,
];

/// [`BEAN`], and the constructor of an impl block.
pub const PROVIDER: &[Argument] = &[
    NAME,
    ALIASES,
    IMPLEMENTS,
    QUALIFIER,
    PRIMARY,
    FALLBACK,
    ORDER,
    SCOPE,
    CLONE,
    CONSTRUCTOR,
];

/// The bean's name. By default, the function's or the type's in snake case.
pub const NAME: Argument = Argument {
    name: "name",
    about: "The bean's name. By default, the function's or the type's in snake case.",
    ..Argument::DEFAULT
};

/// Further names that a parameter can ask for.
pub const ALIASES: Argument = Argument {
    name: "aliases",
    about: "Further names that a parameter can ask for.",
    many: true,
    ..Argument::DEFAULT
};

/// The traits under which the bean is offered too.
pub const IMPLEMENTS: Argument = Argument {
    name: "implements",
    about: "The traits under which the bean is offered too.",
    kind: ValueKind::Trait,
    many: true,
    ..Argument::DEFAULT
};

/// A label that a dependency can require.
pub const QUALIFIER: Argument = Argument {
    name: "qualifier",
    about: "A label that a dependency can require.",
    many: true,
    ..Argument::DEFAULT
};

/// Wins where several beans fit.
pub const PRIMARY: Argument = Argument {
    name: "primary",
    about: "Wins where several beans fit.",
    kind: ValueKind::Flag,
    ..Argument::DEFAULT
};

/// Is used only where no other bean fits.
pub const FALLBACK: Argument = Argument {
    name: "fallback",
    about: "Is used only where no other bean fits.",
    kind: ValueKind::Flag,
    ..Argument::DEFAULT
};

/// The bean's place in collections, lowest first. The default is 0.
pub const ORDER: Argument = Argument {
    name: "order",
    about: "The bean's place in collections, lowest first. The default is 0.",
    kind: ValueKind::Integer,
    ..Argument::DEFAULT
};

/// How long an instance lives.
pub const SCOPE: Argument = Argument {
    name: "scope",
    about: "How long an instance lives.",
    kind: ValueKind::Word,
    allowed: &["singleton", "prototype", "request", "session"],
    ..Argument::DEFAULT
};

/// Marks a handle that can be injected by value.
pub const CLONE: Argument = Argument {
    name: "clone",
    about: "Marks a handle that can be injected by value.",
    kind: ValueKind::Flag,
    ..Argument::DEFAULT
};

/// The function of the impl block that builds the bean. The default is `new`.
pub const CONSTRUCTOR: Argument = Argument {
    name: "constructor",
    about: "The function of the impl block that builds the bean. The default is `new`.",
    kind: ValueKind::Word,
    ..Argument::DEFAULT
};

/// What the keys of the struct's settings start with.
pub const SETTINGS_PREFIX: Argument = Argument {
    name: "prefix",
    about: "What the keys of the struct's settings start with.",
    required: true,
    ..Argument::DEFAULT
};

/// What the paths of the controller's routes start with.
pub const ROUTE_PREFIX: Argument = Argument {
    name: "prefix",
    about: "What the paths of the controller's routes start with.",
    ..Argument::DEFAULT
};

/// The HTTP method.
pub const ROUTE_METHOD: Argument = Argument {
    name: "method",
    about: "The HTTP method.",
    kind: ValueKind::Word,
    required: true,
    allowed: &["GET", "POST", "PUT", "PATCH", "DELETE"],
    ..Argument::DEFAULT
};

/// The path after the controller's prefix, with `{name}` for a parameter.
pub const ROUTE_PATH: Argument = Argument {
    name: "path",
    about: "The path after the controller's prefix, with `{name}` for a parameter.",
    positional: true,
    ..Argument::DEFAULT
};

/// What describes a type in the OpenAPI document.
pub const SCHEMA: &[Argument] = &[
    Argument {
        name: "like",
        about: "A type that has the same form in JSON.",
        kind: ValueKind::Path,
        ..Argument::DEFAULT
    },
    Argument {
        name: "json",
        about: "A JSON Schema object. Its keywords are added to those of `like`.",
        ..Argument::DEFAULT
    },
    Argument {
        name: "of",
        about: "The type that is described. By default, the annotated one.",
        kind: ValueKind::Path,
        ..Argument::DEFAULT
    },
    Argument {
        name: "field",
        about: "The part that is described: `name`, `0`, `Variant` or `Variant.name`.",
        ..Argument::DEFAULT
    },
    Argument {
        name: "only",
        about: "Limits the description to requests (`input`) or to responses (`output`).",
        kind: ValueKind::Word,
        allowed: &["input", "output"],
        ..Argument::DEFAULT
    },
];

/// When the hook runs.
pub const HOOK_PHASE: Argument = Argument {
    name: "phase",
    about: "When the hook runs.",
    kind: ValueKind::Word,
    required: true,
    allowed: &["start", "stop"],
    ..Argument::DEFAULT
};

/// The Stack whose beans are offered to the whole application.
pub const MAIN_STACK: Argument = Argument {
    name: "stack",
    about: "The Stack whose beans are offered to the whole application.",
    kind: ValueKind::Path,
    ..Argument::DEFAULT
};

/// The type of the `clone` bean that the handler's extractors get as their state.
pub const ROUTE_STATE: Argument = Argument {
    name: "state",
    about: "The type of the `clone` bean that the handler's extractors get as their state.",
    kind: ValueKind::Path,
    ..Argument::DEFAULT
};

/// The requirements of a route's policy. A caller must meet all that are given.
pub const POLICY: &[Argument] = &[
    AUTHENTICATED,
    ANY_ROLES,
    ALL_ROLES,
    ANY_SCOPES,
    ALL_SCOPES,
    PUBLIC,
];

/// The caller is authenticated. Every requirement of a role or scope implies it.
pub const AUTHENTICATED: Argument = Argument {
    name: "authenticated",
    about: "The caller is authenticated. Every requirement of a role or scope implies it.",
    kind: ValueKind::Flag,
    ..Argument::DEFAULT
};

/// The caller has at least one of these roles.
pub const ANY_ROLES: Argument = Argument {
    name: "any_roles",
    about: "The caller has at least one of these roles.",
    many: true,
    ..Argument::DEFAULT
};

/// The caller has each of these roles.
pub const ALL_ROLES: Argument = Argument {
    name: "all_roles",
    about: "The caller has each of these roles.",
    many: true,
    ..Argument::DEFAULT
};

/// The caller has at least one of these scopes.
pub const ANY_SCOPES: Argument = Argument {
    name: "any_scopes",
    about: "The caller has at least one of these scopes.",
    many: true,
    ..Argument::DEFAULT
};

/// The caller has each of these scopes.
pub const ALL_SCOPES: Argument = Argument {
    name: "all_scopes",
    about: "The caller has each of these scopes.",
    many: true,
    ..Argument::DEFAULT
};

/// Anyone may call the route.
pub const PUBLIC: Argument = Argument {
    name: "public",
    about: "Anyone may call the route.",
    kind: ValueKind::Flag,
    ..Argument::DEFAULT
};

/// The endpoints to serve under `/actuator`.
pub const EXPOSE: Argument = Argument {
    name: "expose",
    about: "The endpoints to serve under `/actuator`.",
    kind: ValueKind::Word,
    many: true,
    required: true,
    allowed: &[
        "health",
        "liveness",
        "readiness",
        "info",
        "metrics",
        "configprops",
        "openapi",
    ],
    ..Argument::DEFAULT
};
