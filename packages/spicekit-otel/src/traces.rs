//! The pipeline from `tracing` spans to the collector.
//!
//! A span that ends goes into a bounded queue, or is dropped if that is full. One thread sends the
//! queue in batches, so no request waits for the collector.

use std::time::Duration;

use opentelemetry::trace::TracerProvider;
use opentelemetry_otlp::{Protocol, SpanExporter, WithExportConfig, WithHttpConfig};
use opentelemetry_sdk::{
    Resource,
    resource::{EnvResourceDetector, TelemetryResourceDetector},
    trace::{Sampler, SdkTracerProvider},
};
use spicekit::{Cause, Cleanup, TracingLayer, bean};
use tracing_subscriber::{Layer, filter::filter_fn};

use crate::{
    OtelSettings, SetupError,
    collector::{Collector, EXPORT_TIMEOUT},
};

/// The application's export of traces.
#[derive(Debug)]
pub struct Traces {
    provider: Option<SdkTracerProvider>,
}

impl Traces {
    /// Whether there is an endpoint to export to.
    pub fn is_enabled(&self) -> bool {
        self.provider.is_some()
    }
}

/// Sets up the export without contacting the collector. The cleanup sends what is left.
///
/// # Errors
///
/// A setting is not valid.
#[bean]
pub async fn otel_traces(settings: &OtelSettings) -> Result<(Traces, Cleanup), SetupError> {
    let ratio = settings.ratio()?;
    let headers = settings.header_map()?;
    let Some(url) = settings.traces_url()? else {
        return Ok((Traces { provider: None }, Cleanup::none()));
    };
    let collector = Collector::new(&url, headers).map_err(SetupError::Exporter)?;
    let exporter = SpanExporter::builder()
        .with_http()
        .with_http_client(collector)
        .with_protocol(Protocol::HttpBinary)
        .with_endpoint(url)
        .with_timeout(EXPORT_TIMEOUT)
        .build()
        .map_err(|error| SetupError::Exporter(error.into()))?;
    let provider = SdkTracerProvider::builder()
        .with_batch_exporter(exporter)
        .with_sampler(Sampler::ParentBased(Box::new(Sampler::TraceIdRatioBased(
            ratio,
        ))))
        .with_resource(resource(settings))
        .build();
    let cleanup = Cleanup::new(flush(provider.clone(), settings.flush_timeout));
    let provider = Some(provider);
    Ok((Traces { provider }, cleanup))
}

/// The service's name is the setting's, or that in `OTEL_RESOURCE_ATTRIBUTES`, or the executable's.
fn resource(settings: &OtelSettings) -> Resource {
    let executable = std::env::current_exe().unwrap_or_default();
    let name = executable
        .file_stem()
        .map(|name| name.display().to_string());
    let detected = Resource::builder_empty()
        .with_service_name(name.unwrap_or_else(|| "unknown_service".to_owned()))
        .with_detector(Box::new(TelemetryResourceDetector))
        .with_detector(Box::new(EnvResourceDetector::new()));
    match settings.service() {
        Some(name) => detected.with_service_name(name.to_owned()).build(),
        None => detected.build(),
    }
}

/// Lost spans are worth a warning, but do not make the application's exit a failure.
async fn flush(provider: SdkTracerProvider, timeout: Duration) -> Result<(), Cause> {
    let flushing = tokio::task::spawn_blocking(move || provider.shutdown_with_timeout(timeout));
    if flushing.await?.is_err() {
        tracing::warn!(target: "spicekit_otel", "the last spans were not exported");
    }
    Ok(())
}

/// The layer that hands the application's spans to the export.
#[bean]
pub fn otel_layer(traces: &Traces) -> TracingLayer {
    let Some(provider) = &traces.provider else {
        return TracingLayer::none();
    };
    let layer = tracing_opentelemetry::layer()
        .with_tracer(provider.tracer("spicekit"))
        .with_location(false)
        .with_target(false)
        .with_threads(false)
        .with_tracked_inactivity(false);
    // A request's log line would only repeat the attributes of its span.
    let without_request_lines =
        filter_fn(|metadata| metadata.is_span() || metadata.target() != "spicekit::http");
    TracingLayer::new(layer.and_then(without_request_lines))
}
