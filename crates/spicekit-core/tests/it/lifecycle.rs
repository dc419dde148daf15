use std::{future::pending, sync::Arc, time::Duration};

use expect_test::expect;
use futures_util::FutureExt;
use proptest::{prelude::*, test_runner::RngSeed};
use spicekit_core::{Error, Operation, State};
use tokio::time::{Instant, sleep, timeout};

use crate::{
    probe::{Fault::*, Probe, settle},
    shop::{CLEANUP, CONSTRUCT, START, STOP, builder, constructed, running},
};

fn whole_stop() -> Vec<&'static str> {
    [&["stop listener"][..], &STOP, &CLEANUP].concat()
}

#[tokio::test(start_paused = true)]
async fn states_and_readiness_follow_the_life_of_the_application() {
    let (shop, probe) = constructed(&[("start smtp", Take(10)), ("stop listener", Take(10))]).await;
    let readiness = shop.readiness();
    let look = || (shop.state(), readiness.is_ready());
    assert_eq!(look(), (State::Constructed, false));
    let (started, during, ready) = tokio::join!(
        shop.start(),
        probe.reached("start smtp").map(|()| look()),
        readiness.ready()
    );
    started.unwrap();
    assert_eq!(
        (during, ready, look()),
        ((State::Starting, false), true, (State::Running, true))
    );
    let (stopped, during) = tokio::join!(shop.stop(), readiness.stopping().map(|()| look()));
    stopped.unwrap();
    assert_eq!(
        (during, look()),
        ((State::Stopping, false), (State::Stopped, false))
    );
}

#[tokio::test(start_paused = true)]
async fn an_application_that_never_started_is_only_cleaned_up() {
    let (shop, probe) = constructed(&[]).await;
    shop.stop().await.unwrap();
    assert_eq!(probe.take(), CLEANUP);
    assert!(!shop.readiness().ready().await);
    assert_eq!(
        shop.start().await.unwrap_err().to_string(),
        "the application is already stopped; build another one"
    );
}

#[tokio::test(start_paused = true)]
async fn a_second_start_is_refused_and_harms_nothing() {
    let (shop, probe) = running(&[]).await;
    assert!(matches!(
        shop.start().await,
        Err(Error::State(State::Running))
    ));
    assert!(matches!(
        shop.run(async {}).await,
        Err(Error::State(State::Running))
    ));
    assert_eq!((shop.state(), probe.take()), (State::Running, vec![]));
}

#[tokio::test(start_paused = true)]
async fn a_passive_application_starts_no_service() {
    let probe = Probe::with(&[]);
    let shop = builder(&probe).passive().build().await.unwrap();
    shop.start().await.unwrap();
    shop.stop().await.unwrap();
    assert_eq!(
        probe.take(),
        [&CONSTRUCT[..], &START, &STOP, &CLEANUP].concat()
    );
}

#[tokio::test(start_paused = true)]
async fn a_constructor_that_fails_panics_or_hangs_is_rolled_back() {
    for (fault, message) in [
        (
            Fail,
            "construction of `smtp` failed: cannot write: disk full",
        ),
        (Panic, "construction of `smtp` panicked: broken new smtp"),
        (Hang, "construction of `smtp` timed out"),
    ] {
        let probe = Probe::with(&[("new smtp", fault), ("cleanup templates", FailWith("busy"))]);
        let error = builder(&probe).build().await.unwrap_err();
        assert_eq!(
            error.to_string(),
            format!("{message}\ncleanup of `templates` failed: busy")
        );
        assert_eq!(probe.take(), [&CONSTRUCT[..3], &CLEANUP[2..]].concat());
    }
}

#[tokio::test(start_paused = true)]
async fn a_failure_after_the_last_bean_is_not_blamed_on_it() {
    let error = builder(&Probe::with(&[]))
        .set("shop.greeting", "conflict")
        .build()
        .await
        .unwrap_err();
    assert_eq!(
        error.to_string(),
        "construction of `listener` failed: two routes conflict"
    );
}

