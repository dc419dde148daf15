use std::{sync::Arc, time::Duration};

use expect_test::expect;
use spicekit_core::Scope;
use tokio::time::sleep;

use crate::{
    probe::{Probe, settle},
    shop::{Named, Shop, builder},
};

async fn small_shop() -> (Shop, Arc<Probe>) {
    let probe = Probe::with(&[]);
    let builder = builder(&probe)
        .set("spice.session.capacity", 2)
        .set("spice.session.idle-timeout", "60s");
    let shop = builder.build().await.unwrap();
    probe.take();
    (shop, probe)
}

/// Opens a request that is using its session's cart.
async fn enter(shop: &Shop, key: &str) -> (Scope, String) {
    let scope = shop.scopes().open(Some(key.into()));
    let cart = scope.resolve(&shop.components().cart.get()).await.unwrap();
    (scope, cart.name().to_owned())
}

async fn visit(shop: &Shop, key: &str) -> String {
    let (scope, cart) = enter(shop, key).await;
    scope.close().await.unwrap();
    cart
}

#[tokio::test(start_paused = true)]
async fn requests_with_one_key_share_its_beans() {
    let (shop, probe) = small_shop().await;
    let carts = tokio::join!(visit(&shop, "a"), visit(&shop, "a"), visit(&shop, "b"));
    assert_eq!(<[String; 3]>::from(carts), ["cart 1", "cart 1", "cart 2"]);
    shop.scopes()
        .open(Some("uses no session bean".into()))
        .close()
        .await
        .unwrap();
    assert_eq!(shop.scopes().session_count(), 2);
    assert_eq!(probe.take(), ["new cart 1", "new cart 2"]);
}

#[tokio::test(start_paused = true)]
async fn the_session_idle_for_longest_makes_room() {
    let (shop, probe) = small_shop().await;
    for key in ["a", "b", "a"] {
        visit(&shop, key).await;
    }
    probe.take();
    assert_eq!(
        [visit(&shop, "c").await, visit(&shop, "a").await],
        ["cart 3", "cart 1"]
    );
    settle().await;
    assert_eq!(probe.take(), ["new cart 3", "cleanup cart 2"]);
}

#[tokio::test(start_paused = true)]
async fn a_session_in_use_is_neither_evicted_nor_expired() {
    let (shop, probe) = small_shop().await;
    let (first, _second) = (enter(&shop, "a").await, enter(&shop, "b").await);
    probe.take();
    sleep(Duration::from_secs(600)).await;
    let (third, cart) = (
        shop.scopes().open(Some("c".into())),
        shop.components().cart.get(),
    );
    expect!["`cart` needs a new session, but all 2 are in use; try again, or raise `spice.session.capacity`"].assert_eq(&cart.acquire_in(&third).await.unwrap_err().to_string());
    assert_eq!(probe.take(), [""; 0]);
    first.0.close().await.unwrap();
    assert_eq!(cart.acquire_in(&third).await.unwrap().name(), "cart 3");
}

#[tokio::test(start_paused = true)]
async fn a_session_expires_by_itself_after_its_last_request() {
    let (shop, probe) = small_shop().await;
    for round in 1..=2 {
        visit(&shop, "a").await;
        sleep(Duration::from_secs(59)).await;
        visit(&shop, "a").await;
        sleep(Duration::from_secs(59)).await;
        assert_eq!(probe.take(), [format!("new cart {round}")]);
        sleep(Duration::from_secs(2)).await;
        assert_eq!(
            (probe.take(), shop.scopes().session_count()),
            (vec![format!("cleanup cart {round}")], 0)
        );
    }
}

#[tokio::test(start_paused = true)]
async fn an_ended_session_is_cleaned_up_when_its_last_request_closes() {
    let (shop, probe) = small_shop().await;
    let ((logout, _), (other, _)) = (enter(&shop, "a").await, enter(&shop, "a").await);
    logout.end_session().await.unwrap();
    logout.close().await.unwrap();
    assert_eq!(visit(&shop, "a").await, "cart 2");
    assert_eq!(probe.take(), ["new cart 1", "new cart 2"]);
    other.close().await.unwrap();
    assert_eq!(probe.take(), ["cleanup cart 1"]);
    for _ in 0..2 {
        shop.scopes().end_session(&"a".into()).await.unwrap();
    }
    assert_eq!(probe.take(), ["cleanup cart 2"]);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn under_contention_every_session_bean_is_cleaned_up_once() {
    let (shop, probe) = small_shop().await;
    let shop = Arc::new(shop);
    let customers = (0..2).map(|customer| {
        let shop = Arc::clone(&shop);
        tokio::spawn(async move {
            for round in 0..200 {
                let key = ((round + customer) % 5).to_string();
                visit(&shop, &key).await;
                if round % 7 == 0 {
                    shop.scopes().end_session(&key.into()).await.unwrap();
                }
                assert!(shop.scopes().session_count() <= 2);
            }
        })
    });
    futures_util::future::try_join_all(customers).await.unwrap();
    shop.stop().await.unwrap();
    let mut steps = probe.take();
    steps.sort();
    let carts = |prefix| {
        steps
            .iter()
            .filter_map(|step| step.strip_prefix(prefix))
            .collect::<Vec<_>>()
    };
    assert_eq!(carts("new cart "), carts("cleanup cart "));
}

#[tokio::test(start_paused = true)]
async fn a_scope_does_not_print_its_key() {
    let (shop, _) = small_shop().await;
    assert_eq!(
        format!("{:?}", enter(&shop, "credential").await.0),
        "Scope { .. }"
    );
}
