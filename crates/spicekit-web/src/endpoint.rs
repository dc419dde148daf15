//! A route as a tower service: its scope around it, and its panics turned into problems.

use std::{
    any::Any,
    convert::Infallible,
    panic::{AssertUnwindSafe, catch_unwind},
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, ready},
};

use axum::{
    extract::Request,
    response::{IntoResponse, Response},
};
use futures_util::future::BoxFuture;

use crate::{
    Problem, Route,
    request_scope::{ScopeGuard, ScopeOpener},
};

#[derive(Clone)]
pub(crate) struct Endpoint(Arc<(Route, ScopeOpener)>);

impl Endpoint {
    pub(crate) fn new(route: Route, opener: ScopeOpener) -> Self {
        Self(Arc::new((route, opener)))
    }

    fn panicked(&self, payload: &(dyn Any + Send)) -> Response {
        let (route, _) = &*self.0;
        let formatted = payload.downcast_ref::<String>().map(String::as_str);
        let message = formatted.or(payload.downcast_ref::<&str>().copied());
        let message = message.unwrap_or("no message");
        let Route {
            method,
            path,
            module,
            ..
        } = route;
        Problem::internal(format!("{method} {path} in `{module}` panicked: {message}"))
            .into_response()
    }
}

impl tower::Service<Request> for Endpoint {
    type Response = Response;
    type Error = Infallible;
    type Future = Responding;

    fn poll_ready(&mut self, _context: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, mut request: Request) -> Responding {
        let (route, opener) = &*self.0;
        let mut scope = None;
        // The application's `SessionKeys` runs here, and may panic as a handler may.
        let started = catch_unwind(AssertUnwindSafe(|| {
            if route.is_scoped {
                let (mut parts, body) = request.into_parts();
                scope = Some(opener.open(&mut parts));
                request = Request::from_parts(parts, body);
            }
            (route.handler)(request)
        }));
        let handling = started
            .unwrap_or_else(|payload| Box::pin(std::future::ready(self.panicked(&*payload))));
        Responding {
            handling,
            scope,
            endpoint: self.clone(),
        }
    }
}

pub(crate) struct Responding {
    // Declared before `scope`, so that a dropped handler lets go of its beans before they close.
    handling: BoxFuture<'static, Response>,
    scope: Option<ScopeGuard>,
    endpoint: Endpoint,
}

impl Future for Responding {
    type Output = Result<Response, Infallible>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let polled = catch_unwind(AssertUnwindSafe(|| self.handling.as_mut().poll(context)));
        let response = match polled {
            Ok(progress) => ready!(progress),
            Err(payload) => self.endpoint.panicked(&*payload),
        };
        Poll::Ready(Ok(match self.scope.take() {
            Some(scope) => response.map(|body| scope.close_after(body)),
            None => response,
        }))
    }
}
