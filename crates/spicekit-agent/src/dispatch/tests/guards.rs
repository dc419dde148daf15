use super::*;

fn asking(ask: &Ask) -> Arc<dyn Guard> {
    let ask = ask.clone();
    guard(move || Verdict::Ask(ask.clone()))
}

fn approval(ask: &Ask, decider: Decider) -> Approval {
    Approval::new(ask.clone(), &definition("work", Unsafe), &call(), decider)
}

#[tokio::test]
async fn a_denial_wins_over_a_question_and_its_approval() {
    let (tools, attempts) = noting(Unsafe, done);
    let ask = Ask::new("Sure?");
    let guards = [
        asking(&ask),
        guard(|| Verdict::deny(SECRET)),
        guard(|| Verdict::Allow),
    ];
    let dispatcher = tools.protect(&guards, &[]).unwrap();
    let reports = Notes::default();
    for context in [
        context(),
        context().with_approval(approval(&ask, Decider::new("ann"))),
    ] {
        let context = context.with_reporter(Arc::new(reports.clone()));
        let error = dispatcher.dispatch(&call(), &context).await.unwrap_err();
        assert!(!format!("{error} {error:?}").contains(SECRET));
        assert!(matches!(error, DispatchError::Denied(reason) if reason == SECRET));
    }
    assert!(attempts.all().is_empty() && reports.all().is_empty());
}

#[tokio::test]
async fn each_question_needs_its_own_approval() {
    let asks = [
        Ask::new("Sure?"),
        Ask::new("Sure?").of(Approvers::role("finance")),
    ];
    let deciders = [
        Decider::new("ann"),
        Decider::new("bob").with_roles(["finance"]),
    ];
    let dispatcher = noting(Unsafe, done)
        .0
        .protect(&asks.each_ref().map(asking), &[])
        .unwrap();
    let mut context = context();
    for (ask, decider) in asks.iter().zip(deciders) {
        let outcome = dispatcher.dispatch(&call(), &context).await;
        assert!(matches!(outcome, Err(DispatchError::ApprovalRequired(asked)) if asked == *ask));
        let stored = serde_json::to_string(&approval(ask, decider)).unwrap();
        context = context.with_approval(serde_json::from_str(&stored).unwrap());
    }
    assert!(dispatcher.dispatch(&call(), &context).await.is_ok());
}

#[tokio::test]
async fn an_approval_covers_one_question_tool_argument_text_and_kind_of_decider() {
    let ask = Ask::new("Sure?");
    let dispatcher = noting(Unsafe, done)
        .0
        .protect(&[asking(&ask)], &[])
        .unwrap();
    let changes: [fn(&mut Approval); 4] = [
        |approval| approval.ask = Ask::new("Something else?"),
        |approval| approval.fingerprint = definition("work", Idempotent).fingerprint(),
        |approval| approval.arguments = r#"{"amount":2}"#.into(),
        |approval| approval.decided_by = Decider::new("bob"),
    ];
    for change in changes {
        let mut approval = approval(&ask, Decider::new("ann"));
        change(&mut approval);
        let context = context().with_approval(approval);
        let outcome = dispatcher.dispatch(&call(), &context).await;
        assert!(matches!(outcome, Err(DispatchError::ApprovalRequired(_))));
    }
}

#[test]
fn a_role_does_not_let_owners_approve_their_own_runs_unless_it_says_so() {
    let [ann, bob] = ["ann", "bob"].map(|id| Decider::new(id).with_roles(["finance"]));
    let admitted = |approvers: Approvers| {
        [&ann, &bob, &Decider::new("cy")].map(|decider| approvers.admits(&"ann".into(), decider))
    };
    assert_eq!(admitted(Approvers::Owner), [true, false, false]);
    assert_eq!(admitted(Approvers::role("finance")), [false, true, false]);
    assert_eq!(
        admitted(Approvers::role_including_owner("finance")),
        [true, true, false]
    );
}

#[tokio::test]
async fn a_guard_that_panics_stops_the_call() {
    let (tools, attempts) = noting(Unsafe, done);
    let dispatcher = tools.protect(&[guard(|| panic!("{SECRET}"))], &[]).unwrap();
    assert!(matches!(
        run(&dispatcher).await,
        Err(DispatchError::Panicked { uncertain: false })
    ));
    assert!(attempts.all().is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_guard_that_hangs_is_cancelled() {
    struct Hanging;
    impl Guard for Hanging {
        fn check<'a>(
            &'a self,
            _: &'a ToolDefinition,
            _: &'a ToolCall,
            _: &'a ToolContext,
        ) -> BoxFuture<'a, Verdict> {
            Box::pin(std::future::pending())
        }
    }
    let dispatcher = noting(Unsafe, done)
        .0
        .protect(&[Arc::new(Hanging)], &[])
        .unwrap();
    let error = run_and_cancel(&dispatcher).await.unwrap_err();
    assert!(error.is_cancelled() && !error.is_uncertain());
}
