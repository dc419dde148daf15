//! Replicas of one application, under a key prefix that no other test has.

use std::{
    env,
    hash::{BuildHasher, RandomState},
    time::Duration,
};

use redis::{Client, FromRedisValue};
use spicekit::{CacheDefinition, CacheKey, CacheStore};
use spicekit_redis::{RedisCacheStore, RedisSettings};
use tokio::time::{sleep, timeout};

pub(crate) fn server_url() -> String {
    env::var("SPICEKIT_TEST_REDIS_URL").expect("SPICEKIT_TEST_REDIS_URL names a Redis server")
}

pub(crate) fn settings(url: &str) -> RedisSettings {
    let mut settings = RedisSettings::default();
    settings.url = Some(url.into());
    settings.key_prefix = format!("test-{:x}", RandomState::new().hash_one(()));
    // Generous, so that a busy machine is not taken for an outage.
    settings.timeout = Duration::from_secs(30);
    settings.connect_timeout = Duration::from_secs(30);
    settings
}

pub(crate) struct Replica {
    pub(crate) store: RedisCacheStore,
    pub(crate) cache: CacheDefinition,
}

impl Replica {
    pub(crate) async fn start(settings: &RedisSettings) -> Self {
        let store = RedisCacheStore::new(settings).unwrap();
        store.start().await;
        let cache = CacheDefinition::new("shop", "catalog", 1000, Duration::from_secs(600));
        Self { store, cache }
    }

    pub(crate) async fn get(&self, key: &str) -> Option<String> {
        let lookup = self.store.get(&self.cache, CacheKey::of(key)).await;
        Some(String::from_utf8(lookup.value?.to_vec()).unwrap())
    }

    /// Misses now, and stores a value when the result is called.
    pub(crate) async fn begin(&self, key: &str) -> impl AsyncFnOnce(&str) {
        let key = CacheKey::of(key);
        let version = self.store.get(&self.cache, key).await.version.unwrap();
        async move |value: &str| {
            (self
                .store
                .put(&self.cache, key, &version, value.as_bytes().into()))
            .await;
        }
    }

    pub(crate) async fn put(&self, key: &str, value: &str) {
        self.begin(key).await(value).await;
    }

    pub(crate) async fn invalidate(&self, key: &str) {
        self.store.invalidate(&self.cache, CacheKey::of(key)).await;
    }

    pub(crate) async fn reconnected(&self) {
        let waiting = async {
            while !self.store.is_connected() {
                sleep(Duration::from_millis(10)).await;
            }
        };
        timeout(Duration::from_secs(60), waiting).await.unwrap();
    }
}

/// Sends a command as another program would.
pub(crate) async fn send<T: FromRedisValue>(words: &[&str]) -> T {
    let client = Client::open(server_url()).unwrap();
    let untimed = redis::AsyncConnectionConfig::new()
        .set_connection_timeout(None)
        .set_response_timeout(None);
    let connecting = client.get_multiplexed_async_connection_with_config(&untimed);
    let mut connection = connecting.await.unwrap();
    let mut command = redis::cmd(words[0]);
    let answer = command.arg(&words[1..]).query_async(&mut connection);
    answer.await.unwrap()
}
