//! Why a model gave no answer.

use std::{fmt, sync::Arc};

use serde::{Deserialize, Serialize};

/// Why a model gave no answer. Its `Display` and `Debug` are safe to log.
#[derive(Clone)]
pub struct ModelError {
    kind: ModelErrorKind,
    message: Arc<str>,
    provider_message: Option<Arc<str>>,
}

impl ModelError {
    /// An error whose `message` quotes no prompt, answer or secret.
    pub fn new(kind: ModelErrorKind, message: impl Into<Arc<str>>) -> Self {
        Self {
            kind,
            message: message.into(),
            provider_message: None,
        }
    }

    /// The error of a request whose token was cancelled.
    pub fn cancelled() -> Self {
        Self::new(ModelErrorKind::Cancelled, "no answer is awaited any more")
    }

    /// Adds the provider's own explanation, which neither `Display` nor `Debug` shows.
    #[must_use]
    pub fn with_provider_message(mut self, message: impl Into<Arc<str>>) -> Self {
        self.provider_message = Some(message.into());
        self
    }

    /// The class of the fault.
    pub fn kind(&self) -> ModelErrorKind {
        self.kind
    }

    /// The provider's own explanation. It may quote the request, so keep it out of logs.
    pub fn provider_message(&self) -> Option<&str> {
        self.provider_message.as_deref()
    }
}

impl fmt::Display for ModelError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.kind, self.message)
    }
}

impl fmt::Debug for ModelError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("ModelError")
            .field("kind", &self.kind)
            .field("message", &self.message)
            .finish_non_exhaustive()
    }
}

impl std::error::Error for ModelError {}

/// The class of a [`ModelError`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ModelErrorKind {
    /// No connection could be made.
    Unreachable,
    /// The answer took too long, or stalled.
    Timeout,
    /// Too many requests for now.
    RateLimited,
    /// The account's credit or quota is spent.
    Quota,
    /// The key is missing or wrong, or lacks a permission.
    Unauthorized,
    /// The provider will not take this request.
    InvalidRequest,
    /// The provider is overloaded, or failed.
    Unavailable,
    /// The connection ended before the answer did.
    Interrupted,
    /// The answer is not what the API describes.
    Protocol,
    /// The request or the answer is past a limit on size.
    TooLarge,
    /// The request's token was cancelled.
    Cancelled,
}

impl fmt::Display for ModelErrorKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Unreachable => "the model cannot be reached",
            Self::Timeout => "the model timed out",
            Self::RateLimited => "the model's rate limit was reached",
            Self::Quota => "the model's quota is spent",
            Self::Unauthorized => "the model refused access",
            Self::InvalidRequest => "the model refused the request",
            Self::Unavailable => "the model is unavailable",
            Self::Interrupted => "the model's answer was cut off",
            Self::Protocol => "the model's answer cannot be read",
            Self::TooLarge => "the model's request or answer is too large",
            Self::Cancelled => "the model's request was cancelled",
        })
    }
}
