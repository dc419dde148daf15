//! HTTP for Spicekit applications, on axum.
//!
//! Handlers use [`Path`], [`Query`], [`Json`], [`Form`] and [`Problem`], or anything that axum
//! accepts. Generated code puts the routes together as the application's [`Http`].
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

#![warn(missing_debug_implementations)]

mod body_limit;
mod cached;
mod client;
mod connection;
mod default_middleware;
mod endpoint;
mod event_stream;
mod fault;
mod form;
mod json;
mod listener;
mod management;
mod middleware;
mod middleware_start;
mod mounting;
mod observation;
mod path;
mod pipeline;
mod plain_failure;
mod problem;
mod query;
mod reprieve;
mod request_body;
mod request_scope;
mod response;
mod route;
mod route_table;
mod routing;
#[doc(hidden)]
pub mod rule_detection;
mod run_time_problems;
mod security;
mod server;
mod settings;
mod strict;
mod transaction;
mod url_encoded;
mod validation;
mod wire_names;
mod wording;

pub use axum::{
    self,
    http::{Method, StatusCode},
    response::{IntoResponse, Response},
};
pub use body_limit::BodyLimit;
pub use client::{TestClient, TestRequest, TestResponse};
pub use default_middleware::{DefaultMiddleware, Protected, ProtectedFuture};
pub use form::Form;
pub use garde;
pub use json::Json;
pub use management::MetricSource;
pub use middleware::{Inner, Middleware};
pub use observation::{HttpEvent, HttpObserver, ObservedRequest, RequestId};
pub use path::Path;
pub use problem::Problem;
pub use prometheus_client;
pub use query::Query;
pub use request_scope::{RequestScope, SessionKeys};
pub use response::{Created, NoContent};
pub use security::{Policy, Principal};
pub use serde_json;
pub use server::Http;
pub use tracing;
pub use validation::{Valid, Validatable};

// What generated code calls. Whatever a released `spice` has written must keep compiling.
#[doc(hidden)]
pub use self::{
    cached::cached,
    management::{Actuator, DeclaredModule, MANAGEMENT_SETTINGS, Management},
    route::Route,
    server::Server,
    settings::SETTINGS,
    transaction::{begin, settle},
    validation::validate,
};
