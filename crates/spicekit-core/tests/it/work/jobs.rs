use std::{
    sync::atomic::{AtomicU64, Ordering},
    time::{Duration, SystemTime},
};

use expect_test::expect;
use spicekit_core::{Application, Operation, wiring::Job};

use super::{ENABLED, Timeline, Wired, hang, note_cleanup, seconds};

fn every(count: u64) -> Job {
    Job::fixed_delay("audit", ENABLED, Duration::from_secs(count))
}

fn cron(expression: &'static str) -> Job {
    Job::cron("audit", ENABLED, expression)
}

/// Runs a job whose runs take these times, and any further ones a second.
async fn run(job: Job, lengths: &'static [u64], until: u64) -> String {
    let timeline = Timeline::new();
    let builder = timeline.application(move |assembly, timeline| {
        let runs = AtomicU64::new(0);
        assembly.job(job, timeline, move |timeline, token| {
            let length = lengths.get(runs.fetch_add(1, Ordering::Relaxed) as usize);
            async move { timeline.work("run", *length.unwrap_or(&1), &token).await }
        });
    });
    timeline.run(builder, until).await
}

/// Runs a job that fails, then panics, and then succeeds.
async fn run_faulty(job: Job, first: u64) -> String {
    let timeline = Timeline::new();
    let builder = timeline.application(move |assembly, timeline| {
        let runs = AtomicU64::new(first);
        assembly.job(job, timeline, move |_, _| {
            let run = runs.fetch_add(1, Ordering::Relaxed);
            assert!(run != 1, "a broken invariant");
            async move { (run > 1).then_some(()).ok_or("disk full".into()) }
        });
    });
    let builder = builder.observer(timeline.observer(Operation::Scheduled));
    timeline.run(builder, 25).await
}

