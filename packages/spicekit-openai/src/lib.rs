//! Models over OpenAI's Chat Completions API, which llama.cpp, Ollama, vLLM and OpenRouter
//! speak too.
//!
//! Install the package, and set `openai.model` and `openai.api-key`, or `openai.base-url` for
//! another server. The application then has a [`Model`](spicekit::agent::Model). Forms declare
//! servers and models by name, for [`OpenAiModels`]:
//!
//! ```
//! spicekit::stack! {
//!     pub Ai {
//!         install spicekit_openai {
//!             provider(local, base_url = "http://127.0.0.1:8081/v1");
//!             model(fast, provider = local, id = "small-model");
//!         }
//!     }
//! }
//! # fn main() {}
//! ```

#![warn(missing_debug_implementations)]

mod calls;
mod decoder;
mod model;
mod request;
mod settings;

pub use model::{OpenAiModel, OpenAiModels, openai_model, openai_models};
pub use settings::OpenAiSettings;
use spicekit::stack::{Argument, Form, FormSettings, Package, Provides, Reference, ValueKind};
pub use spicekit_model_http::{
    ExtraBody, ModelSettings, NamedModels, ProviderSettings, SetupError,
};

/// The manifest.
pub const PACKAGE: Package = Package {
    id: "openai",
    version: "0.1.0",
    provides: &[Provides::Contract("model", "1.0.0")],
    forms: &[
        Form {
            name: "defaults",
            about: "The default server and model.",
            arguments: &[
                Argument {
                    name: "base_url",
                    ..Argument::DEFAULT
                },
                Argument {
                    name: "model",
                    ..Argument::DEFAULT
                },
            ],
            ..Form::DEFAULT
        },
        Form {
            name: "provider",
            about: "A server that speaks the API.",
            named: true,
            repeatable: true,
            arguments: &[Argument {
                name: "base_url",
                required: true,
                ..Argument::DEFAULT
            }],
            settings: FormSettings::Under("openai.providers"),
            ..Form::DEFAULT
        },
        Form {
            name: "model",
            about: "A model, under a name of the application's.",
            named: true,
            repeatable: true,
            arguments: &[
                Argument {
                    name: "id",
                    required: true,
                    ..Argument::DEFAULT
                },
                Argument {
                    name: "provider",
                    kind: ValueKind::Word,
                    ..Argument::DEFAULT
                },
                Argument {
                    name: "max_output_tokens",
                    kind: ValueKind::Integer,
                    ..Argument::DEFAULT
                },
                Argument {
                    name: "temperature",
                    about: "A number in quotes, such as \"0.2\".",
                    ..Argument::DEFAULT
                },
                Argument {
                    name: "top_p",
                    about: "A number in quotes, such as \"0.9\".",
                    ..Argument::DEFAULT
                },
            ],
            references: &[Reference {
                argument: "provider",
                form: "provider",
            }],
            settings: FormSettings::Under("openai.models"),
            ..Form::DEFAULT
        },
    ],
    ..Package::DEFAULT
};
