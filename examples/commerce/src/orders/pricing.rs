//! Adjustments to an order's total. To add one, declare a bean that implements [`PricingRule`]
//! and run `spice generate`: the checkout needs no change.

use spicekit::prelude::*;

use crate::{
    inventory::Item,
    money::{Cents, Overflow},
};

spicekit::named_interface!("pricing");

/// One step from the sum of the prices to the amount that is charged.
pub trait PricingRule: Send + Sync {
    /// Returns the new total, given the total after the earlier rules.
    fn apply(&self, items: &[Item], total: Cents) -> Result<Cents, Overflow>;
}

/// Takes 10% off an order with ten or more of one product.
#[component(implements(PricingRule), order = 1)]
pub struct BulkDiscount;

impl PricingRule for BulkDiscount {
    fn apply(&self, items: &[Item], total: Cents) -> Result<Cents, Overflow> {
        let bulk = items.iter().any(|item| item.quantity >= 10);
        if bulk { total.percent(90) } else { Ok(total) }
    }
}

/// Adds shipping to an order that comes to less than 5,000 cents after its discount.
#[component(implements(PricingRule), order = 2)]
pub struct Shipping;

impl PricingRule for Shipping {
    fn apply(&self, _items: &[Item], total: Cents) -> Result<Cents, Overflow> {
        if total < Cents(5_000) {
            total.plus(Cents(495))
        } else {
            Ok(total)
        }
    }
}
