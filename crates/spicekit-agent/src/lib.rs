//! Agents: stages, tools, the one dispatcher, and the run loop.
//!
//! ```
//! use std::sync::Arc;
//! use spicekit_agent::{Agent, Reply, RunRequest, ScriptedModel};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let model = ScriptedModel::new([Reply::text("Hello.")]);
//! let agent = Agent::builder("greeter").model(Arc::new(model)).build()?;
//! let answer = agent.run(RunRequest::new("customer-7", (), "Hi!")).await?;
//! assert_eq!(answer.text(), "Hello.");
//! # Ok(())
//! # }
//! ```

#![warn(missing_debug_implementations)]

mod agent;
mod dispatch;
mod journal;
mod machine;
mod model;
mod permission;
mod plan;
mod run;
mod stage;
mod tool;

pub use agent::*;
pub use dispatch::*;
pub use futures_util::{Stream, future::BoxFuture};
pub use journal::*;
pub use machine::*;
pub use model::*;
pub use permission::*;
pub use plan::*;
pub use run::*;
pub use schemars;
pub use serde_json;
pub use stage::*;
pub use tool::*;

/// Locks data that no code leaves half-changed, so that poisoning means nothing.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex
        .lock()
        .unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// A success that is ready. The future has no size, so its box allocates nothing.
fn ready_ok<E: 'static>() -> BoxFuture<'static, Result<(), E>> {
    Box::pin(std::future::poll_fn(|_| std::task::Poll::Ready(Ok(()))))
}
