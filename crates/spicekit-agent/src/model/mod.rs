//! What a language model is to an agent: a history goes in, and text and calls come out.

mod error;
mod message;
mod request;
mod response;
mod scripted;

pub use error::{ModelError, ModelErrorKind};
use futures_util::future::BoxFuture;
pub use message::{Message, Part};
pub use request::{ModelRequest, OutputSchema};
pub use response::{ModelResponse, StopReason, Usage};
pub use scripted::{RecordedRequest, Reply, ScriptedModel};

/// A language model.
///
/// An implementation does its own retrying, and never once it has passed text to `deltas`. The
/// run loop does not retry.
pub trait Model: Send + Sync + 'static {
    /// Asks for the next assistant message.
    ///
    /// Its text goes to `deltas` as it arrives, and is in the response as well. `deltas` never
    /// blocks.
    fn complete<'a>(
        &'a self,
        request: ModelRequest<'a>,
        deltas: &'a (dyn Fn(&str) + Send + Sync),
    ) -> BoxFuture<'a, Result<ModelResponse, ModelError>>;
}