#[tokio::test(start_paused = true)]
async fn every_stop_runs_and_every_error_is_reported() {
    let (shop, probe) = running(&[
        ("stop orders", Panic),
        ("stop smtp", Fail),
        ("cleanup orders", Hang),
        ("cleanup database", Fail),
    ])
    .await;
    let error = shop.stop().await.unwrap_err();
    expect![[r#"
        stop of `orders` panicked: broken stop orders
        stop of `smtp` failed: cannot write: disk full
        cleanup of `orders` timed out
        cleanup of `database` failed: cannot write: disk full"#]]
    .assert_eq(&error.to_string());
    assert_eq!(
        (probe.take(), shop.state()),
        (
            whole_stop().iter().map(ToString::to_string).collect(),
            State::Failed
        )
    );
    let source = error.failures()[1].cause().unwrap().source().unwrap();
    assert_eq!(
        source.downcast_ref::<std::io::Error>().unwrap().kind(),
        std::io::ErrorKind::Other
    );
}

#[tokio::test(start_paused = true)]
async fn a_start_that_hangs_is_rolled_back_under_a_fresh_deadline() {
    let (shop, probe) = constructed(&[("start smtp", Hang), ("stop database", Take(9_000))]).await;
    let began = Instant::now();
    assert_eq!(
        shop.start().await.unwrap_err().to_string(),
        "start of `smtp` timed out"
    );
    assert_eq!(began.elapsed(), Duration::from_secs(300 + 1 + 9));
    assert_eq!(
        probe.take(),
        [
            &START[..2],
            &["stop database", "finished stop database"],
            &CLEANUP
        ]
        .concat()
    );
    assert_eq!(shop.state(), State::Failed);
    shop.stop().await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_start_that_succeeds_too_late_is_stopped() {
    let (shop, probe) = constructed(&[("start smtp", SucceedWhenCancelled)]).await;
    assert_eq!(
        shop.start().await.unwrap_err().to_string(),
        "start of `smtp` timed out"
    );
    assert_eq!(probe.take(), [&START[..2], &STOP[1..], &CLEANUP].concat());
}

#[tokio::test(start_paused = true)]
async fn a_shutdown_during_start_stops_what_started() {
    for fault in [Hang, Take(60_000)] {
        let (shop, probe) = constructed(&[("start smtp", fault)]).await;
        shop.run(probe.reached("start smtp")).await.unwrap();
        assert_eq!(probe.take(), [&START[..2], &STOP[2..], &CLEANUP].concat());
        assert_eq!(shop.state(), State::Stopped);
    }
}

#[tokio::test(start_paused = true)]
async fn a_shutdown_that_came_first_starts_nothing() {
    let (shop, probe) = constructed(&[]).await;
    shop.run(async {}).await.unwrap();
    assert_eq!(probe.take(), CLEANUP);
}

#[tokio::test(start_paused = true)]
async fn a_stop_interrupts_a_start() {
    let (shop, probe) = constructed(&[("start smtp", Hang)]).await;
    let results = tokio::join!(
        shop.start(),
        probe.reached("start smtp").then(|()| shop.stop())
    );
    assert!(matches!(results, (Err(Error::Interrupted), Ok(()))));
}

#[tokio::test(start_paused = true)]
async fn steps_that_hang_cost_the_others_time_but_not_their_turn() {
    let (shop, probe) = running(&[
        ("stop listener", Take(60_000)),
        ("stop orders", Hang),
        ("stop smtp", Take(900)),
    ])
    .await;
    let began = Instant::now();
    expect![[r#"
        stop of `listener` timed out: gave up
        stop of `orders` timed out"#]]
    .assert_eq(&shop.stop().await.unwrap_err().to_string());
    assert_eq!(began.elapsed(), Duration::from_millis(10_000 + 2_000 + 900));
    let mut expected = whole_stop();
    expected.insert(3, "finished stop smtp");
    assert_eq!(probe.take(), expected);
}

#[tokio::test(start_paused = true)]
async fn the_longest_timeouts_do_not_overflow() {
    let forever = format!("{}s", u64::MAX);
    let keys = [
        "spice.startup-timeout",
        "spice.shutdown-timeout",
        "spice.session.idle-timeout",
    ];
    let builder = keys
        .into_iter()
        .fold(builder(&Probe::with(&[])), |builder, key| {
            builder.set(key, &forever)
        });
    let shop = builder.build().await.unwrap();
    shop.start().await.unwrap();
    shop.scopes()
        .open(Some("a".into()))
        .resolve(&shop.components().cart.get())
        .await
        .unwrap();
    sleep(Duration::from_secs(86_400)).await;
    assert_eq!(shop.scopes().session_count(), 1);
    shop.stop().await.unwrap();
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn concurrent_and_repeated_stops_share_one_result() {
    let (shop, probe) = tokio::spawn(running(&[("stop smtp", FailWith("busy"))]))
        .await
        .unwrap();
    let shop = Arc::new(shop);
    let stops = (0..8)
        .map(|_| Arc::clone(&shop))
        .map(|shop| tokio::spawn(async move { shop.stop().await }));
    let mut results = futures_util::future::try_join_all(stops).await.unwrap();
    results.push(shop.stop().await);
    let messages: Vec<_> = results
        .into_iter()
        .map(|result| result.unwrap_err().to_string())
        .collect();
    assert_eq!(messages, ["stop of `smtp` failed: busy"; 9]);
    assert_eq!(probe.take(), whole_stop());
}

#[tokio::test(start_paused = true)]
async fn a_failed_service_ends_the_run_with_its_error_first() {
    let (shop, probe) = constructed(&[("stop orders", FailWith("busy"))]).await;
    let readiness = shop.readiness();
    let fail = readiness
        .ready()
        .map(|_| shop.http().get().unwrap().fail("socket closed"));
    let (result, ()) = tokio::join!(shop.run(pending()), fail);
    assert_eq!(
        result.unwrap_err().to_string(),
        "run of `listener` failed: socket closed\nstop of `orders` failed: busy"
    );
    assert_eq!(probe.take()[4..], whole_stop());
}

#[tokio::test(start_paused = true)]
async fn dropping_a_caller_leaves_nothing_half_done() {
    let moment = Duration::from_millis(5);
    let probe = Probe::with(&[("new smtp", Hang)]);
    timeout(moment, builder(&probe).build()).await.unwrap_err();
    settle().await;
    assert_eq!(probe.take(), [&CONSTRUCT[..3], &CLEANUP[2..]].concat());

    let (shop, _) = constructed(&[("start smtp", Take(50)), ("stop smtp", Take(50))]).await;
    timeout(moment, shop.start()).await.unwrap_err();
    assert!(shop.readiness().ready().await);
    timeout(moment, shop.stop()).await.unwrap_err();
    sleep(Duration::from_secs(1)).await;
    assert_eq!(shop.state(), State::Stopped);
}

#[tokio::test(start_paused = true)]
async fn a_dropped_application_stops_in_the_background_and_frees_its_beans() {
    let (shop, probe) = running(&[]).await;
    let report = Arc::downgrade(&shop.components().report.get().get().await.unwrap());
    let orders = Arc::downgrade(&shop.components().orders.get());
    drop(shop);
    settle().await;
    assert_eq!(
        probe.take(),
        [
            &["new report", "stop listener"][..],
            &STOP,
            &["cleanup orders", "cleanup report"],
            &CLEANUP[1..]
        ]
        .concat()
    );
    assert_eq!(
        (
            report.strong_count(),
            orders.strong_count(),
            Arc::strong_count(&probe)
        ),
        (0, 0, 1)
    );
}

fn virtual_runtime() -> tokio::runtime::Runtime {
    tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .start_paused(true)
        .build()
        .unwrap()
}

#[test]
fn an_application_can_be_dropped_after_its_runtime() {
    let runtime = virtual_runtime();
    let (shop, probe) = runtime.block_on(running(&[]));
    let scope = shop.scopes().open(Some("a".into()));
    runtime
        .block_on(scope.resolve(&shop.components().checkout.get()))
        .unwrap();
    let lease = runtime
        .block_on(shop.components().workspace.get().acquire())
        .unwrap();
    probe.take();
    drop(runtime);
    drop((scope, lease, shop));
    assert_eq!(probe.take(), [""; 0]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 128, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn whatever_fails_exactly_what_succeeded_is_undone(choices in prop::collection::vec(0..16_usize, 16)) {
        let forwards = [&CONSTRUCT[..], &START, &["start listener"]].concat();
        let steps = forwards.iter().copied().chain(whole_stop());
        let faults: Vec<_> = steps.zip(choices).filter_map(|(step, choice)| Some((step, *[Fail, Hang].get(choice)?))).collect();
        let is_faulty = |step: &&str| faults.iter().any(|(faulty, _)| faulty == step);

        let succeeded = forwards.iter().position(is_faulty).unwrap_or(forwards.len());
        let undo = |step: &&str| step.replace("new", "cleanup").replace("start", "stop");
        let mut expected: Vec<_> = forwards.iter().take(succeeded + 1).map(ToString::to_string).collect();
        expected.extend(forwards[..succeeded].iter().rev().map(undo));

        let probe = Probe::with(&faults);
        let result = virtual_runtime().block_on(async {
            let shop = builder(&probe).build().await?;
            shop.start().await?;
            shop.stop().await
        });
        prop_assert_eq!(&probe.take(), &expected);
        let failures = result.as_ref().err().map_or(&[][..], Error::failures);
        let reported = failures.iter().map(|failure| match failure.operation {
            Operation::Construct => format!("new {}", failure.bean),
            operation => format!("{operation} {}", failure.bean),
        });
        expected.retain(|step| is_faulty(&step.as_str()));
        prop_assert_eq!(reported.collect::<Vec<_>>(), expected);
    }
}
