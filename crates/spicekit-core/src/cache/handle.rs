//! The typed handle of a cache, and how an application builds one.

use std::{fmt, hash::Hash, marker::PhantomData, sync::Arc, time::Duration};

use super::{
    CacheCounts, CacheDefinition, CacheKey, CacheStore, Consulted, computation::Shared,
    memory::MemoryStore,
};
use crate::{Cause, settings::Setting, synchronization::lock, wiring::Assembly};

/// Invalidates the responses of a `#[cacheable]` route. `K` is what its handler takes from the
/// request.
///
/// Invalidate after the change is visible to the handler, which in a transaction is after the
/// commit. A response that was being computed meanwhile is not stored.
///
/// ```
/// use spicekit_core::Cache;
///
/// struct Prices {
///     product_cache: Cache<String>,
/// }
///
/// impl Prices {
///     async fn changed(&self, sku: String) {
///         self.product_cache.invalidate(&sku).await;
///     }
/// }
/// ```
pub struct Cache<K> {
    shared: Arc<Shared>,
    key: PhantomData<fn(&K)>,
}

impl<K> Cache<K> {
    /// Forgets the response for one key.
    pub fn invalidate<'a>(&'a self, key: &K) -> impl Future<Output = ()> + Send + use<'a, K>
    where
        K: Hash,
    {
        let (cache, key) = (&*self.shared, CacheKey::of(key));
        async move {
            cache.close_computations(|computed| *computed == key);
            cache.store.invalidate(&cache.definition, key).await;
        }
    }

    /// Forgets every response.
    pub async fn clear(&self) {
        let cache = &*self.shared;
        cache.close_computations(|_| true);
        cache.store.clear(&cache.definition).await;
    }

    /// The digest of something that hashes as a `K` does, such as a tuple of references.
    #[doc(hidden)]
    pub fn key_of(&self, key: &(impl Hash + ?Sized)) -> CacheKey {
        CacheKey::of(key)
    }

    /// Looks a key up, and waits if another caller is computing it. A value that does not decode
    /// is a miss.
    #[doc(hidden)]
    pub async fn consult<T>(
        &self,
        key: CacheKey,
        decode: fn(Arc<[u8]>) -> Option<T>,
    ) -> Consulted<'_, T> {
        let consulted = self.shared.consult(key, decode).await;
        (self.shared.counts).record(matches!(consulted, Consulted::Found(_)));
        consulted
    }
}

impl<K> Clone for Cache<K> {
    fn clone(&self) -> Self {
        Self {
            shared: Arc::clone(&self.shared),
            key: PhantomData,
        }
    }
}

impl<K> fmt::Debug for Cache<K> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let definition = &self.shared.definition;
        formatter.debug_tuple("Cache").field(definition).finish()
    }
}

impl Assembly {
    /// Makes a cache in `store`, or else in memory.
    ///
    /// # Errors
    ///
    /// The capacity is not a positive `u64`, or the time to live not a positive `Duration`.
    pub fn cache<K>(
        &self,
        name: &'static str,
        capacity: &'static Setting,
        ttl: &'static Setting,
        store: Option<Arc<dyn CacheStore>>,
    ) -> Result<Cache<K>, Cause> {
        let definition = CacheDefinition::new(
            self.application_name(),
            name,
            self.settings().get_positive::<u64>(capacity)?,
            self.settings().get_positive::<Duration>(ttl)?,
        );
        let store = (store.filter(|store| store.keeps(&definition)))
            .unwrap_or_else(|| Arc::new(MemoryStore::new(&definition)));
        let shared = Arc::new(Shared::new(definition, store));
        lock(&self.cache_counts).push(Arc::clone(&shared.counts));
        Ok(Cache {
            shared,
            key: PhantomData,
        })
    }

    /// The counts of the caches that have been made.
    pub fn cache_counts(&self) -> Vec<Arc<CacheCounts>> {
        lock(&self.cache_counts).clone()
    }
}
