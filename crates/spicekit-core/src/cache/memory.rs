//! The default store, which holds one cache in the process.

use std::{
    collections::HashMap,
    future::ready,
    sync::{Arc, PoisonError, RwLock},
};

use tokio::time::Instant;

use super::{CacheDefinition, CacheFuture, CacheKey, CacheLookup, CacheStore, CacheVersion};

pub(super) struct MemoryStore {
    entries: moka::sync::Cache<CacheKey, Entry>,
    /// Held while `entries` is used, so that no invalidation comes between a check and a write.
    versions: RwLock<Versions>,
}

#[derive(Clone)]
struct Entry {
    value: Arc<[u8]>,
    clears: u64,
    /// Moka frees expired entries by the system's clock. This one follows a test's virtual time.
    expiry: Instant,
}

#[derive(Default)]
struct Versions {
    clears: u64,
    invalidations: HashMap<u16, u64>,
}

impl Versions {
    fn of(&self, key: CacheKey) -> CacheVersion {
        let invalidations = self.invalidations.get(&key.group()).unwrap_or(&0);
        CacheVersion((self.clears + invalidations).to_le_bytes().to_vec())
    }
}

impl MemoryStore {
    pub(super) fn new(cache: &CacheDefinition) -> Self {
        Self {
            entries: moka::sync::Cache::builder()
                .max_capacity(cache.capacity)
                .eviction_policy(moka::policy::EvictionPolicy::lru())
                .time_to_live(cache.ttl)
                .build(),
            versions: RwLock::default(),
        }
    }
}

impl CacheStore for MemoryStore {
    fn get<'a>(&'a self, _: &'a CacheDefinition, key: CacheKey) -> CacheFuture<'a, CacheLookup> {
        let versions = self.versions.read().unwrap_or_else(PoisonError::into_inner);
        let value = (self.entries.get(&key))
            .filter(|entry| entry.clears == versions.clears && Instant::now() < entry.expiry)
            .map(|entry| entry.value);
        Box::pin(ready(CacheLookup::new(value, versions.of(key))))
    }

    fn put<'a>(
        &'a self,
        cache: &'a CacheDefinition,
        key: CacheKey,
        version: &'a CacheVersion,
        value: Arc<[u8]>,
    ) -> CacheFuture<'a, ()> {
        let versions = self.versions.read().unwrap_or_else(PoisonError::into_inner);
        if versions.of(key) == *version {
            let entry = Entry {
                value,
                clears: versions.clears,
                expiry: Instant::now() + cache.ttl,
            };
            self.entries.insert(key, entry);
        }
        Box::pin(ready(()))
    }

    fn invalidate<'a>(&'a self, _: &'a CacheDefinition, key: CacheKey) -> CacheFuture<'a, ()> {
        let mut versions = (self.versions.write()).unwrap_or_else(PoisonError::into_inner);
        *versions.invalidations.entry(key.group()).or_default() += 1;
        self.entries.invalidate(&key);
        Box::pin(ready(()))
    }

    fn clear<'a>(&'a self, _: &'a CacheDefinition) -> CacheFuture<'a, ()> {
        let mut versions = (self.versions.write()).unwrap_or_else(PoisonError::into_inner);
        versions.clears += 1;
        self.entries.invalidate_all();
        Box::pin(ready(()))
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[tokio::test]
    async fn a_full_cache_keeps_the_latest_entries() {
        let cache = CacheDefinition::new("shop", "catalog", 3, Duration::MAX);
        let store = MemoryStore::new(&cache);
        for number in 0..10_u8 {
            let key = CacheKey::of(&number);
            let version = store.get(&cache, key).await.version.unwrap();
            store.put(&cache, key, &version, [number].into()).await;
        }
        store.entries.run_pending_tasks();
        let mut kept: Vec<_> = (store.entries.iter())
            .map(|(_, entry)| entry.value[0])
            .collect();
        kept.sort_unstable();
        assert_eq!(kept, [7, 8, 9]);
    }
}
