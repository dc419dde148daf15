//! What every request gets: panics caught, a timeout, a body limit, and failures as problems.
//!
//! It is one future rather than four layers, because axum boxes and clones each layer for each
//! request. A request that has no body and is answered at once allocates nothing here.

use std::{
    any::Any,
    convert::Infallible,
    fmt,
    panic::{AssertUnwindSafe, catch_unwind},
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, ready},
    time::Duration,
};

use axum::{
    extract::Request,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use tokio::time::Sleep;
use tower::{Layer, Service};

use crate::{
    Problem,
    body_limit::{AXUM_BODY_LIMIT, BodyMeter, METER},
    plain_failure,
};

/// The middleware that an application's routes have, as a layer for a hand-written router.
///
/// It turns panics, axum's plain-text rejections and errors with no body into [`Problem`]s, and
/// limits a request's body and its time.
///
/// ```
/// use spicekit_web::{DefaultMiddleware, axum::{Router, routing::get}};
///
/// let router: Router = Router::new()
///     .route("/", get(|| async { "hello" }))
///     .layer(DefaultMiddleware::new().body_limit(64 << 10));
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct DefaultMiddleware {
    body_limit: usize,
    request_timeout: Option<Duration>,
}

impl DefaultMiddleware {
    /// A body may have 2 MiB, and a request may take 30 seconds.
    pub const fn new() -> Self {
        Self {
            body_limit: AXUM_BODY_LIMIT,
            request_timeout: Some(Duration::from_secs(30)),
        }
    }

    /// Sets the largest body, for routes that take no [`BodyLimit`](crate::BodyLimit).
    pub const fn body_limit(mut self, bytes: usize) -> Self {
        self.body_limit = bytes;
        self
    }

    /// Sets how long a request may take until its response begins. `None` is no limit.
    pub fn request_timeout(mut self, timeout: impl Into<Option<Duration>>) -> Self {
        self.request_timeout = timeout.into();
        self
    }

    pub(crate) fn protect<F>(
        &self,
        mut request: Request,
        start: impl FnOnce(Request) -> F,
    ) -> ProtectedFuture<F> {
        let meter = BodyMeter::attach(&mut request, self.body_limit);
        ProtectedFuture::start(meter, self.request_timeout, || start(request))
    }
}

impl Default for DefaultMiddleware {
    fn default() -> Self {
        Self::new()
    }
}

impl<S> Layer<S> for DefaultMiddleware {
    type Service = Protected<S>;

    fn layer(&self, inner: S) -> Protected<S> {
        Protected {
            inner,
            defaults: *self,
        }
    }
}

/// A service inside the [`DefaultMiddleware`].
#[derive(Clone, Debug)]
pub struct Protected<S> {
    inner: S,
    defaults: DefaultMiddleware,
}

impl<S: Service<Request, Response = Response, Error = Infallible>> Service<Request>
    for Protected<S>
{
    type Response = Response;
    type Error = Infallible;
    type Future = ProtectedFuture<S::Future>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        self.inner.poll_ready(context)
    }

    fn call(&mut self, request: Request) -> Self::Future {
        self.defaults
            .protect(request, |request| self.inner.call(request))
    }
}

pin_project_lite::pin_project! {
    /// The response of a [`Protected`] service.
    pub struct ProtectedFuture<F> {
        // Absent if the service panicked when it was called.
        #[pin]
        inner: Option<F>,
        panic: Option<Problem>,
        meter: Option<Arc<BodyMeter>>,
        timeout: Option<Duration>,
        // Started when the request first has to wait.
        timer: Option<Pin<Box<Sleep>>>,
    }
}

impl<F> ProtectedFuture<F> {
    pub(crate) fn start(
        meter: Option<Arc<BodyMeter>>,
        timeout: Option<Duration>,
        start: impl FnOnce() -> F,
    ) -> Self {
        let (inner, panic) = match catch_unwind(AssertUnwindSafe(start)) {
            Ok(inner) => (Some(inner), None),
            Err(payload) => (None, Some(panicked(ANY_CULPRIT, &*payload))),
        };
        Self {
            inner,
            panic,
            meter,
            timeout,
            timer: None,
        }
    }
}

impl<F: Future<Output = Result<Response, Infallible>>> Future for ProtectedFuture<F> {
    type Output = Result<Response, Infallible>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let mut this = self.project();
        let Some(inner) = this.inner.as_mut().as_pin_mut() else {
            let problem = this.panic.take();
            return Poll::Ready(Ok(problem.expect("polled after its end").into_response()));
        };
        let meter = this.meter.as_deref();
        let poll = || match &*this.meter {
            Some(meter) => METER.sync_scope(Arc::clone(meter), || inner.poll(context)),
            None => inner.poll(context),
        };
        let problem = match catch_unwind(AssertUnwindSafe(poll)) {
            // Whatever a handler made of a part of the body, the client must learn that it was cut.
            Ok(Poll::Ready(Ok(response))) => match meter.and_then(BodyMeter::refusal) {
                None => return Poll::Ready(Ok(plain_failure::to_problem(response))),
                Some(refusal) => return Poll::Ready(Ok(refuse(response, refusal))),
            },
            Ok(Poll::Pending) => match *this.timeout {
                Some(timeout) => ready!(poll_timeout(this.timer, timeout, meter, context)),
                None => return Poll::Pending,
            },
            Err(payload) => (meter.and_then(BodyMeter::refusal))
                .unwrap_or_else(|| panicked(ANY_CULPRIT, &*payload)),
        };
        this.inner.set(None);
        Poll::Ready(Ok(problem.into_response()))
    }
}

impl<F> fmt::Debug for ProtectedFuture<F> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("ProtectedFuture")
            .finish_non_exhaustive()
    }
}

/// A 413 that is already there is the handler's own, or has the headers of the middleware.
fn refuse(response: Response, refusal: Problem) -> Response {
    match response.status() {
        StatusCode::PAYLOAD_TOO_LARGE => plain_failure::to_problem(response),
        _ => refusal.into_response(),
    }
}

fn poll_timeout(
    timer: &mut Option<Pin<Box<Sleep>>>,
    timeout: Duration,
    meter: Option<&BodyMeter>,
    context: &mut Context<'_>,
) -> Poll<Problem> {
    let timer = timer.get_or_insert_with(|| Box::pin(tokio::time::sleep(timeout)));
    ready!(timer.as_mut().poll(context));
    while meter.is_some_and(BodyMeter::take_upload_progress) {
        timer.set(tokio::time::sleep(timeout));
        ready!(timer.as_mut().poll(context));
    }
    Poll::Ready(if meter.is_some_and(BodyMeter::is_awaited) {
        Problem::new(StatusCode::REQUEST_TIMEOUT).with_detail("the body did not arrive in time")
    } else {
        let cause = format!("there was no response within {timeout:?}");
        Problem::unavailable("the request took too long").caused_by(&std::io::Error::other(cause))
    })
}

const ANY_CULPRIT: &str = "a middleware or a mounted router";

pub(crate) fn panicked(culprit: impl fmt::Display, payload: &(dyn Any + Send)) -> Problem {
    let formatted = payload.downcast_ref::<String>().map(String::as_str);
    let message = formatted.or(payload.downcast_ref::<&str>().copied());
    let message = message.unwrap_or("no message");
    Problem::internal(format!("{culprit} panicked: {message}"))
}
