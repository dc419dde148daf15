//! How a call of a server's tool ends.

use std::sync::Arc;

use serde_json::json;
use spicekit::CancellationToken;
use spicekit::agent::{
    Agent, Caller, Failure, Permissions, Reply, Retry, RunRequest, ScriptedModel, ToolCall,
    ToolContext, ToolDispatcher, ToolResult,
};

use crate::harness::{call, eventually, log, start_fixture};

#[tokio::test]
async fn a_drop_during_an_unsafe_call_is_uncertain_and_not_retried() {
    let (folder, started) = start_fixture("plain", json!({})).await;
    let started = started.unwrap();
    let before = started.lease().await;
    let agent = Agent::<()>::builder("test")
        .model(Arc::new(ScriptedModel::new([Reply::call(
            "test__crash",
            json!({}),
        )])))
        .tool_source(Arc::new(started.connections.tools()))
        .bind(["test__*"])
        .permissions(Permissions::allow_all())
        .decorator(Arc::new(Retry::new(3)));
    let error = agent
        .build()
        .unwrap()
        .run(RunRequest::new("ada", (), "Go."))
        .await
        .unwrap_err();
    assert!(
        matches!(error.failure(), Some(Failure::Uncertain)),
        "{error}"
    );

    // The server comes back with the same plan, and an older lease reaches it.
    assert!(
        !call(&before, "test__look", json!({}))
            .await
            .unwrap()
            .is_problem()
    );
    assert_eq!(started.connections.statuses()[0].restarts, 1);
    assert_eq!(started.lease().await.id(), before.id());
    assert_eq!(
        log(&folder)
            .iter()
            .filter(|line| line.starts_with("crash"))
            .count(),
        1
    );
}

#[tokio::test]
async fn a_replayable_call_is_retried_after_a_drop_and_a_change_stays_uncertain() {
    for (class, is_uncertain) in [("read_only", false), ("idempotent", true)] {
        let (folder, started) = start_fixture("plain", json!({"classify": {"crash": class}})).await;
        let started = started.unwrap();
        let lease = started.lease().await;
        let tools = lease.dispatcher().protect(&[], &[Arc::new(Retry::new(2))]);
        let call = ToolCall::new("1", "test__crash", "{}");
        let context = ToolContext::new(&call, Caller::new("ada".into(), ()));
        let error = tools.unwrap().dispatch(&call, &context).await.unwrap_err();
        assert_eq!(
            (error.is_uncertain(), log(&folder).len()),
            (is_uncertain, 2),
            "{error}"
        );
    }
}

#[tokio::test]
async fn the_server_is_told_of_a_call_that_is_cancelled_dropped_or_late() {
    for (ending, class, is_uncertain) in [
        ("cancelled", "unsafe", Some(true)),
        ("cancelled", "read_only", Some(false)),
        ("dropped", "read_only", None),
        ("late", "unsafe", Some(true)),
    ] {
        let limit = if ending == "late" { "50ms" } else { "5m" };
        let (folder, started) = start_fixture(
            "plain",
            json!({"classify": {"hang": class}, "callTimeout": limit}),
        )
        .await;
        let started = started.unwrap();
        let (lease, token) = (started.lease().await, CancellationToken::new());
        let call = ToolCall::new("1", "test__hang", "{}");
        let context =
            ToolContext::new(&call, Caller::new("ada".into(), ())).with_cancellation(token.clone());
        let interrupt = async {
            eventually(async || !log(&folder).is_empty()).await;
            if ending == "cancelled" {
                token.cancel();
            }
            if ending != "dropped" {
                std::future::pending::<()>().await;
            }
        };
        let outcome = tokio::select! {
            outcome = lease.dispatcher().dispatch(&call, &context) => Some(outcome.unwrap_err().is_uncertain()),
            () = interrupt => None,
        };
        assert_eq!(outcome, is_uncertain, "{ending} {class}");
        eventually(async || log(&folder).len() == 2).await;
        let log = log(&folder);
        assert_eq!(log[1], log[0].replace("hang", "cancelled"));
    }
}

#[tokio::test]
async fn answers_become_bounded_text() {
    let (_folder, started) = start_fixture("plain", json!({})).await;
    let started = started.unwrap();
    let lease = started.lease().await;
    let text = |text: &str| json!({"type": "text", "text": text});
    let image = json!({"type": "image", "data": "AA==", "mimeType": "image/png"});
    let cut = "€".repeat(87_381) + "\n[cut: these are the first 262143 of 300000 bytes]";
    for (answer, expected) in [
        (
            json!({"result": {"content": [text("a"), image]}}),
            ToolResult::text("a\n[image/png content, not shown]"),
        ),
        (
            json!({"result": {"content": [], "structuredContent": {"n": 1}}}),
            ToolResult::text(r#"{"n":1}"#),
        ),
        (
            json!({"result": {"content": [text("no")], "isError": true}}),
            ToolResult::problem("no"),
        ),
        (
            json!({"error": {"code": -32602, "message": "bad path"}}),
            ToolResult::problem("bad path"),
        ),
        (
            json!({"result": {"content": [text(&"€".repeat(100_000))]}}),
            ToolResult::text(cut),
        ),
        (
            json!([1]),
            ToolResult::problem("the arguments must be a JSON object"),
        ),
    ] {
        assert_eq!(
            call(&lease, "test__answer", answer).await.unwrap(),
            expected
        );
    }
    let failure = json!({"error": {"code": -32603, "message": "swordfish"}});
    assert_eq!(
        call(&lease, "test__answer", failure)
            .await
            .unwrap_err()
            .to_string(),
        "the MCP server \"test\" failed with the code -32603; its outcome is uncertain"
    );
}
