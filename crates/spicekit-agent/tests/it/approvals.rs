//! Permissions, approvals and owners.

use std::{
    fmt::Debug,
    sync::{Arc, Mutex},
    time::Duration,
};

use serde_json::json;
use spicekit_agent::{CallOutcome::*, ReplaySafety::*, *};
use tracing::{Event, Metadata, field::Field, span};

use crate::fixtures::*;

fn writer(log: &Log) -> AgentBuilder {
    calling(&["write"]).tool(log.tool("write", Unsafe))
}

fn asking(ask: Ask) -> Permissions {
    Permissions::new().ask(Calls::any(), ask)
}

async fn waiting(agent: &Agent) -> (RunHandle, ApprovalId) {
    let run = agent.start(request()).await.unwrap();
    let approval = next_approval(&mut run.events()).await;
    (run, approval)
}

async fn approve(agent: &Agent, decider: &Decider, id: ApprovalId) -> Result<(), RunErrorKind> {
    let decided = agent.decide(decider, &id, Decision::Approve).await;
    decided.map_err(|error| error.kind())
}

#[tokio::test(start_paused = true)]
async fn a_write_waits_for_its_owner_against_no_timeout() {
    let write = tool("write", Unsafe, |_, context| async move {
        Ok(ToolResult::text(
            context.approvals()[0].decided_by.id.as_str(),
        ))
    });
    let timeout = Arc::new(Timeout::new(Duration::from_secs(1)));
    let agent = calling(&["write"]).tool(write).decorator(timeout);
    let agent = agent.build().unwrap();
    let (run, id) = waiting(&agent).await;
    tokio::time::sleep(Duration::from_secs(86_400)).await;

    let owner = Decider::new(ann());
    let pending = agent.approvals(&owner).await.unwrap().remove(0);
    assert_eq!(
        (pending.id, &*pending.tool, &*pending.arguments),
        (id, "write", "{}")
    );
    assert_eq!(id.to_string().parse(), Ok(id));
    let status = agent.status(&ann(), &run.id()).await.unwrap();
    assert_eq!(status.phase, Phase::Waiting);
    assert_eq!(approve(&agent, &owner, id).await, Ok(()));
    assert_eq!(approve(&agent, &owner, id).await, Err(RunErrorKind::Closed));
    assert!(agent.approvals(&owner).await.unwrap().is_empty());
    run.wait().await.unwrap();
    assert_eq!(results(&agent).await, [(Completed, "ann".to_owned())]);
}

#[tokio::test(start_paused = true)]
async fn a_call_that_is_denied_expires_or_is_cancelled_never_runs() {
    let (log, owner) = (Log::default(), Decider::new(ann()));
    let ask = Ask::new("sure?").expiring_after(Duration::from_secs(3_600));
    let agent = writer(&log).permissions(asking(ask)).build().unwrap();

    let (run, id) = waiting(&agent).await;
    let denial = Decision::Deny("not today".into());
    agent.decide(&owner, &id, denial).await.unwrap();
    run.wait().await.unwrap();
    assert!(results(&agent).await[0].1.ends_with("not today"));

    let (run, id) = waiting(&agent).await;
    run.wait().await.unwrap();
    assert_eq!(outcomes(&agent).await, [Denied]);
    assert_eq!(approve(&agent, &owner, id).await, Err(RunErrorKind::Closed));

    let (run, id) = waiting(&agent).await;
    run.cancel();
    run.wait().await.unwrap_err();
    assert_eq!(outcomes(&agent).await, [Cancelled]);
    assert_eq!(approve(&agent, &owner, id).await, Err(RunErrorKind::Closed));
    assert!(log.entries().is_empty());
}

#[tokio::test]
async fn an_approval_covers_one_call() {
    let (log, owner) = (Log::default(), Decider::new(ann()));
    let agent = calling(&["write", "write"]).tool(log.tool("write", Unsafe));
    let agent = agent.build().unwrap();
    let mut updates = agent.start(request()).await.unwrap().events();
    for ran in 0..2 {
        let id = next_approval(&mut updates).await;
        assert_eq!(log.entries().len(), ran);
        approve(&agent, &owner, id).await.unwrap();
    }
    assert_eq!(outcomes(&agent).await, [Completed, Completed]);
}

