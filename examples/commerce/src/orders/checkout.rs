//! The rules for placing an order.

use std::{collections::HashSet, sync::Arc};

use spicekit::prelude::*;

use super::{NewOrder, Order, OrderRepository, PaymentMethod, pricing::PricingRule};
use crate::{
    inventory::{Inventory, Item, OutOfStock},
    money::{Cents, Overflow},
    payments::{Declined, Processor},
};

/// Turns a request into a paid order. Every field is injected.
#[service]
pub struct Checkout {
    inventory: Arc<Inventory>,
    orders: Arc<dyn OrderRepository>,
    /// The primary processor.
    card: Arc<dyn Processor>,
    #[qualifier("invoice")]
    invoice: Arc<dyn Processor>,
    /// Every bean that implements the trait, by `order`.
    rules: Vec<Arc<dyn PricingRule>>,
}

impl Checkout {
    /// Prices the order, reserves its stock and takes the payment.
    pub async fn place(&self, customer: &str, order: NewOrder) -> Result<Order, OrderError> {
        refuse_repeats(&order.items)?;
        let total = self.total(&order.items)?;
        let processor = match order.payment {
            PaymentMethod::Card => &self.card,
            PaymentMethod::Invoice => &self.invoice,
        };

        // If the charge fails, or the client leaves while we wait, the reservation is dropped.
        let reservation = self.inventory.reserve(&order.items)?;
        processor.charge(total).await?;
        // Nothing is awaited from here on, so a paid order is always recorded.
        reservation.commit();
        Ok(self.orders.add(customer, order, total))
    }

    fn total(&self, items: &[Item]) -> Result<Cents, OrderError> {
        let mut total = Cents(0);
        for item in items {
            let price = self
                .inventory
                .price(&item.sku)
                .ok_or_else(|| OrderError::UnknownProduct(item.sku.clone()))?;
            total = total.plus(price.times(item.quantity)?)?;
        }
        for rule in &self.rules {
            total = rule.apply(items, total)?;
        }
        Ok(total)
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
    /// It names something that the shop does not sell.
    #[error("`{0}` is not in the catalog")]
    UnknownProduct(String),
    /// Its total cannot be represented.
    #[error(transparent)]
    Overflow(#[from] Overflow),
    /// A product has run short.
    #[error(transparent)]
    OutOfStock(#[from] OutOfStock),
    /// The processor refused the payment.
    #[error(transparent)]
    Declined(#[from] Declined),
}
