use std::{sync::Arc, time::Duration};

use expect_test::expect;
use spicekit_core::{Transaction, TransactionOptions};
use tokio::time::timeout;

use super::{
    Timeline,
    events::{Placed, topic},
    ledger::{Entry, transactions},
    note_cleanup, seconds,
};

async fn begin(timeline: &Arc<Timeline>) -> Entry {
    let options = TransactionOptions::new();
    transactions(timeline).begin(options).await.unwrap()
}

/// Holds events, has `end` end their transaction, and stops the application at once.
async fn hold(events: &[&'static str], end: impl AsyncFnOnce(Entry) -> bool) -> String {
    let timeline = Timeline::new();
    let builder = timeline.application(|assembly, timeline| {
        note_cleanup(assembly, &timeline);
        topic(assembly, &timeline, Vec::new())
    });
    let application = builder.build().await.unwrap();
    let mut entry = begin(&timeline).await;
    for event in events {
        (application.http()).publish_after_commit(&mut entry, Placed(event));
    }
    let succeeded = end(entry).await;
    timeline.note(format_args!("the caller succeeded: {succeeded}"));
    timeline.note_end(application.stop().await);
    timeline.text()
}

async fn commit(entry: Entry) -> bool {
    entry.commit().await.is_ok()
}

#[tokio::test(start_paused = true)]
async fn events_follow_the_commit_in_order_and_their_failures_are_only_logged() {
    expect![[r#"
        1s commit
        1s stock.reserve gets failing
        1s audit.record gets failing
        1s ERROR shop: an event failed after its transaction had committed cause="the listener `audit.record` of `shop::Placed` failed: disk full"
        1s stock.reserve gets panicking
        1s audit.record gets panicking
        1s ERROR shop: an event failed after its transaction had committed cause="the listener `audit.record` of `shop::Placed` panicked: a broken index"
        1s stock.reserve gets sound
        1s audit.record gets sound
        1s mailer.notify gets sound
        1s the caller succeeded: true
        1s cleanup
        1s ended
    "#]].assert_eq(&hold(&["failing", "panicking", "sound"], commit).await);
}

#[tokio::test(start_paused = true)]
async fn without_a_commit_they_are_dropped() {
    let rolled_back = hold(&["sound"], async |entry| entry.rollback().await.is_ok());
    expect![[r#"
        0ns rollback
        0ns the caller succeeded: false
        0ns cleanup
        0ns ended
    "#]]
    .assert_eq(&rolled_back.await);
    expect![[r#"
        0ns rollback on drop
        0ns the caller succeeded: false
        0ns cleanup
        0ns ended
    "#]]
    .assert_eq(&hold(&["sound"], async |_| false).await);
    let conflicting = hold(&["sound"], async |mut entry| {
        entry.conflicts = true;
        commit(entry).await
    });
    expect![[r#"
        1s rollback on drop
        1s the caller succeeded: false
        1s cleanup
        1s ended
    "#]]
    .assert_eq(&conflicting.await);
}

#[tokio::test(start_paused = true)]
async fn they_are_delivered_if_the_caller_leaves_during_the_commit() {
    let leave = async |entry| {
        timeout(Duration::from_millis(500), commit(entry))
            .await
            .is_ok()
    };
    expect![[r#"
        500ms the caller succeeded: false
        1s commit
        1s stock.reserve gets sound
        1s audit.record gets sound
        1s mailer.notify gets sound
        1s cleanup
        1s ended
    "#]]
    .assert_eq(&hold(&["sound"], leave).await);
}

#[tokio::test(start_paused = true)]
async fn a_slow_listener_holds_up_the_shutdown_and_not_the_caller() {
    expect![[r#"
        1s commit
        1s stock.reserve gets slow
        1s audit.record gets slow
        2s the caller succeeded: true
        6s mailer.notify gets slow
        6s cleanup
        6s ended
    "#]]
    .assert_eq(&hold(&["slow"], commit).await);
}

#[tokio::test(start_paused = true)]
async fn events_that_the_deadline_drops_are_logged() {
    expect![[r#"
        1s commit
        1s stock.reserve gets stuck
        1s audit.record gets stuck
        2s the caller succeeded: true
        12.5s ERROR shop: an event failed after its transaction had committed cause="the shutdown dropped the listeners of `shop::Placed`"
        12.5s ERROR shop: an event failed after its transaction had committed cause="the shutdown dropped the listeners of `shop::Placed`"
        12.5s ERROR shop: stop timed out bean=background cause="1 of its tasks had not finished"
        12.5s cleanup
        12.5s ended: stop of `background` timed out: 1 of its tasks had not finished
    "#]].assert_eq(&hold(&["stuck", "sound"], commit).await);
}

#[tokio::test(start_paused = true)]
async fn a_listener_can_submit_a_task_during_the_drain() {
    let timeline = Timeline::new();
    let builder = timeline.application(|assembly, timeline| {
        let send = assembly.background("mailer.send", timeline, |timeline, (), token| async move {
            timeline.work("task", 1, &token).await
        });
        let mut topic = assembly.topic("shop::Placed");
        topic.listen("mailer.notify", Arc::new(send), |send, _| async move {
            seconds(3).await;
            Ok(send.submit(()).await?)
        });
        topic.publisher()
    });
    let application = builder.build().await.unwrap();
    let mut entry = begin(&timeline).await;
    (application.http()).publish_after_commit(&mut entry, Placed("sound"));
    entry.commit().await.unwrap();
    timeline.note_end(application.stop().await);
    expect![[r#"
        1s commit
        4s task begins
        5s task ends
        5s ended
    "#]]
    .assert_eq(&timeline.text());
}
