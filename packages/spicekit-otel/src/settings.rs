//! The package's settings, and what they must satisfy.

use std::time::Duration;

use percent_encoding::percent_decode_str;
use reqwest::{
    Url,
    header::{HeaderMap, HeaderName, HeaderValue},
};
use spicekit::{Cause, Secret, config};

/// Where traces go, and how many.
#[config(prefix = "otel")]
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct OtelSettings {
    /// The collector's base URL, such as `http://localhost:4318`. Without it nothing is exported.
    #[setting(env = "OTEL_EXPORTER_OTLP_ENDPOINT")]
    pub endpoint: Option<String>,
    /// Headers for the collector, as `name=value,name=value` with percent-encoded values.
    #[setting(env = "OTEL_EXPORTER_OTLP_HEADERS")]
    pub headers: Option<Secret<String>>,
    /// The service's name in traces. The default is that in the resource attributes, or the executable's.
    #[setting(env = "OTEL_SERVICE_NAME")]
    pub service_name: Option<String>,
    /// The share of new traces to export, from 0 to 1. A continued trace keeps its caller's choice.
    #[setting(default = "1.0")]
    pub sampling_ratio: f64,
    /// How long a shutdown waits for the last spans to be sent.
    #[setting(default = "2s")]
    pub flush_timeout: Duration,
}

impl Default for OtelSettings {
    fn default() -> Self {
        Self {
            endpoint: None,
            headers: None,
            service_name: None,
            sampling_ratio: 1.0,
            flush_timeout: Duration::from_secs(2),
        }
    }
}

/// Why the export of traces cannot be set up. It quotes no setting's value.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SetupError {
    /// The endpoint is not an HTTP URL.
    #[error("`otel.endpoint` must be an http or https URL, such as http://localhost:4318")]
    Endpoint,
    /// The endpoint has a part that could hold a secret.
    #[error("`otel.endpoint` cannot have a user, a password or a query; use `otel.headers`")]
    CredentialsInEndpoint,
    /// An entry of the headers, counted from 1, is malformed.
    #[error("entry {0} of `otel.headers` must be `name=value`, with a valid header name and value")]
    Header(usize),
    /// The sampling ratio is out of range.
    #[error("`otel.sampling-ratio` must be between 0 and 1")]
    SamplingRatio,
    /// The HTTP client or the exporter refused its configuration.
    #[error("cannot set up the exporter of traces")]
    Exporter(#[source] Cause),
}

impl OtelSettings {
    pub(crate) fn traces_url(&self) -> Result<Option<Url>, SetupError> {
        let Some(endpoint) = given(&self.endpoint) else {
            return Ok(None);
        };
        let mut url = Url::parse(endpoint).map_err(|_| SetupError::Endpoint)?;
        if !matches!(url.scheme(), "http" | "https") {
            return Err(SetupError::Endpoint);
        }
        if !url.username().is_empty() || url.password().is_some() || url.query().is_some() {
            return Err(SetupError::CredentialsInEndpoint);
        }
        let base = url.path().trim_end_matches('/');
        let base = base.strip_suffix("/v1/traces").unwrap_or(base);
        url.set_path(&format!("{base}/v1/traces"));
        Ok(Some(url))
    }

    pub(crate) fn header_map(&self) -> Result<HeaderMap, SetupError> {
        let text = self.headers.as_ref().map_or("", |text| text.expose());
        let entries = text.split(',').zip(1..);
        let entries = entries.filter(|(entry, _)| !entry.trim().is_empty());
        entries
            .map(|(entry, number)| header(entry).ok_or(SetupError::Header(number)))
            .collect()
    }

    pub(crate) fn ratio(&self) -> Result<f64, SetupError> {
        let ratio = Some(self.sampling_ratio).filter(|ratio| (0.0..=1.0).contains(ratio));
        ratio.ok_or(SetupError::SamplingRatio)
    }

    pub(crate) fn service(&self) -> Option<&str> {
        given(&self.service_name)
    }
}

/// OpenTelemetry's variables count as unset when they are empty.
fn given(value: &Option<String>) -> Option<&str> {
    let value = value.as_deref().map(str::trim);
    value.filter(|value| !value.is_empty())
}

fn header(entry: &str) -> Option<(HeaderName, HeaderValue)> {
    let (name, value) = entry.split_once('=')?;
    let value: Vec<u8> = percent_decode_str(value.trim()).collect();
    let mut value = HeaderValue::try_from(value).ok()?;
    value.set_sensitive(true);
    Some((name.trim().parse().ok()?, value))
}
