//! One request, from its arrival until it is answered or dropped.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
};

use axum::{extract::Request, http::StatusCode, response::Response};
use futures_util::future::BoxFuture;
use tokio::time::Instant;
use tracing::{Instrument, field::Empty};

use super::{
    Audience, HttpEvent, HttpObserver, ObservedRequest, RequestId, observer::method_name,
    spanned_body,
};
use crate::pipeline::Pipeline;

/// The subscriber of `#[logging]` keeps the spans of this target whatever `RUST_LOG` says.
const TARGET: &str = "spicekit::http";

pub(super) fn observe(
    audience: Arc<Audience>,
    mut request: Request,
    pipeline: &Pipeline,
) -> BoxFuture<'static, Response> {
    let mut exchange = Exchange::begin(audience, &mut request, pipeline);
    let span = &exchange.request.span;
    let responding = span.in_scope(|| pipeline.run(request));
    let responding = responding.instrument(span.clone());
    Box::pin(async move {
        let Ok(mut response) = responding.await;
        exchange.answer(response.status());
        let ObservedRequest { id, span, .. } = &exchange.request;
        (response.headers_mut()).insert(RequestId::HEADER, id.clone().into());
        response.map(|body| spanned_body::within(span, body))
    })
}

/// Reports when it is dropped, so that no way of ending goes unseen.
struct Exchange {
    audience: Arc<Audience>,
    request: ObservedRequest,
    began: Instant,
    status: Option<StatusCode>,
}

impl Exchange {
    fn begin(audience: Arc<Audience>, request: &mut Request, pipeline: &Pipeline) -> Self {
        let id = RequestId::of(request.headers());
        request.extensions_mut().insert(id.clone());
        let span = tracing::info_span!(
            target: TARGET,
            "request",
            request_id = id.as_str(),
            trace_id = Empty,
            otel.name = Empty,
            otel.kind = Empty,
        );
        let route = pipeline.route();
        let exchange = Self {
            audience,
            request: ObservedRequest {
                id,
                method: method_name(request.method()),
                route: request.extensions().get().cloned(),
                module: route.map_or("", |route| route.module),
                symbol: route.map_or("", |route| route.symbol),
                is_management: route.is_some_and(|route| route.skips_middleware),
                span,
            },
            began: Instant::now(),
            status: None,
        };
        exchange.tell(|observer| observer.begin(&exchange.request, request.headers()));
        exchange
    }

    fn answer(&mut self, status: StatusCode) {
        self.status = Some(status);
    }

    fn tell(&self, call: impl Fn(&dyn HttpObserver)) {
        for observer in &self.audience.observers {
            // The panic hook has already reported it.
            let _ = catch_unwind(AssertUnwindSafe(|| call(&**observer)));
        }
    }
}

impl Drop for Exchange {
    fn drop(&mut self) {
        let event = HttpEvent {
            request: &self.request,
            status: self.status,
            duration: self.began.elapsed(),
        };
        let _entered = self.request.span.enter();
        if self.audience.logs_requests {
            log(&event);
        }
        self.tell(|observer| observer.observe(&event));
    }
}

fn log(event: &HttpEvent<'_>) {
    let request = event.request;
    macro_rules! emit {
        ($level:ident, $message:literal) => {
            tracing::$level!(
                target: TARGET,
                method = request.method(),
                route = request.route(),
                status = event.status.map(|status| status.as_u16()),
                duration_ms = event.duration.as_micros() as f64 / 1000.0,
                module = request.module(),
                $message,
            )
        };
    }
    match event.status {
        None => emit!(info, "request abandoned"),
        Some(status) if status.is_server_error() => emit!(warn, "request answered"),
        // Probes and scrapes would drown the rest.
        Some(status) if status.is_success() && request.is_management() => {
            emit!(debug, "request answered");
        }
        Some(_) => emit!(info, "request answered"),
    }
}
