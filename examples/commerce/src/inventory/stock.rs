//! Every change to the stock. Each is part of its caller's transaction.

use std::sync::Arc;

use spicekit::{TransactionOptions, prelude::*};
use spicekit_sql::{AnyTransaction, sqlx};

use super::{InventorySettings, Item, StockError, is_storable};

/// How much is available has changed, and the change is committed.
#[topic]
pub struct StockChanged;

/// Moves stock on and off the shelves.
#[service]
pub struct Stock {
    settings: Arc<InventorySettings>,
    transactions: Transactions<AnyTransaction>,
    changed: Publisher<StockChanged>,
}

impl Stock {
    /// Fills the catalog of a new database. Start hooks finish before the listener opens.
    #[on_start]
    pub async fn open_shelves(&self) -> Result<(), StockError> {
        let fill = async |tx: &mut AnyTransaction| {
            for (sku, name, price) in [
                ("cardamom", "Green cardamom, 50 g", 650_i64),
                ("pepper", "Black pepper, 100 g", 425),
                ("saffron", "Saffron threads, 5 g", 4_900),
            ] {
                sqlx::query(
                    "INSERT INTO products (sku, name, price, received, available)
                     VALUES ($1, $2, $3, $4, $4) ON CONFLICT DO NOTHING",
                )
                .bind(sku)
                .bind(name)
                .bind(price)
                .bind(i64::from(self.settings.opening_stock))
                .execute(&mut **tx)
                .await?;
            }
            self.changed.publish_after_commit(tx, StockChanged);
            Ok(())
        };
        self.transactions.run(TransactionOptions::new(), fill).await
    }

    /// Takes items off the shelves. After an error, roll back what was taken before it.
    pub async fn take(&self, tx: &mut AnyTransaction, items: &[Item]) -> Result<(), StockError> {
        for item in in_locking_order(items) {
            // One statement both checks and takes, so no two orders can get the same unit.
            let taken = sqlx::query(
                "UPDATE products SET available = available - $1 WHERE sku = $2 AND available >= $1",
            )
            .bind(item.quantity.cast_signed())
            .bind(&item.sku)
            .execute(&mut **tx)
            .await?;
            if taken.rows_affected() == 0 {
                let available = sqlx::query_scalar("SELECT available FROM products WHERE sku = $1")
                    .bind(&item.sku)
                    .fetch_one(&mut **tx)
                    .await?;
                let sku = item.sku.clone();
                return Err(StockError::Short { sku, available });
            }
        }
        self.changed.publish_after_commit(tx, StockChanged);
        Ok(())
    }

    /// Undoes a [`take`](Self::take).
    pub async fn put_back(
        &self,
        tx: &mut AnyTransaction,
        items: &[Item],
    ) -> Result<(), StockError> {
        let update = "UPDATE products SET available = available + $1 WHERE sku = $2";
        self.add(tx, update, items).await
    }

    /// Adds new stock.
    pub async fn receive(&self, tx: &mut AnyTransaction, items: &[Item]) -> Result<(), StockError> {
        let update = "UPDATE products SET available = available + $1, received = received + $1
                      WHERE sku = $2";
        self.add(tx, update, items).await
    }

    async fn add(
        &self,
        tx: &mut AnyTransaction,
        update: &'static str,
        items: &[Item],
    ) -> Result<(), StockError> {
        for Item { sku, quantity } in in_locking_order(items) {
            let update = sqlx::query(update).bind(quantity.cast_signed()).bind(sku);
            if !is_storable(sku) || update.execute(&mut **tx).await?.rows_affected() == 0 {
                return Err(StockError::UnknownProduct(sku.clone()));
            }
        }
        self.changed.publish_after_commit(tx, StockChanged);
        Ok(())
    }
}

/// Transactions that lock their rows in one order cannot deadlock.
fn in_locking_order(items: &[Item]) -> Vec<&Item> {
    let mut items: Vec<_> = items.iter().collect();
    items.sort_by_key(|item| &item.sku);
    items
}
