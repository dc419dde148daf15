//! New stock over HTTP.

use std::sync::Arc;

use garde::Validate;
use serde::Deserialize;
use spicekit::prelude::*;
use spicekit_sql::AnyTransaction;

use super::{Item, Stock};

/// What a supplier brought.
#[derive(Debug, Deserialize, Validate)]
#[serde(deny_unknown_fields)]
pub struct Delivery {
    /// What to add to the stock.
    #[garde(length(min = 1, max = 20), dive)]
    pub items: Vec<Item>,
}

/// Serves `/deliveries`.
#[controller]
pub struct DeliveryController {
    stock: Arc<Stock>,
}

impl DeliveryController {
    /// Add a delivery to the stock: all of it, or none.
    #[post("/deliveries")]
    #[authorize(all_scopes = ["stock:write"])]
    #[transactional]
    pub async fn receive(
        &self,
        tx: &mut AnyTransaction,
        Json(delivery): Json<Delivery>,
    ) -> Result<NoContent, Problem> {
        self.stock.receive(tx, &delivery.items).await?;
        Ok(NoContent)
    }
}
