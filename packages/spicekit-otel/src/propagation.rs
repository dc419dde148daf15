//! W3C trace context, into and out of the process.

use opentelemetry::{Context, propagation::TextMapPropagator};
use opentelemetry_http::{HeaderExtractor, HeaderInjector};
use opentelemetry_sdk::propagation::TraceContextPropagator;
use spicekit::web::axum::http::HeaderMap;
use tracing_opentelemetry::OpenTelemetrySpanExt;

/// The headers that make an outgoing request a child of the current span: `traceparent`, and
/// `tracestate` if the caller sent one. There are none outside a span, or without an endpoint.
///
/// ```
/// async fn stock(client: &reqwest::Client, url: &str) -> reqwest::Result<String> {
///     let request = client.get(url).headers(spicekit_otel::trace_headers());
///     request.send().await?.text().await
/// }
/// ```
pub fn trace_headers() -> HeaderMap {
    let mut headers = HeaderMap::new();
    let context = tracing::Span::current().context();
    TraceContextPropagator::new().inject_context(&context, &mut HeaderInjector(&mut headers));
    if (headers.get("tracestate")).is_some_and(|state| state.is_empty()) {
        headers.remove("tracestate");
    }
    headers
}

/// The caller's span. A missing or malformed `traceparent` gives an empty context.
pub(crate) fn caller(headers: &HeaderMap) -> Context {
    TraceContextPropagator::new().extract_with_context(&Context::new(), &HeaderExtractor(headers))
}
