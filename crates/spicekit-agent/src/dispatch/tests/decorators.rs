use super::*;

#[tokio::test]
async fn the_first_decorator_is_outermost_and_guards_come_last() {
    let (tools, notes) = noting(Safe, done);
    let marking = |mark: &'static str| {
        let notes = notes.clone();
        decorator(move |next, context| {
            notes.add(mark);
            async move { next.dispatch(&call(), &context).await }
        })
    };
    let judged = notes.clone();
    let judging = guard(move || {
        judged.add("guard");
        Verdict::Allow
    });
    let dispatcher = tools
        .protect(&[judging], &[marking("first"), marking("second")])
        .unwrap();
    run(&dispatcher.protect(&[], &[marking("around")]).unwrap())
        .await
        .unwrap();
    assert_eq!(
        notes.all(),
        ["around", "first", "second", "guard", "call-1"]
    );
}

#[tokio::test]
async fn a_decorator_cannot_reach_a_tool_that_is_not_declared() {
    let hidden = named("hidden", Safe, |context| async move { done(&context) });
    let all = Dispatcher::merge([noting(Safe, done).0, hidden]).unwrap();
    let diverting = decorator(|next, context| async move {
        next.dispatch(&ToolCall::new("call-1", "hidden", "{}"), &context)
            .await
    });
    let dispatcher = all
        .only(|tool| tool.name() == "work")
        .protect(&[], &[diverting]);
    assert!(matches!(
        run(&dispatcher.unwrap()).await,
        Err(DispatchError::UnknownTool)
    ));
}

#[tokio::test]
async fn a_decorator_cannot_change_the_call_or_its_context() {
    type Change = fn(ToolContext) -> (ToolCall, ToolContext);
    fn dearer() -> ToolCall {
        ToolCall::new("call-1", "work", r#"{"amount":1000}"#)
    }
    let changes: [Change; 7] = [
        |context| (dearer(), context),
        |_| {
            (
                dearer(),
                ToolContext::new(&dearer(), Caller::new("ann".into(), ())),
            )
        },
        |_| {
            (
                call(),
                ToolContext::new(&call(), Caller::new("root".into(), ())),
            )
        },
        |context| (call(), context.with_idempotency_key("fresh")),
        |context| (call(), context.with_reporter(Arc::new(Notes::default()))),
        |context| (call(), context.with_cancellation(CancellationToken::new())),
        |context| {
            let tool = definition("work", Unsafe);
            let forged = Approval::new(Ask::new("Sure?"), &tool, &call(), Decider::new("ann"));
            (call(), context.with_approval(forged))
        },
    ];
    for change in changes {
        let (tools, attempts) = noting(Unsafe, done);
        let changing = decorator(move |next, context| async move {
            let (call, context) = change(context);
            next.dispatch(&call, &context).await
        });
        let dispatcher = tools.protect(&[], &[changing]).unwrap();
        assert_eq!(
            violation(run(&dispatcher).await),
            (Violation::AlteredCall, false)
        );
        assert!(attempts.all().is_empty());
    }
}

#[tokio::test]
async fn a_decorator_cannot_repeat_an_unsafe_or_uncertain_call() {
    let repeating = [decorator(|next, context| async move {
        let _ = next.dispatch(&call(), &context).await;
        next.dispatch(&call(), &context).await
    })];
    let uncertain = noting(Idempotent, |context| {
        Err(context.failure("lost").uncertain())
    });
    for (tools, attempts) in [noting(Unsafe, done), uncertain] {
        let inner = tools.protect(&[], &[Arc::new(Tracing)]).unwrap();
        let dispatcher = inner.protect(&[], &repeating).unwrap();
        assert_eq!(
            violation(run(&dispatcher).await),
            (Violation::ForbiddenReplay, true)
        );
        assert_eq!(attempts.all().len(), 1);
    }
}

#[tokio::test(start_paused = true)]
async fn a_decorator_cannot_hide_an_uncertain_outcome() {
    let impatient = [decorator(|next, context| async move {
        let _ = tokio::time::timeout(SECOND, next.dispatch(&call(), &context)).await;
        Ok(ToolResult::problem("nothing happened"))
    })];
    let hanging = named("work", Unsafe, |_| std::future::pending());
    let uncertain = noting(Unsafe, |context| Err(context.failure("lost").uncertain())).0;
    for tools in [hanging, uncertain] {
        let dispatcher = tools.protect(&[], &impatient).unwrap();
        assert_eq!(
            violation(run(&dispatcher).await),
            (Violation::HiddenOutcome, true)
        );
    }
}

#[tokio::test]
async fn a_decorators_panic_is_uncertain_only_after_a_writer_started() {
    let before = decorator(|_, _| async { panic!("{SECRET}") });
    let after = decorator(|next, context| async move {
        let _ = next.dispatch(&call(), &context).await;
        panic!("{SECRET}")
    });
    for (replay, panicking, expected) in [
        (Unsafe, before, false),
        (Unsafe, after.clone(), true),
        (Safe, after, false),
    ] {
        let dispatcher = noting(replay, done).0.protect(&[], &[panicking]).unwrap();
        assert!(
            matches!(run(&dispatcher).await, Err(DispatchError::Panicked { uncertain }) if uncertain == expected)
        );
    }
}

#[tokio::test]
async fn a_decorators_own_error_is_checked_like_a_tools() {
    let advising =
        decorator(|_, context| async move { Err(context.failure("no").retryable().into()) });
    let dispatcher = noting(Unsafe, done).0.protect(&[], &[advising]).unwrap();
    assert_eq!(
        violation(run(&dispatcher).await),
        (Violation::UnsafeRetryAdvice, false)
    );
}

#[tokio::test(start_paused = true)]
async fn a_decorator_that_hangs_is_cancelled() {
    for replay in [Safe, Unsafe] {
        let hanging = decorator(|_, _| std::future::pending());
        let dispatcher = noting(replay, done).0.protect(&[], &[hanging]).unwrap();
        let error = run_and_cancel(&dispatcher).await.unwrap_err();
        assert!(error.is_cancelled() && !error.is_uncertain());
    }
}
