//! The trait of the places where caches keep their entries.

use std::{pin::Pin, sync::Arc, time::Duration};

use super::CacheKey;

/// What the methods of a [`CacheStore`] return.
pub type CacheFuture<'a, T> = Pin<Box<dyn Future<Output = T> + Send + 'a>>;

/// Keeps the entries of all of an application's caches. Without such a bean they are in memory.
///
/// No method can fail. A store that is out of reach misses, does so quickly, and logs it itself.
pub trait CacheStore: Send + Sync + 'static {
    /// Whether this store keeps the cache. If not, it stays in memory. This is asked once, when
    /// the application is constructed.
    fn keeps(&self, _cache: &CacheDefinition) -> bool {
        true
    }

    /// Gives the key's value, if it has one, and its current version.
    fn get<'a>(&'a self, cache: &'a CacheDefinition, key: CacheKey)
    -> CacheFuture<'a, CacheLookup>;

    /// Stores a value if the key still has `version`. The check and the write must be one step.
    fn put<'a>(
        &'a self,
        cache: &'a CacheDefinition,
        key: CacheKey,
        version: &'a CacheVersion,
        value: Arc<[u8]>,
    ) -> CacheFuture<'a, ()>;

    /// Removes the key's value, and gives the key a version that it has never had.
    fn invalidate<'a>(&'a self, cache: &'a CacheDefinition, key: CacheKey) -> CacheFuture<'a, ()>;

    /// Invalidates every key of the cache.
    fn clear<'a>(&'a self, cache: &'a CacheDefinition) -> CacheFuture<'a, ()>;
}

/// One cache's identity and limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct CacheDefinition {
    /// The name of the application that has the cache.
    pub application: &'static str,
    /// The cache's name, which is unique in its application.
    pub name: &'static str,
    /// How many entries to keep at most.
    pub capacity: u64,
    /// How long an entry lasts after it was stored.
    pub ttl: Duration,
}

impl CacheDefinition {
    /// Describes a cache. A `ttl` of more than a century is taken as a century, so that a store
    /// can add it to a clock.
    pub fn new(
        application: &'static str,
        name: &'static str,
        capacity: u64,
        ttl: Duration,
    ) -> Self {
        const CENTURY: Duration = Duration::from_secs(100 * 365 * 24 * 60 * 60);
        Self {
            application,
            name,
            capacity,
            ttl: ttl.min(CENTURY),
        }
    }
}

/// Stands for the invalidations that a key has had. Only its store gives the bytes a meaning.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CacheVersion(pub Vec<u8>);

/// The answer of [`CacheStore::get`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CacheLookup {
    /// The value, or `None` for a miss.
    pub value: Option<Arc<[u8]>>,
    /// The key's version, or `None` if the store is out of reach.
    pub version: Option<CacheVersion>,
}

impl CacheLookup {
    /// A miss, after which nothing is stored.
    pub const UNAVAILABLE: Self = Self {
        value: None,
        version: None,
    };

    /// What a store that is in reach has found.
    pub fn new(value: Option<Arc<[u8]>>, version: CacheVersion) -> Self {
        Self {
            value,
            version: Some(version),
        }
    }
}
