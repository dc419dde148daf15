use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering},
};

use expect_test::expect;
use spicekit_core::{CancellationToken, Cause};

use super::{ENABLED, Timeline, hang, seconds};

/// Runs a worker that is told which of its runs this is.
async fn run<F: Future<Output = Result<(), Cause>> + Send + 'static>(
    until: u64,
    method: fn(u64, Arc<Timeline>, CancellationToken) -> F,
) -> String {
    let timeline = Timeline::new();
    let builder = timeline.application(move |assembly, timeline| {
        let runs = AtomicU64::new(0);
        assembly.worker("consume", ENABLED, timeline, move |timeline, token| {
            method(runs.fetch_add(1, Ordering::Relaxed), timeline, token)
        });
    });
    timeline.run(builder, until).await
}

#[tokio::test(start_paused = true)]
async fn every_unexpected_exit_restarts_a_worker() {
    let text = run(5, |run, timeline, token| async move {
        match run {
            0 => return Err("connection reset".into()),
            1 => panic!("a broken message"),
            2 => return Ok(()),
            _ => timeline.note("consuming"),
        }
        token.cancelled().await;
        Ok(())
    });
    expect![[r#"
        0ns ERROR shop: a worker failed, and restarts in 100ms bean=consume cause="connection reset"
        100ms ERROR shop: a worker panicked, and restarts in 200ms bean=consume cause="a broken message"
        300ms ERROR shop: a worker failed, and restarts in 400ms bean=consume cause="it returned before it was cancelled"
        700ms consuming
        5s ended
    "#]].assert_eq(&text.await);
}

#[tokio::test(start_paused = true)]
async fn a_worker_that_uses_up_its_restarts_fails_the_application() {
    let text = run(3600, |_, _, _| async { Err("connection refused".into()) });
    expect![[r#"
        0ns ERROR shop: a worker failed, and restarts in 100ms bean=consume cause="connection refused"
        100ms ERROR shop: a worker failed, and restarts in 200ms bean=consume cause="connection refused"
        300ms ERROR shop: a worker failed, and restarts in 400ms bean=consume cause="connection refused"
        700ms ERROR shop: a worker failed, and restarts in 800ms bean=consume cause="connection refused"
        1.5s ERROR shop: a worker failed, and restarts in 1s 600ms bean=consume cause="connection refused"
        3.1s ERROR shop: a worker failed, and restarts in 3s 200ms bean=consume cause="connection refused"
        6.3s ERROR shop: a worker failed, and restarts in 6s 400ms bean=consume cause="connection refused"
        12.7s ERROR shop: a worker failed, and restarts in 12s 800ms bean=consume cause="connection refused"
        25.5s ERROR shop: a worker failed, and restarts in 25s 600ms bean=consume cause="connection refused"
        51.1s ERROR shop: a worker failed, and restarts in 30s bean=consume cause="connection refused"
        81.1s ERROR shop: run failed bean=consume cause="it has used up its 10 restarts: connection refused"
        81.1s ended: run of `consume` failed: it has used up its 10 restarts: connection refused
    "#]].assert_eq(&text.await);
}

#[tokio::test(start_paused = true)]
async fn a_healthy_minute_restores_the_restarts() {
    let text = run(3600, |run, _, token| async move {
        match run {
            2 => seconds(59).await,
            3 => seconds(60).await,
            4 => {
                token.cancelled().await;
                return Ok(());
            }
            _ => {}
        }
        Err("connection reset".into())
    });
    expect![[r#"
        0ns ERROR shop: a worker failed, and restarts in 100ms bean=consume cause="connection reset"
        100ms ERROR shop: a worker failed, and restarts in 200ms bean=consume cause="connection reset"
        59.3s ERROR shop: a worker failed, and restarts in 400ms bean=consume cause="connection reset"
        119.7s ERROR shop: a worker failed, and restarts in 100ms bean=consume cause="connection reset"
        3600s ended
    "#]].assert_eq(&text.await);
}

#[tokio::test(start_paused = true)]
async fn the_end_of_a_run_cancels_the_tasks_that_it_spawned() {
    let text = run(5, |run, timeline, token| async move {
        if run > 0 {
            token.cancelled().await;
            return Ok(());
        }
        tokio::spawn(async move { timeline.work("heartbeat", 60, &token).await });
        seconds(1).await;
        Err("connection reset".into())
    });
    expect![[r#"
        0ns heartbeat begins
        1s ERROR shop: a worker failed, and restarts in 100ms bean=consume cause="connection reset"
        1s heartbeat is cancelled
        5s ended
    "#]]
    .assert_eq(&text.await);
}

#[tokio::test(start_paused = true)]
async fn on_shutdown_an_error_is_logged_but_a_panic_or_a_hang_is_a_failure() {
    let erring = run(5, |_, timeline, token| async move {
        timeline.work("run", 60, &token).await
    });
    expect![[r#"
        0ns run begins
        5s run is cancelled
        5s ERROR shop: run was cancelled bean=consume cause="gave up"
        5s ended
    "#]]
    .assert_eq(&erring.await);
    let panicking = run(5, |_, _, token| async move {
        token.cancelled().await;
        panic!("a broken flush")
    });
    expect![[r#"
        5s ERROR shop: run panicked bean=consume cause="a broken flush"
        5s ended: run of `consume` panicked: a broken flush
    "#]]
    .assert_eq(&panicking.await);
    expect![[r#"
        15s run is dropped
        15s ERROR shop: stop timed out bean=consume cause="it was still running, and was dropped"
        15s ended: stop of `consume` timed out: it was still running, and was dropped
    "#]]
    .assert_eq(&run(5, |_, timeline, _| hang(timeline, "run")).await);
}
