use std::sync::Arc;

use expect_test::expect;
use spicekit_core::{Error, LifecycleEvent, Observer, State};

use crate::{
    probe::{Fault::*, Probe},
    shop::{Part, builder, constructed},
};

fn recorder(events: &Arc<Probe>) -> impl Observer {
    let events = Arc::clone(events);
    move |event: &LifecycleEvent<'_>| {
        let LifecycleEvent {
            bean,
            symbol,
            module,
            operation,
            phase,
            outcome,
            duration,
            failure,
            ..
        } = event;
        let end = outcome
            .zip(*duration)
            .map(|(outcome, duration)| format!(" {outcome:?} in {duration:?}"));
        let failure = failure.map(|failure| format!(" ({failure})"));
        events.record(format!(
            "{phase:?} {operation:?} {bean} [{symbol} {module}]{}{}",
            end.unwrap_or_default(),
            failure.unwrap_or_default()
        ));
    }
}

#[tokio::test(start_paused = true)]
async fn an_observer_sees_both_ends_of_every_step_even_beside_one_that_panics() {
    let events = Probe::with(&[]);
    let probe = Probe::with(&[
        ("new database", Take(20)),
        ("start orders", Take(30)),
        ("stop database", FailWith("busy")),
    ]);
    let builder = builder(&probe).overrides(|beans| beans.smtp.set(Part::fake("outbox")));
    let broken = |_: &LifecycleEvent<'_>| std::panic::resume_unwind(Box::new(()));
    let shop = builder
        .observer(broken)
        .observer(recorder(&events))
        .build()
        .await
        .unwrap();
    shop.start().await.unwrap();
    shop.components().report.get().get().await.unwrap();
    assert_eq!(
        shop.stop().await.unwrap_err().to_string(),
        "stop of `database` failed: busy"
    );
    expect![[r#"
        Begin Construct database [symbol shop::parts]
        End Construct database [symbol shop::parts] Succeeded in 20ms
        Begin Construct orders [symbol shop::parts]
        End Construct orders [symbol shop::parts] Succeeded in 0ns
        Begin Start database [symbol shop::parts]
        End Start database [symbol shop::parts] Succeeded in 0ns
        Begin Start orders [symbol shop::parts]
        End Start orders [symbol shop::parts] Succeeded in 30ms
        Begin Start listener [ ]
        End Start listener [ ] Succeeded in 0ns
        Begin Construct report [symbol shop::parts]
        End Construct report [symbol shop::parts] Succeeded in 0ns
        Begin Stop listener [ ]
        End Stop listener [ ] Succeeded in 0ns
        Begin Stop orders [symbol shop::parts]
        End Stop orders [symbol shop::parts] Succeeded in 0ns
        Begin Stop database [symbol shop::parts]
        End Stop database [symbol shop::parts] Failed in 0ns (stop of `database` failed: busy)
        Begin Cleanup orders [symbol shop::parts]
        End Cleanup orders [symbol shop::parts] Succeeded in 0ns
        Begin Cleanup report [symbol shop::parts]
        End Cleanup report [symbol shop::parts] Succeeded in 0ns
        Begin Cleanup database [symbol shop::parts]
        End Cleanup database [symbol shop::parts] Succeeded in 0ns"#]]
    .assert_eq(&events.take().join("\n"));
}

#[tokio::test(start_paused = true)]
async fn a_construction_that_fails_ends_its_step() {
    let events = Probe::with(&[]);
    builder(&Probe::with(&[("new database", Panic)]))
        .observer(recorder(&events))
        .build()
        .await
        .unwrap_err();
    expect![[r#"
        Begin Construct database [symbol shop::parts]
        End Construct database [symbol shop::parts] Panicked in 0ns (construction of `database` panicked: broken new database)"#]].assert_eq(&events.take().join("\n"));
}

#[tokio::test(start_paused = true)]
async fn an_observer_can_be_added_until_the_start() {
    let (early, late) = (Probe::with(&[]), Probe::with(&[]));
    let (shop, _) = constructed(&[]).await;
    shop.observe(recorder(&early)).unwrap();
    shop.start().await.unwrap();
    assert!(matches!(
        shop.observe(recorder(&late)),
        Err(Error::State(State::Running))
    ));
    assert_eq!(
        early.take().first().unwrap(),
        "Begin Start database [symbol shop::parts]"
    );
    shop.stop().await.unwrap();
    assert_eq!(late.take(), [""; 0]);
}
