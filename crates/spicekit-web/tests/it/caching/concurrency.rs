//! Requests and invalidations that overlap a computation.

use spicekit_web::StatusCode;
use tokio::time::Instant;

use super::*;

#[tokio::test(start_paused = true)]
async fn concurrent_misses_share_one_computation_even_without_a_store_in_reach() {
    for builder in [builder(numbered), with_store(CacheLookup::UNAVAILABLE)] {
        let shop = Shop::open(builder).await;
        assert_eq!(shop.at_once(50).await, ["call 1"; 50]);
        assert_eq!(shop.calls(), 1);
    }
}

#[tokio::test(start_paused = true)]
async fn the_computation_survives_its_first_caller() {
    let shop = Shop::open(builder(numbered)).await;
    let (first, second) = (shop.begin("/a").await, shop.begin("/a").await);
    first.abort();
    assert_eq!(second.await.unwrap(), "call 1");
    assert_eq!(shop.get("/a").await, "call 1");
}

#[tokio::test(start_paused = true)]
async fn a_computation_that_nobody_wants_is_dropped() {
    for callers in 1..=2 {
        let shop = Shop::open(builder(numbered)).await;
        let mut tasks = Vec::new();
        for _ in 0..callers {
            tasks.push(shop.begin("/a").await);
        }
        for task in tasks {
            task.abort();
            sleep(Duration::from_millis(1)).await;
        }
        sleep(WORK * 2).await;
        assert_eq!(shop.get("/a").await, "call 2");
    }
}

#[tokio::test(start_paused = true)]
async fn a_waiter_takes_over_from_an_orphan_that_hangs() {
    let builder = builder(numbered)
        .set("spice.http.request-timeout", "0s")
        .overrides(|beans| beans.work = Some(|call| WORK * if call == 1 { 1000 } else { 1 }));
    let shop = Shop::open(builder).await;
    let first = shop.begin("/a").await;
    let (second, third) = (shop.begin("/a").await, shop.begin("/a").await);
    first.abort();
    assert_eq!([second.await.unwrap(), third.await.unwrap()], ["call 2"; 2]);
}

#[tokio::test(start_paused = true)]
async fn after_a_failure_or_a_panic_the_waiters_compute_side_by_side() {
    let failing: Answer = |call| match call {
        1 => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
        _ => "fine".into_response(),
    };
    let panicking: Answer = |call| match call {
        1 => panic!("the handler broke"),
        _ => "fine".into_response(),
    };
    for answer in [failing, panicking] {
        let shop = Shop::open(builder(answer)).await;
        let start = Instant::now();
        assert_eq!(shop.at_once(4).await, ["500", "fine", "fine", "fine"]);
        assert_eq!((shop.calls(), start.elapsed().as_secs()), (4, 20));
        assert_eq!(shop.get("/saffron").await, "fine");
    }
}

#[tokio::test(start_paused = true)]
async fn a_cookie_is_not_shared_with_those_who_waited() {
    let answer = |call| ([("set-cookie", "a=b")], numbered(call)).into_response();
    let shop = Shop::open(builder(answer)).await;
    assert_eq!(shop.at_once(2).await, ["call 1", "call 2"]);
}

async fn forget(shop: &Shop, everything: bool) {
    match everything {
        true => shop.cache().clear().await,
        false => shop.cache().invalidate(&anonymous("a")).await,
    }
}

#[tokio::test(start_paused = true)]
async fn what_began_before_an_invalidation_is_not_stored() {
    for everything in [false, true] {
        let shop = Shop::open(builder(numbered)).await;
        let early = shop.begin("/a").await;
        forget(&shop, everything).await;
        assert_eq!(early.await.unwrap(), "call 1");
        assert_eq!(shop.get("/a").await, "call 2");
    }
}

#[tokio::test(start_paused = true)]
async fn what_began_before_an_invalidation_is_not_joined() {
    for everything in [false, true] {
        for builder in [builder(numbered), with_store(CacheLookup::UNAVAILABLE)] {
            let shop = Shop::open(builder).await;
            let early = shop.begin("/a").await;
            forget(&shop, everything).await;
            sleep(WORK / 2).await;
            let late = shop.begin("/a").await;
            assert_eq!(early.await.unwrap(), "call 1");
            // The end of the old computation must leave the new one open to others.
            assert_eq!(shop.get("/a").await, "call 2");
            assert_eq!(late.await.unwrap(), "call 2");
        }
    }
}
