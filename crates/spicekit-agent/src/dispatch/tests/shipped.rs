use std::fmt::Debug;
use std::sync::atomic::{AtomicUsize, Ordering};

use tracing::instrument::WithSubscriber;
use tracing::{Event, Metadata, field::Field, span};

use super::*;

fn busy(context: &ToolContext) -> Executed {
    Err(context.failure("busy").retryable())
}

#[tokio::test(start_paused = true)]
async fn each_retry_has_the_same_key_and_passes_the_guards_with_the_same_approval() {
    let (tools, notes) = noting(Idempotent, busy);
    let judged = notes.clone();
    let asking = guard(move || {
        judged.add("guard");
        Verdict::Ask(Ask::new("Sure?"))
    });
    let dispatcher = tools
        .protect(&[asking], &[Arc::new(Retry::new(2))])
        .unwrap();
    let tool = definition("work", Idempotent);
    let context = context()
        .with_approval(Approval::new(
            Ask::new("Sure?"),
            &tool,
            &call(),
            Decider::new("ann"),
        ))
        .with_reporter(Arc::new(notes.clone()))
        .with_idempotency_key("key");
    let error = dispatcher.dispatch(&call(), &context).await.unwrap_err();
    assert_eq!(error.to_string(), "busy");
    assert_eq!(notes.all(), ["guard", "call-1 starting", "key"].repeat(2));
}

#[tokio::test(start_paused = true)]
async fn retry_needs_advice_replay_safety_and_certainty() {
    let cases = [
        (noting(Safe, busy), 3),
        (noting(Safe, done), 1),
        (
            noting(Safe, |_| Ok(ToolResult::problem("no such order"))),
            1,
        ),
        (noting(Safe, |context| Err(context.failure("broken"))), 1),
        (noting(Safe, |_| panic!("{SECRET}")), 1),
        (noting(Unsafe, busy), 1),
        (
            noting(Idempotent, |context| {
                Err(context.failure("lost").uncertain().retryable())
            }),
            1,
        ),
    ];
    for (index, ((tools, attempts), expected)) in cases.into_iter().enumerate() {
        let _ = run(&tools.protect(&[], &[Arc::new(Retry::default())]).unwrap()).await;
        assert_eq!(attempts.all().len(), expected, "case {index}");
    }
}

