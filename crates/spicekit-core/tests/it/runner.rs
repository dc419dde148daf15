use std::{future::pending, process::ExitCode, sync::Arc, time::Duration};

use expect_test::expect;
use spicekit_core::{Application, Error};
use tokio::time::Instant;

use crate::{
    command::{after, command, transcript},
    probe::{Fault::*, Probe},
    shop::{CLEANUP, CONSTRUCT, Components, Part, START, STOP},
};

fn around<'a>(steps: &[&'a str]) -> Vec<&'a str> {
    [&CONSTRUCT[..], &START, steps, &STOP, &CLEANUP].concat()
}

#[tokio::test(start_paused = true)]
async fn the_runner_gets_the_remaining_arguments_and_gives_the_exit_code() {
    for (arguments, seen, code) in [
        (&[][..], "arguments []", 0),
        (
            &["--set", "shop.greeting=hi", "42", "--help", "--", "é"],
            r#"arguments ["42", "--help", "--", "é"]"#,
            42,
        ),
        (&["--", "--check", ""], r#"arguments ["--check", ""]"#, 0),
        (&["-"], r#"arguments ["-"]"#, 0),
    ] {
        let probe = Probe::with(&[]);
        assert_eq!(
            command::<true>(&probe, arguments).run().await,
            ExitCode::from(code)
        );
        assert_eq!(probe.take(), around(&[seen, "run orders"]));
    }
}

#[tokio::test(start_paused = true)]
async fn a_runner_that_fails_or_panics_exits_1_after_the_stop() {
    for fault in [Fail, Panic] {
        let probe = Probe::with(&[("run orders", fault)]);
        assert_eq!(command::<true>(&probe, &[]).run().await, ExitCode::FAILURE);
        assert_eq!(probe.take(), around(&["arguments []", "run orders"]));
    }
}

#[tokio::test(start_paused = true)]
async fn a_failed_stop_outweighs_the_code_of_the_runner() {
    assert_eq!(
        command::<true>(&Probe::with(&[("stop smtp", Fail)]), &["42"])
            .run()
            .await,
        ExitCode::FAILURE
    );
}

#[tokio::test(start_paused = true)]
async fn a_cancelled_runner_still_gives_its_code() {
    let probe = Probe::with(&[("run orders", SucceedWhenCancelled)]);
    assert_eq!(
        command::<true>(&probe, &["130"])
            .shutdown(after(3_600))
            .run()
            .await,
        ExitCode::from(130)
    );
}

#[tokio::test(start_paused = true)]
async fn a_runner_that_ignores_its_token_is_abandoned_and_the_stop_has_its_own_time() {
    for (second_signal, stop, seconds) in [(3_600, 5_000, 1 + 10 + 5), (3, 1, 3)] {
        let probe = Probe::with(&[("run orders", Hang), ("stop smtp", Take(stop))]);
        let began = Instant::now();
        let text = transcript(
            command::<true>(&probe, &[])
                .shutdown(after(1))
                .force(after(second_signal)),
        )
        .await;
        assert_eq!(began.elapsed().as_secs(), seconds);
        assert_eq!(
            text,
            "INFO shop: constructed version=1.2.3\nINFO shop: started\nINFO shop: stopping\n\
             ERROR shop: run timed out bean=orders module=shop::parts\nINFO shop: stopped\nexit 1\n"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_runner_can_ask_to_serve() {
    let (probe, began) = (Probe::with(&[]), Instant::now());
    assert_eq!(
        command::<true>(&probe, &["serve"])
            .shutdown(after(60))
            .run()
            .await,
        ExitCode::SUCCESS
    );
    assert_eq!(began.elapsed(), Duration::from_secs(60));
    assert_eq!(
        probe.take(),
        around(&[
            r#"arguments ["serve"]"#,
            "start listener",
            "run orders",
            "stop listener"
        ])
    );
}

#[tokio::test(start_paused = true)]
async fn a_service_that_cannot_start_cancels_the_runner_and_is_reported_first() {
    let probe = Probe::with(&[
        ("start listener", FailWith("port in use")),
        ("run orders", Take(10)),
        ("stop smtp", FailWith("busy")),
    ]);
    let builder = Application::<Components<true>>::builder()
        .overrides(|beans| beans.probe.set(Arc::clone(&probe)));
    let error = builder
        .build()
        .await
        .unwrap()
        .execute(["serve"], pending())
        .await
        .unwrap_err();
    expect![[r#"
        start of `listener` failed: port in use
        run of `orders` was cancelled: gave up
        stop of `smtp` failed: busy"#]]
    .assert_eq(&error.to_string());
}

#[tokio::test(start_paused = true)]
async fn an_overridden_runner_is_an_error() {
    let builder = Application::<Components<true>>::builder().overrides(|beans| {
        beans.probe.set(Probe::with(&[]));
        beans.orders.set(Part::fake("orders"));
    });
    assert!(matches!(
        builder
            .build()
            .await
            .unwrap()
            .execute(["a"], pending())
            .await,
        Err(Error::NoRunner)
    ));
}
