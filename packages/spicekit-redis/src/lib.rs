//! Shares the entries and invalidations of `#[cacheable]` routes between replicas, through Redis.
//!
//! Install the package, and set `redis.url`. While Redis is out of reach every request is a miss.
//! The feature `tls` adds `rediss://` URLs.
//!
//! ```
//! spicekit::stack! {
//!     pub Platform {
//!         install spicekit_redis;
//!     }
//! }
//! # fn main() {}
//! ```

#![warn(missing_debug_implementations)]

mod envelope;
mod keyspace;
mod link;
mod log;
mod settings;
mod store;

pub use settings::{RedisSettings, SetupError};
use spicekit::stack::{Package, Provides};
pub use store::RedisCacheStore;

/// The manifest.
pub const PACKAGE: Package = Package {
    id: "redis",
    version: "0.1.0",
    provides: &[Provides::Service("cache-store")],
    ..Package::DEFAULT
};
