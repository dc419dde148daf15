//! How a cache is laid out in Redis, and the commands on it.
//!
//! Under `<prefix>:<application>:<cache>:` there are three kinds of key.
//!
//! - `versions` is a hash with the cache's *generation* and, for each group of keys, the token of
//!   its last invalidation. Together they are a key's version. All are random, so none comes back
//!   after Redis has lost data.
//! - A key's digest names its entry, which expires, and is valid only in its generation.
//! - `index` orders the entries by age, so that the oldest go when the cache is full.
//!
//! To clear a cache is to remove `versions`. The next lookup begins a new generation.

use std::hash::{BuildHasher, RandomState};

use redis::{RedisResult, Script, ScriptInvocation, aio::MultiplexedConnection};
use spicekit::{CacheDefinition, CacheKey, CacheLookup, CacheVersion};

use crate::envelope;

pub(crate) struct Keyspace {
    prefix: String,
    get: Script,
    put: Script,
    invalidate: Script,
}

impl Keyspace {
    pub(crate) fn new(prefix: &str) -> Self {
        Self {
            prefix: prefix.to_owned(),
            get: Script::new(include_str!("scripts/get.lua")),
            put: Script::new(include_str!("scripts/put.lua")),
            invalidate: Script::new(include_str!("scripts/invalidate.lua")),
        }
    }

    fn name(&self, cache: &CacheDefinition, last: &str) -> String {
        format!(
            "{}:{}:{}:{last}",
            self.prefix, cache.application, cache.name
        )
    }

    /// Gives a script the keys and the first argument that all of them take.
    fn call<'a>(
        &self,
        script: &'a Script,
        cache: &CacheDefinition,
        key: CacheKey,
    ) -> ScriptInvocation<'a> {
        let mut call = script.prepare_invoke();
        for last in ["versions", "index", &key.to_string()] {
            call.key(self.name(cache, last));
        }
        call.arg(key.group());
        call
    }

    pub(crate) async fn get(
        &self,
        mut connection: MultiplexedConnection,
        cache: &CacheDefinition,
        key: CacheKey,
    ) -> RedisResult<CacheLookup> {
        let mut call = self.call(&self.get, cache, key);
        let (generation, invalidation, sealed): (Vec<u8>, Vec<u8>, Vec<u8>) =
            call.arg(token()).invoke_async(&mut connection).await?;
        let value = envelope::open(key, &generation, &sealed);
        let version = [generation, invalidation].join(&b' ');
        Ok(CacheLookup::new(value, CacheVersion(version)))
    }

    pub(crate) async fn put(
        &self,
        mut connection: MultiplexedConnection,
        cache: &CacheDefinition,
        key: CacheKey,
        version: &CacheVersion,
        value: &[u8],
    ) -> RedisResult<()> {
        let mut parts = version.0.splitn(2, |byte| *byte == b' ');
        let generation = parts.next().unwrap_or_default();
        let mut call = self.call(&self.put, cache, key);
        call.arg(generation)
            .arg(parts.next().unwrap_or_default())
            .arg(envelope::seal(key, generation, value))
            .arg(cache.ttl.as_millis().max(1).to_string())
            .arg(cache.capacity);
        call.invoke_async(&mut connection).await
    }

    pub(crate) async fn invalidate(
        &self,
        mut connection: MultiplexedConnection,
        cache: &CacheDefinition,
        key: CacheKey,
    ) -> RedisResult<()> {
        let mut call = self.call(&self.invalidate, cache, key);
        call.arg(token()).invoke_async(&mut connection).await
    }

    pub(crate) async fn clear(
        &self,
        mut connection: MultiplexedConnection,
        cache: &CacheDefinition,
    ) -> RedisResult<()> {
        let mut command = redis::cmd("UNLINK");
        command.arg(self.name(cache, "versions"));
        command.exec_async(&mut connection).await
    }

    /// Fails on a server that answers, but would refuse the cache: a replica, a full one, or one
    /// that wants a password or allows no scripts.
    pub(crate) async fn probe(&self, mut connection: MultiplexedConnection) -> RedisResult<()> {
        let mut command = redis::cmd("EVAL");
        command.arg("redis.call('SET', KEYS[1], '', 'PX', 1)");
        command.arg(1).arg(format!("{}:probe", self.prefix));
        command.exec_async(&mut connection).await
    }
}

/// A text that no replica has used before.
fn token() -> String {
    // The standard hasher's keys come from the operating system, and differ for each state.
    format!("{:016x}", RandomState::new().hash_one(()))
}
