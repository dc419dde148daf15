use std::error::Error;
use std::io;

use tokio::time::sleep;

use super::*;

/// Fails every report of progress, and the start too if it holds `true`.
struct Broken(bool);

impl Reporter for Broken {
    fn starting<'a>(&'a self, _: &'a CallId) -> BoxFuture<'a, Result<(), Cause>> {
        Box::pin(async { if self.0 { Err(SECRET.into()) } else { Ok(()) } })
    }

    fn progress<'a>(&'a self, _: &'a CallId, _: &'a str) -> BoxFuture<'a, Result<(), Cause>> {
        Box::pin(async { Err(SECRET.into()) })
    }
}

async fn run_reporting(dispatcher: &Dispatcher, reporter: impl Reporter) -> Outcome {
    let context = context().with_reporter(Arc::new(reporter));
    dispatcher.dispatch(&call(), &context).await
}

#[tokio::test]
async fn a_context_serves_only_its_own_call() {
    let (dispatcher, attempts) = noting(Safe, done);
    let other = ToolCall::new("call-2", "work", call().arguments);
    let outcome = dispatcher.dispatch(&other, &context()).await;
    assert_eq!(violation(outcome), (Violation::AlteredCall, false));
    assert!(attempts.all().is_empty());
}

#[tokio::test]
async fn progress_carries_the_call_and_ends_with_it() {
    let (kept, mut escaped) = tokio::sync::mpsc::unbounded_channel();
    let dispatcher = named("work", Safe, move |context| {
        kept.send(context.clone()).unwrap();
        async move {
            context.progress("half").await;
            done(&context)
        }
    });
    let reports = Notes::default();
    run_reporting(&dispatcher, reports.clone()).await.unwrap();
    escaped.recv().await.unwrap().progress("late").await;
    assert_eq!(reports.all(), ["call-1 starting", "call-1 half"]);
}

#[tokio::test]
async fn a_tool_does_not_start_unless_its_start_is_recorded() {
    let (dispatcher, attempts) = noting(Unsafe, done);
    let error = run_reporting(&dispatcher, Broken(true)).await.unwrap_err();
    assert!(matches!(error, DispatchError::NotStarted(_)) && !error.is_uncertain());
    assert!(attempts.all().is_empty());
}

#[tokio::test]
async fn a_failure_of_both_tool_and_reporter_has_only_the_tools_error_as_source() {
    let dispatcher = named("work", Unsafe, |context| async move {
        context.progress("half").await;
        Err(context.failure("the disk is full").uncertain())
    });
    let error = run_reporting(&dispatcher, Broken(false)).await.unwrap_err();
    assert!(error.is_uncertain());
    assert!(!format!("{error} {error:?}").contains(SECRET));
    let source = error
        .source()
        .unwrap()
        .downcast_ref::<ExecutionError>()
        .unwrap();
    assert_eq!(source.message(), "the disk is full");
    assert!(source.source().is_none());
    assert!(
        matches!(error, DispatchError::Failure(both) if both.reporter_failure().to_string() == SECRET)
    );
}

#[tokio::test]
async fn a_result_outlives_a_failure_to_report_progress() {
    let dispatcher = named("work", Unsafe, |context| async move {
        context.progress("half").await;
        done(&context)
    });
    assert_eq!(
        run_reporting(&dispatcher, Broken(false))
            .await
            .unwrap()
            .content(),
        "done"
    );
}

#[tokio::test]
async fn an_accepted_error_keeps_its_source_and_does_not_print_it() {
    let (dispatcher, _) = noting(Safe, |context| {
        Err(context
            .failure("no disk")
            .with_source(io::Error::other(SECRET)))
    });
    let error = run(&dispatcher).await.unwrap_err();
    assert!(error.source().unwrap().is::<io::Error>());
    assert!(!format!("{error} {error:?} {:?}", error.execution()).contains(SECRET));
}

#[tokio::test]
async fn an_error_must_fit_its_call_and_its_tool() {
    let (foreign, _) = noting(Idempotent, |_| {
        let other = ToolCall::new("call-2", "work", "{}");
        Err(ToolContext::new(&other, Caller::new("ann".into(), ())).failure("no"))
    });
    assert_eq!(
        violation(run(&foreign).await),
        (Violation::UncorrelatedError, true)
    );
    let (reader, _) = noting(Safe, |context| Err(context.failure("no").uncertain()));
    assert_eq!(
        violation(run(&reader).await),
        (Violation::UncertainRead, false)
    );
    let (writer, _) = noting(Unsafe, |context| Err(context.failure("no").retryable()));
    assert_eq!(
        violation(run(&writer).await),
        (Violation::UnsafeRetryAdvice, false)
    );
}

#[tokio::test]
async fn a_panic_loses_its_text_and_is_uncertain_if_the_tool_mutates() {
    for (replay, uncertain) in [(Safe, false), (Idempotent, true), (Unsafe, true)] {
        let at_once = noting(replay, |_| panic!("{SECRET}")).0;
        let later = named("work", replay, |_| async {
            tokio::task::yield_now().await;
            panic!("{SECRET}")
        });
        for dispatcher in [at_once, later] {
            let error = run(&dispatcher).await.unwrap_err();
            assert!(matches!(error, DispatchError::Panicked { .. }));
            assert_eq!(error.is_uncertain(), uncertain);
            assert!(!format!("{error} {error:?}").contains(SECRET));
        }
    }
}

#[tokio::test]
async fn a_call_that_is_already_cancelled_does_not_start() {
    let (dispatcher, attempts) = noting(Unsafe, done);
    let token = CancellationToken::new();
    token.cancel();
    let context = context().with_cancellation(token);
    let error = dispatcher.dispatch(&call(), &context).await.unwrap_err();
    assert!(error.is_cancelled() && !error.is_uncertain());
    assert!(attempts.all().is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_cancelled_reader_is_dropped_even_if_that_panics() {
    struct Explosive;
    impl Drop for Explosive {
        fn drop(&mut self) {
            panic!("{SECRET}");
        }
    }
    let dispatcher = named("work", Safe, |context| async move {
        let _held = Explosive;
        sleep(2 * SECOND).await;
        done(&context)
    });
    let error = run_and_cancel(&dispatcher).await.unwrap_err();
    assert!(error.is_cancelled() && !error.is_uncertain());
}

#[tokio::test(start_paused = true)]
async fn a_cancelled_writer_has_a_grace_period_and_is_then_uncertain() {
    let ending = |seconds, end: fn(&ToolContext) -> Executed| {
        named("work", Unsafe, move |context| async move {
            context.cancellation().cancelled().await;
            sleep(seconds * SECOND).await;
            end(&context)
        })
    };
    assert_eq!(
        run_and_cancel(&ending(4, done)).await.unwrap().content(),
        "done"
    );
    let stopped = run_and_cancel(&ending(4, |context| Err(context.cancelled_error())))
        .await
        .unwrap_err();
    assert!(stopped.is_cancelled() && !stopped.is_uncertain());
    let late = run_and_cancel(&ending(6, done)).await.unwrap_err();
    assert!(late.is_cancelled() && late.is_uncertain());
}
