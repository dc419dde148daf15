//! Orders over HTTP.

use std::sync::Arc;

use spicekit::prelude::*;

use super::{Checkout, NewOrder, Order, OrderError, OrderRepository};
use crate::paging::{Page, Paging};

/// Serves `/orders`.
#[controller(prefix = "/orders")]
pub struct OrderController {
    checkout: Arc<Checkout>,
    orders: Arc<dyn OrderRepository>,
}

impl OrderController {
    /// Place an order and pay for it.
    #[post("/")]
    #[authorize(all_scopes = ["orders:write"])]
    pub async fn place(
        &self,
        customer: Principal,
        Json(order): Json<NewOrder>,
    ) -> Result<Created<Order>, Problem> {
        let placed = self.checkout.place(customer.subject(), order).await;
        let order = placed.inspect_err(|error| tracing::info!(%error, "order refused"))?;
        tracing::info!(order = order.id, total = order.total.0, "order placed");
        let location = format!("/orders/{}", order.id);
        Ok(Created::new(order).at(location))
    }

    /// List your orders, oldest first.
    #[get("/")]
    #[authorize(all_scopes = ["orders:read"])]
    pub async fn list(
        &self,
        customer: Principal,
        Query(paging): Query<Paging>,
    ) -> Json<Page<Order>> {
        Json(self.orders.list(customer.subject(), paging))
    }

    /// Look up one of your orders.
    #[get("/{id}")]
    #[authorize(all_scopes = ["orders:read"])]
    pub async fn find(
        &self,
        customer: Principal,
        Path(id): Path<u64>,
    ) -> Result<Json<Order>, Problem> {
        // Another customer's order is not found, since a 403 would tell that it exists.
        let order = self.orders.find(customer.subject(), id);
        order
            .map(Json)
            .ok_or_else(|| Problem::not_found(format!("you have no order {id}")))
    }
}

impl From<OrderError> for Problem {
    fn from(error: OrderError) -> Self {
        let status = match error {
            OrderError::Repeated(_) | OrderError::UnknownProduct(_) | OrderError::Overflow(_) => {
                StatusCode::UNPROCESSABLE_ENTITY
            }
            OrderError::OutOfStock(_) => StatusCode::CONFLICT,
            OrderError::Declined(_) => StatusCode::PAYMENT_REQUIRED,
        };
        Problem::new(status).with_detail(error)
    }
}
