//! Where the keys come from.

use std::{
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
};

use serde::Deserialize;

use super::{KeyError, KeySet, LARGEST_DOCUMENT, download::TrustedUrl, parse_json};
use crate::{OidcSettings, SetupError};

pub(super) enum Source {
    Discovery { issuer: String, url: TrustedUrl },
    Url(TrustedUrl),
    File(PathBuf),
}

impl Source {
    pub(super) fn new(issuer: &str, settings: &OidcSettings) -> Result<Self, SetupError> {
        let trusted = |key, url: &str| {
            let fault = "must be an https URL, or an http URL of this machine";
            TrustedUrl::parse(url).ok_or(SetupError::setting(key, fault))
        };
        match (&settings.jwks_url, &settings.jwks_file) {
            (Some(_), Some(_)) => {
                let fault = "and `oidc.jwks-file` are both set: remove one";
                Err(SetupError::setting("oidc.jwks-url", fault))
            }
            (Some(url), None) => Ok(Self::Url(trusted("oidc.jwks-url", url)?)),
            (None, Some(path)) => Ok(Self::File(path.clone())),
            (None, None) => {
                let base = issuer.trim_end_matches('/');
                let url = format!("{base}/.well-known/openid-configuration");
                Ok(Self::Discovery {
                    issuer: issuer.to_owned(),
                    url: trusted("oidc.issuer", &url)?,
                })
            }
        }
    }

    pub(super) async fn fetch(&self) -> Result<KeySet, KeyError> {
        match self {
            Self::Discovery { issuer, url } => {
                let found = discover(issuer, url).await;
                let url = found.map_err(|error| KeyError::Discovery(Box::new(error)))?;
                KeySet::parse(&url.download().await?)
            }
            Self::Url(url) => KeySet::parse(&url.download().await?),
            Self::File(path) => {
                let path = path.clone();
                let read = tokio::task::spawn_blocking(move || read_file(&path));
                read.await.map_err(io::Error::from)?
            }
        }
    }
}

async fn discover(issuer: &str, url: &TrustedUrl) -> Result<TrustedUrl, KeyError> {
    #[derive(Deserialize)]
    struct Metadata {
        issuer: String,
        jwks_uri: String,
    }
    let metadata: Metadata = parse_json(&url.download().await?).ok_or(KeyError::NotDiscovery)?;
    if metadata.issuer != issuer {
        return Err(KeyError::OtherIssuer);
    }
    // A provider on https may not send us to a plain port of this machine.
    TrustedUrl::parse(&metadata.jwks_uri)
        .filter(|keys| keys.is_https() || !url.is_https())
        .ok_or(KeyError::InsecureKeyUrl)
}

pub(super) fn read_file(path: &Path) -> Result<KeySet, KeyError> {
    let mut document = Vec::new();
    let mut file = File::open(path)?.take(LARGEST_DOCUMENT as u64 + 1);
    if file.read_to_end(&mut document)? > LARGEST_DOCUMENT {
        return Err(KeyError::TooLarge);
    }
    KeySet::parse(&document)
}
