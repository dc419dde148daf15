//! Makes each request's span a server span, named and described by OpenTelemetry's conventions.

use std::sync::Arc;

use opentelemetry::{
    Context,
    trace::{SpanContext, Status, TraceContextExt, TraceFlags, TraceState},
};
use opentelemetry_sdk::trace::{IdGenerator, RandomIdGenerator};
use spicekit::{
    bean,
    web::{HttpEvent, HttpObserver, ObservedRequest, axum::http::HeaderMap},
};
use tracing::field::display;
use tracing_opentelemetry::OpenTelemetrySpanExt;

use crate::{Traces, propagation};

/// The observer that continues a caller's trace, and describes the request in its span.
#[bean]
pub fn otel_request_spans(traces: &Traces) -> Arc<dyn HttpObserver> {
    match traces.is_enabled() {
        true => Arc::new(RequestSpans),
        false => Arc::new(|_: &HttpEvent<'_>| {}),
    }
}

struct RequestSpans;

impl HttpObserver for RequestSpans {
    fn begin(&self, request: &ObservedRequest, headers: &HeaderMap) {
        let span = request.span();
        let parent = match request.is_management() {
            true => unsampled(),
            false => propagation::caller(headers),
        };
        // It fails where the layer has joined no subscriber, as in an embedded application.
        if span.set_parent(parent).is_err() || request.is_management() {
            return;
        }
        let method = match request.method() {
            "_OTHER" => "HTTP",
            method => method,
        };
        match request.route() {
            Some(route) => span.record("otel.name", format!("{method} {route}")),
            None => span.record("otel.name", method),
        };
        span.record("otel.kind", "server");
        span.set_attribute("http.request.method", request.method());
        if let Some(route) = request.route() {
            span.set_attribute("http.route", route.to_owned());
        }
        if let Some(module) = request.module() {
            span.set_attribute("spicekit.module", module);
        }
        // Asking for the context starts the span, after which its parent and kind are fixed.
        let trace_id = span.context().span().span_context().trace_id();
        span.record("trace_id", display(trace_id));
    }

    fn observe(&self, event: &HttpEvent<'_>) {
        let span = event.request.span();
        let Some(status) = event.status else {
            return span.set_attribute("spicekit.abandoned", true);
        };
        span.set_attribute("http.response.status_code", i64::from(status.as_u16()));
        if status.is_server_error() {
            span.set_attribute("error.type", status.as_str().to_owned());
            span.set_status(Status::error(""));
        }
    }
}

/// A parent that keeps a probe, and all that it calls, out of the export.
fn unsampled() -> Context {
    let ids = RandomIdGenerator::default();
    Context::new().with_remote_span_context(SpanContext::new(
        ids.new_trace_id(),
        ids.new_span_id(),
        TraceFlags::NOT_SAMPLED,
        true,
        TraceState::NONE,
    ))
}
