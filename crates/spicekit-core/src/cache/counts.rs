//! How often a cache spared its handler.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The lookups of one cache in this process.
#[derive(Debug)]
pub struct CacheCounts {
    name: &'static str,
    hits: AtomicU64,
    misses: AtomicU64,
}

impl CacheCounts {
    pub(super) fn new(name: &'static str) -> Self {
        Self {
            name,
            hits: AtomicU64::new(0),
            misses: AtomicU64::new(0),
        }
    }

    pub(super) fn record(&self, is_hit: bool) {
        let count = if is_hit { &self.hits } else { &self.misses };
        count.fetch_add(1, Relaxed);
    }

    /// The cache's name.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The lookups that got a stored value, or one that another caller computed.
    pub fn hits(&self) -> u64 {
        self.hits.load(Relaxed)
    }

    /// The lookups after which the caller had to compute.
    pub fn misses(&self) -> u64 {
        self.misses.load(Relaxed)
    }
}
