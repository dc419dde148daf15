//! Annotations for events, and for work that no request waits for.

use spicekit_sdk::{Definition, Kind, Target, Template, fields};

pub use spicekit_macros::inert as topic;
/// Makes a `Publisher` bean for events of this type.
pub const TOPIC: Definition = Definition {
    targets: &[Target::Struct, Target::Enum],
    contributes: &[Template {
        kind: Kind::Topic,
        fields: &[],
    }],
    ..Definition::DEFAULT
};

pub use spicekit_macros::inert as listener;
/// Calls a method of a singleton with each event of the type that it takes.
pub const LISTENER: Definition = Definition {
    targets: &[Target::Method],
    arguments: &[fields::LISTENER_ORDER],
    contributes: &[Template {
        kind: Kind::Listener,
        fields: &[],
    }],
    ..Definition::DEFAULT
};

pub use spicekit_macros::inert as scheduled;
/// Runs a method of a singleton again and again, never overlapping itself.
pub const SCHEDULED: Definition = Definition {
    targets: &[Target::Method],
    arguments: fields::JOB,
    contributes: &[Template {
        kind: Kind::Job,
        fields: &[],
    }],
    ..Definition::DEFAULT
};

pub use spicekit_macros::inert as worker;
/// Runs a method of a singleton until its `CancellationToken` is cancelled.
pub const WORKER: Definition = Definition {
    targets: &[Target::Method],
    arguments: &[fields::DUTY_NAME],
    contributes: &[Template {
        kind: Kind::Worker,
        fields: &[],
    }],
    ..Definition::DEFAULT
};

pub use spicekit_macros::inert as background;
/// Makes a `Background` bean through which a method of a singleton is submitted.
pub const BACKGROUND: Definition = Definition {
    targets: &[Target::Method],
    contributes: &[Template {
        kind: Kind::Background,
        fields: &[],
    }],
    ..Definition::DEFAULT
};
