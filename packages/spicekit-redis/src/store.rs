//! The bean that keeps caches in Redis.

use std::{
    fmt,
    sync::{Arc, Mutex, PoisonError},
};

use spicekit::{
    CacheDefinition, CacheFuture, CacheKey, CacheLookup, CacheStore, CacheVersion, on_start,
    on_stop, service,
};
use tokio::task::JoinSet;

use crate::{RedisSettings, SetupError, link::Link, log};

/// Keeps the application's caches in Redis, if `redis.url` is set.
pub struct RedisCacheStore {
    link: Option<Arc<Link>>,
    /// Holds the task that reconnects, which therefore ends with the store.
    reconnecting: Mutex<JoinSet<()>>,
}

#[service(name = "redis_cache_store", implements(CacheStore))]
impl RedisCacheStore {
    /// Checks the settings. It does not connect.
    ///
    /// # Errors
    ///
    /// The URL cannot be used, or a timeout is zero.
    pub fn new(settings: &RedisSettings) -> Result<Self, SetupError> {
        Ok(Self {
            link: (settings.client()?).map(|client| Arc::new(Link::new(client, settings))),
            reconnecting: Mutex::default(),
        })
    }

    /// Tries once to connect, and from then on reconnects in the background.
    #[on_start]
    pub async fn start(&self) {
        let Some(link) = self.link.clone() else {
            return log::info("`redis.url` is not set, so each replica caches in its own memory");
        };
        link.connect().await;
        let mut tasks = (self.reconnecting.lock()).unwrap_or_else(PoisonError::into_inner);
        tasks.spawn(async move { link.keep_up().await });
    }

    /// Delivers the invalidations that an outage held up, if it can, and disconnects.
    #[on_stop]
    pub async fn stop(&self) {
        let mut tasks = std::mem::take(
            &mut *(self.reconnecting.lock()).unwrap_or_else(PoisonError::into_inner),
        );
        tasks.shutdown().await;
        if let Some(link) = &self.link {
            link.close().await;
        }
    }

    /// Whether Redis is in use, as far as the last command showed.
    pub fn is_connected(&self) -> bool {
        self.link.as_ref().is_some_and(|link| link.is_up())
    }

    /// Invalidates one key or all in a task, so that a client who hangs up cannot lose it.
    async fn forget(&self, cache: CacheDefinition, key: Option<CacheKey>) {
        let Some(link) = self.link.clone() else {
            return;
        };
        let task = tokio::spawn(async move {
            let keyspace = &link.keyspace;
            let command = |connection| async move {
                match key {
                    Some(key) => keyspace.invalidate(connection, &cache, key).await,
                    None => keyspace.clear(connection, &cache).await,
                }
            };
            link.run(Some(cache), command).await;
        });
        // The task is lost only with its runtime.
        let _ = task.await;
    }
}

impl CacheStore for RedisCacheStore {
    fn keeps(&self, _cache: &CacheDefinition) -> bool {
        self.link.is_some()
    }

    fn get<'a>(
        &'a self,
        cache: &'a CacheDefinition,
        key: CacheKey,
    ) -> CacheFuture<'a, CacheLookup> {
        Box::pin(async move {
            let Some(link) = &self.link else {
                return CacheLookup::UNAVAILABLE;
            };
            let command = |connection| link.keyspace.get(connection, cache, key);
            (link.run(None, command).await).unwrap_or(CacheLookup::UNAVAILABLE)
        })
    }

    fn put<'a>(
        &'a self,
        cache: &'a CacheDefinition,
        key: CacheKey,
        version: &'a CacheVersion,
        value: Arc<[u8]>,
    ) -> CacheFuture<'a, ()> {
        Box::pin(async move {
            if let Some(link) = &self.link {
                let value = &*value;
                let command =
                    |connection| link.keyspace.put(connection, cache, key, version, value);
                link.run(None, command).await;
            }
        })
    }

    fn invalidate<'a>(&'a self, cache: &'a CacheDefinition, key: CacheKey) -> CacheFuture<'a, ()> {
        Box::pin(self.forget(*cache, Some(key)))
    }

    fn clear<'a>(&'a self, cache: &'a CacheDefinition) -> CacheFuture<'a, ()> {
        Box::pin(self.forget(*cache, None))
    }
}

impl fmt::Debug for RedisCacheStore {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("RedisCacheStore")
            .field("is_connected", &self.is_connected())
            .finish_non_exhaustive()
    }
}
