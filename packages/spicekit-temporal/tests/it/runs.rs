//! Runs whose workers live.

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
    time::Duration,
};

use futures::StreamExt;
use serde_json::json;
use spicekit::agent::*;
use spicekit_temporal::{Temporal, TemporalError, temporalio_client::UntypedWorkflow};
use tokio_util::sync::CancellationToken;

use crate::cluster::*;

#[tokio::test]
#[ignore = "needs Temporal"]
async fn a_run_gives_the_answer_and_events_that_it_does_in_one_process() {
    let clerk = || {
        let whose = tool(ReplaySafety::Unsafe, |context| async move {
            Ok(ToolResult::text(format!(
                "for {}",
                context.caller::<String>()?
            )))
        });
        let shout = stage_fn(|text: String, _: &StageContext| Ok(text.to_uppercase()));
        caller_of(whose).output(vec![shout])
    };
    let local = clerk()
        .build()
        .unwrap()
        .start(request("Act."))
        .await
        .unwrap();
    let expected = local.events().filter_map(async |update| match update {
        Update::Event(event) => Some((event.number, event.kind)),
        _ => None,
    });
    let expected: Vec<_> = expected.collect().await;

    let agent = on_temporal(&server(), clerk());
    let worker = Worker::of(&agent);
    let run = agent.start(request("Act.")).await.unwrap();
    let seen = events(&run)
        .await
        .into_iter()
        .map(|event| (event.number, event.kind));
    assert_eq!(Vec::from_iter(seen), expected);
    assert_eq!(soon(run.wait()).await.unwrap().text(), "FOR TENANT-7");
    let later = agent.events(&ann(), &run.id(), 10).await.unwrap();
    let later: Vec<_> = later.map(|event| event.unwrap().number).collect().await;
    assert_eq!(later, [11, 12]);

    let (bob, id) = (Owner::from("bob"), run.id());
    let his = RunRequest::new("bob", String::new(), "And?").in_conversation(run.conversation());
    for refusal in [
        agent.status(&bob, &id).await.err(),
        agent.events(&bob, &id, 0).await.err(),
        agent.cancel(&bob, &id).await.err(),
        agent.resume(&bob, &id).await.err(),
        agent.history(&bob, &run.conversation()).await.err(),
        agent.start(his).await.err(),
        agent.status(&ann(), &RunId::random()).await.err(),
    ] {
        assert_eq!(refusal.unwrap().kind(), Some(RunErrorKind::NotFound));
    }
    worker.stop().await;
}

#[tokio::test]
#[ignore = "needs Temporal"]
async fn a_conversation_goes_on_one_run_at_a_time() {
    let model = ScriptedModel::from_fn(|request| Reply::text(request.messages.len().to_string()));
    let agent = on_temporal(&server(), Agent::builder("counter").model(Arc::new(model)));
    let first = agent.start(request("One.")).await.unwrap();
    let next = || request("More.").in_conversation(first.conversation());
    assert_eq!(
        agent.start(next()).await.unwrap_err().kind(),
        Some(RunErrorKind::Busy)
    );

    let worker = Worker::of(&agent);
    assert_eq!(soon(first.wait()).await.unwrap().text(), "1");
    let second = agent.start(next()).await.unwrap();
    assert_eq!(soon(second.wait()).await.unwrap().text(), "3");
    let mistaken = request("More.")
        .in_conversation(second.id().to_string().parse::<ConversationId>().unwrap());
    let refusal = agent.start(mistaken).await.unwrap_err();
    assert_eq!(refusal.kind(), Some(RunErrorKind::NotFound));
    assert_eq!(soon(agent.run(next())).await.unwrap().text(), "5");
    assert_eq!(
        agent
            .history(&ann(), &first.conversation())
            .await
            .unwrap()
            .len(),
        6
    );
    worker.stop().await;
}

#[tokio::test]
#[ignore = "needs Temporal"]
async fn cancellation_reaches_the_tool() {
    let stage = Arc::new(AtomicUsize::new(0));
    let seen = Arc::clone(&stage);
    let patient = tool(ReplaySafety::Unsafe, move |context| {
        let stage = Arc::clone(&seen);
        async move {
            stage.store(1, SeqCst);
            context.cancellation().cancelled().await;
            stage.store(2, SeqCst);
            Ok(ToolResult::text("stopped halfway"))
        }
    });
    let agent = on_temporal(&server(), caller_of(patient));
    let worker = Worker::of(&agent);
    let run = agent.start(request("Act.")).await.unwrap();
    eventually(async || (stage.load(SeqCst) == 1).then_some(())).await;
    agent.cancel(&ann(), &run.id()).await.unwrap();
    assert_eq!(
        soon(run.wait()).await.unwrap_err().failure(),
        Some(Failure::Cancelled)
    );
    assert_eq!(stage.load(SeqCst), 2);
    let history = agent.history(&ann(), &run.conversation()).await.unwrap();
    assert!(
        matches!(history.last(), Some(Message::Tool { result, .. }) if result.content() == "stopped halfway")
    );
    run.cancel().await.unwrap();
    worker.stop().await;
}

