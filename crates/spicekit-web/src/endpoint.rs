//! Calls a route: its guards, its scope around the handler, and its panics turned into problems.

use std::{
    any::Any,
    convert::Infallible,
    future::{pending, ready},
    mem,
    panic::{AssertUnwindSafe, catch_unwind},
    pin::Pin,
    task::{Context, Poll, ready},
};

use axum::{
    extract::Request,
    http::Method,
    response::{IntoResponse, Response},
};
use futures_util::future::BoxFuture;
use spicekit_core::wiring::Waiters;

use crate::{
    Route,
    default_middleware::panicked,
    reprieve,
    request_scope::{ScopeGuard, ScopeOpener},
};

pub(crate) struct Endpoint {
    pub(crate) route: Route,
    opener: ScopeOpener,
}

impl Endpoint {
    pub(crate) fn new(route: Route, opener: ScopeOpener) -> Self {
        Self { route, opener }
    }

    pub(crate) fn respond(&self, request: Request) -> Responding {
        let culprit = Culprit {
            method: self.route.method.clone(),
            path: self.route.path,
            module: self.route.module,
        };
        let mut scope = None;
        // Guards and the application's `SessionKeys` run here, and may panic as a handler may.
        let started = catch_unwind(AssertUnwindSafe(|| self.start(request, &mut scope)));
        Responding {
            handling: started.unwrap_or_else(|payload| Box::pin(ready(culprit.blame(&*payload)))),
            scope,
            culprit,
            waiters: None,
        }
    }

    fn start(
        &self,
        request: Request,
        scope: &mut Option<ScopeGuard>,
    ) -> BoxFuture<'static, Response> {
        let route = &self.route;
        if route.guards.is_empty() && !route.is_scoped {
            return (route.handler)(request);
        }
        let (mut parts, body) = request.into_parts();
        if let Err(refusal) = route.guards.iter().try_for_each(|guard| guard(&mut parts)) {
            return Box::pin(ready(refusal.into_response()));
        }
        if route.is_scoped {
            *scope = Some(self.opener.open(&mut parts));
        }
        (route.handler)(Request::from_parts(parts, body))
    }
}

/// Names a route in the log of its panic.
struct Culprit {
    method: Method,
    path: &'static str,
    module: &'static str,
}

impl Culprit {
    fn blame(&self, payload: &(dyn Any + Send)) -> Response {
        let Self {
            method,
            path,
            module,
        } = self;
        panicked(format_args!("{method} {path} in `{module}`"), payload).into_response()
    }
}

pub(crate) struct Responding {
    // Declared before `scope`, so that a dropped handler lets go of its beans before they close.
    handling: BoxFuture<'static, Response>,
    scope: Option<ScopeGuard>,
    culprit: Culprit,
    /// The other requests that want the result of a cached handler.
    waiters: Option<Waiters>,
}

impl Drop for Responding {
    fn drop(&mut self) {
        if let (Some(waiters), None) = (self.waiters.take(), &self.scope) {
            reprieve::grant(
                mem::replace(&mut self.handling, Box::pin(pending())),
                waiters,
            );
        }
    }
}

impl Future for Responding {
    type Output = Result<Response, Infallible>;

    #[inline]
    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let poll = AssertUnwindSafe(|| self.handling.as_mut().poll(context));
        let (polled, waiters) = reprieve::watch(|| catch_unwind(poll));
        self.waiters = waiters;
        let response = match polled {
            Ok(progress) => ready!(progress),
            Err(payload) => self.culprit.blame(&*payload),
        };
        Poll::Ready(Ok(match self.scope.take() {
            Some(scope) => response.map(|body| scope.close_after(body)),
            None => response,
        }))
    }
}
