//! One handler with its method and path.

use std::fmt;

use axum::{extract::Request, handler::Handler, http::Method, response::Response};
use futures_util::future::BoxFuture;

pub(crate) type ErasedHandler = Box<dyn Fn(Request) -> BoxFuture<'static, Response> + Send + Sync>;

/// A handler for one method and path. Generated code makes one for each route annotation.
#[must_use]
pub struct Route {
    pub(crate) method: Method,
    pub(crate) path: &'static str,
    pub(crate) handler: ErasedHandler,
    pub(crate) symbol: &'static str,
    pub(crate) module: &'static str,
    pub(crate) is_scoped: bool,
}

impl Route {
    /// Takes any axum handler, and a path such as `/orders/{id}` or `/files/{*rest}`.
    pub fn new<H: Handler<T, ()>, T>(method: Method, path: &'static str, handler: H) -> Self {
        // Erased at once, so that axum's stack of services is compiled once and not per route.
        let handler: ErasedHandler =
            Box::new(move |request| Box::pin(handler.clone().call(request, ())));
        Self::erased(method, path, handler)
    }

    fn erased(method: Method, path: &'static str, handler: ErasedHandler) -> Self {
        Self {
            method,
            path,
            handler,
            symbol: "",
            module: "",
            is_scoped: false,
        }
    }

    /// Names the handler's symbol and module, for logs.
    pub fn owned_by(mut self, symbol: &'static str, module: &'static str) -> Self {
        self.symbol = symbol;
        self.module = module;
        self
    }

    /// Gives each request a [`RequestScope`](crate::RequestScope), which is closed once the
    /// response body has ended or the request was dropped.
    pub fn scoped(mut self) -> Self {
        self.is_scoped = true;
        self
    }
}

impl fmt::Debug for Route {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Route")
            .field("method", &self.method)
            .field("path", &self.path)
            .field("symbol", &self.symbol)
            .finish_non_exhaustive()
    }
}
