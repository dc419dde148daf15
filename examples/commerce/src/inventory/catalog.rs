//! The catalog, and its cache.

use std::sync::Arc;

use garde::Validate;
use serde::{Deserialize, Serialize};
use spicekit::prelude::*;
use spicekit_sql::{AnyPool, classify, sqlx};

use super::{StockChanged, StockError, is_storable};
use crate::{
    money::Cents,
    paging::{Page, Paging},
};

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

/// Which products to list.
#[derive(Debug, Hash, Deserialize, Validate)]
pub struct Filter {
    /// Only those with this text in their name, whatever its case.
    #[serde(default)]
    #[garde(length(chars, max = 100))]
    pub name: String,
}

/// Serves the catalog.
#[controller]
pub struct CatalogController {
    catalog: Arc<Catalog>,
    /// The cache of `list`, whose key is what that takes from the request.
    pages: Cache<(Filter, Paging)>,
}

impl CatalogController {
    /// List the products, with their price and stock.
    #[get("/catalog")]
    #[authorize(public)]
    #[cacheable(name = "catalog", ttl = "30s", capacity = 1000)]
    pub async fn list(
        &self,
        Query(filter): Query<Filter>,
        Query(paging): Query<Paging>,
    ) -> Result<Json<Page<Product>>, Problem> {
        let page = self.catalog.search(&filter.name, paging).await;
        Ok(Json(page.map_err(classify)?))
    }

    /// Any page may show the product that changed.
    #[listener]
    pub async fn forget_pages(&self, _event: &StockChanged) {
        self.pages.clear().await;
    }
}

/// Reads products.
#[repository]
pub struct Catalog {
    pool: AnyPool,
}

impl Catalog {
    /// The price of one of a product.
    pub async fn price(&self, sku: &str) -> Result<Cents, StockError> {
        let unknown = || StockError::UnknownProduct(sku.to_owned());
        if !is_storable(sku) {
            return Err(unknown());
        }
        let price: Option<i64> = sqlx::query_scalar("SELECT price FROM products WHERE sku = $1")
            .bind(sku)
            .fetch_optional(&self.pool)
            .await?;
        Ok(Cents(price.ok_or_else(unknown)?.cast_unsigned()))
    }

    /// The products whose name has this text in it, whatever its case, by SKU.
    pub async fn search(&self, text: &str, paging: Paging) -> sqlx::Result<Page<Product>> {
        if !is_storable(text) {
            return Ok(Page::new(Vec::new(), 0));
        }
        let literal = text
            .replace('!', "!!")
            .replace('%', "!%")
            .replace('_', "!_");
        let pattern = format!("%{literal}%");
        let total = sqlx::query_scalar(
            "SELECT count(*) FROM products WHERE lower(name) LIKE lower($1) ESCAPE '!'",
        )
        .bind(&pattern)
        .fetch_one(&self.pool)
        .await?;
        let rows: Vec<(String, String, i64, i64)> = sqlx::query_as(
            "SELECT sku, name, price, available FROM products
             WHERE lower(name) LIKE lower($1) ESCAPE '!' ORDER BY sku LIMIT $2 OFFSET $3",
        )
        .bind(&pattern)
        .bind(i64::from(paging.limit))
        .bind(i64::from(paging.offset))
        .fetch_all(&self.pool)
        .await?;
        let products = rows
            .into_iter()
            .map(|(sku, name, price, available)| Product {
                sku,
                name,
                price: Cents(price.cast_unsigned()),
                available: available.cast_unsigned(),
            });
        Ok(Page::new(products.collect(), total))
    }
}
