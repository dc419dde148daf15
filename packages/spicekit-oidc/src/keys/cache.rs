//! Keeps the last keys that were fetched, and decides when to fetch again.
//!
//! A token with a known key never waits. Any other queues for the lock that a fetch holds. Once it
//! has the lock, it fetches only if no fetch has ended since it joined the queue or within the
//! cooldown. So a crowd shares one fetch, and made-up key ids cannot flood the provider.
//!
//! A fetch runs in a task of its own, so that a caller who hangs up does not cancel it for the rest.
//! One that fails leaves the keys as they were.

use std::{error::Error, iter, sync::Arc, time::Duration};

use jsonwebtoken::{Algorithm, DecodingKey};
use tokio::{
    sync::{Mutex, watch},
    time::{Instant, sleep, timeout},
};

use super::{
    KeyError, KeySet,
    source::{Source, read_file},
};
use crate::{OidcSettings, SetupError, TokenError, warning::warn};

const RETRY_AFTER_FAILURE: Duration = Duration::from_secs(10);

pub(crate) struct KeyCache {
    keys: watch::Sender<KeySet>,
    /// The development key has none.
    upstream: Option<Arc<Upstream>>,
}

struct Upstream {
    source: Source,
    interval: Duration,
    cooldown: Duration,
    timeout: Duration,
    last_fetch: Arc<Mutex<Option<Fetch>>>,
}

#[derive(Clone, Copy)]
struct Fetch {
    ended: Instant,
    gave_keys: bool,
}

impl KeyCache {
    /// Reads a file at once, so that a bad one stops the start. A provider may be down for now.
    pub(crate) fn new(issuer: &str, settings: &OidcSettings) -> Result<Self, SetupError> {
        let positive = |key, time: Duration| match time.is_zero() {
            true => Err(SetupError::setting(key, "must be more than 0s")),
            false => Ok(time),
        };
        let upstream = Upstream {
            source: Source::new(issuer, settings)?,
            interval: positive("oidc.refresh-interval", settings.refresh_interval)?,
            cooldown: settings.refetch_cooldown,
            timeout: positive("oidc.fetch-timeout", settings.fetch_timeout)?,
            last_fetch: Arc::default(),
        };
        let keys = match &upstream.source {
            Source::File(path) => read_file(path)
                .and_then(|keys| {
                    (!keys.is_empty())
                        .then_some(keys)
                        .ok_or(KeyError::NoUsableKey)
                })
                .map_err(|error| SetupError::KeyFile(error.into()))?,
            _ => KeySet::default(),
        };
        Ok(Self {
            keys: watch::Sender::new(keys),
            upstream: Some(Arc::new(upstream)),
        })
    }

    pub(crate) fn fixed(keys: KeySet) -> Self {
        Self {
            keys: watch::Sender::new(keys),
            upstream: None,
        }
    }

    pub(crate) async fn find(
        &self,
        id: Option<&str>,
        algorithm: Algorithm,
    ) -> Result<Arc<DecodingKey>, TokenError> {
        let cached = || {
            let keys = self.keys.borrow();
            keys.find(id, algorithm).ok_or(match keys.is_empty() {
                true => TokenError::NoKeys,
                false => TokenError::UnknownKey,
            })
        };
        match (cached(), &self.upstream) {
            (Err(_), Some(upstream)) => {
                self.fetch(upstream, upstream.cooldown).await;
                cached()
            }
            (outcome, _) => outcome,
        }
    }

    /// Fetches now and then at each interval, until it is dropped.
    pub(crate) async fn refresh_periodically(&self) {
        let Some(upstream) = &self.upstream else {
            return;
        };
        loop {
            sleep(match self.fetch(upstream, Duration::ZERO).await {
                true => upstream.interval,
                false => upstream.interval.min(RETRY_AFTER_FAILURE),
            })
            .await;
        }
    }

    /// Says whether the latest fetch, which may be another caller's, gave keys.
    async fn fetch(&self, upstream: &Arc<Upstream>, cooldown: Duration) -> bool {
        let queued = Instant::now();
        let mut last_fetch = Arc::clone(&upstream.last_fetch).lock_owned().await;
        if let Some(last) = *last_fetch
            && (last.ended > queued || last.ended.elapsed() < cooldown)
        {
            return last.gave_keys;
        }
        let (upstream, keys) = (Arc::clone(upstream), self.keys.clone());
        let task = tokio::spawn(async move {
            let outcome = upstream.replace(&keys).await;
            if let Err(error) = &outcome {
                report(error, keys.borrow().is_empty());
            }
            let (ended, gave_keys) = (Instant::now(), outcome.is_ok());
            *last_fetch = Some(Fetch { ended, gave_keys });
            gave_keys
        });
        task.await.unwrap_or(false)
    }
}

impl Upstream {
    async fn replace(&self, keys: &watch::Sender<KeySet>) -> Result<(), KeyError> {
        let fetched = timeout(self.timeout, self.source.fetch()).await;
        let fetched = fetched.map_err(|_| KeyError::Timeout)??;
        // An empty set is an answer too: the provider has withdrawn every key.
        let is_empty = fetched.is_empty();
        keys.send_replace(fetched);
        match is_empty {
            true => Err(KeyError::NoUsableKey),
            false => Ok(()),
        }
    }
}

fn report(error: &(dyn Error + 'static), has_no_keys: bool) {
    let consequence = match has_no_keys {
        true => "requests with a token get 503",
        false => "the last ones stay in use",
    };
    let chain = iter::successors(Some(error), |&error| error.source());
    let chain: Vec<_> = chain.map(ToString::to_string).collect();
    // A TLS error can quote the peer's certificate.
    let cause = chain.join(": ").replace(char::is_control, " ");
    warn(&format!(
        "cannot fetch the issuer's keys, so {consequence}: {cause}"
    ));
}
