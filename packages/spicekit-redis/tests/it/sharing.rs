//! Two replicas on one server.

use std::time::Duration;

use spicekit::{CacheKey, CacheStore};

use crate::fixture::{Replica, send, server_url, settings};

/// Two replicas, and what their cache's keys begin with.
async fn pair() -> (Replica, Replica, String) {
    let settings = settings(&server_url());
    let stem = format!("{}:shop:catalog:", settings.key_prefix);
    let (one, two) = (Replica::start(&settings), Replica::start(&settings));
    (one.await, two.await, stem)
}

#[tokio::test]
#[ignore = "needs Redis"]
async fn entries_and_invalidations_are_shared() {
    let (one, two, _) = pair().await;
    one.put("a", "é\r\n\0").await;
    one.put("b", "").await;
    assert_eq!(two.get("a").await.as_deref(), Some("é\r\n\0"));
    two.invalidate("a").await;
    assert_eq!(
        [one.get("a").await, one.get("b").await],
        [None, Some(String::new())]
    );
    two.store.clear(&two.cache).await;
    assert_eq!([one.get("b").await, one.get("b").await], [None, None]);
}

#[tokio::test]
#[ignore = "needs Redis"]
async fn caches_applications_and_prefixes_are_apart() {
    let (one, mut two, _) = pair().await;
    one.put("a", "first").await;
    let elsewhere = Replica::start(&settings(&server_url())).await;
    assert_eq!(elsewhere.get("a").await, None);
    for (application, name) in [("shop", "prices"), ("blog", "catalog")] {
        (two.cache.application, two.cache.name) = (application, name);
        assert_eq!(two.get("a").await, None);
        two.store.clear(&two.cache).await;
    }
    assert_eq!(one.get("a").await.as_deref(), Some("first"));
}

#[tokio::test]
#[ignore = "needs Redis"]
async fn an_invalidation_wins_over_a_computation_on_another_replica() {
    let (one, two, _) = pair().await;
    for _ in 0..2 {
        let finish = one.begin("a").await;
        two.invalidate("a").await;
        finish("stale").await;
        assert_eq!(two.get("a").await, None);
    }
    let finish = one.begin("a").await;
    two.store.clear(&two.cache).await;
    two.put("a", "fresh").await;
    finish("stale").await;
    assert_eq!(two.get("a").await.as_deref(), Some("fresh"));
}

#[tokio::test]
#[ignore = "needs Redis"]
async fn entries_expire_and_the_oldest_make_room() {
    let (mut one, _, stem) = pair().await;
    one.cache.capacity = 2;
    one.cache.ttl = Duration::from_secs(24 * 3600 + 1800);
    let mut found = Vec::new();
    for key in ["a", "b", "c"] {
        one.put(key, key).await;
    }
    for key in ["a", "b", "c"] {
        let seconds: i64 = send(&["TTL", &format!("{stem}{}", CacheKey::of(key))]).await;
        found.push((one.get(key).await, seconds / 3600));
    }
    assert_eq!(
        found,
        [(None, 0), (Some("b".into()), 24), (Some("c".into()), 24)]
    );
}

#[tokio::test]
#[ignore = "needs Redis"]
async fn a_corrupt_or_foreign_value_is_a_miss_and_is_replaced() {
    let (one, _, stem) = pair().await;
    let [entry, other] = ["a", "b"].map(|key| format!("{stem}{}", CacheKey::of(key)));
    let [versions, index] = ["versions", "index"].map(|last| format!("{stem}{last}"));
    let damages: [&[&[&str]]; 6] = [
        &[&["SET", &entry, "foreign"]],
        &[&["SETRANGE", &entry, "33", "X"]],
        &[&["RENAME", &other, &entry]],
        &[&["DEL", &entry], &["LPUSH", &entry, "item"]],
        &[&["SET", &versions, "foreign"], &["SET", &index, "foreign"]],
        &[&["HSET", &versions, "generation", "another"]],
    ];
    for damage in damages {
        one.put("a", "first").await;
        one.put("b", "other").await;
        for command in damage {
            send::<()>(command).await;
        }
        assert_eq!(one.get("a").await, None, "{damage:?}");
        one.put("a", "second").await;
        assert_eq!(one.get("a").await.as_deref(), Some("second"), "{damage:?}");
    }
}
