//! The job that keeps the stock honest.

use std::sync::Arc;

use spicekit::prelude::*;
use spicekit_sql::{AnyPool, sqlx};

use super::{InventorySettings, Reservations, StockError};

/// Audits the stock.
#[service]
pub struct Auditor {
    settings: Arc<InventorySettings>,
    pool: AnyPool,
    reservations: Arc<Reservations>,
}

impl Auditor {
    /// Releases the reservations that a crash left behind, and reports stock that does not add up.
    /// One replica at a time does so, and an outage of the database only delays it.
    #[scheduled(name = "audit", fixed_delay = "10s", exclusive, continue_on_error)]
    pub async fn audit(&self) -> Result<(), StockError> {
        let lifetime = self.settings.reservation_lifetime;
        let forgotten = self.reservations.older_than(lifetime).await?;
        let released = forgotten.len();
        for id in forgotten {
            self.reservations.release(id).await?;
        }

        let unbalanced: Vec<String> = sqlx::query_scalar(
            "SELECT sku FROM products WHERE received <> available
                 + (SELECT coalesce(sum(quantity), 0) FROM reservations WHERE sku = products.sku)
                 + (SELECT coalesce(sum(quantity), 0) FROM order_items WHERE sku = products.sku)",
        )
        .fetch_all(&self.pool)
        .await?;
        for sku in unbalanced {
            tracing::error!(sku, "the stock does not add up");
        }
        tracing::debug!(released, "stock audited");
        Ok(())
    }
}
