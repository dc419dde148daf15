//! Transactions, as far as they are the same for every store.

mod after_commit;
mod error;
mod handle;
mod options;

pub use after_commit::AfterCommit;
pub use error::{TransactionError, TransactionErrorKind};
pub use handle::Transactions;
pub use options::{Isolation, TransactionOptions};

/// An open transaction. Dropping one rolls it back.
///
/// A store implements the three required methods, and provides a [`Transactions`] bean.
///
/// ```
/// use std::sync::{Arc, Mutex};
/// use spicekit_core::{AfterCommit, Transaction, TransactionError};
///
/// struct Draft {
///     ledger: Arc<Mutex<Vec<i64>>>,
///     entries: Vec<i64>,
///     after_commit: AfterCommit,
/// }
///
/// impl Transaction for Draft {
///     async fn commit_changes(self) -> Result<(), TransactionError> {
///         self.ledger.lock().unwrap().extend(self.entries);
///         Ok(())
///     }
///
///     async fn rollback(self) -> Result<(), TransactionError> {
///         Ok(())
///     }
///
///     fn after_commit(&mut self) -> &mut AfterCommit {
///         &mut self.after_commit
///     }
/// }
/// ```
pub trait Transaction: Sized + Send + 'static {
    /// The store's part of [`commit`](Self::commit), which is what other code calls. On its own,
    /// it drops the work that was held.
    fn commit_changes(self) -> impl Future<Output = Result<(), TransactionError>> + Send;

    /// Undoes the changes, and drops the work that was held.
    fn rollback(self) -> impl Future<Output = Result<(), TransactionError>> + Send;

    /// The work that is held until the commit.
    fn after_commit(&mut self) -> &mut AfterCommit;

    /// Commits, and then runs the work that was held, waiting for it for up to a second.
    ///
    /// If there is such work, both go on even if this future is dropped half way.
    fn commit(mut self) -> impl Future<Output = Result<(), TransactionError>> + Send {
        let held = std::mem::take(self.after_commit());
        held.follow(self)
    }
}
