//! The catalog over HTTP.

use std::sync::Arc;

use garde::Validate;
use serde::Deserialize;
use spicekit::prelude::*;

use super::{Product, ProductRepository};
use crate::paging::{Page, Paging};

/// Which products to list.
#[derive(Debug, Deserialize, Validate)]
pub struct Filter {
    /// Only those with this text in their name, whatever its case.
    #[serde(default)]
    #[garde(length(chars, max = 100))]
    pub name: String,
}

/// Serves the catalog.
#[controller]
pub struct CatalogController {
    products: Arc<dyn ProductRepository>,
}

impl CatalogController {
    /// List the products, with their price and stock.
    #[get("/catalog")]
    #[authorize(public)]
    pub async fn list(
        &self,
        Query(filter): Query<Filter>,
        Query(paging): Query<Paging>,
    ) -> Json<Page<Product>> {
        Json(self.products.search(&filter.name, paging))
    }
}
