/// How much of other transactions' work a transaction may see. A store may give a stricter level.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Isolation {
    /// It may see changes that are not committed.
    ReadUncommitted,
    /// Each statement sees what was committed before it began.
    ReadCommitted,
    /// What it has read does not change.
    RepeatableRead,
    /// The outcome is that of running the transactions one after another.
    Serializable,
}

/// How to begin a transaction. By default it can write, at the store's own isolation level.
///
/// ```
/// use spicekit_core::{Isolation, TransactionOptions};
///
/// const REPORT: TransactionOptions =
///     TransactionOptions::new().isolation(Isolation::RepeatableRead).read_only();
///
/// assert_eq!(REPORT.isolation_level(), Some(Isolation::RepeatableRead));
/// assert!(REPORT.is_read_only());
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[must_use]
pub struct TransactionOptions {
    isolation: Option<Isolation>,
    read_only: bool,
}

impl TransactionOptions {
    /// The defaults.
    pub const fn new() -> Self {
        Self {
            isolation: None,
            read_only: false,
        }
    }

    /// Asks for an isolation level.
    pub const fn isolation(mut self, isolation: Isolation) -> Self {
        self.isolation = Some(isolation);
        self
    }

    /// Has the store refuse writes.
    pub const fn read_only(mut self) -> Self {
        self.read_only = true;
        self
    }

    /// The level that was asked for, if any.
    pub const fn isolation_level(&self) -> Option<Isolation> {
        self.isolation
    }

    /// Whether the store is to refuse writes.
    pub const fn is_read_only(&self) -> bool {
        self.read_only
    }
}
