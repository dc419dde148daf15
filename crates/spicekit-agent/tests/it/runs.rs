//! Answers, conversations, stages and limits.

use std::{sync::Arc, time::Duration};

use serde_json::json;
use spicekit_agent::{ReplaySafety::*, *};

use crate::fixtures::*;

#[tokio::test]
async fn a_conversation_carries_its_history_and_each_run_its_own_usage() {
    let model = ScriptedModel::new([
        Reply::call("read", json!({ "n": 1 })).with_usage(Usage::new(1, 2)),
        Reply::text("first").with_usage(Usage::new(10, 20)),
        Reply::text("second").with_usage(Usage::new(5, 5)),
    ])
    .recording();
    let agent = Agent::builder("test").model(Arc::new(model.clone()));
    let agent = agent.tool(Log::default().tool("read", Safe));
    let agent = agent.instructions("Be brief.").build().unwrap();
    let first = agent.run(request()).await.unwrap();
    let conversation = first.conversation();
    let second = agent.run(request().in_conversation(conversation));
    let second = second.await.unwrap();

    assert_eq!((first.text(), first.usage()), ("first", Usage::new(11, 22)));
    assert_eq!(
        (second.text(), second.usage()),
        ("second", Usage::new(5, 5))
    );
    let history = agent.history(&ann(), &conversation).await.unwrap();
    assert_eq!(history.len(), 6);
    assert_eq!(history[5], Message::assistant("second"));
    assert_eq!(model.requests()[2].messages, history[..5]);
    assert_eq!(
        model.requests()[2].instructions.as_deref(),
        Some("Be brief.")
    );
    let status = agent.status(&ann(), &first.run()).await.unwrap();
    assert_eq!(status.phase, Phase::Completed);
    assert_eq!(status.answer.as_deref(), Some("first"));
    let listed = agent.runs(&ann()).await.unwrap();
    let listed: Vec<_> = listed.iter().map(|run| run.id).collect();
    assert_eq!(listed, [second.run(), first.run()]);
}

