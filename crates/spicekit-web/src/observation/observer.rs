use std::time::Duration;

use axum::{
    extract::MatchedPath,
    http::{HeaderMap, Method, StatusCode},
};
use tracing::Span;

use super::RequestId;

/// Watches every request, also those that are refused, time out, panic or match no route.
/// Closures are observers.
///
/// It is called on the request's task, so it should be quick. If it panics, the request and the
/// other observers carry on.
///
/// ```
/// use spicekit_web::{HttpEvent, HttpObserver};
///
/// struct SlowRequests;
///
/// impl HttpObserver for SlowRequests {
///     fn observe(&self, event: &HttpEvent<'_>) {
///         if event.duration.as_secs() >= 1 {
///             tracing::warn!(route = event.request.route(), "a request was slow");
///         }
///     }
/// }
/// ```
pub trait HttpObserver: Send + Sync + 'static {
    /// Called when a request arrives, before its span is first entered.
    fn begin(&self, request: &ObservedRequest, headers: &HeaderMap) {
        let _ = (request, headers);
    }

    /// Called once for each request, when its response begins or it is abandoned.
    fn observe(&self, event: &HttpEvent<'_>);
}

impl<F: Fn(&HttpEvent<'_>) + Send + Sync + 'static> HttpObserver for F {
    fn observe(&self, event: &HttpEvent<'_>) {
        self(event);
    }
}

/// How a request ended.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct HttpEvent<'a> {
    /// The request.
    pub request: &'a ObservedRequest,
    /// The response's status. `None` if the request was abandoned: its client went away, or a
    /// shutdown ran out of time.
    pub status: Option<StatusCode>,
    /// The time until the response began. Sending its body is not counted.
    pub duration: Duration,
}

/// What may be said of a request. All but its id comes from a bounded set, and so suits a label.
#[derive(Debug)]
pub struct ObservedRequest {
    pub(super) id: RequestId,
    pub(super) method: &'static str,
    pub(super) route: Option<MatchedPath>,
    pub(super) module: &'static str,
    pub(super) symbol: &'static str,
    pub(super) is_management: bool,
    pub(super) span: Span,
}

impl ObservedRequest {
    /// The id that the response and the log carry.
    pub fn id(&self) -> &RequestId {
        &self.id
    }

    /// The method, or `_OTHER` for one that is not standard.
    pub fn method(&self) -> &'static str {
        self.method
    }

    /// The template that the path matched, such as `/orders/{id}`.
    pub fn route(&self) -> Option<&str> {
        self.route.as_ref().map(MatchedPath::as_str)
    }

    /// The module that owns the handler. A mounted router, a 404 and a 405 have none.
    pub fn module(&self) -> Option<&'static str> {
        Some(self.module).filter(|module| !module.is_empty())
    }

    /// The handler's stable symbol id, where there is a [`module`](Self::module).
    pub fn symbol(&self) -> Option<&'static str> {
        Some(self.symbol).filter(|symbol| !symbol.is_empty())
    }

    /// Whether it is for a management endpoint, as a health probe is.
    pub fn is_management(&self) -> bool {
        self.is_management
    }

    /// The span in which the request runs. It leaves the fields `trace_id`, `otel.name` and
    /// `otel.kind` for an observer to record.
    pub fn span(&self) -> &Span {
        &self.span
    }
}

pub(super) fn method_name(method: &Method) -> &'static str {
    const STANDARD: [&str; 9] = [
        "GET", "POST", "PUT", "DELETE", "PATCH", "HEAD", "OPTIONS", "CONNECT", "TRACE",
    ];
    let found = STANDARD.into_iter().find(|name| *name == method.as_str());
    found.unwrap_or("_OTHER")
}
