//! A customer's orders, from the same bean that the agent uses.

use std::sync::Arc;

use spicekit::prelude::*;
use spicekit_sql::classify;

use crate::{
    customer::Customer,
    orders::{Order, Orders},
};

/// Serves `/orders`.
#[controller]
pub struct OrderController {
    orders: Arc<Orders>,
}

impl OrderController {
    /// List your latest orders.
    #[get("/orders")]
    #[authorize(authenticated)]
    pub async fn list(&self, caller: Principal) -> Result<Json<Vec<Order>>, Problem> {
        let orders = self.orders.latest(&Customer::of(&caller)?).await;
        Ok(Json(orders.map_err(classify)?))
    }
}
