use std::{any::type_name, fmt, sync::Arc};

use futures_util::future::BoxFuture;

use super::{Transaction, TransactionError, TransactionOptions};

type Begin<T> =
    dyn Fn(TransactionOptions) -> BoxFuture<'static, Result<T, TransactionError>> + Send + Sync;

/// Begins transactions of one store. Its package provides it as a `clone` bean.
pub struct Transactions<T: Transaction>(Arc<Begin<T>>);

impl<T: Transaction> Transactions<T> {
    /// Makes the handle from the store's way to begin a transaction.
    pub fn new<F>(begin: impl Fn(TransactionOptions) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<T, TransactionError>> + Send + 'static,
    {
        Self(Arc::new(move |options| Box::pin(begin(options))))
    }

    /// Begins a transaction, which rolls back unless it is [committed](Transaction::commit).
    pub async fn begin(&self, options: TransactionOptions) -> Result<T, TransactionError> {
        (self.0)(options).await
    }

    /// Runs `work` in a transaction, and commits if it succeeds. The transaction rolls back if
    /// `work` fails or panics, or if this future is dropped before the commit.
    ///
    /// ```
    /// use spicekit_core::{Transaction, TransactionOptions, Transactions};
    ///
    /// async fn debit(tx: &mut impl Transaction, account: &str) -> anyhow::Result<u64> {
    ///     // …
    /// #   Ok(0)
    /// }
    ///
    /// async fn pay<T: Transaction>(transactions: &Transactions<T>) -> anyhow::Result<u64> {
    ///     let options = TransactionOptions::new();
    ///     transactions.run(options, async |tx| debit(tx, "savings").await).await
    /// }
    /// ```
    pub async fn run<R, E: From<TransactionError>>(
        &self,
        options: TransactionOptions,
        work: impl AsyncFnOnce(&mut T) -> Result<R, E>,
    ) -> Result<R, E> {
        let mut transaction = self.begin(options).await?;
        let result = work(&mut transaction).await;
        if result.is_ok() {
            transaction.commit().await?;
        } else {
            // Nothing was committed either way, and the work's error is the one that explains why.
            let _ = transaction.rollback().await;
        }
        result
    }
}

impl<T: Transaction> Clone for Transactions<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<T: Transaction> fmt::Debug for Transactions<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Transactions<{}>", type_name::<T>())
    }
}
