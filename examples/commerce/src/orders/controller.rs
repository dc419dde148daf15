//! Orders over HTTP.

use std::sync::Arc;

use spicekit::{prelude::*, web::StatusCode};

use super::{Checkout, NewOrder, Order, OrderError, OrderRepository};

/// Serves `/orders`.
#[controller(prefix = "/orders")]
pub struct OrderController {
    checkout: Arc<Checkout>,
    orders: Arc<dyn OrderRepository>,
}

impl OrderController {
    /// Place an order and pay for it.
    #[post("/")]
    pub async fn place(
        &self,
        Json(order): Json<NewOrder>,
    ) -> Result<(StatusCode, Json<Order>), Problem> {
        let order = self.checkout.place(order).await?;
        Ok((StatusCode::CREATED, Json(order)))
    }

    /// Look up one order.
    #[get("/{id}")]
    pub async fn find(&self, Path(id): Path<u64>) -> Result<Json<Order>, Problem> {
        let order = self.orders.find(id);
        order
            .map(Json)
            .ok_or_else(|| Problem::not_found(format!("there is no order {id}")))
    }
}

impl From<OrderError> for Problem {
    fn from(error: OrderError) -> Self {
        let status = match error {
            OrderError::Empty
            | OrderError::ZeroQuantity(_)
            | OrderError::Repeated(_)
            | OrderError::UnknownProduct(_)
            | OrderError::Overflow(_) => StatusCode::UNPROCESSABLE_ENTITY,
            OrderError::OutOfStock(_) => StatusCode::CONFLICT,
            OrderError::Declined(_) => StatusCode::PAYMENT_REQUIRED,
        };
        Problem::new(status).with_detail(error)
    }
}
