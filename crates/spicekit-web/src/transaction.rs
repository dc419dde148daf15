//! What the adapter of a `#[transactional]` route calls.
//!
//! A panic, a timeout or a closed connection drops the adapter's future, and the transaction with
//! it, which rolls it back.

use axum::response::{IntoResponse, Response};
use spicekit_core::{Transaction, TransactionOptions, Transactions};

use crate::{Problem, body_limit::METER};

/// Begins a route's transaction.
#[doc(hidden)]
pub async fn begin<T: Transaction>(
    transactions: &Transactions<T>,
    options: TransactionOptions,
) -> Result<T, Problem> {
    Ok(transactions.begin(options).await?)
}

/// Commits if the handler succeeded and its status is below 400, and otherwise rolls back. If the
/// commit fails, its problem replaces the response.
#[doc(hidden)]
pub async fn settle(
    transaction: impl Transaction,
    succeeded: bool,
    response: Response,
) -> Response {
    // The middleware answers 413 to a body that was cut, whatever the handler made of its start.
    let is_cut = METER.try_with(|meter| meter.refusal().is_some()) == Ok(true);
    if succeeded && !is_cut && response.status().as_u16() < 400 {
        return match transaction.commit().await {
            Ok(()) => response,
            Err(error) => Problem::from(error).into_response(),
        };
    }
    // Nothing was committed either way, so the handler's answer still holds.
    if let Err(error) = transaction.rollback().await {
        let cause = error.into_cause().to_string();
        tracing::warn!(cause, "a rollback failed");
    }
    response
}
