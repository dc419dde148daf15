//! The streamable HTTP transport.

use std::{sync::Arc, time::Duration};

use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::common::client_side_sse::ExponentialBackoff;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rustls::{ClientConfig, RootCertStore};
use rustls_platform_verifier::BuilderVerifierExt;
use spicekit::Cause;
use url::Host;

use crate::config::Remote;

pub(super) fn transport(
    remote: &Remote,
) -> Result<StreamableHttpClientTransport<reqwest::Client>, Cause> {
    let client = client(remote).map_err(|error| format!("has no HTTP client: {error}"))?;
    // A new session may have other tools, so it is made by a restart, which lists them.
    let mut config = StreamableHttpClientTransportConfig::with_uri(remote.url.as_str())
        .reinit_on_expired_session(false)
        // The session counts calls. One that waited here too would be timed before it was sent.
        .max_concurrent_requests(usize::MAX);
    // Resuming a stream repeats no call, but by default it is tried for ever.
    let mut resumption = ExponentialBackoff::default();
    resumption.max_times = Some(3);
    config.retry_config = Arc::new(resumption);
    Ok(StreamableHttpClientTransport::with_client(client, config))
}

fn client(remote: &Remote) -> Result<reqwest::Client, Cause> {
    #[allow(
        deprecated,
        reason = "ring is the provider that the other packages build"
    )]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let tls =
        ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions()?;
    let tls = match remote.url.scheme() {
        "http" => tls.with_root_certificates(RootCertStore::empty()),
        _ => tls.with_platform_verifier()?,
    };
    let builder = reqwest::Client::builder()
        .tls_backend_preconfigured(tls.with_no_client_auth())
        // A redirect would carry the headers to another server, and a retry would repeat a call.
        .redirect(reqwest::redirect::Policy::none())
        .retry(reqwest::retry::never())
        .connect_timeout(Duration::from_secs(10))
        // A call sent as the server closes an idle connection would be uncertain for no reason.
        .pool_idle_timeout(Duration::from_secs(2))
        .default_headers(remote.headers.clone())
        .user_agent(concat!("spicekit/", env!("CARGO_PKG_VERSION")));
    let is_local = remote.url.host().is_some_and(|host| match host {
        Host::Domain(name) => name == "localhost",
        Host::Ipv4(address) => address.is_loopback(),
        Host::Ipv6(address) => address.is_loopback(),
    });
    Ok(if is_local {
        builder.no_proxy()
    } else {
        builder
    }
    .build()?)
}