#[tokio::test]
async fn reads_that_wait_together_are_decided_in_any_order() {
    let (log, owner) = (Log::default(), Decider::new(ann()));
    let agent = calling(&["a", "b"]).permissions(asking(Ask::new("sure?")));
    let agent = agent.tool(log.tool("a", Safe)).tool(log.tool("b", Safe));
    let agent = agent.build().unwrap();
    let mut updates = agent.start(request()).await.unwrap().events();
    let first = next_approval(&mut updates).await;
    let second = next_approval(&mut updates).await;
    approve(&agent, &owner, second).await.unwrap();
    approve(&agent, &owner, first).await.unwrap();
    assert_eq!(outcomes(&agent).await, [Completed, Completed]);
    assert_eq!(log.entries(), ["b", "a"]);
}

#[tokio::test]
async fn each_guard_that_asks_needs_its_own_approver() {
    let log = Log::default();
    let staff_guard = asking(Ask::new("large").of(Approvers::role("staff")));
    let agent = writer(&log).guard(Arc::new(staff_guard)).build().unwrap();
    let owner = Decider::new(ann()).with_roles(["staff"]);
    let staff = Decider::new("sam").with_roles(["staff"]);
    let mut updates = agent.start(request()).await.unwrap().events();

    let id = next_approval(&mut updates).await;
    assert_eq!(
        approve(&agent, &staff, id).await,
        Err(RunErrorKind::NotFound)
    );
    approve(&agent, &owner, id).await.unwrap();
    let id = next_approval(&mut updates).await;
    assert!(agent.approvals(&owner).await.unwrap().is_empty());
    assert_eq!(
        approve(&agent, &owner, id).await,
        Err(RunErrorKind::Forbidden)
    );
    assert!(log.entries().is_empty());
    approve(&agent, &staff, id).await.unwrap();
    assert_eq!(outcomes(&agent).await, [Completed]);
}

#[tokio::test]
async fn neither_another_user_nor_another_agent_can_touch_a_run() {
    let log = Log::default();
    let journal = Arc::new(MemoryJournal::default());
    let agent = writer(&log).journal(journal.clone()).build().unwrap();
    let other = Agent::builder("other").model(Arc::new(ScriptedModel::new([])));
    let other: Agent = other.journal(journal).build().unwrap();
    let bob = Owner::from("bob");
    let (anns, anns_approval) = waiting(&agent).await;
    let bobs = agent.start(RunRequest::new("bob", (), "go")).await.unwrap();
    let bobs_approval = next_approval(&mut bobs.events()).await;

    for (agent, user, run, approval) in [
        (&agent, &bob, &anns, anns_approval),
        (&agent, &ann(), &bobs, bobs_approval),
        (&other, &ann(), &anns, anns_approval),
    ] {
        let (id, conversation) = (run.id(), run.conversation());
        let decider = Decider::new(user.clone());
        let again = RunRequest::new(user.clone(), (), "go").in_conversation(conversation);
        let refusals = [
            agent.status(user, &id).await.unwrap_err(),
            agent.events(user, &id, 0).await.unwrap_err(),
            agent.history(user, &conversation).await.unwrap_err(),
            agent.run(again).await.unwrap_err(),
            agent.cancel(user, &id).await.unwrap_err(),
            (agent.decide(&decider, &approval, Decision::Approve).await).unwrap_err(),
        ];
        assert_eq!(refusals.map(|it| it.kind()), [RunErrorKind::NotFound; 6]);
        assert!(agent.runs(user).await.unwrap().iter().all(|it| it.id != id));
        let listed = agent.approvals(&decider).await.unwrap();
        assert!(listed.iter().all(|it| it.id != approval));
    }
    assert!(log.entries().is_empty());
    let owner = Decider::new(ann());
    approve(&agent, &owner, anns_approval).await.unwrap();
    let conversation = anns.wait().await.unwrap().conversation();
    let again = RunRequest::new(bob, (), "go").in_conversation(conversation);
    assert_eq!(
        agent.run(again).await.unwrap_err().kind(),
        RunErrorKind::NotFound
    );
}