#[tokio::test(start_paused = true)]
async fn cancellation_ends_the_wait_for_a_retry() {
    let (tools, attempts) = noting(Idempotent, busy);
    let retry = Retry::default().with_backoff(Duration::MAX, Duration::MAX);
    let error = run_and_cancel(&tools.protect(&[], &[Arc::new(retry)]).unwrap())
        .await
        .unwrap_err();
    assert!(error.is_cancelled() && !error.is_uncertain());
    assert_eq!(attempts.all().len(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_change_that_got_no_answer_is_uncertain_unless_a_retry_gives_a_result() {
    fn unanswered(context: &ToolContext) -> Executed {
        Err(context.failure("lost").unanswered())
    }
    let retry = || -> Arc<dyn Decorator> { Arc::new(Retry::new(2)) };
    for (safety, is_uncertain) in [(Safe, false), (Idempotent, true)] {
        for decorators in [vec![], vec![retry()]] {
            let (tools, attempts) = noting(safety, unanswered);
            let error = run(&tools.protect(&[], &decorators).unwrap()).await;
            assert_eq!(error.unwrap_err().is_uncertain(), is_uncertain);
            assert_eq!(attempts.all().len(), 1 + decorators.len());
        }
    }

    let (tools, _) = noting(Idempotent, unanswered);
    let waiting = Retry::default().with_backoff(Duration::MAX, Duration::MAX);
    let error = run_and_cancel(&tools.protect(&[], &[Arc::new(waiting)]).unwrap()).await;
    assert!(error.is_err_and(|error| error.is_cancelled() && error.is_uncertain()));

    let (tools, _) = noting(Unsafe, unanswered);
    assert!(run(&tools).await.unwrap_err().is_uncertain());

    let (tools, _) = noting(Idempotent, |context| {
        static ATTEMPTS: AtomicUsize = AtomicUsize::new(0);
        match ATTEMPTS.fetch_add(1, Ordering::SeqCst) {
            1 => Ok(ToolResult::text("Done.")),
            3 => Ok(ToolResult::problem("Not called.")),
            _ => unanswered(context),
        }
    });
    let tools = tools.protect(&[], &[retry()]).unwrap();
    for expected in [
        "Done.",
        "Not called.\nAn earlier attempt got no answer, and may have taken effect.",
    ] {
        assert_eq!(run(&tools).await.unwrap().content(), expected);
    }
}

#[tokio::test(start_paused = true)]
async fn a_timeout_cancels_the_tool_and_is_retried_only_if_that_is_safe() {
    for (replay, heeds_token, uncertain, expected) in [
        (Safe, false, false, 3),
        (Idempotent, true, false, 3),
        (Idempotent, false, true, 1),
        (Unsafe, true, false, 1),
        (Unsafe, false, true, 1),
    ] {
        let tools = named("work", replay, move |context| async move {
            context.cancellation().cancelled().await;
            if !heeds_token {
                std::future::pending::<()>().await;
            }
            Err(context.cancelled_error())
        });
        let dispatcher = tools.protect(
            &[],
            &[Arc::new(Retry::default()), Arc::new(Timeout::new(SECOND))],
        );
        let starts = Notes::default();
        let context = context().with_reporter(Arc::new(starts.clone()));
        let error = dispatcher
            .unwrap()
            .dispatch(&call(), &context)
            .await
            .unwrap_err();
        assert_eq!(
            error.execution().unwrap().kind(),
            ExecutionErrorKind::TimedOut
        );
        assert_eq!(
            (error.is_uncertain(), starts.all().len()),
            (uncertain, expected),
            "{replay:?}"
        );
        assert!(!context.cancellation().is_cancelled());
    }
}

#[tokio::test(start_paused = true)]
async fn a_timeout_keeps_a_late_result_and_does_not_rename_a_cancellation() {
    let taking = |seconds| {
        let tools = named("work", Unsafe, move |context| async move {
            tokio::time::sleep(seconds * SECOND).await;
            done(&context)
        });
        tools
            .protect(&[], &[Arc::new(Timeout::new(2 * SECOND))])
            .unwrap()
    };
    assert_eq!(run(&taking(4)).await.unwrap().content(), "done");
    assert!(
        run_and_cancel(&taking(60))
            .await
            .unwrap_err()
            .is_cancelled()
    );
}

impl tracing::field::Visit for Notes {
    fn record_debug(&mut self, field: &Field, value: &dyn Debug) {
        self.add(format!("{field}={value:?}"));
    }
}

impl tracing::Subscriber for Notes {
    fn enabled(&self, _: &Metadata<'_>) -> bool {
        true
    }

    fn new_span(&self, span: &span::Attributes<'_>) -> span::Id {
        span.record(&mut self.clone());
        span::Id::from_u64(1)
    }

    fn event(&self, event: &Event<'_>) {
        event.record(&mut self.clone());
    }

    fn record(&self, _: &span::Id, _: &span::Record<'_>) {}
    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}
    fn enter(&self, _: &span::Id) {}
    fn exit(&self, _: &span::Id) {}
}

#[tokio::test]
async fn a_trace_names_the_call_and_its_end_and_nothing_else() {
    // With one subscriber, tracing lets whichever test first reaches a call site disable it.
    let _second = tracing::Dispatch::new(Notes::default());
    let (tools, _) = noting(Safe, |_| Ok(ToolResult::problem(SECRET)));
    let dispatcher = tools.protect(&[], &[Arc::new(Tracing)]).unwrap();
    let fields = Notes::default();
    run(&dispatcher)
        .with_subscriber(fields.clone())
        .await
        .unwrap();
    assert_eq!(
        fields.all(),
        [
            r#"gen_ai.tool.name="work""#,
            r#"gen_ai.tool.call.id="call-1""#,
            "message=a tool call ended",
            r#"outcome="problem""#,
            "uncertain=false",
        ]
    );
}