#[tokio::test]
#[ignore = "needs Temporal"]
async fn a_result_past_the_payload_limit_fails_the_run_and_is_not_retried() {
    let calls = Arc::new(AtomicUsize::new(0));
    let counted = Arc::clone(&calls);
    // It is within the agent's own limit, and six times as long in JSON.
    let flood = tool(ReplaySafety::Safe, move |_| {
        counted.fetch_add(1, SeqCst);
        async { Ok(ToolResult::text("\u{1}".repeat(400_000))) }
    });
    let agent = on_temporal(&server(), caller_of(flood));
    let worker = Worker::of(&agent);
    let error = soon(agent.run(request("Act."))).await.unwrap_err();
    assert_eq!(error.failure(), Some(Failure::PayloadLimit));
    let TemporalError::Failed { cause, .. } = error else {
        panic!("{error}")
    };
    assert_eq!(
        cause.unwrap(),
        "the result of `act` is past Temporal's payload limit of 2 MiB"
    );
    assert_eq!(calls.load(SeqCst), 1);

    let error = agent
        .start(request(&"\u{1}".repeat(400_000)))
        .await
        .unwrap_err();
    assert_eq!(error.failure(), Some(Failure::PayloadLimit));
    worker.stop().await;
}

#[tokio::test]
#[ignore = "needs Temporal"]
async fn a_failed_call_is_not_retried_and_cancels_those_beside_it() {
    let calls = Arc::new(AtomicUsize::new(0));
    let counted = Arc::clone(&calls);
    let second_fails = tool(ReplaySafety::Safe, move |context| {
        let is_first = counted.fetch_add(1, SeqCst) == 0;
        async move {
            if is_first {
                std::future::pending::<()>().await;
            }
            Err(context.failure("the disk is gone"))
        }
    });
    let model = ScriptedModel::new([Reply::calls([("act", json!({})), ("act", json!({}))])]);
    let agent = on_temporal(&server(), caller_of(second_fails).model(Arc::new(model)));
    let worker = Worker::of(&agent);
    let error = soon(agent.run(request("Act."))).await.unwrap_err();
    assert_eq!(
        (error.failure(), calls.load(SeqCst)),
        (Some(Failure::Tool), 2)
    );
    worker.stop().await;
}

#[tokio::test]
#[ignore = "needs Temporal"]
async fn a_history_longer_than_one_payload_is_stored_once() {
    const SIZE: usize = 600_000;
    let page = tool(ReplaySafety::Safe, |_| async {
        Ok(ToolResult::text("x".repeat(SIZE)))
    });
    let model = ScriptedModel::from_fn(|request| match request.messages.len() {
        9 => Reply::text("read"),
        _ => Reply::call("act", json!({})),
    });
    let settings = server();
    let agent = on_temporal(&settings, caller_of(page).model(Arc::new(model)));
    let worker = Worker::of(&agent);
    let answer = soon(agent.run(request("Read."))).await.unwrap();
    assert_eq!(answer.text(), "read");

    let temporal = Temporal::new(&settings).unwrap();
    let id = format!("{}.clerk/{}", settings.task_queue_prefix, answer.run());
    let workflow = temporal
        .client()
        .await
        .unwrap()
        .get_workflow_handle::<UntypedWorkflow>(id);
    let described = workflow
        .describe(Default::default())
        .await
        .unwrap()
        .into_raw();
    let stored = described
        .workflow_execution_info
        .unwrap()
        .history_size_bytes as usize;
    assert_eq!(stored / SIZE, 4);
    worker.stop().await;
}

#[tokio::test]
#[ignore = "needs Temporal"]
async fn the_events_of_a_terminated_run_come_to_an_end() {
    let settings = server();
    let clerk = caller_of(tool(ReplaySafety::Unsafe, |_| async { unreachable!() }));
    let agent = on_temporal(&settings, clerk.permissions(Permissions::default()));
    let worker = Worker::of(&agent);
    let run = agent.start(request("Act.")).await.unwrap();
    let mut seen = run.events().map(|event| event.unwrap().kind).boxed();
    while !matches!(
        soon(seen.next()).await.unwrap(),
        EventKind::InteractionStarted { .. }
    ) {}

    let temporal = Temporal::new(&settings).unwrap();
    let id = format!("{}.clerk/{}", settings.task_queue_prefix, run.id());
    let workflow = (temporal.client().await.unwrap()).get_workflow_handle::<UntypedWorkflow>(id);
    workflow.terminate(Default::default()).await.unwrap();
    let rest: Vec<_> = soon(seen.collect()).await;
    assert!(
        matches!(rest.last(), Some(EventKind::RunEnded { .. })),
        "{rest:?}"
    );
    worker.stop().await;
}

/// Holds calls until it is opened.
struct Gate {
    checks: AtomicUsize,
    open: CancellationToken,
}

impl Guard for Gate {
    fn check<'a>(
        &'a self,
        _: &'a ToolDefinition,
        _: &'a ToolCall,
        _: &'a ToolContext,
    ) -> BoxFuture<'a, Verdict> {
        self.checks.fetch_add(1, SeqCst);
        Box::pin(async {
            self.open.cancelled().await;
            Verdict::Allow
        })
    }
}

#[tokio::test]
#[ignore = "needs Temporal"]
async fn the_last_worker_stops_though_a_call_has_yet_to_record_its_intent() {
    let gate = Arc::new(Gate {
        checks: AtomicUsize::new(0),
        open: CancellationToken::new(),
    });
    let pay = tool(ReplaySafety::Unsafe, |_| async {
        Ok(ToolResult::text("paid"))
    });
    let agent = on_temporal(&server(), caller_of(pay).guard(gate.clone()));
    let worker = Worker::of(&agent);
    let run = agent.start(request("Act.")).await.unwrap();
    eventually(async || (gate.checks.load(SeqCst) == 1).then_some(())).await;
    tokio::join!(worker.stop(), async {
        tokio::time::sleep(Duration::from_secs(3)).await;
        gate.open.cancel();
    });
    run.cancel().await.unwrap();
}
