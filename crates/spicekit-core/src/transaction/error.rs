use std::fmt;

use crate::Cause;

/// Why a transaction could not begin, commit or roll back. Its source is the store's own error.
#[derive(Debug, thiserror::Error)]
#[error("{kind}")]
pub struct TransactionError {
    kind: TransactionErrorKind,
    #[source]
    cause: Cause,
}

/// What a caller can do about a [`TransactionError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TransactionErrorKind {
    /// The store cannot be reached, or is too busy. A route answers 503.
    Unavailable,
    /// Another transaction got in the way, and trying again may succeed. A route answers 409.
    Conflict,
    /// Anything else. A route answers 500.
    Other,
}

impl TransactionError {
    /// The store's error, as its package classifies it.
    pub fn new(kind: TransactionErrorKind, cause: impl Into<Cause>) -> Self {
        Self {
            kind,
            cause: cause.into(),
        }
    }

    /// An error of the kind [`Unavailable`](TransactionErrorKind::Unavailable).
    pub fn unavailable(cause: impl Into<Cause>) -> Self {
        Self::new(TransactionErrorKind::Unavailable, cause)
    }

    /// An error of the kind [`Conflict`](TransactionErrorKind::Conflict).
    pub fn conflict(cause: impl Into<Cause>) -> Self {
        Self::new(TransactionErrorKind::Conflict, cause)
    }

    /// An error of the kind [`Other`](TransactionErrorKind::Other).
    pub fn other(cause: impl Into<Cause>) -> Self {
        Self::new(TransactionErrorKind::Other, cause)
    }

    /// What kind of failure it is.
    pub fn kind(&self) -> TransactionErrorKind {
        self.kind
    }

    /// The store's own error, which can be downcast.
    pub fn into_cause(self) -> Cause {
        self.cause
    }
}

impl fmt::Display for TransactionErrorKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Unavailable => "the database is unavailable",
            Self::Conflict => "the transaction conflicts with another",
            Self::Other => "the transaction failed",
        })
    }
}
