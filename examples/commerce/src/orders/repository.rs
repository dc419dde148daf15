//! The queries for orders. Every lookup names a customer, so none can return another's order.

use spicekit_sql::sqlx::{self, AnyConnection};

use super::{NewOrder, Order, PaymentMethod};
use crate::{
    inventory::Item,
    money::Cents,
    paging::{Page, Paging},
};

/// An order's id, payment method and total.
type Row = (i64, String, i64);

/// Records a paid order, and gives it its id.
pub(super) async fn add(
    connection: &mut AnyConnection,
    customer: String,
    NewOrder { items, payment }: NewOrder,
    total: Cents,
) -> sqlx::Result<Order> {
    let id: i64 = sqlx::query_scalar(
        "INSERT INTO orders (customer, payment, total) VALUES ($1, $2, $3) RETURNING id",
    )
    .bind(&customer)
    .bind(match payment {
        PaymentMethod::Card => "card",
        PaymentMethod::Invoice => "invoice",
    })
    .bind(total.0.cast_signed())
    .fetch_one(&mut *connection)
    .await?;
    for (line, item) in (1_i64..).zip(&items) {
        sqlx::query("INSERT INTO order_items VALUES ($1, $2, $3, $4)")
            .bind(id)
            .bind(line)
            .bind(&item.sku)
            .bind(item.quantity.cast_signed())
            .execute(&mut *connection)
            .await?;
    }
    Ok(Order {
        id: id.cast_unsigned(),
        customer,
        items,
        payment,
        total,
    })
}

/// One of a customer's orders.
pub(super) async fn find(
    connection: &mut AnyConnection,
    customer: &str,
    id: u64,
) -> sqlx::Result<Option<Order>> {
    let row =
        sqlx::query_as("SELECT id, payment, total FROM orders WHERE customer = $1 AND id = $2")
            .bind(customer)
            .bind(id.cast_signed())
            .fetch_optional(&mut *connection)
            .await?;
    match row {
        Some(row) => complete(connection, customer, row).await.map(Some),
        None => Ok(None),
    }
}

/// A customer's orders, oldest first.
pub(super) async fn list(
    connection: &mut AnyConnection,
    customer: &str,
    paging: Paging,
) -> sqlx::Result<Page<Order>> {
    let total = sqlx::query_scalar("SELECT count(*) FROM orders WHERE customer = $1")
        .bind(customer)
        .fetch_one(&mut *connection)
        .await?;
    let rows = sqlx::query_as(
        "SELECT id, payment, total FROM orders WHERE customer = $1 ORDER BY id LIMIT $2 OFFSET $3",
    )
    .bind(customer)
    .bind(i64::from(paging.limit))
    .bind(i64::from(paging.offset))
    .fetch_all(&mut *connection)
    .await?;
    let mut orders = Vec::new();
    for row in rows {
        orders.push(complete(connection, customer, row).await?);
    }
    Ok(Page::new(orders, total))
}

async fn complete(
    connection: &mut AnyConnection,
    customer: &str,
    (id, payment, total): Row,
) -> sqlx::Result<Order> {
    let items: Vec<(String, i64)> =
        sqlx::query_as("SELECT sku, quantity FROM order_items WHERE order_id = $1 ORDER BY line")
            .bind(id)
            .fetch_all(connection)
            .await?;
    Ok(Order {
        id: id.cast_unsigned(),
        customer: customer.to_owned(),
        items: items.into_iter().map(Item::from).collect(),
        payment: match payment.as_str() {
            "invoice" => PaymentMethod::Invoice,
            _ => PaymentMethod::Card,
        },
        total: Cents(total.cast_unsigned()),
    })
}
