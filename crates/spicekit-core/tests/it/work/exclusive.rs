use std::{
    collections::VecDeque,
    future::pending,
    sync::{Arc, Mutex},
    time::{Duration, SystemTime},
};

use expect_test::expect;
use spicekit_core::{ApplicationBuilder, Cause, JobLease, JobLock, JobLockFuture, wiring::Job};
use tokio::sync::OwnedMutexGuard;

use super::{ENABLED, Timeline, Wired, hang, seconds};

#[derive(Clone, Copy, PartialEq)]
enum Trouble {
    Refuse,
    Panic,
    Hang,
    LoseAfter(u64),
    FailToRelease,
}

/// A lock that has one of these troubles each time, until they are used up.
struct Lock {
    held: Arc<tokio::sync::Mutex<()>>,
    troubles: Mutex<VecDeque<Trouble>>,
}

struct Lease {
    _held: OwnedMutexGuard<()>,
    trouble: Option<Trouble>,
}

fn lock(troubles: &[Trouble]) -> Arc<Lock> {
    Arc::new(Lock {
        held: Arc::default(),
        troubles: Mutex::new(troubles.iter().copied().collect()),
    })
}

impl JobLock for Lock {
    fn try_acquire<'a>(
        &'a self,
        job: &'a str,
    ) -> JobLockFuture<'a, Result<Option<Box<dyn JobLease>>, Cause>> {
        assert_eq!(job, "audit");
        let trouble = self.troubles.lock().unwrap().pop_front();
        Box::pin(async move {
            match trouble {
                Some(Trouble::Refuse) => return Err("connection refused".into()),
                Some(Trouble::Panic) => panic!("a broken driver"),
                Some(Trouble::Hang) => pending().await,
                _ => {}
            }
            let held = Arc::clone(&self.held).try_lock_owned().ok();
            Ok(held.map(|_held| Box::new(Lease { _held, trouble }) as Box<dyn JobLease>))
        })
    }
}

impl JobLease for Lease {
    fn lost(&mut self) -> JobLockFuture<'_, Cause> {
        Box::pin(async move {
            match self.trouble {
                Some(Trouble::LoseAfter(count)) => seconds(count).await,
                _ => pending().await,
            }
            "connection reset".into()
        })
    }

    fn release(self: Box<Self>) -> JobLockFuture<'static, Result<(), Cause>> {
        let fails = self.trouble == Some(Trouble::FailToRelease);
        Box::pin(async move { (!fails).then_some(()).ok_or("broken pipe".into()) })
    }
}

fn every(count: u64) -> Job {
    Job::fixed_delay("audit", ENABLED, Duration::from_secs(count)).exclusive()
}

fn replica(
    timeline: &Arc<Timeline>,
    name: &'static str,
    job: Job,
    length: u64,
    lock: &Arc<Lock>,
) -> ApplicationBuilder<Wired<()>> {
    let lock = Arc::clone(lock);
    timeline.application(move |assembly, timeline| {
        assembly.job(job, timeline, move |timeline, token| async move {
            timeline.work(name, length, &token).await
        });
        assembly.job_lock(lock);
    })
}

#[tokio::test(start_paused = true)]
async fn a_replica_without_the_lock_skips_the_run() {
    let (timeline, lock) = (Timeline::new(), lock(&[]));
    let first = replica(&timeline, "first", every(10), 7, &lock);
    let later = every(10).initial_delay(Duration::from_secs(2));
    let second = replica(&timeline, "second", later, 7, &lock);
    tokio::join!(timeline.run(first, 35), timeline.run(second, 36));
    expect![[r#"
        0ns first begins
        7s first ends
        12s second begins
        19s second ends
        27s first begins
        34s first ends
        35s ended
        36s ended
    "#]]
    .assert_eq(&timeline.text());
}

#[tokio::test(start_paused = true)]
async fn replicas_whose_clocks_differ_run_a_cron_time_once() {
    let (timeline, lock) = (Timeline::new(), lock(&[]));
    let job = Job::cron("audit", ENABLED, "* * * * *").exclusive();
    let at = |count| SystemTime::UNIX_EPOCH + Duration::from_secs(count);
    let ahead = replica(&timeline, "ahead", job, 1, &lock).time(at(33));
    let behind = replica(&timeline, "behind", job, 1, &lock).time(at(30));
    tokio::join!(timeline.run(ahead, 100), timeline.run(behind, 160));
    expect![[r#"
        27s ahead begins
        28s ahead ends
        87s ahead begins
        88s ahead ends
        100s ended
        150s behind begins
        151s behind ends
        160s ended
    "#]]
    .assert_eq(&timeline.text());
}

#[tokio::test(start_paused = true)]
async fn trouble_with_the_lock_is_logged_and_the_job_tries_again() {
    use Trouble::{FailToRelease, Hang, Panic, Refuse};
    let (timeline, lock) = (Timeline::new(), lock(&[Refuse, Panic, Hang, FailToRelease]));
    let builder = replica(&timeline, "run", every(10), 1, &lock);
    expect![[r#"
        0ns ERROR shop: a job cannot take its lock, and skips this run bean=audit cause="connection refused"
        10s ERROR shop: a job cannot take its lock, and skips this run bean=audit cause="a broken driver"
        80s ERROR shop: a job cannot take its lock, and skips this run bean=audit cause="there was no answer in 60s"
        90s run begins
        91s run ends
        91s ERROR shop: a job cannot free its lock bean=audit cause="broken pipe"
        101s run begins
        102s run ends
        105s ended
    "#]].assert_eq(&timeline.run(builder, 105).await);
}

#[tokio::test(start_paused = true)]
async fn a_shutdown_does_not_wait_for_the_lock() {
    let (timeline, lock) = (Timeline::new(), lock(&[Trouble::Hang]));
    let builder = replica(&timeline, "run", every(10), 1, &lock);
    assert_eq!(timeline.run(builder, 5).await, "5s ended\n");
}

#[tokio::test(start_paused = true)]
async fn a_lost_lock_cancels_the_run_and_not_the_job() {
    let (timeline, lock) = (Timeline::new(), lock(&[Trouble::LoseAfter(2)]));
    let builder = replica(&timeline, "run", every(10), 5, &lock);
    expect![[r#"
        0ns run begins
        2s ERROR shop: a job lost its lock, and its run is cancelled bean=audit cause="connection reset"
        2s run is cancelled
        2s ERROR shop: scheduled run was cancelled bean=audit cause="gave up"
        12s run begins
        17s run ends
        20s ended
    "#]].assert_eq(&timeline.run(builder, 20).await);
}

#[tokio::test(start_paused = true)]
async fn a_run_that_ignores_a_lost_lock_is_dropped() {
    let timeline = Timeline::new();
    let builder = timeline.application(|assembly, timeline| {
        assembly.job(every(10), timeline, |timeline, _| hang(timeline, "run"));
        assembly.job_lock(lock(&[Trouble::LoseAfter(2)]));
    });
    expect![[r#"
        2s ERROR shop: a job lost its lock, and its run is cancelled bean=audit cause="connection reset"
        3s run is dropped
        5s ended
    "#]].assert_eq(&timeline.run(builder, 5).await);
}
