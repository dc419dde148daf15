//! Two ways to take money. Both are simulated, so the shop needs no account anywhere.

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use spicekit::prelude::*;

use crate::money::Cents;

/// The settings under `[payments]`.
#[config(prefix = "payments")]
pub struct PaymentSettings {
    /// How long the simulated card network takes to answer.
    #[setting(default = "0s")]
    pub card_latency: Duration,
    /// The most that a card pays, in cents.
    #[setting(default = "50000")]
    pub card_limit: Cents,
    /// The least that is worth an invoice, in cents.
    #[setting(default = "10000")]
    pub invoice_minimum: Cents,
}

/// A payment was refused, for a reason that the customer may see.
#[derive(Debug, thiserror::Error)]
#[error("the payment was declined: {0}")]
pub struct Declined(pub String);

/// Takes payments.
#[async_trait]
pub trait Processor: Send + Sync {
    /// Takes the amount. If the future is dropped before it finishes, nothing is charged.
    async fn charge(&self, amount: Cents) -> Result<(), Declined>;
}

/// Charges a card. It is `primary`, so a plain `Arc<dyn Processor>` gets this one.
#[service(implements(Processor), primary)]
pub struct CardProcessor {
    settings: Arc<PaymentSettings>,
}

#[async_trait]
impl Processor for CardProcessor {
    async fn charge(&self, amount: Cents) -> Result<(), Declined> {
        tokio::time::sleep(self.settings.card_latency).await;
        let limit = self.settings.card_limit;
        if amount > limit {
            return Err(Declined(format!("a card pays at most {} cents", limit.0)));
        }
        Ok(())
    }
}

/// Bills the customer later. A dependency asks for it with `#[qualifier("invoice")]`.
#[service(implements(Processor), qualifier = "invoice")]
pub struct InvoiceProcessor {
    settings: Arc<PaymentSettings>,
}

#[async_trait]
impl Processor for InvoiceProcessor {
    async fn charge(&self, amount: Cents) -> Result<(), Declined> {
        let minimum = self.settings.invoice_minimum;
        if amount < minimum {
            return Err(Declined(format!("invoices start at {} cents", minimum.0)));
        }
        Ok(())
    }
}