#[tokio::test]
async fn a_conversation_has_one_run_at_a_time() {
    let agent = scripted([Reply::pending()]).build().unwrap();
    let run = agent.start(request()).await.unwrap();
    let again = || request().in_conversation(run.conversation());
    let refusal = agent.run(again()).await.unwrap_err();
    assert_eq!(refusal.kind(), RunErrorKind::Busy);
    let again = again();
    run.cancel();
    let error = run.wait().await.unwrap_err();
    assert_eq!(error.failure(), Some(Failure::Cancelled));
    assert_eq!(outcomes(&agent).await, []);
    agent.start(again).await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_run_goes_on_when_its_future_is_dropped() {
    let slow = tool("slow", Safe, |_, _| async {
        tokio::time::sleep(Duration::from_secs(60)).await;
        Ok(ToolResult::text("late"))
    });
    let agent = calling(&["slow"]).tool(slow).build().unwrap();
    let waited = tokio::time::timeout(Duration::from_secs(1), agent.run(request()));
    assert!(waited.await.is_err());
    assert_eq!(outcomes(&agent).await, [CallOutcome::Completed]);
    assert_eq!(agent.runs(&ann()).await.unwrap()[0].phase, Phase::Completed);
}

#[tokio::test]
async fn a_typed_answer_may_be_corrected() {
    #[derive(serde::Deserialize, schemars::JsonSchema)]
    struct Count {
        count: u8,
    }
    let model = ScriptedModel::new([Reply::text("three"), Reply::text(r#"{"count":3}"#)]);
    let model = model.recording();
    let agent = || Agent::builder("test").model(Arc::new(model.clone()));
    let patient = agent().build().unwrap();
    let answer = patient.run_typed::<Count>(request()).await.unwrap();
    assert_eq!(answer.value().count, 3);
    assert_eq!(
        model.requests()[0].output,
        Some(OutputSchema::of::<Count>())
    );

    let strict = agent().limits(Limits::default().corrections(0));
    let strict = strict.build().unwrap();
    let error = strict.run_typed::<Count>(request()).await.unwrap_err();
    assert_eq!(error.failure(), Some(Failure::InvalidAnswer));
}

#[tokio::test]
async fn stages_get_the_context_and_nothing_gets_past_them() {
    let redact = || {
        vec![stage_fn(
            |text: String, context: &StageContext| match text.as_str() {
                "forbidden" => Err(StageError::rejected("no")),
                _ => Ok(text.replace(context.caller::<String>()?, "***")),
            },
        )]
    };
    let model = ScriptedModel::new([Reply::text("it is 1234"), Reply::text("forbidden")]);
    let agent = Agent::builder("test").model(Arc::new(model));
    let agent = agent.input(redact()).output(redact()).build().unwrap();
    let request = |prompt: &str| RunRequest::new(ann(), "1234".to_owned(), prompt);

    let refusal = agent.run(request("forbidden")).await.unwrap_err();
    assert_eq!(refusal.failure(), Some(Failure::InputStage));
    assert_eq!(agent.runs(&ann()).await.unwrap(), []);

    let run = agent.start(request("is it 1234?")).await.unwrap();
    let streamed = until(&mut run.events(), |update| match update {
        Update::Text(text) => Some(text),
        _ => None,
    })
    .await;
    assert_eq!(&*streamed, "it is ***");
    let conversation = run.wait().await.unwrap().conversation();
    let refusal = agent.run(request("more").in_conversation(conversation));
    let refusal = refusal.await.unwrap_err();
    assert_eq!(refusal.failure(), Some(Failure::OutputStage));
    assert_eq!(
        agent.history(&ann(), &conversation).await.unwrap(),
        [
            Message::user("is it ***?"),
            Message::assistant("it is ***"),
            Message::user("more")
        ]
    );
}

#[tokio::test]
async fn each_limit_ends_the_run_before_calls_that_no_model_would_see() {
    let limits = Limits::default();
    for (limits, failure, calls) in [
        (limits.turns(3), Failure::TurnLimit, 2),
        (limits.calls(4), Failure::CallLimit, 4),
        (limits.tokens(20), Failure::TokenLimit, 1),
        (limits.payload_bytes(5), Failure::PayloadLimit, 0),
    ] {
        let log = Log::default();
        let reply = Reply::call("read", json!({})).with_usage(Usage::new(5, 5));
        let agent = scripted(vec![reply; 10]).tool(log.tool("read", Safe));
        let agent = agent.limits(limits).build().unwrap();
        let error = agent.run(request()).await.unwrap_err();
        assert_eq!(
            (error.failure(), log.entries().len()),
            (Some(failure), calls)
        );
        results(&agent).await;
    }
}

#[tokio::test]
async fn a_large_prompt_is_refused_and_a_large_result_is_a_problem() {
    let large = tool("large", Safe, |_, _| async {
        Ok(ToolResult::text("x".repeat(101)))
    });
    let agent = calling(&["large"]).tool(large);
    let agent = agent.limits(Limits::default().payload_bytes(100));
    let agent = agent.build().unwrap();
    let refusal = agent.run(RunRequest::new(ann(), (), "x".repeat(101)));
    let refusal = refusal.await.unwrap_err();
    assert_eq!(refusal.failure(), Some(Failure::PayloadLimit));
    agent.run(request()).await.unwrap();
    assert_eq!(outcomes(&agent).await, [CallOutcome::Problem]);
}

#[tokio::test]
async fn a_truncated_reply_runs_nothing_and_leaves_a_valid_history() {
    let log = Log::default();
    for reply in [
        Reply::parts([]),
        Reply::text("half a sen"),
        Reply::call("read", json!({})),
    ] {
        let agent = scripted([reply.with_stop(StopReason::Truncated)]);
        let agent = agent.tool(log.tool("read", Safe)).build().unwrap();
        let error = agent.run(request()).await.unwrap_err();
        assert_eq!(error.failure(), Some(Failure::Truncated));
        results(&agent).await;
    }
    assert!(log.entries().is_empty());
}

#[tokio::test]
async fn a_model_that_fails_or_panics_ends_the_run() {
    let error = ModelError::new(ModelErrorKind::Quota, "spent");
    let agent = scripted([Reply::error(error)]).build().unwrap();
    let error = agent.run(request()).await.unwrap_err();
    assert_eq!(error.model_error().unwrap().kind(), ModelErrorKind::Quota);
    assert_eq!(outcomes(&agent).await, []);

    let model = Arc::new(ScriptedModel::from_fn(|_| panic!("hunter2")));
    let agent = Agent::builder("test").model(model).build().unwrap();
    let error = agent.run(request()).await.unwrap_err();
    assert_eq!(error.failure(), Some(Failure::Aborted));
    assert!(!format!("{error} {error:?}").contains("hunter2"));
    assert_eq!(outcomes(&agent).await, []);
}

#[tokio::test]
async fn a_trimmed_history_is_valid_wherever_it_is_cut() {
    let calls = || Reply::calls([("read", json!({})), ("read", json!({}))]);
    let agent = scripted([
        calls(),
        calls(),
        Reply::text("a"),
        calls(),
        Reply::text("b"),
    ]);
    let agent = agent
        .tool(Log::default().tool("read", Safe))
        .build()
        .unwrap();
    let conversation = agent.run(request()).await.unwrap().conversation();
    let again = request().in_conversation(conversation);
    agent.run(again).await.unwrap();
    let history = agent.history(&ann(), &conversation).await.unwrap();
    for first in (0..history.len()).chain([usize::MAX]) {
        let trimmed = trim_history(&history, first);
        assert_valid(&trimmed);
        let wanted = &history[first.min(history.len() - 1)..];
        assert!(trimmed.ends_with(wanted) && trimmed.len() <= wanted.len() + 3);
    }

    let model = ScriptedModel::from_fn(|request| Reply::text(request.messages.len().to_string()));
    let agent = Agent::builder("test").model(Arc::new(model));
    let agent = agent.trim(KeepLast(1)).build().unwrap();
    let conversation = agent.run(request()).await.unwrap().conversation();
    let again = request().in_conversation(conversation);
    assert_eq!(agent.run(again).await.unwrap().text(), "1");
}

#[tokio::test]
async fn a_trimmed_history_keeps_the_prompt_that_a_correction_is_about() {
    let model = ScriptedModel::from_fn(|request| {
        assert_eq!(request.messages[0], Message::user("go"));
        Reply::text(if request.messages.len() == 1 {
            "prose"
        } else {
            "[7]"
        })
    });
    let agent = Agent::builder("test")
        .model(std::sync::Arc::new(model))
        .trim(KeepLast(1));
    let answer = agent.build().unwrap().run_typed::<Vec<u8>>(request()).await;
    assert_eq!(answer.unwrap().into_value(), [7]);
}

#[tokio::test]
async fn thinking_and_a_denial_count_against_the_payload_limit() {
    let (limits, long) = (Limits::default().payload_bytes(100), "x".repeat(101));
    let thinking = Part::opaque("any", long.clone().into());
    let agent = scripted([Reply::parts([thinking])])
        .limits(limits)
        .build()
        .unwrap();
    let error = agent.run(request()).await.unwrap_err();
    assert_eq!(error.failure(), Some(Failure::PayloadLimit));

    let agent = calling(&["pay"]).tool(Log::default().tool("pay", ReplaySafety::Unsafe));
    let agent = agent.limits(limits).build().unwrap();
    let id = next_approval(&mut agent.start(request()).await.unwrap().events()).await;
    let denied = agent
        .decide(&Decider::new(ann()), &id, Decision::Deny(long))
        .await;
    assert_eq!(denied.unwrap_err().failure(), Some(Failure::PayloadLimit));
}
