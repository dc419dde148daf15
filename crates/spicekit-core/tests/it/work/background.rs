use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use expect_test::expect;
use spicekit_core::{ApplicationBuilder, Background, Operation, SubmitError};
use tokio::time::timeout;

use super::{Timeline, Wired, hang, note_cleanup, seconds};

const LIMIT: &str = "spice.async.max-concurrency";

type Work = Background<(&'static str, u64)>;

/// Has two methods that work for as long as they are told.
fn mailer(timeline: &Arc<Timeline>) -> ApplicationBuilder<Wired<[Work; 2]>> {
    timeline.application(|assembly, timeline| {
        note_cleanup(assembly, &timeline);
        ["mailer.send", "mailer.archive"].map(|task| {
            let bean = Arc::clone(&timeline);
            assembly.background(task, bean, |timeline, (name, length), token| async move {
                timeline.work(name, length, &token).await
            })
        })
    })
}

#[tokio::test(start_paused = true)]
async fn all_methods_share_the_places_and_nothing_is_queued() {
    let timeline = Timeline::new();
    let application = mailer(&timeline).set(LIMIT, 2).build().await.unwrap();
    let [send, archive] = application.http();
    send.submit(("first", 3)).await.unwrap();
    archive.try_submit(("second", 5)).unwrap();
    timeline.note(send.try_submit(("refused", 1)).unwrap_err());
    let impatient = timeout(Duration::from_secs(1), send.submit(("withdrawn", 1)));
    impatient.await.unwrap_err();
    send.submit(("third", 4)).await.unwrap();
    timeline.note("third is accepted");
    timeline.note_end(application.stop().await);
    timeline.note(send.submit(("late", 1)).await.unwrap_err());
    timeline.note(send.try_submit(("late", 1)).unwrap_err());
    expect![[r#"
        0ns cannot submit `mailer.send`: every place for background tasks is taken
        0ns first begins
        0ns second begins
        3s first ends
        3s third is accepted
        3s third begins
        5s second ends
        7s third ends
        7s cleanup
        7s ended
        7s cannot submit `mailer.send`: the application is stopping
        7s cannot submit `mailer.send`: the application is stopping
    "#]]
    .assert_eq(&timeline.text());
}

#[tokio::test(start_paused = true)]
async fn there_are_sixteen_places_by_default_and_never_none() {
    let timeline = Timeline::new();
    let application = mailer(&timeline).build().await.unwrap();
    let accepted = (0..20).filter(|_| application.http()[0].try_submit(("task", 1)).is_ok());
    assert_eq!(accepted.count(), 16);
    let error = mailer(&timeline).set(LIMIT, 0).build().await.unwrap_err();
    expect!["invalid setting `spice.async.max-concurrency` (--set): expected a nonzero u32"]
        .assert_eq(&error.to_string());
}

#[tokio::test(start_paused = true)]
async fn a_thread_without_a_runtime_can_submit() {
    let timeline = Timeline::new();
    let application = mailer(&timeline).build().await.unwrap();
    let send = application.http()[0].clone();
    let thread = std::thread::spawn(move || send.try_submit(("task", 1)));
    assert_eq!(thread.join().unwrap(), Ok(()));
    timeline.note_end(application.stop().await);
    expect![[r#"
        0ns task begins
        1s task ends
        1s cleanup
        1s ended
    "#]]
    .assert_eq(&timeline.text());
}

#[tokio::test(start_paused = true)]
async fn failures_and_panics_are_logged_and_free_their_places() {
    let timeline = Timeline::new();
    let builder = timeline.application(|assembly, timeline| {
        assembly.background("mailer.send", timeline, |_, run: u8, _| {
            assert!(run != 1, "a broken template");
            async move { (run > 1).then_some(()).ok_or("mailbox full".into()) }
        })
    });
    let builder = builder.observer(timeline.observer(Operation::Background));
    let application = builder.set(LIMIT, 1).build().await.unwrap();
    for run in 0..3 {
        application.http().submit(run).await.unwrap();
    }
    timeline.note_end(application.stop().await);
    expect![[r#"
        0ns observed mailer.send None
        0ns observed mailer.send Some((Failed, 0ns))
        0ns ERROR shop: background run failed bean=mailer.send cause="mailbox full"
        0ns observed mailer.send None
        0ns observed mailer.send Some((Panicked, 0ns))
        0ns ERROR shop: background run panicked bean=mailer.send cause="a broken template"
        0ns observed mailer.send None
        0ns observed mailer.send Some((Succeeded, 0ns))
        0ns ended
    "#]]
    .assert_eq(&timeline.text());
}

#[tokio::test(start_paused = true)]
async fn the_deadline_cancels_tasks_and_refuses_those_that_still_wait() {
    let timeline = Timeline::new();
    let application = mailer(&timeline).set(LIMIT, 1).build().await.unwrap();
    let send = &application.http()[0];
    send.submit(("quick", 2)).await.unwrap();
    let stop = async {
        seconds(1).await;
        timeline.note_end(application.stop().await);
    };
    let newcomer = async {
        seconds(3).await;
        send.submit(("newcomer", 1)).await
    };
    let (slow, behind) = (send.submit(("slow", 60)), send.submit(("behind", 1)));
    let stopped = Err(SubmitError::stopped("mailer.send"));
    assert_eq!(
        tokio::join!(biased; slow, behind, newcomer, stop),
        (Ok(()), stopped, stopped, ())
    );
    expect![[r#"
        0ns quick begins
        2s quick ends
        2s slow begins
        11s slow is cancelled
        11s ERROR shop: background run was cancelled bean=mailer.send cause="gave up"
        11s ERROR shop: stop timed out bean=background cause="2 of its tasks had not finished"
        11s cleanup
        11s ended: stop of `background` timed out: 2 of its tasks had not finished
    "#]]
    .assert_eq(&timeline.text());
}

#[tokio::test(start_paused = true)]
async fn a_task_that_ignores_its_token_is_dropped_before_the_cleanups() {
    let timeline = Timeline::new();
    let builder = timeline.application(|assembly, timeline| {
        note_cleanup(assembly, &timeline);
        let send = |timeline, (), _| hang(timeline, "task");
        (assembly
            .background("mailer.send", timeline, send)
            .try_submit(()))
        .unwrap();
    });
    expect![[r#"
        11.5s task is dropped
        11.5s ERROR shop: background run timed out bean=mailer.send
        11.5s ERROR shop: stop timed out bean=background cause="1 of its tasks had not finished"
        11.5s cleanup
        11.5s ended: stop of `background` timed out: 1 of its tasks had not finished
    "#]]
    .assert_eq(&timeline.run(builder, 1).await);
}

/// Has a method that works, and then submits itself with one step fewer.
fn relay(timeline: &Arc<Timeline>) -> ApplicationBuilder<Wired<Background<(u64, u8)>>> {
    timeline.application(|assembly, timeline| {
        let handle = Arc::new(OnceLock::<Background<(u64, u8)>>::new());
        let own = Arc::clone(&handle);
        let relay = assembly.background("relay", timeline, move |timeline, (length, steps), _| {
            let own = Arc::clone(&own);
            async move {
                seconds(length).await;
                timeline.note(format_args!("task {length} has {steps} to go"));
                if steps > 0 {
                    own.get().unwrap().submit((length, steps - 1)).await?;
                }
                Ok(())
            }
        });
        handle.get_or_init(|| relay).clone()
    })
}

#[tokio::test(start_paused = true)]
async fn a_task_can_submit_its_follow_up_during_the_drain() {
    let timeline = Timeline::new();
    let application = relay(&timeline).build().await.unwrap();
    application.http().submit((1, 2)).await.unwrap();
    timeline.note_end(application.stop().await);
    expect![[r#"
        1s task 1 has 2 to go
        2s task 1 has 1 to go
        3s task 1 has 0 to go
        3s ended
    "#]]
    .assert_eq(&timeline.text());
}

#[tokio::test(start_paused = true)]
async fn the_task_whose_wait_would_be_a_deadlock_is_refused() {
    let timeline = Timeline::new();
    let application = relay(&timeline).set(LIMIT, 2).build().await.unwrap();
    application.http().submit((1, 1)).await.unwrap();
    application.http().submit((2, 1)).await.unwrap();
    timeline.note_end(application.stop().await);
    expect![[r#"
        1s task 1 has 1 to go
        2s task 2 has 1 to go
        2s ERROR shop: background run failed bean=relay cause="cannot submit `relay`: every background task is waiting to submit another; call the method directly, or raise `spice.async.max-concurrency`"
        3s task 1 has 0 to go
        3s ended
    "#]].assert_eq(&timeline.text());
}
