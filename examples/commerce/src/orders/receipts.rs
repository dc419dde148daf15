//! Receipts, which no customer should have to wait for.

use spicekit::prelude::*;

use super::Order;

/// Sends receipts. It is simulated, and sends them to the log.
#[service]
pub struct Mailer;

impl Mailer {
    /// Other beans submit this through a `Background<Order>`. A shutdown waits for it.
    #[background]
    pub async fn send_receipt(&self, order: Order) {
        tracing::info!(receipt = order.id, total = order.total.0, "receipt sent");
    }
}
