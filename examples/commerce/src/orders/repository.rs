//! Where orders are kept.

use std::sync::{Mutex, PoisonError};

use spicekit::prelude::*;

use super::{NewOrder, Order};
use crate::money::Cents;

/// Stores orders.
pub trait OrderRepository: Send + Sync {
    /// Records a paid order, and gives it its id.
    fn add(&self, order: NewOrder, total: Cents) -> Order;
    /// One order.
    fn find(&self, id: u64) -> Option<Order>;
}

/// Keeps orders in memory.
#[derive(Default)]
pub struct MemoryOrders(Mutex<Vec<Order>>);

#[repository(implements(OrderRepository))]
impl MemoryOrders {
    /// Starts empty.
    pub fn new() -> Self {
        Self::default()
    }
}

impl OrderRepository for MemoryOrders {
    fn add(&self, order: NewOrder, total: Cents) -> Order {
        let mut orders = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let order = Order {
            id: orders.len() as u64 + 1,
            items: order.items,
            payment: order.payment,
            total,
        };
        orders.push(order.clone());
        order
    }

    fn find(&self, id: u64) -> Option<Order> {
        let orders = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let index = usize::try_from(id).ok()?.checked_sub(1)?;
        orders.get(index).cloned()
    }
}
