//! One handler with its method and path.

use std::{any::Any, fmt};

use axum::{
    extract::Request,
    handler::Handler,
    http::{Method, request::Parts},
    response::Response,
};
use futures_util::future::BoxFuture;

use crate::Problem;

type Guard = Box<dyn Fn(&mut Parts) -> Result<(), Problem> + Send + Sync>;
pub(crate) type ErasedHandler = Box<dyn Fn(Request) -> BoxFuture<'static, Response> + Send + Sync>;

/// A handler for one method and path. Generated code makes one for each route annotation.
#[must_use]
pub struct Route {
    pub(crate) method: Method,
    pub(crate) path: &'static str,
    pub(crate) handler: ErasedHandler,
    pub(crate) symbol: &'static str,
    pub(crate) module: &'static str,
    pub(crate) guards: Vec<Guard>,
    pub(crate) is_scoped: bool,
    /// Set for the framework's own routes, which the application's `Middleware` must not see.
    pub(crate) skips_middleware: bool,
}

impl Route {
    /// Takes any axum handler, and a path such as `/orders/{id}` or `/files/{*rest}`.
    pub fn new<H: Handler<T, ()>, T>(method: Method, path: &'static str, handler: H) -> Self {
        Self::with_state(method, path, handler, ())
    }

    /// Like [`new`](Self::new), for a handler whose extractors need `state`.
    pub fn with_state<H: Handler<T, S>, T, S: Clone + Send + Sync + 'static>(
        method: Method,
        path: &'static str,
        handler: H,
        state: S,
    ) -> Self {
        // Erased at once, so that axum's stack of services is compiled once and not per route.
        let handler: ErasedHandler =
            Box::new(move |request| box_once(handler.clone().call(request, state.clone())));
        Self::erased(method, path, handler)
    }

    fn erased(method: Method, path: &'static str, handler: ErasedHandler) -> Self {
        Self {
            method,
            path,
            handler,
            symbol: "",
            module: "",
            guards: Vec::new(),
            is_scoped: false,
            skips_middleware: false,
        }
    }

    /// Names the handler's symbol and module, for logs.
    pub fn owned_by(mut self, symbol: &'static str, module: &'static str) -> Self {
        self.symbol = symbol;
        self.module = module;
        self
    }

    /// Adds a check that runs after all middleware and before the body is read.
    ///
    /// Guards run in the order in which they were added, and the first refusal is the response.
    pub fn guard(
        mut self,
        guard: impl Fn(&mut Parts) -> Result<(), Problem> + Send + Sync + 'static,
    ) -> Self {
        self.guards.push(Box::new(guard));
        self
    }

    /// Gives each request a [`RequestScope`](crate::RequestScope), which is closed once the
    /// response body has ended or the request was dropped.
    pub fn scoped(mut self) -> Self {
        self.is_scoped = true;
        self
    }
}

/// Axum has already boxed the future of a function or a closure. The test is decided at compile time.
fn box_once(
    future: impl Future<Output = Response> + Send + 'static,
) -> BoxFuture<'static, Response> {
    let mut future = Some(future);
    let boxed = (&mut future as &mut dyn Any).downcast_mut();
    match boxed.and_then(Option::take) {
        Some(boxed) => boxed,
        None => Box::pin(future.expect("only a boxed future was taken")),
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
