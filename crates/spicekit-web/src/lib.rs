//! HTTP for Spicekit applications, on axum.
//!
//! Handlers use [`Path`], [`Json`] and [`Problem`], or anything that axum accepts. Generated code
//! puts each [`Route`] into a [`Server`], which becomes the application's [`Http`].
//!
//! ```
//! use spicekit_web::{Json, Path, Problem};
//!
//! async fn price(Path(sku): Path<String>) -> Result<Json<u32>, Problem> {
//!     match sku.as_str() {
//!         "saffron" => Ok(Json(1200)),
//!         _ => Err(Problem::not_found(format!("there is no product {sku}"))),
//!     }
//! }
//! ```

mod body_limit;
mod client;
mod connection;
mod default_middleware;
mod endpoint;
mod event_stream;
mod json;
mod listener;
mod middleware;
mod observation;
mod path;
mod pipeline;
mod plain_failure;
mod problem;
mod request_scope;
mod route;
mod routing;
mod security;
mod server;
mod settings;

pub use axum::{
    self,
    http::{Method, StatusCode},
    response::{IntoResponse, Response},
};
pub use body_limit::BodyLimit;
pub use client::{TestClient, TestRequest, TestResponse};
pub use default_middleware::{DefaultMiddleware, Protected, ProtectedFuture};
pub use json::Json;
pub use middleware::{Inner, Middleware};
pub use observation::{HttpEvent, HttpObserver, ObservedRequest, RequestId};
pub use path::Path;
pub use problem::Problem;
pub use request_scope::{RequestScope, SessionKeys};
pub use route::Route;
pub use security::{Policy, Principal};
pub use server::{Http, Server};
pub use settings::SETTINGS;
