use std::{sync::Arc, time::Duration};

use expect_test::expect;
use spicekit_core::{Delivery, EventObserver, Publisher, wiring::Assembly};
use tokio::time::timeout;

use super::{Timeline, seconds};

/// Its text tells the second of three listeners how to behave.
pub(super) struct Placed(pub(super) &'static str);

pub(super) fn topic(
    assembly: &mut Assembly,
    timeline: &Arc<Timeline>,
    observers: Vec<Arc<dyn EventObserver>>,
) -> Publisher<Placed> {
    let mut topic = assembly.topic::<Placed>("shop::Placed");
    topic.observers(observers);
    for name in ["stock.reserve", "audit.record", "mailer.notify"] {
        topic.listen(
            name,
            Arc::clone(timeline),
            move |timeline, event| async move {
                timeline.note(format_args!("{name} gets {}", event.0));
                match (name, event.0) {
                    ("audit.record", "failing") => return Err("disk full".into()),
                    ("audit.record", "panicking") => panic!("a broken index"),
                    ("audit.record", "slow") => seconds(5).await,
                    ("audit.record", "stuck") => std::future::pending().await,
                    _ => {}
                }
                Ok(())
            },
        );
    }
    topic.publisher()
}

/// Publishes with an observer that panics and one that notes ends, and gives up after a minute.
async fn publish(event: &'static str) -> String {
    let timeline = Timeline::new();
    let builder = timeline.application(|assembly, timeline| {
        let noting = Arc::clone(&timeline);
        let observer = move |delivery: &Delivery| {
            let (topic, listener, phase) = (delivery.topic, delivery.listener, delivery.phase);
            let end = delivery.outcome.zip(delivery.duration);
            noting.note(format_args!("  {phase:?} {topic} {listener} {end:?}"));
        };
        let broken = |_: &Delivery| panic!("a broken observer");
        topic(
            assembly,
            &timeline,
            vec![Arc::new(broken), Arc::new(observer)],
        )
    });
    let application = builder.build().await.unwrap();
    let publishing = application.http().publish(Placed(event));
    match timeout(Duration::from_secs(60), publishing).await {
        Ok(Ok(())) => timeline.note("published"),
        Ok(Err(error)) => timeline.note(format_args!("{:#}", anyhow::Error::new(error))),
        Err(_) => timeline.note("given up"),
    }
    timeline.text()
}

#[tokio::test(start_paused = true)]
async fn listeners_run_one_after_another() {
    expect![[r#"
        0ns   Begin shop::Placed stock.reserve None
        0ns stock.reserve gets slow
        0ns   End shop::Placed stock.reserve Some((Succeeded, 0ns))
        0ns   Begin shop::Placed audit.record None
        0ns audit.record gets slow
        5s   End shop::Placed audit.record Some((Succeeded, 5s))
        5s   Begin shop::Placed mailer.notify None
        5s mailer.notify gets slow
        5s   End shop::Placed mailer.notify Some((Succeeded, 0ns))
        5s published
    "#]]
    .assert_eq(&publish("slow").await);
}

#[tokio::test(start_paused = true)]
async fn the_first_error_or_panic_stops_the_delivery_and_names_its_listener() {
    expect![[r#"
        0ns   Begin shop::Placed stock.reserve None
        0ns stock.reserve gets failing
        0ns   End shop::Placed stock.reserve Some((Succeeded, 0ns))
        0ns   Begin shop::Placed audit.record None
        0ns audit.record gets failing
        0ns   End shop::Placed audit.record Some((Failed, 0ns))
        0ns the listener `audit.record` of `shop::Placed` failed: disk full
    "#]]
    .assert_eq(&publish("failing").await);
    expect![[r#"
        0ns   Begin shop::Placed stock.reserve None
        0ns stock.reserve gets panicking
        0ns   End shop::Placed stock.reserve Some((Succeeded, 0ns))
        0ns   Begin shop::Placed audit.record None
        0ns audit.record gets panicking
        0ns   End shop::Placed audit.record Some((Panicked, 0ns))
        0ns the listener `audit.record` of `shop::Placed` panicked: a broken index
    "#]]
    .assert_eq(&publish("panicking").await);
}

#[tokio::test(start_paused = true)]
async fn observers_see_the_end_of_a_delivery_that_is_dropped() {
    expect![[r#"
        0ns   Begin shop::Placed stock.reserve None
        0ns stock.reserve gets stuck
        0ns   End shop::Placed stock.reserve Some((Succeeded, 0ns))
        0ns   Begin shop::Placed audit.record None
        0ns audit.record gets stuck
        60s   End shop::Placed audit.record Some((Cancelled, 60s))
        60s given up
    "#]]
    .assert_eq(&publish("stuck").await);
}
