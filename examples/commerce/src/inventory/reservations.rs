//! Stock that is set aside while its payment is under way.
//!
//! A payment is too slow to hold a transaction open for, so a reservation is committed as rows.
//! Whoever deletes them decides whether the stock is sold or goes back, and only one can.

use std::{
    sync::Arc,
    time::{Duration, SystemTime},
};

use spicekit::{Transaction, TransactionOptions, prelude::*};
use spicekit_sql::{AnyPool, AnyTransaction, sqlx};
use uuid::Uuid;

use super::{Item, Stock, StockError};

/// Names a reservation.
#[derive(Debug, Clone)]
pub struct ReservationId(String);

impl ReservationId {
    /// One that no replica has used.
    pub fn random() -> Self {
        Self(Uuid::new_v4().to_string())
    }
}

/// Makes and ends reservations.
#[service]
pub struct Reservations {
    pool: AnyPool,
    transactions: Transactions<AnyTransaction>,
    stock: Arc<Stock>,
}

impl Reservations {
    /// Sets all of the items aside, or none of them.
    pub async fn reserve(&self, id: &ReservationId, items: &[Item]) -> Result<(), StockError> {
        // Dropping a transaction rolls it back.
        let mut tx = self.transactions.begin(TransactionOptions::new()).await?;
        self.stock.take(&mut tx, items).await?;
        for item in items {
            sqlx::query("INSERT INTO reservations VALUES ($1, $2, $3, $4)")
                .bind(&id.0)
                .bind(&item.sku)
                .bind(item.quantity.cast_signed())
                .bind(timestamp(Duration::ZERO))
                .execute(&mut *tx)
                .await?;
        }
        Ok(tx.commit().await?)
    }

    /// Ends a reservation whose items are sold.
    pub async fn sell(
        &self,
        tx: &mut AnyTransaction,
        id: &ReservationId,
        items: &[Item],
    ) -> Result<(), StockError> {
        if remove(tx, id).await?.is_empty() {
            // The payment outlasted the reservation.
            self.stock.take(tx, items).await?;
        }
        Ok(())
    }

    /// Puts a reservation's stock back, unless it has already ended.
    #[background]
    pub async fn release(&self, id: ReservationId) -> Result<(), StockError> {
        let mut tx = self.transactions.begin(TransactionOptions::new()).await?;
        let items = remove(&mut tx, &id).await?;
        self.stock.put_back(&mut tx, &items).await?;
        Ok(tx.commit().await?)
    }

    /// The reservations that are at least this old.
    pub async fn older_than(&self, age: Duration) -> sqlx::Result<Vec<ReservationId>> {
        let ids = sqlx::query_scalar("SELECT DISTINCT id FROM reservations WHERE made_at <= $1")
            .bind(timestamp(age))
            .fetch_all(&self.pool)
            .await?;
        Ok(ids.into_iter().map(ReservationId).collect())
    }
}

async fn remove(tx: &mut AnyTransaction, id: &ReservationId) -> sqlx::Result<Vec<Item>> {
    let rows: Vec<(String, i64)> =
        sqlx::query_as("DELETE FROM reservations WHERE id = $1 RETURNING sku, quantity")
            .bind(&id.0)
            .fetch_all(&mut **tx)
            .await?;
    Ok(rows.into_iter().map(Item::from).collect())
}

/// The time that long ago, in milliseconds since 1970.
fn timestamp(ago: Duration) -> i64 {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    now.saturating_sub(ago).as_millis() as i64
}
