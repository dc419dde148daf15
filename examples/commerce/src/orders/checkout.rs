//! The rules for placing an order.

use std::{collections::HashSet, sync::Arc};

use spicekit::{Transaction, TransactionOptions, prelude::*};
use spicekit_sql::AnyTransaction;

use super::{NewOrder, Order, PaidSales, PaymentMethod, pricing::PricingRule, repository};
use crate::{
    inventory::{Catalog, Item, ReservationId, Reservations, StockError},
    money::{Cents, Overflow},
    payments::{Declined, Processor},
};

/// Turns a request into a paid order. Every field is injected.
#[service]
pub struct Checkout {
    catalog: Arc<Catalog>,
    reservations: Arc<Reservations>,
    transactions: Transactions<AnyTransaction>,
    paid_sales: Arc<PaidSales>,
    /// The primary processor.
    card: Arc<dyn Processor>,
    #[qualifier("invoice")]
    invoice: Arc<dyn Processor>,
    /// Every bean that implements the trait, by `order`.
    rules: Vec<Arc<dyn PricingRule>>,
    /// Each of these submits the `#[background]` method that takes its type.
    releases: Background<ReservationId>,
    receipts: Background<Order>,
}

impl Checkout {
    /// Prices the order, reserves its stock, takes the payment and records the sale.
    pub async fn place(
        self: Arc<Self>,
        customer: String,
        order: NewOrder,
    ) -> Result<Order, OrderError> {
        refuse_repeats(&order.items)?;
        let total = self.total(&order.items).await?;

        let id = ReservationId::random();
        let guard = ReleaseOnDrop(&self.releases, Some(id.clone()));
        let paid = self.reserve_and_charge(&id, &order, total).await;
        guard.disarm();
        paid?;

        // The money is taken, so this must go on even if the client leaves.
        let paid_sales = Arc::clone(&self.paid_sales);
        let sale = paid_sales.see_through(async move {
            let recorded = self.record(&id, customer.clone(), order, total).await;
            recorded.inspect_err(|error| {
                tracing::error!(%error, customer, total = total.0, "a payment needs a refund");
            })
        });
        Ok(sale.await?)
    }

    async fn total(&self, items: &[Item]) -> Result<Cents, OrderError> {
        let mut total = Cents(0);
        for item in items {
            let price = self.catalog.price(&item.sku).await?;
            total = total.plus(price.times(item.quantity)?)?;
        }
        for rule in &self.rules {
            total = rule.apply(items, total)?;
        }
        Ok(total)
    }

    async fn reserve_and_charge(
        &self,
        id: &ReservationId,
        order: &NewOrder,
        total: Cents,
    ) -> Result<(), OrderError> {
        let processor = match order.payment {
            PaymentMethod::Card => &self.card,
            PaymentMethod::Invoice => &self.invoice,
        };
        self.reservations.reserve(id, &order.items).await?;
        let charged = processor.charge(total).await;
        if charged.is_err() {
            self.reservations.release(id.clone()).await?;
        }
        Ok(charged?)
    }

    async fn record(
        &self,
        id: &ReservationId,
        customer: String,
        order: NewOrder,
        total: Cents,
    ) -> Result<Order, StockError> {
        let mut tx = self.transactions.begin(TransactionOptions::new()).await?;
        self.reservations.sell(&mut tx, id, &order.items).await?;
        let order = repository::add(&mut tx, customer, order, total).await?;
        tx.commit().await?;
        if let Err(error) = self.receipts.submit(order.clone()).await {
            tracing::warn!(%error, receipt = order.id, "receipt not sent");
        }
        Ok(order)
    }
}

/// Releases a reservation whose request is dropped half way, as when the client leaves.
struct ReleaseOnDrop<'a>(&'a Background<ReservationId>, Option<ReservationId>);

impl ReleaseOnDrop<'_> {
    fn disarm(mut self) {
        self.1 = None;
    }
}

impl Drop for ReleaseOnDrop<'_> {
    fn drop(&mut self) {
        if let Some(id) = self.1.take() {
            // If there is no room for it now, the audit releases it later, as after a crash.
            let _ = self.0.try_submit(id);
        }
    }
}

fn refuse_repeats(items: &[Item]) -> Result<(), OrderError> {
    let mut seen = HashSet::new();
    match items.iter().find(|item| !seen.insert(&item.sku)) {
        Some(item) => Err(OrderError::Repeated(item.sku.clone())),
        None => Ok(()),
    }
}

/// Why an order was not placed.
#[derive(Debug, thiserror::Error)]
pub enum OrderError {
    /// It lists a product twice.
    #[error("`{0}` is listed twice; list it once, with the whole quantity")]
    Repeated(String),
    /// Its total cannot be represented.
    #[error(transparent)]
    Overflow(#[from] Overflow),
    /// Its stock could not be had.
    #[error(transparent)]
    Stock(#[from] StockError),
    /// The processor refused the payment.
    #[error(transparent)]
    Declined(#[from] Declined),
}
