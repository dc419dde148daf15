use std::{sync::Arc, time::Duration};

use expect_test::expect;
use futures_util::{FutureExt, future::try_join_all};
use spicekit_core::{BeanError, Host, Lazy, Lease, Provider, Scope, Scopes, Slot};
use tokio::time::timeout;

use crate::{
    probe::Fault::*,
    shop::{CLEANUP, Named, constructed},
};

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn concurrent_callers_and_views_share_one_instance() {
    let (shop, probe) = constructed(&[]).await;
    let report = shop.components().report.get();
    let view = report.clone().map(|bean| bean as Arc<dyn Named>);
    let callers = (0..16)
        .map(|_| view.clone())
        .map(|view| tokio::spawn(async move { view.get().await.unwrap() }));
    let beans = try_join_all(callers).await.unwrap();
    let direct = Provider::from_lazy(report).acquire().await.unwrap();
    assert!(
        beans
            .iter()
            .all(|bean| std::ptr::addr_eq(Arc::as_ptr(bean), &raw const *direct))
    );
    direct.release().await.unwrap();
    assert_eq!(probe.take(), ["new report"]);
}

#[tokio::test(start_paused = true)]
async fn construction_outlives_its_first_caller() {
    let (shop, probe) = constructed(&[("new report", Take(100))]).await;
    let report = shop.components().report.get();
    assert!(
        timeout(Duration::from_millis(10), report.get())
            .await
            .is_err()
    );
    assert_eq!(report.get().await.unwrap().name(), "report");
    assert_eq!(probe.take(), ["new report", "finished new report"]);
}

#[tokio::test(start_paused = true)]
async fn waiting_callers_share_a_failure_and_the_next_one_tries_again() {
    for (fault, message) in [
        (
            Fail,
            "construction of `report` failed: cannot write: disk full",
        ),
        (
            Panic,
            "construction of `report` panicked: broken new report",
        ),
    ] {
        let (shop, probe) = constructed(&[("new report", fault)]).await;
        let report = shop.components().report.get();
        let (first, second) = tokio::join!(report.get(), report.get());
        assert_eq!(
            [first, second].map(|result| result.err().unwrap().to_string()),
            [message; 2]
        );
        assert_eq!(report.get().await.unwrap().name(), "report");
        assert_eq!(probe.take(), ["new report"; 2]);
    }
}

#[tokio::test(start_paused = true)]
async fn an_attempt_that_fails_is_cleaned_up_at_once() {
    let (shop, probe) = constructed(&[("finish report", Fail)]).await;
    assert!(shop.components().report.get().get().await.is_err());
    assert_eq!(probe.take(), ["new report", "cleanup report"]);
    shop.stop().await.unwrap();
    assert_eq!(probe.take(), CLEANUP);
}

#[tokio::test(start_paused = true)]
async fn a_lazy_bean_is_usable_until_its_place_in_the_cleanups() {
    let (shop, probe) = constructed(&[("cleanup orders", Take(10))]).await;
    let report = shop.components().report.get();
    let (stopped, used) = tokio::join!(
        shop.stop(),
        probe.reached("cleanup orders").then(|()| report.get())
    );
    assert!(stopped.is_ok() && used.is_ok());
    assert_eq!(
        probe.take(),
        [
            &[
                "cleanup orders",
                "new report",
                "finished cleanup orders",
                "cleanup report"
            ][..],
            &CLEANUP[1..]
        ]
        .concat()
    );
    expect!["`report` is not available, because the application has stopped"]
        .assert_eq(&report.get().await.err().unwrap().to_string());
}

#[tokio::test(start_paused = true)]
async fn a_stop_cancels_a_construction_under_way() {
    let (shop, probe) = constructed(&[("finish report", Hang)]).await;
    let report = shop.components().report.get();
    let results = tokio::join!(
        report.get(),
        probe.reached("new report").then(|()| shop.stop())
    );
    assert!(matches!(
        results,
        (Err(BeanError::Stopped { bean: "report", .. }), Ok(()))
    ));
    assert_eq!(
        probe.take(),
        [
            &["new report", "cleanup orders", "cleanup report"][..],
            &CLEANUP[1..]
        ]
        .concat()
    );
}

#[tokio::test(start_paused = true)]
async fn a_missing_setting_fails_only_its_use() {
    let (shop, _) = constructed(&[]).await;
    expect!["construction of `settings` failed: missing setting `shop.token`: set SPICE_SHOP_TOKEN, or name a file that holds it in SPICE_SHOP_TOKEN_FILE"].assert_eq(
        &shop
            .components()
            .token
            .get()
            .get()
            .await
            .unwrap_err()
            .to_string(),
    );
}

#[test]
fn handles_cross_threads_and_print_whatever_they_hold() {
    fn is_handle<H: Send + Sync + std::fmt::Debug>() {}
    is_handle::<(
        Lazy<dyn Named>,
        Provider<dyn Named>,
        Lease<dyn Named>,
        Slot<Arc<dyn Named>>,
    )>();
    is_handle::<(
        Scope,
        Scopes,
        Host,
        BeanError,
        spicekit_core::Error,
        crate::shop::Shop,
    )>();
    assert_eq!(
        format!("{:?}", Lazy::<str>::ready("secret".into())),
        "Lazy<str>"
    );
}
