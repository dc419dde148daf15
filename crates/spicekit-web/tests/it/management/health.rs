use std::{
    sync::{
        Arc, Mutex,
        atomic::{AtomicU32, Ordering},
        mpsc,
    },
    time::Duration,
};

use expect_test::expect;
use futures_util::future::join_all;
use spicekit_core::{Application, ApplicationBuilder, HealthCheck, HealthFuture};
use tokio::time::{sleep, timeout};

use super::{HealthLog, Managed, PROBES, answer, exposing, from_peer, passive, started};

const UP: &str = r#"200 {"status":"UP"}"#;
const DOWN: &str = r#"503 {"status":"DOWN"}"#;

#[derive(Default)]
struct Scripted {
    takes: Duration,
    panics: bool,
    failure: Mutex<Option<&'static str>>,
    calls: AtomicU32,
}

impl HealthCheck for Scripted {
    fn check(&self) -> HealthFuture<'_> {
        self.calls.fetch_add(1, Ordering::Relaxed);
        assert!(!self.panics, "a planned panic");
        Box::pin(async move {
            sleep(self.takes).await;
            let failure = *self.failure.lock().unwrap();
            failure.map_or(Ok(()), |reason| Err(reason.into()))
        })
    }
}

fn taking(milliseconds: u64) -> Arc<Scripted> {
    Arc::new(Scripted {
        takes: Duration::from_millis(milliseconds),
        ..Scripted::default()
    })
}

fn checking<const N: usize>(
    checks: [(&str, Arc<dyn HealthCheck>); N],
) -> ApplicationBuilder<Managed> {
    let checks = checks.map(|(name, check)| (name.to_owned(), check));
    passive(exposing(PROBES).health_checks(checks.into()))
}

async fn probe(application: &Application<Managed>, name: &str) -> String {
    answer(application.http().client().get(format!("/actuator/{name}"))).await
}

#[tokio::test]
async fn readiness_follows_the_lifecycle_and_checks_only_a_running_application() {
    let database = taking(0);
    let builder = checking([("database", database.clone())]);
    let application = builder.build().await.unwrap();
    let names = [
        "health/liveness",
        "liveness",
        "health/readiness",
        "readiness",
    ];
    let probes = || join_all(names.map(|name| probe(&application, name)));
    assert_eq!(probes().await, [UP, UP, DOWN, DOWN]);
    application.start().await.unwrap();
    assert_eq!(probes().await, [UP, UP, UP, UP]);
    application.stop().await.unwrap();
    assert_eq!(probes().await, [UP, UP, DOWN, DOWN]);
    expect![[r#"503 {"status":"DOWN","reason":"the application is stopped"}"#]]
        .assert_eq(&probe(&application, "health").await);
    assert_eq!(database.calls.load(Ordering::Relaxed), 1);
}

#[tokio::test(start_paused = true)]
async fn checks_run_together_and_one_that_hangs_or_panics_fails_alone() {
    let panicking = Arc::new(Scripted {
        panics: true,
        ..Scripted::default()
    });
    let application = started(checking([
        ("hangs", taking(1_000_000)),
        ("panics", panicking),
        ("slow", taking(1900)),
        ("slow_too", taking(1900)),
    ]))
    .await;
    let began = tokio::time::Instant::now();
    expect![[r#"503 {"status":"DOWN","checks":{"hangs":{"status":"DOWN","reason":"the check did not finish within 2s"},"panics":{"status":"DOWN","reason":"the check panicked"},"slow":{"status":"UP"},"slow_too":{"status":"UP"}}}"#]]
        .assert_eq(&probe(&application, "health").await);
    assert_eq!(began.elapsed().as_secs(), 2);
    assert_eq!(probe(&application, "liveness").await, UP);
}

#[tokio::test(start_paused = true)]
async fn probes_share_a_run_even_if_they_hang_up() {
    let database = taking(1000);
    let application = started(checking([("database", database.clone())])).await;
    for _ in 0..10 {
        let impatient = timeout(Duration::from_millis(10), probe(&application, "health"));
        impatient.await.unwrap_err();
    }
    let probes = (0..100).map(|_| probe(&application, "readiness"));
    assert_eq!(join_all(probes).await, [UP; 100]);
    assert_eq!(database.calls.load(Ordering::Relaxed), 1);
}

#[tokio::test(start_paused = true)]
async fn a_result_that_nobody_waited_for_is_not_served_later() {
    let database = taking(100);
    let application = started(checking([("database", database.clone())])).await;
    let impatient = timeout(Duration::from_millis(10), probe(&application, "readiness"));
    impatient.await.unwrap_err();
    sleep(Duration::from_secs(1)).await;
    *database.failure.lock().unwrap() = Some("refused");
    assert_eq!(probe(&application, "readiness").await, DOWN);
}

#[tokio::test(start_paused = true)]
async fn a_shutdown_ends_a_run_and_its_probes() {
    let application = started(checking([("database", taking(1000))])).await;
    let stopping = async {
        sleep(Duration::from_millis(10)).await;
        application.stop().await.unwrap();
    };
    let (answer, ()) = tokio::join!(probe(&application, "readiness"), stopping);
    assert_eq!(answer, DOWN);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_check_that_blocks_its_thread_is_not_called_again() {
    struct Blocking(AtomicU32, Mutex<mpsc::Receiver<()>>);
    impl HealthCheck for Blocking {
        fn check(&self) -> HealthFuture<'_> {
            self.0.fetch_add(1, Ordering::Relaxed);
            let _ = tokio::task::block_in_place(|| self.1.lock().unwrap().recv());
            Box::pin(async { Ok(()) })
        }
    }
    let (_release, released) = mpsc::channel();
    let check = Arc::new(Blocking(AtomicU32::new(0), Mutex::new(released)));
    let builder = checking([("disk", check.clone())]);
    let application = started(builder.set("spice.management.health-timeout", "20ms")).await;
    while check.0.load(Ordering::Relaxed) == 0 {
        assert_eq!(probe(&application, "readiness").await, DOWN);
    }
    for _ in 0..3 {
        assert_eq!(probe(&application, "readiness").await, DOWN);
    }
    assert_eq!(check.0.load(Ordering::Relaxed), 1);
}

#[tokio::test(start_paused = true)]
async fn a_reason_is_logged_on_change_and_kept_from_remote_peers() {
    let (database, log) = (taking(0), HealthLog::default());
    let application = started(checking([("database", database.clone())]).log(log.clone())).await;
    let unreachable = Some("no route to postgres://shop:hunter2@db/shop\nINFO forged");
    for (pause, failure, expected) in [
        (0, None, UP),
        (0, unreachable, DOWN),
        (100, unreachable, DOWN),
        (0, None, UP),
        (0, None, UP),
        (0, Some("refused"), DOWN),
        (1, Some("refused again"), DOWN),
        (100, Some("full"), DOWN),
    ] {
        sleep(Duration::from_secs(pause)).await;
        *database.failure.lock().unwrap() = failure;
        assert_eq!(probe(&application, "readiness").await, expected);
    }
    let remote = application.http().client().get("/actuator/health");
    expect![[r#"503 {"status":"DOWN","checks":{"database":{"status":"DOWN"}}}"#]]
        .assert_eq(&answer(from_peer(remote, "192.0.2.1")).await);
    expect![[r#"
        ERROR shop: the health check `database` fails: no route to postgres://<redacted>@db/shop\nINFO forged service=health
        INFO shop: the health check `database` passes again
        ERROR shop: the health check `database` fails: refused service=health
        ERROR shop: the health check `database` fails: full service=health
    "#]].assert_eq(&log.0.lock().unwrap());
}
