//! The HTTP client behind the exporter.

use std::{
    error::Error,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use async_trait::async_trait;
use opentelemetry_http::{Bytes, HttpClient, HttpError, Request, Response};
use reqwest::{Client, Url, header::HeaderMap, redirect::Policy};
use rustls::{ClientConfig, RootCertStore};
use rustls_platform_verifier::BuilderVerifierExt;
use spicekit::Cause;
use tokio::runtime::Handle;

pub(crate) const EXPORT_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Debug)]
pub(crate) struct Collector {
    client: Client,
    headers: HeaderMap,
    /// The exporter calls from a thread of its own, which has no runtime for the sockets.
    runtime: Handle,
    is_failing: AtomicBool,
}

impl Collector {
    pub(crate) fn new(url: &Url, headers: HeaderMap) -> Result<Self, Cause> {
        let client = Client::builder()
            .tls_backend_preconfigured(tls_for(url)?)
            // A redirect would take the secret headers elsewhere.
            .redirect(Policy::none())
            .timeout(EXPORT_TIMEOUT);
        Ok(Self {
            client: client.build()?,
            headers,
            runtime: Handle::current(),
            is_failing: AtomicBool::new(false),
        })
    }

    /// Logs where an outage begins and ends, rather than each attempt.
    fn report(&self, outcome: &Result<Response<Bytes>, HttpError>) {
        let cause = match outcome {
            Ok(response) if response.status().is_success() => None,
            Ok(response) => Some(format!("the collector answered {}", response.status())),
            Err(error) => Some(root_cause(&**error).to_string()),
        };
        if self.is_failing.swap(cause.is_some(), Ordering::Relaxed) == cause.is_some() {
            return;
        }
        match cause {
            Some(cause) => tracing::warn!(target: "spicekit_otel", cause, "cannot export traces"),
            None => tracing::info!(target: "spicekit_otel", "traces are being exported again"),
        }
    }
}

/// Names its own cryptography, so that the process's default stays the application's to choose.
fn tls_for(url: &Url) -> Result<ClientConfig, rustls::Error> {
    #[allow(
        deprecated,
        reason = "the alternative, aws-lc, is a heavy native build"
    )]
    let ring = Arc::new(rustls::crypto::ring::default_provider());
    let tls = ClientConfig::builder_with_provider(ring).with_safe_default_protocol_versions()?;
    let tls = match url.scheme() {
        "https" => tls.with_platform_verifier()?,
        // An image without root certificates can still reach a plain collector.
        _ => tls.with_root_certificates(RootCertStore::empty()),
    };
    Ok(tls.with_no_client_auth())
}

/// The outer errors say only that a request failed, and quote its URL.
fn root_cause<'a>(error: &'a (dyn Error + 'static)) -> &'a (dyn Error + 'static) {
    error.source().map_or(error, root_cause)
}

#[async_trait]
impl HttpClient for Collector {
    async fn send_bytes(&self, mut request: Request<Bytes>) -> Result<Response<Bytes>, HttpError> {
        request.headers_mut().extend(self.headers.clone());
        let client = self.client.clone();
        let sending = async move { client.send_bytes(request).await };
        let outcome = self.runtime.spawn(sending).await?;
        self.report(&outcome);
        outcome
    }
}
