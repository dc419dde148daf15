//! Caches of responses: the typed handle, and the stores behind it.
//!
//! A store gives each key a *version*, which every invalidation of the key changes. A lookup that
//! misses returns it, and the value computed afterwards is stored only if the key still has that
//! version. Concurrent misses share a computation only if they saw the same version. So an
//! invalidation wins over whatever began before it, even on another replica.

mod computation;
mod counts;
mod handle;
mod key;
mod memory;
mod store;

pub use computation::{Computation, Consulted, Waiters};
pub use counts::CacheCounts;
pub use handle::Cache;
pub use key::CacheKey;
pub use store::{CacheDefinition, CacheFuture, CacheLookup, CacheStore, CacheVersion};
