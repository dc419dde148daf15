//! Orders over HTTP.

use std::sync::Arc;

use spicekit::prelude::*;
use spicekit_sql::{AnyTransaction, classify};

use super::{Checkout, NewOrder, Order, OrderError, repository};
use crate::paging::{Page, Paging};

/// Serves `/orders`.
#[controller(prefix = "/orders")]
pub struct OrderController {
    checkout: Arc<Checkout>,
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
        let customer = customer.subject().to_owned();
        let placed = Arc::clone(&self.checkout).place(customer, order).await;
        let order = placed.inspect_err(|error| tracing::info!(%error, "order refused"))?;
        tracing::info!(order = order.id, total = order.total.0, "order placed");
        let location = format!("/orders/{}", order.id);
        Ok(Created::new(order).at(location))
    }

    /// List your orders, oldest first.
    #[get("/")]
    #[authorize(all_scopes = ["orders:read"])]
    #[transactional(isolation = repeatable_read, read_only)]
    pub async fn list(
        &self,
        tx: &mut AnyTransaction,
        customer: Principal,
        Query(paging): Query<Paging>,
    ) -> Result<Json<Page<Order>>, Problem> {
        let page = repository::list(tx, customer.subject(), paging).await;
        Ok(Json(page.map_err(classify)?))
    }

    /// Look up one of your orders.
    #[get("/{id}")]
    #[authorize(all_scopes = ["orders:read"])]
    #[transactional(read_only)]
    pub async fn find(
        &self,
        tx: &mut AnyTransaction,
        customer: Principal,
        Path(id): Path<u64>,
    ) -> Result<Json<Order>, Problem> {
        // Another customer's order is not found, since a 403 would tell that it exists.
        let order = repository::find(tx, customer.subject(), id).await;
        order
            .map_err(classify)?
            .map(Json)
            .ok_or_else(|| Problem::not_found(format!("you have no order {id}")))
    }
}

impl From<OrderError> for Problem {
    fn from(error: OrderError) -> Self {
        let status = match error {
            OrderError::Stock(error) => return error.into(),
            OrderError::Repeated(_) | OrderError::Overflow(_) => StatusCode::UNPROCESSABLE_ENTITY,
            OrderError::Declined(_) => StatusCode::PAYMENT_REQUIRED,
        };
        Problem::new(status).with_detail(error)
    }
}