#[tokio::test]
async fn the_first_rule_that_matches_decides_and_doubt_never_allows() {
    #[derive(serde::Deserialize)]
    struct Refund {
        cents: u64,
    }
    let large = Calls::to("pay").arguments(|refund: Refund| refund.cents > 100);
    let permissions = Permissions::new()
        .deny(Calls::any().owner("mallory"), "banned")
        .allow(Calls::to("pa*").caller(|is_admin: &bool| *is_admin))
        .allow(Calls::any().caller(|_: &String| true))
        .deny(large, "large")
        .deny(Calls::any().capability(Capability::FilesystemRead), "files")
        .allow(Calls::any().effect(Effect::Mutating));
    for (name, replay, arguments, owner, is_admin, expected) in [
        ("pay", Unsafe, r#"{"cents":1}"#, "mallory", true, "banned"),
        ("pay", Unsafe, r#"{"cents":101}"#, "ann", true, "allow"),
        ("pay", Unsafe, r#"{"cents":101}"#, "ann", false, "large"),
        ("pay", Unsafe, r#"{"cents":"101"}"#, "ann", false, "large"),
        ("pay", Unsafe, r#"{"cents":100}"#, "ann", false, "allow"),
        ("read", Safe, "{}", "ann", true, "files"),
    ] {
        let definition = Log::default().tool(name, replay).definition().unwrap();
        let call = ToolCall::new("1", name, arguments);
        let context = ToolContext::new(&call, Caller::new(owner.into(), is_admin));
        let verdict = match permissions.check(&definition, &call, &context).await {
            Verdict::Allow => "allow".to_owned(),
            Verdict::Deny(reason) => reason,
            Verdict::Ask(_) => "ask".to_owned(),
            other => panic!("{other:?}"),
        };
        assert_eq!(json!([arguments, verdict]), json!([arguments, expected]));
    }
}

#[tokio::test]
async fn a_question_whose_condition_cannot_be_evaluated_hides_no_stricter_rule() {
    #[derive(serde::Deserialize)]
    struct Small {
        cents: u32,
    }
    let small = Calls::any().arguments(|refund: Small| refund.cents <= 5_000);
    let lenient = Permissions::new().ask(small, Ask::new("small"));
    let staff = Ask::new("large").of(Approvers::role("staff"));
    for permissions in [
        lenient.clone().ask(Calls::any(), staff),
        lenient.deny(Calls::any(), "no"),
    ] {
        let call = Reply::call("pay", serde_json::json!({ "cents": 5_000_000_000_u64 }));
        let agent = scripted([call, Reply::text("done")])
            .tool(Log::default().tool("pay", ReplaySafety::Unsafe));
        let agent = agent.permissions(permissions).build().unwrap();
        agent.start(request()).await.unwrap();
        assert_eq!(outcomes(&agent).await, [CallOutcome::Denied]);
    }
}

/// The fields of every event that is logged.
#[derive(Clone, Default)]
struct Logged(Arc<Mutex<Vec<String>>>);

impl tracing::Subscriber for Logged {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        *metadata.level() <= tracing::Level::INFO
    }

    fn event(&self, event: &Event<'_>) {
        event.record(&mut |field: &Field, value: &dyn Debug| {
            self.0.lock().unwrap().push(format!("{field}={value:?}"));
        });
    }

    fn new_span(&self, _: &span::Attributes<'_>) -> span::Id {
        span::Id::from_u64(1)
    }

    fn record(&self, _: &span::Id, _: &span::Record<'_>) {}
    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}
    fn enter(&self, _: &span::Id) {}
    fn exit(&self, _: &span::Id) {}
}

#[tokio::test]
async fn a_wait_is_logged_without_the_arguments() {
    // With one subscriber, tracing lets whichever test first reaches a call site disable it.
    let _second = tracing::Dispatch::new(Logged::default());
    let logged = Logged::default();
    let _default = tracing::subscriber::set_default(logged.clone());
    let agent = writer(&Log::default()).build().unwrap();
    let (run, id) = waiting(&agent).await;
    assert_eq!(
        *logged.0.lock().unwrap(),
        [
            "message=a call waits for approval".to_owned(),
            format!("run={}", run.id()),
            r#"tool="write""#.to_owned(),
            format!("approval={id}"),
        ]
    );
}
