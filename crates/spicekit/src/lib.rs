//! A compile-time application platform.
//!
//! Annotate ordinary Rust, and the `spice` command checks the whole application and writes the
//! code that wires it. Start from the [`prelude`]; [`annotations`] describes each annotation.
//!
//! ```
//! use std::sync::Arc;
//!
//! use spicekit::prelude::*;
//!
//! #[config(prefix = "greeting")]
//! pub struct GreetingSettings {
//!     #[setting(default = "Hello")]
//!     pub word: String,
//! }
//!
//! #[service]
//! pub struct Greeter {
//!     settings: Arc<GreetingSettings>,
//! }
//!
//! impl Greeter {
//!     pub fn greet(&self, name: &str) -> String {
//!         format!("{}, {name}!", self.settings.word)
//!     }
//! }
//! # fn main() {}
//! ```
//!
//! The feature `web` adds HTTP routes, on axum. It includes `logging`, which `#[logging]` needs.
//! The feature `agent` adds agents, their tools and their stages.

pub mod annotations;
pub mod prelude;

pub use annotations::{
    application, authorize, background, bean, cacheable, component, config, configuration,
    controller, delete, get, listener, logging, management, module, named_interface, on_start,
    on_stop, patch, post, put, repository, runner, scheduled, schema, service, stack, topic,
    transactional, worker,
};
#[cfg(feature = "agent")]
pub use annotations::{model_provider, stage, tool};
#[cfg(feature = "agent")]
pub use spicekit_agent as agent;
pub use spicekit_core::*;
pub use spicekit_macros::{accept, inert, provider};
pub use spicekit_sdk as sdk;
pub use spicekit_stack as stack;
#[cfg(feature = "web")]
pub use spicekit_web as web;

/// What generated code calls. Applications do not need it.
#[doc(hidden)]
pub mod wiring {
    pub use spicekit_core::wiring::*;
    pub use spicekit_macros::guard;
}
