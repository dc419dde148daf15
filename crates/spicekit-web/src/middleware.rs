//! Tower layers as beans.

use std::{
    convert::Infallible,
    fmt,
    sync::Arc,
    task::{Context, Poll},
};

use axum::{
    BoxError,
    body::{Body, Bytes, HttpBody},
    extract::Request,
    middleware::Next,
    response::{IntoResponse, Response},
};
use futures_util::{FutureExt, future::BoxFuture};
use tower::{Layer, Service, ServiceExt};

use crate::{Problem, middleware_start::Start, security::AddressCheck};

pub(crate) type BoxedResponding = BoxFuture<'static, Result<Response, Infallible>>;

/// A bean that wraps every request of the application. The lowest `order` is outermost.
///
/// It also sees requests that no route takes, such as CORS preflights.
///
/// ```
/// use spicekit_web::{Middleware, axum::http::HeaderValue};
///
/// fn no_store() -> Middleware {
///     Middleware::from_fn(|request, next| async move {
///         let mut response = next.run(request).await;
///         let value = HeaderValue::from_static("no-store");
///         response.headers_mut().insert("cache-control", value);
///         response
///     })
/// }
/// ```
pub struct Middleware {
    wrap: Box<dyn Fn(Inner) -> Inner + Send + Sync>,
    pub(crate) address_checks: Vec<AddressCheck>,
    pub(crate) starts: Vec<Start>,
}

impl Middleware {
    /// Takes a tower layer. It is applied once, so a limit that it keeps is shared by all routes.
    ///
    /// An error of its service is a 500, unless that error is a [`Problem`].
    pub fn new<L>(layer: L) -> Self
    where
        L: Layer<Inner> + Send + Sync + 'static,
        L::Service: Service<Request, Response: IntoResponse, Error: Into<BoxError>, Future: Send>
            + Clone
            + Send
            + Sync
            + 'static,
    {
        let wrap = Box::new(move |inner| {
            let service = layer.layer(inner);
            Inner::new(move |request| {
                Box::pin(service.clone().oneshot(request).map(|result| {
                    Ok(match result {
                        Ok(response) => response.into_response(),
                        Err(error) => Problem::from(error.into()).into_response(),
                    })
                }))
            })
        });
        Self {
            wrap,
            address_checks: Vec::new(),
            starts: Vec::new(),
        }
    }

    /// Takes an async function of the request and the rest of the chain.
    ///
    /// For one that takes extractors or state, pass axum's `from_fn` to [`new`](Self::new).
    pub fn from_fn<F, R>(function: F) -> Self
    where
        F: Fn(Request, Next) -> R + Clone + Send + Sync + 'static,
        R: Future<Output: IntoResponse + 'static> + Send + 'static,
    {
        Self::new(axum::middleware::from_fn::<F, (Request,)>(function))
    }

    pub(crate) fn wrap(&self, inner: Inner) -> Inner {
        (self.wrap)(inner)
    }
}

impl fmt::Debug for Middleware {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Middleware").finish_non_exhaustive()
    }
}

/// The service that a [`Middleware`]'s layer wraps: the later middleware, and then the route.
#[derive(Clone)]
pub struct Inner(Arc<dyn Fn(Request) -> BoxedResponding + Send + Sync>);

impl Inner {
    pub(crate) fn new(
        respond: impl Fn(Request) -> BoxedResponding + Send + Sync + 'static,
    ) -> Self {
        Self(Arc::new(respond))
    }

    pub(crate) fn respond(&self, request: Request) -> BoxedResponding {
        (self.0)(request)
    }
}

impl<B> Service<Request<B>> for Inner
where
    B: HttpBody<Data = Bytes, Error: Into<BoxError>> + Send + 'static,
{
    type Response = Response;
    type Error = Infallible;
    type Future = BoxFuture<'static, Result<Response, Infallible>>;

    fn poll_ready(&mut self, _context: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<B>) -> Self::Future {
        self.respond(request.map(Body::new))
    }
}

impl fmt::Debug for Inner {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Inner").finish_non_exhaustive()
    }
}
