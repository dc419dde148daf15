//! Annotations that make the beans of agents. To the compiler they are ordinary providers.

use spicekit_sdk::{
    Argument, Definition, Field, Kind, Source, Target, Template, ValueKind, fields,
};

const TYPES_AND_FACTORIES: &[Target] = &[
    Target::Struct,
    Target::Impl,
    Target::Function,
    Target::Method,
];

pub use spicekit_macros::tool_provider as tool;
/// Makes a bean that a model can call, whose name is the tool's. On a struct or an impl block, the
/// doc comment is the description, `effect` and `replay` are required, and the type implements
/// `TypedTool`. A factory returns `Arc<dyn Tool>`, which brings its own definition.
pub const TOOL: Definition = Definition {
    targets: TYPES_AND_FACTORIES,
    arguments: &[
        Argument {
            name: "effect",
            about: "Whether the tool changes anything.",
            kind: ValueKind::Word,
            allowed: &["read_only", "mutating"],
            ..Argument::DEFAULT
        },
        Argument {
            name: "replay",
            about: "Whether a call may run twice. Read-only tools, and only they, are `safe`.",
            kind: ValueKind::Word,
            allowed: &["safe", "idempotent", "unsafe"],
            ..Argument::DEFAULT
        },
        Argument {
            name: "capabilities",
            about: "What the tool touches.",
            many: true,
            allowed: &[
                "environment.read",
                "environment.write",
                "filesystem.read",
                "filesystem.write",
                "network.access",
                "network.read",
                "process.execute",
                "secrets.read",
            ],
            ..Argument::DEFAULT
        },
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
    contributes: &[Template {
        kind: Kind::Provider,
        fields: &[Field {
            name: "implements",
            value: Source::Text("::spicekit::agent::Tool"),
        }],
    }],
    ..Definition::DEFAULT
};

pub use spicekit_macros::provider as stage;
/// Makes a bean that is one step of a pipeline. A factory returns `Arc<dyn Stage<Input, Output>>`,
/// and a type says `implements(Stage<Input, Output>)`.
pub const STAGE: Definition = Definition {
    targets: TYPES_AND_FACTORIES,
    arguments: fields::PROVIDER,
    contributes: &[Template {
        kind: Kind::Provider,
        fields: &[],
    }],
    ..Definition::DEFAULT
};

pub use spicekit_macros::provider as model_provider;
/// Makes a bean that is offered as `dyn Model`.
pub const MODEL_PROVIDER: Definition = Definition {
    contributes: &[Template {
        kind: Kind::Provider,
        fields: &[Field {
            name: "implements",
            value: Source::Text("::spicekit::agent::Model"),
        }],
    }],
    targets: TYPES_AND_FACTORIES,
    arguments: fields::PROVIDER,
    ..Definition::DEFAULT
};
