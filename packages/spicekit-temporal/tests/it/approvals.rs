//! Calls that wait for a person, also across a redeploy.

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
    time::Duration,
};

use spicekit::agent::*;
use spicekit_temporal::{TemporalAgent, TemporalError, TemporalRun};

use crate::cluster::*;

fn cashier(description: &str, ask: Ask, paid: &Arc<AtomicUsize>) -> AgentBuilder<String> {
    let paid = Arc::clone(paid);
    let definition = definition(ReplaySafety::Unsafe, description);
    let pay = tool_fn(definition, move |_: serde_json::Value, _| {
        paid.fetch_add(1, SeqCst);
        async { Ok(ToolResult::text("paid")) }
    });
    caller_of(pay).permissions(Permissions::new().ask(Calls::to("act"), ask))
}

fn of_staff() -> Ask {
    Ask::new("it is a lot").of(Approvers::role("staff"))
}

fn staff() -> Decider {
    Decider::new("sam").with_roles(["staff"])
}

async fn start_and_ask(agent: &TemporalAgent<String>) -> (TemporalRun, ApprovalId) {
    let run = agent.start(request("Pay.")).await.unwrap();
    let pending = eventually(async || agent.approvals(&staff()).await.unwrap().pop()).await;
    assert_eq!(pending.run, run.id());
    (run, pending.id)
}

#[tokio::test]
#[ignore = "needs Temporal"]
async fn only_an_approver_decides_and_only_once() {
    let paid = Arc::default();
    let agent = on_temporal(&server(), cashier("Pays.", of_staff(), &paid));
    let worker = Worker::of(&agent);
    let (run, approval) = start_and_ask(&agent).await;
    let approve = async |decider| {
        let outcome = agent.decide(&decider, &approval, Decision::Approve).await;
        outcome.map_err(|error| error.kind().unwrap())
    };
    assert!(
        agent
            .approvals(&Decider::new("ann"))
            .await
            .unwrap()
            .is_empty()
    );
    assert_eq!(
        approve(Decider::new("ann")).await,
        Err(RunErrorKind::Forbidden)
    );
    assert_eq!(
        approve(Decider::new("bob")).await,
        Err(RunErrorKind::NotFound)
    );
    assert_eq!(paid.load(SeqCst), 0);

    let (first, second) = tokio::join!(approve(staff()), approve(staff()));
    assert_eq!(
        (first.or(second), first.and(second)),
        (Ok(()), Err(RunErrorKind::Closed))
    );
    assert_eq!(soon(run.wait()).await.unwrap().text(), "paid");
    assert_eq!(approve(staff()).await, Err(RunErrorKind::Closed));
    assert_eq!(paid.load(SeqCst), 1);

    let (run, approval) = start_and_ask(&agent).await;
    let denial = Decision::Deny("too much".into());
    agent.decide(&staff(), &approval, denial).await.unwrap();
    let answer = soon(run.wait()).await.unwrap();
    assert_eq!(
        answer.text(),
        "The call was denied, and did not run: too much"
    );

    let (run, _) = start_and_ask(&agent).await;
    run.cancel().await.unwrap();
    assert_eq!(
        soon(run.wait()).await.unwrap_err().failure(),
        Some(Failure::Cancelled)
    );
    assert_eq!(paid.load(SeqCst), 1);
    worker.stop().await;
}

#[tokio::test]
#[ignore = "needs Temporal"]
async fn an_approval_expires() {
    let (ask, paid) = (
        of_staff().expiring_after(Duration::from_secs(1)),
        Arc::default(),
    );
    let agent = on_temporal(&server(), cashier("Pays.", ask, &paid));
    let worker = Worker::of(&agent);
    let answer = soon(agent.run(request("Pay."))).await.unwrap();
    assert!(answer.text().ends_with("nobody approved it in time"));
    assert_eq!(paid.load(SeqCst), 0);
    worker.stop().await;
}

#[tokio::test]
#[ignore = "needs Temporal"]
async fn a_changed_tool_is_refused_by_name_until_the_old_one_is_back() {
    let (settings, paid) = (server(), Arc::default());
    let old = on_temporal(&settings, cashier("Pays.", of_staff(), &paid));
    let new = on_temporal(&settings, cashier("Pays double.", of_staff(), &paid));
    let worker = Worker::of(&old);
    let (run, approval) = start_and_ask(&old).await;
    worker.stop().await;

    let worker = Worker::of(&new);
    new.decide(&staff(), &approval, Decision::Approve)
        .await
        .unwrap();
    let refusal = soon(run.wait()).await.unwrap_err();
    assert!(
        matches!(&refusal, TemporalError::Refused(why) if why.contains("`act`")),
        "{refusal}"
    );
    assert_eq!(paid.load(SeqCst), 0);
    worker.stop().await;

    let worker = Worker::of(&old);
    let run = old.resume(&ann(), &run.id()).await.unwrap();
    assert_eq!(soon(run.wait()).await.unwrap().text(), "paid");
    assert_eq!(paid.load(SeqCst), 1);
    worker.stop().await;
}

#[tokio::test]
#[ignore = "needs Temporal"]
async fn a_redeploy_policy_lets_a_run_go_on() {
    let (settings, paid) = (server(), Arc::default());
    let old = on_temporal(&settings, cashier("Pays.", of_staff(), &paid));
    let worker = Worker::of(&old);
    let (run, approval) = start_and_ask(&old).await;
    worker.stop().await;

    let schema = serde_json::json!({"type": "object"});
    let look = ToolDefinition::new(
        "look",
        "Looks.",
        schema,
        Effect::ReadOnly,
        ReplaySafety::Safe,
        [],
    );
    let look = tool_fn(look.unwrap(), |_: NoArguments, _| async {
        Ok(ToolResult::text(""))
    });
    let new = cashier("Pays.", of_staff(), &paid).tool(look);
    let new = on_temporal(
        &settings,
        new.on_redeploy(Redeploy::ContinueIfToolsUnchanged),
    );
    let worker = Worker::of(&new);
    new.decide(&staff(), &approval, Decision::Approve)
        .await
        .unwrap();
    assert_eq!(soon(run.wait()).await.unwrap().text(), "paid");
    assert_eq!(paid.load(SeqCst), 1);
    worker.stop().await;
}
