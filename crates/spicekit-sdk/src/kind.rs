//! The closed set of things that annotations can contribute.

use serde::{Deserialize, Serialize};

use crate::{Argument, Target, fields};

/// What a contribution adds. The compiler acts on these, never on an annotation's name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Kind {
    /// The entry point of an application.
    Application,
    /// A bean, built by a function, a constructor or a struct's fields.
    Provider,
    /// More names, qualifiers or rank for the provider on the same item.
    BeanMetadata,
    /// Lets the methods of the provider on the same item be providers.
    Configuration,
    /// A struct that is bound from settings.
    Settings,
    /// Lets the methods of the provider on the same item be routes.
    Controller,
    /// An HTTP route.
    Route,
    /// Who may call the route on the same item.
    Authorization,
    /// Endpoints for operators, in the application on the same item.
    Management,
    /// Logging through `tracing`, in the application on the same item.
    Logging,
    /// What the OpenAPI document says of a type, or of one of its fields.
    Schema,
    /// Runs the route on the same item in a transaction.
    Transaction,
    /// Keeps the responses of the route on the same item.
    Cache,
    /// A type whose values are published as events.
    Topic,
    /// A method that receives events.
    Listener,
    /// A method that runs on a schedule.
    Job,
    /// A method that runs for as long as the application does.
    Worker,
    /// A method that can be submitted to run in the background.
    Background,
    /// A method that runs when the application starts or stops.
    Hook,
    /// The method of a program that runs to completion.
    Runner,
    /// A Stack. The macro call's input is its `install` statements, rather than arguments.
    Stack,
    /// Makes the Rust module that holds the macro call the root of an application module.
    Module,
    /// Lets other modules be allowed to use the Rust module that holds the macro call.
    NamedInterface,
}

impl Kind {
    /// The fields that it has.
    pub const fn fields(self) -> &'static [Argument] {
        match self {
            Self::Provider => fields::PROVIDER,
            Self::BeanMetadata => fields::BEAN,
            Self::Settings => &[fields::SETTINGS_PREFIX],
            Self::Controller => &[fields::ROUTE_PREFIX],
            Self::Route => &[
                fields::ROUTE_METHOD,
                fields::ROUTE_PATH,
                fields::ROUTE_STATE,
            ],
            Self::Authorization => fields::POLICY,
            Self::Management => &[fields::EXPOSE],
            Self::Schema => fields::SCHEMA,
            Self::Logging | Self::Topic | Self::Background => &[],
            Self::Transaction => fields::TRANSACTION,
            Self::Cache => fields::CACHE,
            Self::Listener => &[fields::LISTENER_ORDER],
            Self::Job => fields::JOB,
            Self::Worker => &[fields::DUTY_NAME],
            Self::Hook => &[fields::HOOK_PHASE],
            Self::Application => &[fields::MAIN_STACK],
            Self::Module => &[fields::ALLOWED_DEPENDENCIES],
            Self::NamedInterface => &[fields::INTERFACE_NAME],
            Self::Configuration | Self::Runner | Self::Stack => &[],
        }
    }

    /// What it can be contributed on.
    pub const fn targets(self) -> &'static [Target] {
        match self {
            Self::Application | Self::Management | Self::Logging => &[Target::Function],
            Self::Provider | Self::BeanMetadata => &[
                Target::Function,
                Target::Method,
                Target::Struct,
                Target::Impl,
            ],
            Self::Configuration | Self::Controller => &[Target::Struct, Target::Impl],
            Self::Settings => &[Target::Struct],
            Self::Schema => &[Target::Struct, Target::Enum, Target::Function],
            Self::Stack | Self::Module | Self::NamedInterface => &[Target::Invocation],
            Self::Topic => &[Target::Struct, Target::Enum],
            Self::Route | Self::Authorization | Self::Transaction | Self::Cache => {
                &[Target::Function, Target::Method]
            }
            Self::Hook
            | Self::Runner
            | Self::Listener
            | Self::Job
            | Self::Worker
            | Self::Background => &[Target::Method],
        }
    }
}
