//! The manifest, the settings, and starting without a server.

use std::time::Duration;

use expect_test::expect;
use spicekit::{CacheKey, CacheLookup, CacheStore, stack::verify_installable};
use spicekit_redis::{PACKAGE, RedisCacheStore};
use tokio::net::TcpListener;

use crate::{
    fixture::{Replica, settings},
    log,
};

#[test]
fn the_package_can_be_installed() {
    verify_installable(&PACKAGE).unwrap();
}

#[test]
fn a_bad_setting_is_named_and_never_quoted() {
    let mut faulty = ["", "http://:hunter2@127.0.0.1", "redis://127.0.0.1/hunter2"]
        .map(settings)
        .to_vec();
    let mut settings = settings("redis://127.0.0.1");
    settings.timeout = Duration::ZERO;
    faulty.push(settings);
    let report: String = (faulty.iter())
        .map(|settings| RedisCacheStore::new(settings).unwrap_err().to_string() + "\n")
        .collect();
    expect![[r#"
        the setting `redis.url` is not a Redis URL: write redis://user:password@host:6379/0, and percent-encode the password
        the setting `redis.url` is not a Redis URL: write redis://user:password@host:6379/0, and percent-encode the password
        the setting `redis.url` is not a Redis URL: write redis://user:password@host:6379/0, and percent-encode the password
        the setting `redis.timeout` must be more than zero
    "#]].assert_eq(&report);
}

#[test]
fn tls_needs_its_feature() {
    let refusal = RedisCacheStore::new(&settings("rediss://127.0.0.1")).err();
    let expected =
        "the setting `redis.url` asks for TLS: turn on the feature `tls` of spicekit-redis";
    assert_eq!(
        refusal.map(|error| error.to_string()).as_deref(),
        (!cfg!(feature = "tls")).then_some(expected)
    );
}

#[tokio::test]
async fn without_a_url_the_caches_stay_in_memory() {
    log::record();
    let mut settings = settings("");
    settings.url = None;
    let replica = Replica::start(&settings).await;
    assert!(!replica.store.keeps(&replica.cache));
    expect![[r#"
        INFO `redis.url` is not set, so each replica caches in its own memory
    "#]]
    .assert_eq(&log::take());
}

#[tokio::test]
async fn a_server_that_never_answers_does_not_stop_the_start() {
    log::record();
    let silent = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let mut settings = settings(&format!("redis://{}", silent.local_addr().unwrap()));
    settings.connect_timeout = Duration::from_millis(20);
    let replica = Replica::start(&settings).await;
    let lookup = replica.store.get(&replica.cache, CacheKey::of("a")).await;
    assert_eq!(lookup, CacheLookup::UNAVAILABLE);
    replica.invalidate("a").await;
    replica.store.stop().await;
    expect![[r#"
        WARN Redis is out of reach, so caches miss until it is back: timed out
        WARN an invalidation of the cache `catalog` did not reach Redis, so its entries may be stale until they expire
    "#]].assert_eq(&log::take());
}
