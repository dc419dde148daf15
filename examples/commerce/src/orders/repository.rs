//! Where orders are kept.

use std::sync::{Mutex, MutexGuard, PoisonError};

use spicekit::prelude::*;

use super::{NewOrder, Order};
use crate::{
    money::Cents,
    paging::{Page, Paging},
};

/// Stores orders. Every lookup names a customer, so none can return another's order.
pub trait OrderRepository: Send + Sync {
    /// Records a paid order, and gives it its id.
    fn add(&self, customer: &str, order: NewOrder, total: Cents) -> Order;
    /// One of a customer's orders.
    fn find(&self, customer: &str, id: u64) -> Option<Order>;
    /// A customer's orders, oldest first.
    fn list(&self, customer: &str, paging: Paging) -> Page<Order>;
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

    fn lock(&self) -> MutexGuard<'_, Vec<Order>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl OrderRepository for MemoryOrders {
    fn add(&self, customer: &str, order: NewOrder, total: Cents) -> Order {
        let mut orders = self.lock();
        let order = Order {
            id: orders.len() as u64 + 1,
            customer: customer.to_owned(),
            items: order.items,
            payment: order.payment,
            total,
        };
        orders.push(order.clone());
        order
    }

    fn find(&self, customer: &str, id: u64) -> Option<Order> {
        let index = usize::try_from(id).ok()?.checked_sub(1)?;
        let order = self.lock().get(index).cloned();
        order.filter(|order| order.customer == customer)
    }

    fn list(&self, customer: &str, paging: Paging) -> Page<Order> {
        paging.cut(
            self.lock()
                .iter()
                .filter(|order| order.customer == customer),
        )
    }
}
