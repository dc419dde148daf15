//! What the shop sells, and how much of it is left.

mod controller;
mod repository;

use std::sync::Arc;

use garde::Validate;
use serde::{Deserialize, Serialize};
use spicekit::prelude::*;

pub use self::{
    controller::{CatalogController, Filter},
    repository::{MemoryProducts, ProductRepository},
};
use crate::money::Cents;

/// The settings under `[inventory]`.
#[config(prefix = "inventory")]
pub struct InventorySettings {
    /// How many of each product the shop opens with.
    #[setting(default = "10")]
    pub opening_stock: u64,
}

/// An entry of the catalog.
#[derive(Debug, Clone, Serialize)]
pub struct Product {
    /// The code by which it is ordered.
    pub sku: String,
    /// What customers call it.
    pub name: String,
    /// The price of one.
    pub price: Cents,
    /// How many are neither sold nor reserved.
    pub available: u64,
}

/// A quantity of one product.
#[derive(Debug, Clone, Serialize, Deserialize, Validate)]
#[serde(deny_unknown_fields)]
pub struct Item {
    /// Which product.
    #[garde(length(chars, min = 1, max = 100))]
    pub sku: String,
    /// How many.
    #[garde(range(min = 1, max = 1000))]
    pub quantity: u64,
}

/// There is less of a product than was asked for.
#[derive(Debug, thiserror::Error)]
#[error("not enough `{sku}` in stock: {available} left")]
pub struct OutOfStock {
    /// The product that is short.
    pub sku: String,
    /// How many there are.
    pub available: u64,
}

/// Quotes prices and reserves stock.
#[service]
pub struct Inventory {
    settings: Arc<InventorySettings>,
    products: Arc<dyn ProductRepository>,
}

impl Inventory {
    /// Fills the catalog. Start hooks finish before the listener opens.
    #[on_start]
    pub fn stock_shelves(&self) {
        for (sku, name, price) in [
            ("cardamom", "Green cardamom, 50 g", 650),
            ("pepper", "Black pepper, 100 g", 425),
            ("saffron", "Saffron threads, 5 g", 4_900),
        ] {
            self.products.add(Product {
                sku: sku.to_owned(),
                name: name.to_owned(),
                price: Cents(price),
                available: self.settings.opening_stock,
            });
        }
    }

    /// The price of a product, if the shop sells it.
    pub fn price(&self, sku: &str) -> Option<Cents> {
        self.products.find(sku).map(|product| product.price)
    }

    /// Sets all of the items aside, or none of them.
    pub fn reserve<'a>(&'a self, items: &'a [Item]) -> Result<Reservation<'a>, OutOfStock> {
        self.products.take(items)?;
        Ok(Reservation {
            products: &*self.products,
            items,
        })
    }
}

/// Stock that is set aside. Unless it is committed, it goes back on the shelf when this is
/// dropped: after an error, a panic or an abandoned request alike.
#[must_use = "dropping a reservation releases it"]
pub struct Reservation<'a> {
    products: &'a dyn ProductRepository,
    items: &'a [Item],
}

impl Reservation<'_> {
    /// Marks the stock as sold.
    pub fn commit(mut self) {
        self.items = &[];
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        self.products.put_back(self.items);
    }
}
