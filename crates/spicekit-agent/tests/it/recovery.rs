//! Runs whose holder crashes, or whose journal fails.

use std::{collections::BTreeMap, sync::Arc};

use serde_json::json;
use spicekit_agent::{ReplaySafety::*, *};

use crate::{fixtures::*, wire::WireJournal};

fn crashing_at(store: &MemoryJournal, crashes_at: u64) -> Arc<WireJournal> {
    Arc::new(WireJournal {
        memory: store.another_holder(),
        crashes_at,
        ..WireJournal::default()
    })
}

fn payer(log: &Log, journal: Arc<dyn Journal>) -> AgentBuilder {
    let agent = calling(&["pay"]).tool(log.tool("pay", Unsafe));
    agent.permissions(Permissions::allow_all()).journal(journal)
}

/// A run that has paid, and crashed before it could store the result.
async fn interrupted_payment(log: &Log, store: &MemoryJournal) -> RunId {
    let agent = payer(log, crashing_at(store, 5)).build().unwrap();
    agent.run(request()).await.unwrap_err().run().unwrap()
}

/// Waits for a run, as an owner who approves everything and finds that every payment was made.
async fn attend(agent: &Agent, run: RunHandle) -> Result<Answer, RunError> {
    let (owner, mut updates) = (Decider::new(ann()), run.events());
    let attending = async {
        while updates.next().await.is_some() {
            for pending in agent.approvals(&owner).await.unwrap() {
                agent
                    .decide(&owner, &pending.id, Decision::Approve)
                    .await
                    .unwrap();
            }
            for call in agent.uncertain(&owner).await.unwrap() {
                agent
                    .resolve(&owner, &call.id, Outcome::Happened("{}".into()))
                    .await
                    .unwrap();
            }
        }
        std::future::pending().await
    };
    tokio::select! {
        ended = run.wait() => ended,
        never = attending => never,
    }
}

#[tokio::test]
async fn the_memory_journal_conforms() {
    let first = MemoryJournal::default();
    let second = Arc::new(first.another_holder());
    journal_conformance(Arc::new(first), second).await;
}

#[tokio::test]
async fn after_a_crash_at_any_boundary_only_an_interrupted_replayable_call_runs_again() {
    // Records 5, 9 and 13 are the three results, and 16 is the end.
    for crash in 2..=17 {
        let (store, log) = (MemoryJournal::default(), Log::default());
        let agent = |crashes_at| {
            let keys = log.clone();
            let put = tool("put", Idempotent, move |_, context| {
                keys.push(format!("put {:?}", context.idempotency_key()));
                async { Ok(ToolResult::text("{}")) }
            });
            let agent = calling(&["read", "put", "pay"]).tool(put);
            let agent = agent
                .tool(log.tool("read", Safe))
                .tool(log.tool("pay", Unsafe));
            agent
                .journal(crashing_at(&store, crashes_at))
                .build()
                .unwrap()
        };
        let (first, second) = (agent(crash), agent(0));
        let run = first.start(request()).await.unwrap();
        let id = run.id();
        assert_eq!(attend(&first, run).await.is_ok(), crash == 17);
        let run = second.resume(&ann(), &id).await.unwrap();
        assert_eq!(attend(&second, run).await.unwrap().text(), "done");

        assert_eq!(
            results(&second).await,
            vec![(CallOutcome::Completed, "{}".to_owned()); 3]
        );
        let mut calls = log.entries();
        assert_eq!(
            calls.len(),
            if [5, 9].contains(&crash) { 4 } else { 3 },
            "{crash}"
        );
        calls.dedup();
        assert_eq!(calls.len(), 3, "a replay has the same key");
        let records = store.read(id, 0).await.unwrap();
        let count = |name| records.iter().filter(|it| it.name() == name).count();
        assert_eq!(
            (count("approval_asked"), count("call_interrupted")),
            (2, usize::from(crash == 13))
        );
    }
}

