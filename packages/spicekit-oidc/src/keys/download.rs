//! Fetches one small document from the provider.

use std::sync::Arc;

use reqwest::{Client, header::ACCEPT, redirect};
use rustls::{ClientConfig, RootCertStore};
use rustls_platform_verifier::BuilderVerifierExt;
use url::{Host, Url};

use super::{KeyError, LARGEST_DOCUMENT};

/// A URL whose answers nobody on the network can alter: https, or http to this machine.
#[derive(Clone)]
pub(super) struct TrustedUrl(Url);

impl TrustedUrl {
    pub(super) fn parse(text: &str) -> Option<Self> {
        let url = Url::parse(text).ok()?;
        let is_trusted = url.scheme() == "https" || url.scheme() == "http" && is_loopback(&url);
        is_trusted.then_some(Self(url))
    }

    pub(super) fn is_https(&self) -> bool {
        self.0.scheme() == "https"
    }

    pub(super) async fn download(&self) -> Result<Vec<u8>, KeyError> {
        let url = self.clone();
        // Making a client reads the system's certificates from disk.
        let client = tokio::task::spawn_blocking(move || url.client()).await;
        let client = client.map_err(std::io::Error::from)??;
        let accepted = "application/json, application/jwk-set+json";
        let request = client.get(self.0.clone()).header(ACCEPT, accepted);
        let mut response = request.send().await.map_err(request_failed)?;
        if !response.status().is_success() {
            return Err(KeyError::Status(response.status()));
        }
        let mut document = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(request_failed)? {
            if document.len() + chunk.len() > LARGEST_DOCUMENT {
                return Err(KeyError::TooLarge);
            }
            document.extend_from_slice(&chunk);
        }
        Ok(document)
    }

    /// Fetches are minutes apart, so no client is kept. The process's default for TLS is left alone.
    fn client(&self) -> Result<Client, KeyError> {
        #[allow(
            deprecated,
            reason = "rustls prefers aws-lc, for its post-quantum key exchange"
        )]
        let ring = Arc::new(rustls::crypto::ring::default_provider());
        let tls =
            ClientConfig::builder_with_provider(ring).with_safe_default_protocol_versions()?;
        let tls = match self.is_https() {
            true => tls.with_platform_verifier()?,
            false => tls.with_root_certificates(RootCertStore::empty()),
        };
        let mut builder = Client::builder()
            .tls_backend_preconfigured(tls.with_no_client_auth())
            // A redirect could lead to a URL that is not trusted.
            .redirect(redirect::Policy::none())
            .user_agent(concat!("spicekit-oidc/", env!("CARGO_PKG_VERSION")));
        if is_loopback(&self.0) {
            builder = builder.no_proxy();
        }
        builder.build().map_err(request_failed)
    }
}

pub(crate) fn is_loopback(url: &Url) -> bool {
    url.host().is_some_and(|host| match host {
        Host::Domain(name) => name == "localhost",
        Host::Ipv4(address) => address.is_loopback(),
        Host::Ipv6(address) => address.is_loopback(),
    })
}

fn request_failed(error: reqwest::Error) -> KeyError {
    KeyError::Request(error.without_url())
}