#[tokio::test(start_paused = true)]
async fn a_fixed_delay_counts_from_the_end_of_a_run() {
    let job = every(10).initial_delay(Duration::from_secs(5));
    expect![[r#"
        5s run begins
        30s run ends
        40s run begins
        41s run ends
        51s run begins
        52s run ends
        55s ended
    "#]]
    .assert_eq(&run(job, &[25], 55).await);
}

#[tokio::test(start_paused = true)]
async fn cron_skips_the_times_that_pass_during_a_run() {
    expect![[r#"
        30s run begins
        230s run ends
        270s run begins
        271s run ends
        330s run begins
        331s run ends
        340s ended
    "#]]
    .assert_eq(&run(cron("* * * * *"), &[200], 340).await);
}

#[tokio::test(start_paused = true)]
async fn cron_takes_seconds_dates_and_an_initial_delay() {
    let delayed = cron("*/20 * * * * *").initial_delay(Duration::from_secs(15));
    expect![[r#"
        30s run begins
        30s run ends
        50s run begins
        51s run ends
        60s ended
    "#]]
    .assert_eq(&run(delayed, &[0], 60).await);
    expect![[r#"
        97230s run begins
        97231s run ends
        259200s ended
    "#]]
    .assert_eq(&run(cron("0 3 2 JAN *"), &[], 3 * 86_400).await);
}

#[tokio::test(start_paused = true)]
async fn cron_on_the_systems_clock_follows_virtual_time() {
    let runs = std::sync::Arc::new(AtomicU64::new(0));
    let counted = runs.clone();
    let builder = Application::<Wired<()>>::builder().overrides(|wired| {
        wired.0 = Some(Box::new(|assembly| {
            assembly.job(cron("0 * * * *"), counted, |runs, _| async move {
                runs.fetch_add(1, Ordering::Relaxed);
                Ok(())
            });
        }));
    });
    let application = builder.build().await.unwrap();
    application.start().await.unwrap();
    // The day is counted from a run, so that the hour at which the test begins does not matter.
    while runs.load(Ordering::Relaxed) == 0 {
        seconds(1).await;
    }
    seconds(86_400 + 1800).await;
    application.stop().await.unwrap();
    assert_eq!(runs.load(Ordering::Relaxed), 25);
}

#[tokio::test(start_paused = true)]
async fn cron_runs_on_the_second_when_the_clock_begins_between_two() {
    let timeline = Timeline::new();
    let builder = timeline.application(|assembly, timeline| {
        assembly.job(cron("* * * * * *"), timeline, |timeline, _| async move {
            timeline.note("run");
            Ok(())
        });
    });
    let builder = builder.time(SystemTime::UNIX_EPOCH + Duration::from_millis(250));
    expect![[r#"
        750ms run
        1.75s run
        2s ended
    "#]]
    .assert_eq(&timeline.run(builder, 2).await);
}

#[tokio::test(start_paused = true)]
async fn an_error_or_a_panic_fails_the_application() {
    expect![[r#"
        0ns observed audit None
        0ns observed audit Some((Failed, 0ns))
        0ns ERROR shop: scheduled run failed bean=audit cause="disk full"
        0ns ended: scheduled run of `audit` failed: disk full
    "#]]
    .assert_eq(&run_faulty(every(10), 0).await);
    expect![[r#"
        0ns observed audit None
        0ns observed audit Some((Panicked, 0ns))
        0ns ERROR shop: scheduled run panicked bean=audit cause="a broken invariant"
        0ns ended: scheduled run of `audit` panicked: a broken invariant
    "#]]
    .assert_eq(&run_faulty(every(10), 1).await);
}

#[tokio::test(start_paused = true)]
async fn with_continue_on_error_both_are_logged() {
    expect![[r#"
        0ns observed audit None
        0ns observed audit Some((Failed, 0ns))
        0ns ERROR shop: scheduled run failed bean=audit cause="disk full"
        10s observed audit None
        10s observed audit Some((Panicked, 0ns))
        10s ERROR shop: scheduled run panicked bean=audit cause="a broken invariant"
        20s observed audit None
        20s observed audit Some((Succeeded, 0ns))
        25s ended
    "#]]
    .assert_eq(&run_faulty(every(10).continue_on_error(), 0).await);
}

#[tokio::test(start_paused = true)]
async fn a_run_that_gives_up_on_shutdown_fails_nothing() {
    expect![[r#"
        0ns run begins
        5s run is cancelled
        5s ERROR shop: scheduled run was cancelled bean=audit cause="gave up"
        5s ended
    "#]]
    .assert_eq(&run(every(10), &[60], 5).await);
}

#[tokio::test(start_paused = true)]
async fn a_run_in_flight_may_finish_before_the_cleanups() {
    let timeline = Timeline::new();
    let builder = timeline.application(|assembly, timeline| {
        note_cleanup(assembly, &timeline);
        assembly.job(every(1), timeline, |timeline, _| async move {
            timeline.work("run", 8, &Default::default()).await
        });
    });
    expect![[r#"
        0ns run begins
        8s run ends
        8s cleanup
        8s ended
    "#]]
    .assert_eq(&timeline.run(builder, 5).await);
}

#[tokio::test(start_paused = true)]
async fn a_run_is_dropped_at_the_deadline() {
    let timeline = Timeline::new();
    let builder = timeline.application(|assembly, timeline| {
        note_cleanup(assembly, &timeline);
        assembly.job(every(1), timeline, |timeline, _| hang(timeline, "run"));
    });
    let builder = builder.observer(timeline.observer(Operation::Scheduled));
    expect![[r#"
        0ns observed audit None
        15s run is dropped
        15s observed audit Some((Cancelled, 15s))
        15s ERROR shop: stop timed out bean=audit cause="it was still running, and was dropped"
        15s cleanup
        15s ended: stop of `audit` timed out: it was still running, and was dropped
    "#]]
    .assert_eq(&timeline.run(builder, 5).await);
}

#[tokio::test(start_paused = true)]
async fn a_job_that_cannot_run_fails_the_build() {
    let mut text = String::new();
    for job in [
        every(0),
        cron("61 * * * *"),
        cron("0 0 30 2 *"),
        every(1).exclusive(),
    ] {
        text += run(job, &[], 1).await.lines().last().unwrap();
        text += "\n";
    }
    expect![[r#"
        0ns not built: construction of `audit` failed: its fixed delay must not be zero
        0ns not built: construction of `audit` failed: `61 * * * *` is not a cron expression: Component error: Number out of bounds.
        0ns not built: construction of `audit` failed: no date to come matches `0 0 30 2 *`
        0ns not built: construction of `audit` failed: it is exclusive, and no bean is a `JobLock`
    "#]].assert_eq(&text);
}

#[tokio::test(start_paused = true)]
async fn the_longest_delays_do_not_overflow() {
    expect![[r#"
        0ns run begins
        1s run ends
        5s ended
    "#]]
    .assert_eq(&run(every(u64::MAX), &[], 5).await);
    let job = cron("* * * * *").initial_delay(Duration::MAX);
    assert_eq!(run(job, &[], 100).await, "100s ended\n");
}
