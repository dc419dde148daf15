//! Two ways to take money. Both are simulated, so the shop needs no account anywhere.

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use spicekit::{HealthCheck, HealthFuture, prelude::*};

use crate::money::Cents;

spicekit::module! { allowed_dependencies = [crate::money] }

/// The settings under `[payments]`.
#[config(prefix = "payments")]
pub struct PaymentSettings {
    /// The shop's key at the card network. The simulated one takes none, or any `test_…`.
    pub card_key: Option<Secret<String>>,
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
#[service(implements(Processor, HealthCheck), primary)]
pub struct CardProcessor {
    settings: Arc<PaymentSettings>,
}

impl CardProcessor {
    fn sign_in(&self) -> Result<(), Declined> {
        match &self.settings.card_key {
            Some(key) if !key.expose().starts_with("test_") => Err(Declined(
                "the card network does not know this shop".to_owned(),
            )),
            _ => Ok(()),
        }
    }
}

/// The shop is not ready while the card network turns it away.
impl HealthCheck for CardProcessor {
    fn check(&self) -> HealthFuture<'_> {
        Box::pin(async { Ok(self.sign_in()?) })
    }
}

#[async_trait]
impl Processor for CardProcessor {
    async fn charge(&self, amount: Cents) -> Result<(), Declined> {
        self.sign_in()?;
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
