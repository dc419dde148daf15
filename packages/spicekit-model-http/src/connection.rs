//! The HTTP client for one server.

use std::sync::Arc;

use reqwest::{
    header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderValue},
    redirect,
};
use rustls::{ClientConfig, RootCertStore};
use rustls_platform_verifier::BuilderVerifierExt;
use spicekit::Secret;
use url::{Host, Url};

use crate::{SetupError, Transport};

/// What sets one API apart from another, below its JSON.
#[derive(Debug)]
pub struct Api {
    /// The prefix of the package's settings.
    pub prefix: &'static str,
    /// The URL of the API's own server, which needs a key.
    pub base_url: &'static str,
    /// Makes the endpoint's path from that of a base URL, which has no slash at its end.
    pub path: fn(&str) -> String,
    /// The header for the key.
    pub key_header: &'static str,
    /// What stands before the key in that header.
    pub key_scheme: &'static str,
    /// Further headers of every request, with their names in lower case.
    pub headers: &'static [(&'static str, &'static str)],
}

impl Api {
    pub(crate) fn fault(&self, key: &str, fault: &str) -> SetupError {
        SetupError::Setting {
            key: format!("{}.{key}", self.prefix),
            fault: fault.into(),
        }
    }
}

/// A server and its key, with the settings that gave them.
pub(crate) struct Server<'a> {
    pub(crate) base_url: &'a str,
    pub(crate) url_setting: &'static str,
    pub(crate) key: Option<&'a Secret<String>>,
    pub(crate) key_setting: &'static str,
}

#[derive(Clone)]
pub(crate) struct Connection {
    pub(crate) http: reqwest::Client,
    pub(crate) url: Url,
    pub(crate) key: Option<Secret<String>>,
    pub(crate) transport: Transport,
}

impl Connection {
    pub(crate) fn new(
        api: &Api,
        server: &Server<'_>,
        transport: Transport,
    ) -> Result<Self, SetupError> {
        let url = endpoint(api, server)?;
        let key = server.key.map(|key| key.expose().trim());
        let key = key.filter(|key| !key.is_empty());
        let is_own_server = Url::parse(api.base_url).is_ok_and(|own| own.host() == url.host());
        if key.is_none() && is_own_server {
            let fault = format!(
                "is missing: give a key, or set `{}.base-url` to a server that needs none",
                api.prefix
            );
            return Err(api.fault(server.key_setting, &fault));
        }

        let mut headers = HeaderMap::new();
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        headers.insert(ACCEPT, HeaderValue::from_static("text/event-stream"));
        for (name, value) in api.headers {
            headers.insert(*name, HeaderValue::from_static(value));
        }
        if let Some(key) = key {
            let mut value = HeaderValue::try_from(format!("{}{key}", api.key_scheme))
                .map_err(|_| api.fault(server.key_setting, "holds a control character"))?;
            value.set_sensitive(true);
            headers.insert(api.key_header, value);
            if url.scheme() == "http" && !is_loopback(&url) {
                let host = url.host_str();
                tracing::warn!(host, "a model's key is sent without TLS");
            }
        }

        let mut builder = reqwest::Client::builder()
            .tls_backend_preconfigured(tls(&url).map_err(|error| SetupError::Tls(error.into()))?)
            // A redirect would carry the key and the prompt to a server that nobody chose.
            .redirect(redirect::Policy::none())
            .retry(reqwest::retry::never())
            .connect_timeout(transport.connect_timeout)
            .read_timeout(transport.idle_timeout)
            .default_headers(headers)
            .user_agent(concat!("spicekit/", env!("CARGO_PKG_VERSION")));
        if is_loopback(&url) {
            builder = builder.no_proxy();
        }
        Ok(Self {
            http: builder
                .build()
                .map_err(|error| SetupError::Client(error.into()))?,
            url,
            key: key.map(Secret::from),
            transport,
        })
    }

    /// The endpoint without its query, which may hold a secret.
    pub(crate) fn address(&self) -> &str {
        &self.url[..url::Position::AfterPath]
    }
}

fn endpoint(api: &Api, server: &Server<'_>) -> Result<Url, SetupError> {
    let fault = |fault| api.fault(server.url_setting, fault);
    let url = Url::parse(server.base_url).ok();
    let mut url = url
        .filter(|url| matches!(url.scheme(), "http" | "https"))
        .ok_or_else(|| fault("needs a URL that starts with `http://` or `https://`"))?;
    if !url.username().is_empty() || url.password().is_some() {
        return Err(fault("has a user or a password in a URL: use a key"));
    }
    url.set_path(&(api.path)(url.path().trim_end_matches('/')));
    Ok(url)
}

/// The process's default for TLS is left alone.
fn tls(url: &Url) -> Result<ClientConfig, rustls::Error> {
    #[allow(
        deprecated,
        reason = "rustls prefers aws-lc, for its post-quantum key exchange"
    )]
    let ring = Arc::new(rustls::crypto::ring::default_provider());
    let tls = ClientConfig::builder_with_provider(ring).with_safe_default_protocol_versions()?;
    let tls = match url.scheme() {
        "https" => tls.with_platform_verifier()?,
        _ => tls.with_root_certificates(RootCertStore::empty()),
    };
    Ok(tls.with_no_client_auth())
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        other => other == Some(Host::Domain("localhost")),
    }
}
