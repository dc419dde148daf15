//! Orders, which a route and the agent's tools read alike.

use serde::Serialize;
use spicekit::prelude::*;
use spicekit_sql::{AnyPool, Migrations, sqlx};

use crate::customer::Customer;

/// The tables, and a few orders to try things on.
#[bean]
pub fn migrations() -> Migrations {
    Migrations::new()
        .script(1, "orders", include_str!("../migrations/1_orders.sql"))
        .script(2, "samples", include_str!("../migrations/2_samples.sql"))
}

/// Something that a customer bought.
#[derive(Debug, Serialize)]
pub struct Order {
    /// Its number at the shop.
    pub number: i64,
    /// What it was.
    pub item: String,
    /// What it cost.
    pub paid_cents: i64,
    /// How much of that has been paid back.
    pub refunded_cents: i64,
}

type Row = (i64, String, i64, i64);

impl From<Row> for Order {
    fn from((number, item, paid_cents, refunded_cents): Row) -> Self {
        Self {
            number,
            item,
            paid_cents,
            refunded_cents,
        }
    }
}

/// Finds orders, and only ever those of the given customer.
#[service]
pub struct Orders {
    pool: AnyPool,
}

impl Orders {
    /// The latest hundred, newest first.
    pub async fn latest(&self, customer: &Customer) -> sqlx::Result<Vec<Order>> {
        let rows: Vec<Row> = sqlx::query_as(
            "SELECT number, item, paid_cents, refunded_cents FROM orders
             WHERE tenant = $1 AND customer = $2 ORDER BY number DESC LIMIT 100",
        )
        .bind(&customer.tenant)
        .bind(&customer.subject)
        .fetch_all(&self.pool)
        .await?;
        Ok(rows.into_iter().map(Order::from).collect())
    }

    /// One, by its number.
    pub async fn find(&self, customer: &Customer, number: u32) -> sqlx::Result<Option<Order>> {
        let row: Option<Row> = sqlx::query_as(
            "SELECT number, item, paid_cents, refunded_cents FROM orders
             WHERE tenant = $1 AND customer = $2 AND number = $3",
        )
        .bind(&customer.tenant)
        .bind(&customer.subject)
        .bind(i64::from(number))
        .fetch_optional(&self.pool)
        .await?;
        Ok(row.map(Order::from))
    }
}
