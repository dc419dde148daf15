//! The shop as a test sees it: the real application, with a database of its own, and no socket or
//! environment.

use std::sync::Arc;

use commerce::{payments::Processor, spicegen::Application};
use serde_json::Value;
use spicekit::web::{Principal, TestClient};

pub(crate) const IN_MEMORY: &str = "sqlite::memory:";

pub(crate) struct Shop(Application);

impl Shop {
    /// Opens with the default settings, and so with ten of each product.
    pub(crate) async fn open() -> Self {
        Self::start(Application::builder(), IN_MEMORY).await
    }

    /// Opens with another processor in place of the card processor.
    pub(crate) async fn open_with(card: Arc<dyn Processor>, url: &str) -> Self {
        let builder = Application::builder().overrides(|beans| beans.processor.set(card));
        Self::start(builder, url).await
    }

    async fn start(
        builder: spicekit::ApplicationBuilder<commerce::spicegen::Components>,
        url: &str,
    ) -> Self {
        // A passive application runs its hooks, but neither listens nor runs its jobs.
        let application = builder
            .set("oidc.development", "true")
            .set("oidc.development-port", "0")
            .set("sql.url", url)
            .set("inventory.reservation-lifetime", "0s")
            .passive()
            .build()
            .await
            .unwrap();
        application.start().await.unwrap();
        Self(application)
    }

    pub(crate) async fn close(&self) {
        self.0.stop().await.unwrap();
    }

    pub(crate) fn client(&self) -> TestClient {
        self.0.http().client()
    }

    pub(crate) async fn get(&self, path: &str) -> (u16, Value) {
        let response = self.client().get(path).principal(customer("ada")).await;
        (response.status().as_u16(), response.json())
    }

    pub(crate) async fn order(&self, order: Value) -> (u16, Value) {
        let request = self.client().post("/orders").json(&order);
        let response = request.principal(customer("ada")).await;
        (response.status().as_u16(), response.json())
    }

    /// Runs the audit, which takes every reservation for forgotten.
    pub(crate) async fn audit(&self) {
        self.0.components().auditor.get().audit().await.unwrap();
    }

    pub(crate) async fn stock(&self) -> Vec<u64> {
        stock_in(&self.get("/catalog").await.1)
    }
}

/// A caller who may place orders and read them. A test needs no token for that.
pub(crate) fn customer(name: &str) -> Principal {
    Principal::new(name).with_scopes(["orders:read", "orders:write"])
}

/// How much cardamom, pepper and saffron a catalog shows.
pub(crate) fn stock_in(catalog: &Value) -> Vec<u64> {
    let products = catalog["items"].as_array().unwrap().iter();
    products
        .map(|product| product["available"].as_u64().unwrap())
        .collect()
}