#[tokio::test]
async fn only_a_resolver_says_what_happened_and_only_once() {
    let (store, log) = (MemoryJournal::default(), Log::default());
    let id = interrupted_payment(&log, &store).await;
    let agent = payer(&log, crashing_at(&store, 0))
        .resolvers(Approvers::role("staff"))
        .build()
        .unwrap();
    let stranger = agent.resume(&"bob".into(), &id).await.unwrap_err();
    assert_eq!(stranger.kind(), RunErrorKind::NotFound);
    let run = agent.resume(&ann(), &id).await.unwrap();
    let call = next_uncertain(&mut run.events()).await;
    assert_eq!(
        agent.status(&ann(), &id).await.unwrap().phase,
        Phase::Waiting
    );
    assert!(
        agent
            .uncertain(&Decider::new(ann()))
            .await
            .unwrap()
            .is_empty()
    );
    let staff = Decider::new("sam").with_roles(["staff"]);
    for (decider, refusal) in [
        (Decider::new(ann()), Some(RunErrorKind::Forbidden)),
        (Decider::new("bob"), Some(RunErrorKind::NotFound)),
        (staff.clone(), None),
        (staff, Some(RunErrorKind::Closed)),
    ] {
        let resolved = agent.resolve(&decider, &call, Outcome::DidNotHappen).await;
        assert_eq!(resolved.err().map(|error| error.kind()), refusal);
    }
    assert_eq!(outcomes(&agent).await, [CallOutcome::Problem]);
    assert_eq!(log.entries(), ["pay"]);
}

#[tokio::test]
async fn cancelling_an_uncertain_run_keeps_its_history_valid() {
    for resumes in [false, true] {
        let (store, log) = (MemoryJournal::default(), Log::default());
        let id = interrupted_payment(&log, &store).await;
        let agent = payer(&log, crashing_at(&store, 0)).build().unwrap();
        if resumes {
            next_uncertain(&mut agent.resume(&ann(), &id).await.unwrap().events()).await;
        }
        agent.cancel(&ann(), &id).await.unwrap();
        assert_eq!(outcomes(&agent).await, [CallOutcome::Uncertain]);
    }
}

#[tokio::test]
async fn a_redeploy_is_refused_by_name_unless_the_policy_and_the_pending_tools_allow_it() {
    use spicekit_agent::Redeploy::*;
    let (store, log) = (MemoryJournal::default(), Log::default());
    let crashed = payer(&log, crashing_at(&store, 4)).build().unwrap();
    let id = crashed.run(request()).await.unwrap_err().run().unwrap();
    let redeployed = |replay, policy| {
        let agent = calling(&["pay"])
            .tool(log.tool("pay", replay))
            .tool(log.tool("new", Safe));
        let agent = agent.permissions(Permissions::new().deny(Calls::any(), "closed"));
        agent
            .journal(crashing_at(&store, 0))
            .on_redeploy(policy)
            .build()
            .unwrap()
    };
    for (replay, policy, changes) in [
        (
            Idempotent,
            Refuse,
            "the tool `new` was added; the tool `pay` changed",
        ),
        (Unsafe, Refuse, "the tool `new` was added"),
        (
            Idempotent,
            ContinueIfToolsUnchanged,
            "the tool `pay` changed",
        ),
    ] {
        let refusal = redeployed(replay, policy)
            .resume(&ann(), &id)
            .await
            .unwrap_err();
        assert_eq!(
            refusal.to_string(),
            format!("the run cannot resume: {changes}")
        );
    }
    let agent = redeployed(Unsafe, ContinueIfToolsUnchanged);
    agent.resume(&ann(), &id).await.unwrap();
    assert_eq!(outcomes(&agent).await, [CallOutcome::Denied]);
    assert_eq!(store.read(id, 3).await.unwrap()[0].name(), "redeployed");
    assert!(log.entries().is_empty());
}

#[tokio::test]
async fn a_run_whose_plan_is_gone_is_refused_unless_the_policy_takes_the_current_one() {
    let (store, log) = (MemoryJournal::default(), Log::default());
    let agent = |revision, policy, crashes_at| {
        let tools = BTreeMap::from([("pay".to_owned(), log.tool("pay", Unsafe))]);
        let source = StaticToolPlanSource::new(Dispatcher::new(tools).unwrap());
        calling(&["pay"])
            .tool_source(Arc::new(source.with_revision(revision)))
            .bind_all()
            .permissions(Permissions::allow_all())
            .on_redeploy(policy)
            .journal(crashing_at(&store, crashes_at))
            .build()
            .unwrap()
    };
    let crashed = agent("old", Redeploy::Refuse, 4).run(request()).await;
    let id = crashed.unwrap_err().run().unwrap();
    let refusal = agent("new", Redeploy::Refuse, 0).resume(&ann(), &id).await;
    assert_eq!(refusal.unwrap_err().changes(), [Change::Plan]);
    assert_eq!(store.unclaimed("test").await.unwrap(), [id]);
    assert!(log.entries().is_empty());

    let lenient = agent("new", Redeploy::ContinueIfToolsUnchanged, 0);
    lenient.resume(&ann(), &id).await.unwrap();
    assert_eq!(outcomes(&lenient).await, [CallOutcome::Completed]);
    let state = RunState::replay(&store.read(id, 0).await.unwrap()).unwrap();
    assert!(state.header().plan.id.as_str().ends_with("-new"));
}

