//! The tables. They are embedded in the program, and made before anything uses the database.

use spicekit::prelude::*;
use spicekit_sql::Migrations;

/// The two databases differ only in how they number orders.
#[bean]
pub fn migrations() -> Migrations {
    let sqlite_orders = include_str!("../migrations/2_orders.sqlite.sql");
    let postgres_orders = include_str!("../migrations/2_orders.postgres.sql");
    Migrations::new()
        .script(1, "stock", include_str!("../migrations/1_stock.sql"))
        .sqlite_script(2, "orders", sqlite_orders)
        .postgres_script(2, "orders", postgres_orders)
        .script(3, "items", include_str!("../migrations/3_order_items.sql"))
}
