use std::{sync::Arc, time::Duration};

use expect_test::expect;
use futures_util::future::try_join_all;
use spicekit_core::BeanError;
use tokio::time::timeout;

use crate::{
    probe::{Fault::*, settle},
    shop::{CLEANUP, Named, STOP, constructed, running},
};

#[tokio::test(start_paused = true)]
async fn each_lease_owns_a_new_prototype() {
    let (shop, probe) = constructed(&[("cleanup workspace 2", FailWith("busy"))]).await;
    let provider = shop
        .components()
        .workspace
        .get()
        .map(|bean| bean as Arc<dyn Named>);
    let (first, second, third) =
        tokio::try_join!(provider.acquire(), provider.acquire(), provider.acquire()).unwrap();
    assert_eq!(
        [first.name(), second.name(), third.name()],
        ["workspace 1", "workspace 2", "workspace 3"]
    );
    probe.take();
    assert_eq!(
        second.release().await.unwrap_err().to_string(),
        "cleanup of `workspace` failed: busy"
    );
    first.release().await.unwrap();
    std::thread::spawn(move || drop(third)).join().unwrap();
    settle().await;
    assert_eq!(
        probe.take(),
        [
            "cleanup workspace 2",
            "cleanup workspace 1",
            "cleanup workspace 3"
        ]
    );
}

#[cfg(feature = "logging")]
#[tokio::test(start_paused = true)]
async fn a_constructor_and_its_cleanup_run_in_their_callers_span() {
    use tracing::Instrument;

    let _subscriber = tracing::subscriber::set_default(tracing_subscriber::registry());
    let (shop, probe) = constructed(&[]).await;
    probe.take();
    let provider = shop.components().workspace.get();
    let request = async { provider.acquire().await.unwrap().release().await.unwrap() };
    request.instrument(tracing::info_span!("request")).await;
    assert_eq!(
        probe.take(),
        [
            "new workspace 1 in request",
            "cleanup workspace 1 in request"
        ]
    );
}

#[tokio::test(start_paused = true)]
async fn a_stop_cleans_up_leases_between_their_consumers_and_their_dependencies() {
    let (shop, probe) = constructed(&[("cleanup workspace 1", Take(50))]).await;
    let provider = shop.components().workspace.get();
    drop(provider.acquire().await.unwrap());
    let held = provider.acquire().await.unwrap();
    settle().await;
    probe.take();
    shop.stop().await.unwrap();
    held.release().await.unwrap();
    assert_eq!(
        probe.take(),
        [
            &[
                "cleanup orders",
                "cleanup workspace 2",
                "finished cleanup workspace 1"
            ][..],
            &CLEANUP[1..]
        ]
        .concat()
    );
    assert!(matches!(
        provider.acquire().await,
        Err(BeanError::Stopped {
            bean: "workspace",
            ..
        })
    ));
}

#[tokio::test(start_paused = true)]
async fn an_abandoned_acquisition_is_cancelled() {
    let (shop, probe) = constructed(&[("new workspace 1", Take(100))]).await;
    timeout(
        Duration::from_millis(10),
        shop.components().workspace.get().acquire(),
    )
    .await
    .unwrap_err();
    tokio::time::sleep(Duration::from_secs(1)).await;
    assert_eq!(probe.take(), ["new workspace 1"]);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_scope_builds_each_bean_once_and_cleans_up_in_reverse() {
    let (shop, probe) = constructed(&[]).await;
    let (scope, checkout) = (
        shop.scopes().open(Some("a".into())),
        shop.components().checkout.get(),
    );
    let callers = (0..16)
        .map(|_| (scope.clone(), checkout.clone()))
        .map(|(scope, checkout)| {
            tokio::spawn(async move { checkout.acquire_in(&scope).await.unwrap().release().await })
        });
    try_join_all(callers).await.unwrap();
    scope
        .resolve(&shop.components().workspace.get())
        .await
        .unwrap();
    assert_eq!(
        probe.take(),
        [
            "new trace 1",
            "new cart 1",
            "new checkout 1",
            "new workspace 1"
        ]
    );
    scope.close().await.unwrap();
    scope.close().await.unwrap();
    assert_eq!(
        probe.take(),
        [
            "cleanup workspace 1",
            "cleanup checkout 1",
            "cleanup trace 1"
        ]
    );
}

#[tokio::test(start_paused = true)]
async fn scopes_are_separate_and_a_lease_keeps_a_dropped_one_open() {
    let (shop, probe) = constructed(&[]).await;
    let trace = shop.components().trace.get();
    let first = trace.acquire_in(&shop.scopes().open(None)).await.unwrap();
    drop(trace.acquire_in(&shop.scopes().open(None)).await.unwrap());
    settle().await;
    assert_eq!(
        probe.take(),
        ["new trace 1", "new trace 2", "cleanup trace 2"]
    );
    drop(first);
    settle().await;
    assert_eq!(probe.take(), ["cleanup trace 1"]);
}

#[tokio::test(start_paused = true)]
async fn a_cleanup_that_hangs_does_not_hold_its_scope_for_ever() {
    let (shop, probe) = constructed(&[("cleanup checkout 1", Hang)]).await;
    let scope = shop.scopes().open(Some("a".into()));
    scope
        .resolve(&shop.components().checkout.get())
        .await
        .unwrap();
    probe.take();
    assert_eq!(
        scope.close().await.unwrap_err().to_string(),
        "cleanup of `checkout` timed out"
    );
    assert_eq!(probe.take(), ["cleanup checkout 1", "cleanup trace 1"]);
}

#[tokio::test(start_paused = true)]
async fn a_stop_closes_requests_then_sessions_after_the_drain_and_before_the_hooks() {
    let (shop, probe) = running(&[("cleanup cart 1", FailWith("busy"))]).await;
    let scope = shop.scopes().open(Some("a".into()));
    scope
        .resolve(&shop.components().checkout.get())
        .await
        .unwrap();
    probe.take();
    assert_eq!(
        shop.stop().await.unwrap_err().to_string(),
        "cleanup of `cart` failed: busy"
    );
    assert_eq!(
        probe.take(),
        [
            &[
                "stop listener",
                "cleanup checkout 1",
                "cleanup trace 1",
                "cleanup cart 1"
            ][..],
            &STOP,
            &CLEANUP
        ]
        .concat()
    );
}

#[tokio::test(start_paused = true)]
async fn asking_in_the_wrong_place_says_what_to_do() {
    let (shop, _) = constructed(&[]).await;
    let (trace, cart) = (shop.components().trace.get(), shop.components().cart.get());
    let scope = shop.scopes().open(None);
    let mut results = vec![
        trace.acquire().await,
        cart.acquire().await,
        cart.acquire_in(&scope).await,
    ];
    scope.close().await.unwrap();
    results.push(trace.acquire_in(&scope).await);
    shop.stop().await.unwrap();
    results.push(cart.acquire_in(&shop.scopes().open(Some("a".into()))).await);
    let messages: Vec<_> = results
        .into_iter()
        .map(|result| result.unwrap_err().to_string())
        .collect();
    expect![[r#"
        `trace` lives in a request or a session; take it as a route parameter, or use `acquire_in` with a scope
        `cart` lives in a request or a session; take it as a route parameter, or use `acquire_in` with a scope
        `cart` lives in a session, but this request has no session key; supply one from a `SessionKeys` bean, or open the scope with one
        `trace` is not available, because its scope has been closed
        `cart` is not available, because the application has stopped"#]].assert_eq(&messages.join("\n"));
}
