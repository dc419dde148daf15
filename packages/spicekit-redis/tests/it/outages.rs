//! A replica loses the server, and finds it again.

use std::{
    task::{Context, Poll, Waker},
    time::Duration,
};

use spicekit::{CacheKey, CacheLookup, CacheStore};

use crate::{
    fixture::{Replica, server_url, settings},
    log,
    relay::{Relay, Way},
};

/// A replica behind a relay, and one that stays connected.
async fn pair(way: Way) -> (Relay, Replica, Replica) {
    log::record();
    let relay = Relay::start(way).await;
    let direct = settings(&server_url());
    let mut relayed = direct.clone();
    relayed.url = Some(relay.url.as_str().into());
    relayed.timeout = Duration::from_secs(2);
    let (relayed, direct) = (Replica::start(&relayed), Replica::start(&direct));
    (relay, relayed.await, direct.await)
}

/// The log, without the causes, whose words are the operating system's.
fn assert_one_outage_was_logged() {
    let log = log::take();
    let lines: Vec<_> = (log.lines().filter_map(|line| line.split(": ").next())).collect();
    let expected = [
        "WARN Redis is out of reach, so caches miss until it is back",
        "INFO Redis is in reach again",
    ];
    assert_eq!(lines, expected);
}

#[tokio::test]
#[ignore = "needs Redis"]
async fn an_outage_costs_one_wait_and_one_line() {
    for way in [Way::Cut, Way::Silent] {
        let (relay, replica, _) = pair(Way::Open).await;
        replica.put("a", "first").await;
        relay.set(way);
        assert_eq!(replica.get("a").await, None);
        for _ in 0..100 {
            let mut lookup = replica.store.get(&replica.cache, CacheKey::of("a"));
            let at_once = lookup
                .as_mut()
                .poll(&mut Context::from_waker(Waker::noop()));
            assert_eq!(at_once, Poll::Ready(CacheLookup::UNAVAILABLE));
        }
        relay.set(Way::Open);
        replica.reconnected().await;
        assert_eq!(replica.get("a").await.as_deref(), Some("first"));
        assert_one_outage_was_logged();
    }
}

#[tokio::test]
#[ignore = "needs Redis"]
async fn a_replica_that_starts_in_an_outage_connects_later() {
    let (relay, replica, other) = pair(Way::Cut).await;
    other.put("a", "first").await;
    assert_eq!(replica.get("a").await, None);
    relay.set(Way::Open);
    replica.reconnected().await;
    assert_eq!(replica.get("a").await.as_deref(), Some("first"));
    assert_one_outage_was_logged();
}

#[tokio::test]
#[ignore = "needs Redis"]
async fn an_invalidation_in_an_outage_arrives_before_the_next_read() {
    for is_outage_known in [false, true] {
        let (relay, replica, other) = pair(Way::Open).await;
        other.put("a", "stale").await;
        relay.set(Way::Cut);
        if is_outage_known {
            replica.get("a").await;
        }
        replica.invalidate("a").await;
        assert_eq!(other.get("a").await.as_deref(), Some("stale"));
        relay.set(Way::Open);
        replica.reconnected().await;
        assert_eq!([other.get("a").await, replica.get("a").await], [None, None]);
    }
}

#[tokio::test]
#[ignore = "needs Redis"]
async fn a_stop_delivers_what_an_outage_held_up() {
    let (relay, replica, other) = pair(Way::Cut).await;
    other.put("a", "stale").await;
    replica.invalidate("a").await;
    relay.set(Way::Open);
    replica.store.stop().await;
    assert_eq!(other.get("a").await, None);
}
