//! Lets concurrent misses share one computation.
//!
//! The first caller to miss a key at some version enters a channel in a table and computes. Those
//! who find the channel wait on it for one of three outcomes. They take a value. After a result
//! that cannot be shared they all compute at once, so that failures do not queue up behind each
//! other. And if the computation was dropped they start again, and one of them takes over.

use std::{
    collections::{HashMap, hash_map::Entry},
    fmt,
    sync::{Arc, Mutex},
    thread,
};

use tokio::sync::watch;

use super::{CacheCounts, CacheDefinition, CacheKey, CacheStore, CacheVersion};
use crate::synchronization::lock;

type Subject = (CacheKey, Option<CacheVersion>);

#[derive(Clone, Debug)]
enum Outcome {
    Value(Arc<[u8]>),
    Unshared,
    Abandoned,
}

/// What the clones of a cache's handle have in common.
pub(super) struct Shared {
    pub(super) definition: CacheDefinition,
    pub(super) store: Arc<dyn CacheStore>,
    pub(super) counts: Arc<CacheCounts>,
    running: Mutex<HashMap<Subject, watch::Sender<Option<Outcome>>>>,
}

/// What a caller of a cache has to do next.
#[derive(Debug)]
pub enum Consulted<'a, T> {
    /// Use this value.
    Found(T),
    /// Compute the value, for others too.
    Compute(Computation<'a>),
    /// Compute a result for itself alone.
    Bypass,
}

impl Shared {
    pub(super) fn new(definition: CacheDefinition, store: Arc<dyn CacheStore>) -> Self {
        Self {
            counts: Arc::new(CacheCounts::new(definition.name)),
            definition,
            store,
            running: Mutex::default(),
        }
    }

    pub(super) async fn consult<T>(
        &self,
        key: CacheKey,
        decode: fn(Arc<[u8]>) -> Option<T>,
    ) -> Consulted<'_, T> {
        loop {
            let lookup = self.store.get(&self.definition, key).await;
            if let Some(found) = lookup.value.and_then(decode) {
                return Consulted::Found(found);
            }
            let mut waiting = match self.lead_or_wait((key, lookup.version)) {
                Ok(computation) => return computation.unless_stored(decode).await,
                Err(waiting) => waiting,
            };
            let outcome = waiting.wait_for(Option::is_some).await;
            match outcome.ok().and_then(|outcome| outcome.clone()) {
                Some(Outcome::Value(value)) => {
                    return decode(value).map_or(Consulted::Bypass, Consulted::Found);
                }
                Some(Outcome::Unshared) => return Consulted::Bypass,
                Some(Outcome::Abandoned) | None => {}
            }
        }
    }

    fn lead_or_wait(
        &self,
        subject: Subject,
    ) -> Result<Computation<'_>, watch::Receiver<Option<Outcome>>> {
        match lock(&self.running).entry(subject.clone()) {
            Entry::Occupied(running) => Err(running.get().subscribe()),
            Entry::Vacant(place) => Ok(Computation {
                cache: self,
                subject,
                channel: place.insert(watch::Sender::new(None)).clone(),
                outcome: Outcome::Abandoned,
            }),
        }
    }

    /// Keeps later callers from joining the computations of these keys. Versions do that too, but
    /// a store that is out of reach gives none.
    pub(super) fn close_computations(&self, is_stale: impl Fn(&CacheKey) -> bool) {
        lock(&self.running).retain(|(key, _), _| !is_stale(key));
    }
}

/// The duty to compute a value. Dropping it passes the duty to a caller who is waiting.
pub struct Computation<'a> {
    cache: &'a Shared,
    subject: Subject,
    channel: watch::Sender<Option<Outcome>>,
    outcome: Outcome,
}

impl<'a> Computation<'a> {
    /// Looks again, since the last computation may have ended while the miss was on its way here.
    async fn unless_stored<T>(mut self, decode: fn(Arc<[u8]>) -> Option<T>) -> Consulted<'a, T> {
        let cache = self.cache;
        if let Some(value) = (cache.store.get(&cache.definition, self.subject.0).await).value
            && let Some(found) = decode(Arc::clone(&value))
        {
            self.outcome = Outcome::Value(value);
            return Consulted::Found(found);
        }
        Consulted::Compute(self)
    }

    /// Watches the callers who wait for the value.
    pub fn waiters(&self) -> Waiters {
        Waiters(self.channel.clone())
    }

    /// Stores the value, unless the key was invalidated, and gives it to those who wait.
    pub async fn succeed(mut self, value: Arc<[u8]>) {
        self.outcome = Outcome::Value(Arc::clone(&value));
        let cache = self.cache;
        if let (key, Some(version)) = &self.subject {
            (cache.store.put(&cache.definition, *key, version, value)).await;
        }
    }

    /// Stores nothing, and lets those who wait compute for themselves.
    pub fn fail(mut self) {
        self.outcome = Outcome::Unshared;
    }
}

impl Drop for Computation<'_> {
    fn drop(&mut self) {
        let mut running = lock(&self.cache.running);
        // After an invalidation the place may belong to a later computation.
        if (running.get(&self.subject)).is_some_and(|other| other.same_channel(&self.channel)) {
            running.remove(&self.subject);
        }
        drop(running);
        self.channel.send_replace(Some(match thread::panicking() {
            true => Outcome::Unshared,
            false => self.outcome.clone(),
        }));
    }
}

impl fmt::Debug for Computation<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Computation")
            .field("cache", &self.cache.definition.name)
            .finish_non_exhaustive()
    }
}

/// The callers who wait for a [`Computation`].
#[derive(Clone)]
pub struct Waiters(watch::Sender<Option<Outcome>>);

impl Waiters {
    /// Whether nobody waits.
    pub fn is_empty(&self) -> bool {
        self.0.is_closed()
    }

    /// Returns once nobody waits.
    pub async fn gone(&self) {
        self.0.closed().await;
    }
}

impl fmt::Debug for Waiters {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let count = self.0.receiver_count();
        formatter.debug_tuple("Waiters").field(&count).finish()
    }
}
