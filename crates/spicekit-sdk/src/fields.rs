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

/// The roots and named interfaces of other modules that this one may use.
pub const ALLOWED_DEPENDENCIES: Argument = Argument {
    name: "allowed_dependencies",
    about: "The roots and named interfaces of other modules that this one may use.",
    kind: ValueKind::Path,
    many: true,
    ..Argument::DEFAULT
};

/// The interface's name, which is unique in its module.
pub const INTERFACE_NAME: Argument = Argument {
    name: "name",
    about: "The interface's name, which is unique in its module.",
    required: true,
    positional: true,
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
        "modules",
    ],
    ..Argument::DEFAULT
};

/// The options of a route's transaction.
pub const TRANSACTION: &[Argument] = &[ISOLATION, READ_ONLY];

/// The isolation level. By default, the database's.
pub const ISOLATION: Argument = Argument {
    name: "isolation",
    about: "The isolation level. By default, the database's.",
    kind: ValueKind::Word,
    allowed: &[
        "read_uncommitted",
        "read_committed",
        "repeatable_read",
        "serializable",
    ],
    ..Argument::DEFAULT
};

/// The transaction cannot write.
pub const READ_ONLY: Argument = Argument {
    name: "read_only",
    about: "The transaction cannot write.",
    kind: ValueKind::Flag,
    ..Argument::DEFAULT
};

/// The options of a route's cache.
pub const CACHE: &[Argument] = &[CACHE_NAME, CACHE_TTL, CACHE_CAPACITY];

/// The name of the cache's settings and handle. By default, the handler's.
pub const CACHE_NAME: Argument = Argument {
    name: "name",
    about: "The name of the cache's settings and handle. By default, the handler's.",
    positional: true,
    ..Argument::DEFAULT
};

/// The default of how long a response is kept. Otherwise one minute.
pub const CACHE_TTL: Argument = Argument {
    name: "ttl",
    about: "The default of how long a response is kept. Otherwise one minute.",
    kind: ValueKind::Duration,
    ..Argument::DEFAULT
};

/// The default of how many responses are kept in memory. Otherwise 1,000.
pub const CACHE_CAPACITY: Argument = Argument {
    name: "capacity",
    about: "The default of how many responses are kept in memory. Otherwise 1,000.",
    kind: ValueKind::Integer,
    ..Argument::DEFAULT
};

/// The listener's place among those of its topic, lowest first. The default is 0.
pub const LISTENER_ORDER: Argument = Argument {
    name: "order",
    about: "The listener's place among those of its topic, lowest first. The default is 0.",
    kind: ValueKind::Integer,
    ..Argument::DEFAULT
};

/// The options of a scheduled job.
pub const JOB: &[Argument] = &[
    FIXED_DELAY,
    CRON,
    INITIAL_DELAY,
    CONTINUE_ON_ERROR,
    EXCLUSIVE,
    DUTY_NAME,
];

/// The pause between the end of one run and the start of the next.
pub const FIXED_DELAY: Argument = Argument {
    name: "fixed_delay",
    about: "The pause between the end of one run and the start of the next.",
    kind: ValueKind::Duration,
    ..Argument::DEFAULT
};

/// When to run, in UTC: five fields, or six with the seconds first.
pub const CRON: Argument = Argument {
    name: "cron",
    about: "When to run, in UTC: five fields, or six with the seconds first.",
    ..Argument::DEFAULT
};

/// The pause before the first run.
pub const INITIAL_DELAY: Argument = Argument {
    name: "initial_delay",
    about: "The pause before the first run.",
    kind: ValueKind::Duration,
    ..Argument::DEFAULT
};

/// A failed run is logged, and the schedule goes on.
pub const CONTINUE_ON_ERROR: Argument = Argument {
    name: "continue_on_error",
    about: "A failed run is logged, and the schedule goes on.",
    kind: ValueKind::Flag,
    ..Argument::DEFAULT
};

/// The job runs on one replica at a time.
pub const EXCLUSIVE: Argument = Argument {
    name: "exclusive",
    about: "The job runs on one replica at a time.",
    kind: ValueKind::Flag,
    ..Argument::DEFAULT
};

/// Its name in logs and settings. By default, the bean's and the method's.
pub const DUTY_NAME: Argument = Argument {
    name: "name",
    about: "Its name in logs and settings. By default, the bean's and the method's.",
    ..Argument::DEFAULT
};
