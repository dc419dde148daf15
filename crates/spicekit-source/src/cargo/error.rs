//! Why a workspace could not be loaded.

use crate::Cancelled;

/// Why a workspace could not be loaded. Messages have no `error:` in front.
#[derive(Debug, Clone, PartialEq, Eq, Hash, thiserror::Error)]
pub enum CargoError {
    /// The load was cancelled.
    #[error("the analysis was cancelled")]
    Cancelled,
    /// Cargo needs the network to go on. `cargo fetch` mends it, or says what else is wrong.
    #[error("{message}")]
    NotDownloaded {
        /// Cargo's own words.
        message: String,
    },
    /// The selection names a package, binary or feature that does not exist.
    #[error("{message}")]
    Usage {
        /// What is unknown, and the nearest name.
        message: String,
    },
    /// A manifest is missing or broken, or Cargo or rustc could not be run.
    #[error("{message}")]
    Failed {
        /// Cargo's own words, where it had any.
        message: String,
    },
}

impl From<Cancelled> for CargoError {
    fn from(_: Cancelled) -> Self {
        Self::Cancelled
    }
}
