//! What the shop sells, and how much of it is left.

mod audit;
mod catalog;
mod deliveries;
mod reservations;
mod stock;

use std::time::Duration;

use garde::Validate;
use serde::{Deserialize, Serialize};
use spicekit::{TransactionError, prelude::*};
use spicekit_sql::{classify, sqlx};

pub use self::{
    audit::Auditor,
    catalog::{Catalog, CatalogController, Filter, Product},
    deliveries::{Delivery, DeliveryController},
    reservations::{ReservationId, Reservations},
    stock::{Stock, StockChanged},
};

spicekit::module! { allowed_dependencies = [crate::money, crate::paging] }

/// The settings under `[inventory]`.
#[config(prefix = "inventory")]
pub struct InventorySettings {
    /// How many of each product a new database starts with.
    #[setting(default = "10")]
    pub opening_stock: u32,
    /// The age at which the audit takes a reservation for forgotten, and releases it.
    #[setting(default = "2m")]
    pub reservation_lifetime: Duration,
}

/// A quantity of one product.
#[derive(Debug, Clone, Serialize, Deserialize, Validate)]
#[serde(deny_unknown_fields)]
pub struct Item {
    /// Which product.
    #[garde(length(chars, min = 1, max = 100))]
    pub sku: String,
    /// How many.
    #[garde(range(min = 1, max = 1000))]
    pub quantity: u64,
}

impl From<(String, i64)> for Item {
    fn from((sku, quantity): (String, i64)) -> Self {
        let quantity = quantity.cast_unsigned();
        Self { sku, quantity }
    }
}

/// Why stock could not be priced or moved.
#[derive(Debug, thiserror::Error)]
pub enum StockError {
    /// The shop does not sell this.
    #[error("`{0}` is not in the catalog")]
    UnknownProduct(String),
    /// There is less of a product than was asked for.
    #[error("not enough `{sku}` in stock: {available} left")]
    Short {
        /// The product that is short.
        sku: String,
        /// How many there are.
        available: i64,
    },
    /// The database failed.
    #[error(transparent)]
    Database(#[from] TransactionError),
}

impl From<sqlx::Error> for StockError {
    fn from(error: sqlx::Error) -> Self {
        Self::Database(classify(error))
    }
}

impl From<StockError> for Problem {
    fn from(error: StockError) -> Self {
        let status = match error {
            StockError::UnknownProduct(_) => StatusCode::UNPROCESSABLE_ENTITY,
            StockError::Short { .. } => StatusCode::CONFLICT,
            // This is a 503 while the database is down, and its cause goes only to the log.
            StockError::Database(error) => return error.into(),
        };
        Problem::new(status).with_detail(error)
    }
}

/// Whether a database could have this text in it. PostgreSQL refuses even to look for a NUL.
fn is_storable(text: &str) -> bool {
    !text.contains('\0')
}
