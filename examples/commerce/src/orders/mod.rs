//! Placing orders and looking them up.

mod checkout;
mod controller;
mod paid_sales;
pub mod pricing;
mod receipts;
mod repository;

use garde::Validate;
use serde::{Deserialize, Serialize};

pub use self::{
    checkout::{Checkout, OrderError},
    controller::OrderController,
    paid_sales::PaidSales,
    receipts::Mailer,
};
use crate::{inventory::Item, money::Cents};

spicekit::module! {
    allowed_dependencies = [crate::inventory, crate::money, crate::paging, crate::payments]
}

/// What a customer asks for.
#[derive(Debug, Deserialize, Validate)]
#[serde(deny_unknown_fields)]
pub struct NewOrder {
    /// What to buy, with each product at most once.
    #[garde(length(min = 1, max = 20), dive)]
    pub items: Vec<Item>,
    /// How to pay.
    #[serde(default)]
    #[garde(skip)]
    pub payment: PaymentMethod,
}

/// How an order is paid.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PaymentMethod {
    /// At once, by card.
    #[default]
    Card,
    /// Later, on an invoice.
    Invoice,
}

/// An order whose payment was accepted.
#[derive(Debug, Clone, Serialize)]
pub struct Order {
    /// Counts up from 1, perhaps with gaps.
    pub id: u64,
    /// Who placed it: the subject of their token.
    pub customer: String,
    /// What was bought.
    pub items: Vec<Item>,
    /// How it was paid.
    pub payment: PaymentMethod,
    /// What was charged.
    pub total: Cents,
}