#[tokio::test]
async fn a_context_of_another_type_is_refused_under_any_policy_and_can_be_cancelled() {
    let (store, log) = (MemoryJournal::default(), Log::default());
    let crashed = payer(&log, crashing_at(&store, 4)).build().unwrap();
    let id = crashed.run(request()).await.unwrap_err().run().unwrap();
    let changed = Agent::<u32>::builder("test")
        .model(Arc::new(ScriptedModel::new([Reply::text("done")])))
        .tool(log.tool("pay", Unsafe))
        .on_redeploy(Redeploy::ContinueIfToolsUnchanged)
        .journal(crashing_at(&store, 0))
        .build()
        .unwrap();
    let refusal = changed.resume(&ann(), &id).await.unwrap_err();
    assert_eq!(
        (refusal.kind(), refusal.changes()),
        (RunErrorKind::Refused, &[Change::Context][..])
    );
    changed.cancel(&ann(), &id).await.unwrap();
    let ended = changed.resume(&ann(), &id).await.unwrap().wait().await;
    assert_eq!(ended.unwrap_err().failure(), Some(Failure::Cancelled));
    assert!(log.entries().is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_passing_store_error_loses_no_result_and_a_doubtful_intent_starts_nothing() {
    for stumbles in [
        ("call_ended", false),
        ("call_ended", true),
        ("call_started", false),
        ("call_started", true),
    ] {
        let (log, journal) = (
            Log::default(),
            WireJournal {
                stumbles,
                ..WireJournal::default()
            },
        );
        let journal = Arc::new(journal);
        let ended = payer(&log, journal.clone())
            .build()
            .unwrap()
            .run(request())
            .await;
        let goes_on = stumbles != ("call_started", true);
        assert_eq!(
            (ended.is_ok(), log.entries().len()),
            (goes_on, usize::from(goes_on))
        );
        assert_eq!(journal.unclaimed("test").await.unwrap().is_empty(), goes_on);
    }
}

#[tokio::test]
async fn a_long_run_resumes_from_its_snapshot_with_the_same_history() {
    let (store, log) = (MemoryJournal::default(), Log::default());
    let agent = |crashes_at| {
        let replies = vec![Reply::call("read", json!({})); 30];
        let agent = scripted(replies.into_iter().chain([Reply::text("done")]));
        agent
            .tool(log.tool("read", Safe))
            .journal(crashing_at(&store, crashes_at))
            .build()
            .unwrap()
    };
    let id = agent(100).run(request()).await.unwrap_err().run().unwrap();
    assert_eq!(store.snapshot(id).await.unwrap().unwrap().records(), 65);
    let agent = agent(0);
    agent.resume(&ann(), &id).await.unwrap();
    assert_eq!(outcomes(&agent).await, [CallOutcome::Completed; 30]);
    assert_eq!(log.entries().len(), 30);
}

#[tokio::test]
async fn a_resumed_typed_run_is_held_to_its_schema_and_shows_no_unsettled_answer() {
    let store = MemoryJournal::default();
    let agent = |crashes_at| {
        let agent = scripted(["[300]", "prose", "[7]"].map(Reply::text));
        agent
            .journal(crashing_at(&store, crashes_at))
            .build()
            .unwrap()
    };
    let error = agent(4).run_typed::<Vec<u8>>(request()).await.unwrap_err();
    let history = agent(0)
        .history(&ann(), &error.conversation().unwrap())
        .await;
    assert_eq!(history.unwrap(), [Message::user("go")]);
    let run = agent(0)
        .resume(&ann(), &error.run().unwrap())
        .await
        .unwrap();
    assert_eq!(run.wait().await.unwrap().text(), "[7]");
}
