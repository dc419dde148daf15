//! Where products and their stock are kept.

use std::{
    collections::BTreeMap,
    sync::{Mutex, MutexGuard, PoisonError},
};

use spicekit::prelude::*;

use super::{Item, OutOfStock, Product};
use crate::paging::{Page, Paging};

/// Stores products.
pub trait ProductRepository: Send + Sync {
    /// Adds a product, or replaces the one with its SKU.
    fn add(&self, product: Product);
    /// The products whose name has this text in it, whatever its case, by SKU.
    fn search(&self, text: &str, paging: Paging) -> Page<Product>;
    /// One product.
    fn find(&self, sku: &str) -> Option<Product>;
    /// Takes all of the items out of stock in one step, or changes nothing.
    fn take(&self, items: &[Item]) -> Result<(), OutOfStock>;
    /// Undoes a [`take`](Self::take).
    fn put_back(&self, items: &[Item]);
}

/// Keeps products in memory.
#[derive(Default)]
pub struct MemoryProducts(Mutex<BTreeMap<String, Product>>);

#[repository(implements(ProductRepository))]
impl MemoryProducts {
    /// Starts empty.
    pub fn new() -> Self {
        Self::default()
    }

    fn lock(&self) -> MutexGuard<'_, BTreeMap<String, Product>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl ProductRepository for MemoryProducts {
    fn add(&self, product: Product) {
        self.lock().insert(product.sku.clone(), product);
    }

    fn search(&self, text: &str, paging: Paging) -> Page<Product> {
        let text = text.to_lowercase();
        let matches = |product: &&Product| product.name.to_lowercase().contains(&text);
        paging.cut(self.lock().values().filter(matches))
    }

    fn find(&self, sku: &str) -> Option<Product> {
        self.lock().get(sku).cloned()
    }

    fn take(&self, items: &[Item]) -> Result<(), OutOfStock> {
        let mut products = self.lock();
        for (taken, item) in items.iter().enumerate() {
            match products.get_mut(&item.sku) {
                Some(product) if product.available >= item.quantity => {
                    product.available -= item.quantity
                }
                product => {
                    let available = product.map_or(0, |product| product.available);
                    // The lock is still held, so nobody sees the part that was taken.
                    restock(&mut products, &items[..taken]);
                    return Err(OutOfStock {
                        sku: item.sku.clone(),
                        available,
                    });
                }
            }
        }
        Ok(())
    }

    fn put_back(&self, items: &[Item]) {
        restock(&mut self.lock(), items);
    }
}

fn restock(products: &mut BTreeMap<String, Product>, items: &[Item]) {
    for item in items {
        if let Some(product) = products.get_mut(&item.sku) {
            product.available += item.quantity;
        }
    }
}
