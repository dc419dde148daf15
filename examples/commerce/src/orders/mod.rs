//! Placing orders and looking them up.

mod checkout;
mod controller;
pub mod pricing;
mod repository;

use serde::{Deserialize, Serialize};

pub use self::{
    checkout::{Checkout, OrderError},
    controller::OrderController,
    repository::{MemoryOrders, OrderRepository},
};
use crate::{inventory::Item, money::Cents};

/// What a customer asks for.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NewOrder {
    /// At least one item, and each product at most once.
    pub items: Vec<Item>,
    /// How to pay.
    #[serde(default)]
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
    /// Counts up from 1.
    pub id: u64,
    /// What was bought.
    pub items: Vec<Item>,
    /// How it was paid.
    pub payment: PaymentMethod,
    /// What was charged.
    pub total: Cents,
}
